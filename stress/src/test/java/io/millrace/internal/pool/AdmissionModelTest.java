package io.millrace.internal.pool;

import static io.millrace.stress.Model.expect;
import static io.millrace.stress.Model.explore;
import static io.millrace.stress.Model.race;
import static io.millrace.stress.Model.require;

import io.millrace.Overflow;
import io.millrace.PoolStats;
import io.millrace.TaskFuture;
import io.millrace.internal.pool.ModelPool.Gate;
import io.millrace.internal.pool.ModelPool.Probe;
import io.millrace.stress.ModelChecked;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ModelChecked
class AdmissionModelTest {
    @ParameterizedTest(name = "threads({0}, {1}), capacity {2}")
    @CsvSource({"1, 1, 1", "0, 2, 0"})
    void takesExactlyTheMaximumPlusTheCapacity(int min, int max, int capacity) {
        explore(60, () -> {
            ModelPool model = new ModelPool(
                    b -> b.threads(min, max).queueCapacity(capacity).whenFull(Overflow.reject()));
            Gate gate = new Gate();
            AtomicInteger accepted = new AtomicInteger();
            Runnable submitter = () -> accepted.addAndGet(model.offer(gate) ? 1 : 0);
            race(submitter, submitter);
            expect("accepted", max + capacity, accepted.get());
            require(!model.offer(gate), "one more is refused");
            gate.open();
            expect("completed", max + capacity, model.finish().completed());
        });
    }

    @Test
    void evictionAndCancellationGiveAPlaceBackOnce() {
        explore(60, () -> {
            ModelPool model = new ModelPool(b -> b.threads(1).queueCapacity(1).whenFull(Overflow.discardOldest()));
            model.pool.pause();
            TaskFuture<?> oldest = model.pool.submit(new Probe());
            race(() -> model.pool.execute(new Probe()), () -> oldest.cancel(false));
            require(oldest.isCancelled(), "the oldest is cancelled");
            require(model.pool.stats().queued() <= 1, "the capacity holds");
            PoolStats stats = model.finish();
            expect("accepted", 2, stats.accepted());
            require(stats.completed() <= 1, "the oldest never runs");
        });
    }

    @Test
    void aKeysBacklogAndPlainTasksShareOneCapacity() {
        explore(60, () -> {
            ModelPool model =
                    new ModelPool(b -> b.threads(1, 2).queueCapacity(2).whenFull(Overflow.reject()));
            model.pool.pause();
            model.pool.withKey("key").execute(new Probe());
            boolean[] accepted = new boolean[2];
            race(
                    () -> accepted[0] = model.pool.withKey("key").tryExecute(new Probe()),
                    () -> accepted[1] = model.pool.tryExecute(new Probe()));
            require(accepted[0] != accepted[1], "exactly one gets the last place");
            expect("completed", 2, model.finish().completed());
        });
    }
}
