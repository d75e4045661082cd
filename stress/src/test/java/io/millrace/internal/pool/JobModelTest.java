package io.millrace.internal.pool;

import static io.millrace.stress.Model.expect;
import static io.millrace.stress.Model.explore;
import static io.millrace.stress.Model.race;
import static io.millrace.stress.Model.require;

import io.millrace.PoolStats;
import io.millrace.TaskFuture;
import io.millrace.internal.join.FutureWait;
import io.millrace.internal.pool.ModelPool.Probe;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.task.Job;
import io.millrace.stress.ModelChecked;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;

/** The task state. Most scenarios have no worker: the test's own threads play the runner. */
@ModelChecked
class JobModelTest {
    @Test
    void runCancelAndEvictionAgreeOnOneOutcome() {
        explore(100, () -> {
            ModelPool model = new ModelPool(b -> b.threads(0, 1));
            Probe task = new Probe();
            Job<?> job = queued(model, task);
            boolean[] evicted = {false};
            race(
                    () -> runNext(model),
                    () -> job.cancel(false),
                    () -> evicted[0] = job.endIfUnstarted(Outcome.DROPPED, new CancellationException()));
            require(job.isDone(), "the future is done");
            require(!evicted[0] || task.runs() == 0, "an evicted task never runs");
            PoolStats stats = model.finish();
            expect("completed", job.isCancelled() ? 0 : 1, stats.completed());
            expect("dropped", evicted[0] ? 1 : 0, stats.dropped());
        });
    }

    @Test
    void twoRunnersRunItOnce() {
        explore(60, () -> {
            ModelPool model = new ModelPool(b -> b.threads(0, 1));
            Probe task = new Probe();
            Job<?> job = queued(model, task);
            race(() -> runNext(model), () -> job.run(null));
            expect("runs", 1, task.runs());
            expect("completed", 1, model.finish().completed());
        });
    }

    @Test
    void theInterruptOfACancellationNeverOutlivesTheRun() {
        explore(100, () -> {
            ModelPool model = new ModelPool(b -> b.threads(0, 1));
            Job<?> job = queued(model, new Probe());
            race(() -> runNext(model), () -> job.cancel(true));
            require(!Thread.interrupted(), "the runner is not interrupted");
            model.finish();
        });
    }

    @Test
    void aWaiterIsWokenByWhicheverOutcomeWins() {
        explore(100, () -> {
            ModelPool model = new ModelPool(b -> b.threads(0, 1));
            Job<?> job = queued(model, new Probe());
            race(() -> FutureWait.await(job, false, false), () -> runNext(model), () -> job.cancel(false));
            require(job.isDone(), "the future is done");
            model.finish();
        });
    }

    @Test
    void joiningAForkThatIsBeingCancelledLosesNoOtherTask() {
        explore(100, () -> {
            ModelPool model = new ModelPool(b -> b.threads(1, 2));
            Probe neighbour = new Probe();
            Probe forked = new Probe();
            TaskFuture<?>[] fork = new TaskFuture<?>[1];
            model.pool.execute(() -> {
                model.pool.execute(neighbour);
                fork[0] = model.pool.fork(new Probe());
                forked.run();
                FutureWait.await((Job<?>) fork[0], false, false);
            });
            forked.await();
            fork[0].cancel(false);
            model.finish();
            expect("runs of the task beneath the fork", 1, neighbour.runs());
        });
    }

    private static Job<?> queued(ModelPool model, Probe task) {
        Job<?> job = model.engine.pool.newJob(Executors.callable(task));
        model.engine.queues.normal.lane.force(job, job);
        return job;
    }

    private static void runNext(ModelPool model) {
        if (model.engine.queues.normal.poll() instanceof Job<?> job) {
            job.run(null);
        }
    }
}
