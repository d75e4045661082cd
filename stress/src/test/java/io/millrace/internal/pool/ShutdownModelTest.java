package io.millrace.internal.pool;

import static io.millrace.stress.Model.expect;
import static io.millrace.stress.Model.explore;
import static io.millrace.stress.Model.race;

import io.millrace.internal.pool.ModelPool.Probe;
import io.millrace.stress.ModelChecked;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Submit against shutdown: a task is refused, run or handed back, and the pool terminates. */
@ModelChecked
class ShutdownModelTest {
    @ParameterizedTest(name = "minimum {0}")
    @ValueSource(ints = {0, 1})
    void aTaskAcceptedAsTheDrainBeginsRuns(int min) {
        explore(60, () -> {
            ModelPool model = new ModelPool(b -> b.threads(min, 1));
            Probe task = new Probe();
            boolean[] accepted = {false};
            race(() -> accepted[0] = model.offer(task), model.pool::shutdown);
            model.finish();
            expect("runs", accepted[0] ? 1 : 0, task.runs());
        });
    }

    @Test
    void aTaskAcceptedAsThePoolStopsRunsOrIsHandedBack() {
        explore(60, () -> {
            ModelPool model = new ModelPool(b -> b.threads(1));
            Probe task = new Probe();
            boolean[] accepted = {false};
            List<Runnable> handedBack = new ArrayList<>();
            race(() -> accepted[0] = model.offer(task), () -> handedBack.addAll(model.pool.shutdownAfterRunning()));
            model.finish();
            expect("runs and hand-backs", accepted[0] ? 1 : 0, task.runs() + handedBack.size());
        });
    }

    @Test
    void aTaskThatAWorkerPushesAsThePoolStopsRunsOrIsHandedBack() {
        explore(60, () -> {
            ModelPool model = new ModelPool(b -> b.threads(1, 2));
            Probe parent = new Probe();
            Probe child = new Probe();
            AtomicInteger accepted = new AtomicInteger();
            model.pool.execute(() -> {
                parent.run();
                accepted.set(model.offer(child) ? 1 : 0);
            });
            parent.await();
            int handedBack = model.pool.shutdownAfterRunning().size();
            model.finish();
            expect("runs and hand-backs", accepted.get(), child.runs() + handedBack);
        });
    }

    @Test
    void aKeysNextTaskRunsOrIsHandedBack() {
        explore(60, () -> {
            ModelPool model = new ModelPool(b -> b.threads(1, 2));
            Probe first = new Probe();
            Probe second = new Probe();
            model.pool.pause();
            model.pool.withKey("key").execute(first);
            model.pool.withKey("key").execute(second);
            model.pool.resume();
            first.await();
            int handedBack = model.pool.shutdownAfterRunning().size();
            model.finish();
            expect("runs and hand-backs", 1, second.runs() + handedBack);
        });
    }
}
