package io.millrace.internal.pool;

import static io.millrace.stress.Model.explore;
import static io.millrace.stress.Model.exploreExactly;
import static io.millrace.stress.Model.race;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Priority;
import io.millrace.internal.pool.ModelPool.Gate;
import io.millrace.internal.pool.ModelPool.Probe;
import io.millrace.stress.ModelChecked;
import org.jetbrains.lincheck.LincheckAssertionError;
import org.junit.jupiter.api.Test;

/** Enqueue against park: a lost wake-up shows as a hang. */
@ModelChecked
class WakeUpModelTest {
    @Test
    void aTaskRunsWhereverItsWorkerIsOnTheWayToParking() {
        explore(60, () -> {
            ModelPool model = new ModelPool(b -> b.threads(1));
            Probe task = new Probe();
            model.pool.execute(task);
            task.await();
            Probe urgent = new Probe();
            model.pool.withPriority(Priority.HIGH).execute(urgent);
            urgent.await();
            model.finish();
        });
    }

    @Test
    void plantedBugIsFound() {
        assertThatThrownBy(() -> exploreExactly(60, () -> {
                    ModelPool model = new ModelPool(b -> b.threads(1));
                    Probe task = new Probe();
                    // The wrong way round: the worker can park between the two.
                    model.engine.idle.signal();
                    model.engine.queues.normal.lane.force(task, null);
                    task.await();
                    model.finish();
                }))
                .isInstanceOf(LincheckAssertionError.class)
                .hasMessageContaining("hung")
                .hasMessageContaining("interleaving leads to the error");
    }

    @Test
    void aWorkerThatFindsWorkWakesTheNext() {
        explore(60, () -> {
            ModelPool model = new ModelPool(b -> b.threads(2));
            Gate gate = new Gate();
            Probe task = new Probe();
            model.pool.execute(gate);
            model.pool.execute(task);
            task.await();
            gate.open();
            model.finish();
        });
    }

    @Test
    void aTaskInABlockedWorkersDequeIsStolen() {
        explore(60, () -> {
            ModelPool model = new ModelPool(b -> b.threads(2));
            Gate gate = new Gate();
            Probe child = new Probe();
            model.pool.execute(() -> {
                model.pool.execute(child);
                gate.run();
            });
            child.await();
            gate.open();
            model.finish();
        });
    }

    @Test
    void aTaskSubmittedAsThePoolResumesRuns() {
        explore(60, () -> {
            ModelPool model = new ModelPool(b -> b.threads(1));
            Probe task = new Probe();
            model.pool.pause();
            race(() -> model.pool.execute(task), model.pool::resume);
            task.await();
            model.finish();
        });
    }
}
