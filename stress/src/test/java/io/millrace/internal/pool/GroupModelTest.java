package io.millrace.internal.pool;

import static io.millrace.stress.Model.expect;
import static io.millrace.stress.Model.explore;
import static io.millrace.stress.Model.race;
import static io.millrace.stress.Model.unobserved;

import io.millrace.GroupBuilder;
import io.millrace.TaskGroup;
import io.millrace.internal.pool.ModelPool.Probe;
import io.millrace.stress.ModelChecked;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Permits in a real pool. A permit that is freed and finds no task, or a task that finds no permit, shows as a hang. */
@ModelChecked
@Timeout(300)
class GroupModelTest {
    private static TaskGroup group(ModelPool model, Consumer<GroupBuilder> settings) {
        return unobserved(() -> model.pool.group("group", settings));
    }

    @Test
    void twoWorkersShareOnePermit() {
        explore(50, () -> {
            ModelPool model = new ModelPool(b -> b.threads(2));
            TaskGroup group = group(model, g -> g.limit(1));
            AtomicInteger inside = new AtomicInteger();
            AtomicInteger overlaps = new AtomicInteger();
            Probe[] probes = {new Probe(), new Probe()};
            for (Probe probe : probes) {
                group.execute(() -> {
                    overlaps.addAndGet(inside.getAndIncrement());
                    inside.decrementAndGet();
                    probe.run();
                });
            }
            probes[0].await();
            probes[1].await();
            expect("tasks run", 2, model.finish().completed());
            expect("overlaps", 0, overlaps.get());
        });
    }

    @Test
    void aTaskSubmittedAsAStageFreesThePermitRuns() {
        explore(60, () -> {
            ModelPool model = new ModelPool(b -> b.threads(1));
            TaskGroup group = group(model, g -> g.limit(1));
            CompletableFuture<Integer> reply = new CompletableFuture<>();
            Probe call = new Probe();
            group.submitAsync(() -> {
                call.run();
                return reply;
            });
            call.await();
            Probe next = new Probe();
            race(() -> group.execute(next), () -> reply.complete(1));
            next.await();
            model.finish();
            expect("permits in use", 0, group.running());
        });
    }

    @Test
    void aStageThatFreesThePermitWakesAWorker() {
        explore(10, () -> {
            ModelPool model = new ModelPool(b -> b.threads(1));
            TaskGroup group = group(model, g -> g.limit(1));
            CompletableFuture<Integer> reply = new CompletableFuture<>();
            Probe next = new Probe();
            group.submitAsync(() -> reply);
            group.execute(next);
            while (!model.engine.idle.allParked()) {
                Thread.onSpinWait();
            }
            reply.complete(1);
            next.await();
            expect("tasks run", 2, model.finish().completed());
        });
    }

    @Test
    void theHolderOfTheOnlyPermitGetsItsChildRun() {
        explore(60, () -> {
            ModelPool model = new ModelPool(b -> b.threads(2));
            TaskGroup group = group(model, g -> g.limit(1));
            Probe parent = new Probe();
            group.execute(() -> {
                group.submit(() -> {}).join();
                parent.run();
            });
            parent.await();
            expect("tasks run", 2, model.finish().completed());
            expect("permits in use", 0, group.running());
        });
    }
}
