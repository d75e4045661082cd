package io.millrace.internal.pool;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.millrace.PoolConfig;
import io.millrace.Resize;
import io.millrace.TaskPool;
import io.millrace.internal.gate.Key;
import io.millrace.internal.gate.KeyQueue;
import io.millrace.internal.gate.KeyedJob;
import io.millrace.internal.queue.Lane;
import io.millrace.internal.support.PoolCancellation;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.KeyBatch;
import io.millrace.internal.worker.Worker;
import io.millrace.internal.worker.WorkerCounters;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.JJ_Result;
import org.openjdk.jcstress.infra.results.ZZZ_Result;
import org.openjdk.jcstress.infra.results.Z_Result;

/** jcstress tests of the engine's weakened accesses. The actors play the pool's threads; it starts none of its own. */
public final class EngineOrdering {
    private static final PoolConfig CONFIG =
            TaskPool.builder("ordering").threads(0, 2).toConfig();
    private static final Engine SHARED = new Engine(CONFIG);

    private EngineOrdering() {}

    /** The release stores of a job's runner and of its last state, against a canceller that interrupts. */
    @JCStressTest
    @State
    @Outcome(
            id = {"true, true, false", "false, false, false"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The two disagree, or an interrupt outlived the run")
    public static class RunAgainstInterrupt {
        private final Throwable cause = new PoolCancellation("cancelled");
        private final Job<Integer> job = SHARED.pool.newJob(() -> 1);

        @Actor
        public void runner(ZZZ_Result result) {
            job.run(null);
            result.r3 = Thread.interrupted();
        }

        @Actor
        public void canceller(ZZZ_Result result) {
            result.r1 = job.endEarly(io.millrace.internal.support.Outcome.CANCELLED, cause, true);
        }

        @Arbiter
        public void future(ZZZ_Result result) {
            result.r2 = job.isCancelled();
        }
    }

    /** The plain reads and stores of a key's followers, which a worker takes while a stop takes the rest. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0, 3", "1, 2", "2, 1", "3, 0"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A task was lost, or taken twice")
    public static class FollowersAgainstStop {
        private final KeyBatch keyBatch = new KeyBatch(SHARED.pool);

        public FollowersAgainstStop() {
            for (int i = 0; i < 3; i++) {
                keyBatch.add(() -> {});
            }
        }

        @Actor
        public void worker(JJ_Result result) {
            result.r1 = takeAll(keyBatch);
        }

        @Actor
        public void stop(JJ_Result result) {
            result.r2 = takeAll(keyBatch.takeRest());
        }

        private static int takeAll(KeyBatch from) {
            int count = 0;
            while (from.take() != null) {
                count++;
            }
            return count;
        }
    }

    /** A tally's opaque stores and loads. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0, [0-4]", "1, [1-4]", "2, [2-4]", "3, [34]", "4, 4"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A count went back")
    public static class CountsOnlyGrow {
        private final WorkerCounters tally = new WorkerCounters();

        @Actor
        public void worker() {
            tally.countCompleted();
            tally.countOtherRun();
            tally.countPushed(1);
            tally.countSteal();
        }

        @Actor
        public void reader(JJ_Result result) {
            result.r1 = tally.finished() + tally.pushed() + tally.steals();
            result.r2 = tally.finished() + tally.pushed() + tally.steals();
        }
    }

    /** The plain store that opens a batch's transfer, and the release store that ends it, against a stop. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0, 6, 0", "1, 5, 0", "2, 4, 0"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A task was lost, taken twice, or left behind in the batch")
    public static class BatchAgainstStop {
        private final Engine engine = new Engine(CONFIG);
        private final Lane lane = engine.queues.normal.lane;
        private final Worker worker = new Worker(engine.scheduler, Resize.Reason.DEMAND);

        public BatchAgainstStop() {
            // While one searches, no signal starts a thread.
            engine.idle.beginSearch(worker);
            for (int i = 0; i < 7; i++) {
                lane.force("task", null);
            }
            // One task is taken singly. Told that very many ran meanwhile, it then takes two at once.
            worker.batch.begin();
            worker.batch.end(Integer.MAX_VALUE);
        }

        @Actor
        public void picker(III_Result result) {
            result.r1 = (worker.batch.begin() == null ? 0 : 1) + (worker.batch.poll() == null ? 0 : 1);
        }

        @Actor
        public void stopper(III_Result result) {
            int taken = 0;
            while (lane.poll() != null) {
                taken++;
            }
            worker.batch.awaitTransfer();
            while (worker.batch.poll() != null) {
                taken++;
            }
            result.r2 = taken;
        }

        @Arbiter
        public void rest(III_Result result) {
            result.r3 = worker.batch.tasks.size();
        }
    }

    /** A due timer joins its key and then checks its state, while a canceller does the reverse. */
    @JCStressTest
    @State
    @Outcome(id = "true", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A cancelled task holds its key for ever")
    public static class KeyedTimerAgainstCancel {
        private final Engine engine = new Engine(CONFIG);
        private final KeyQueue key = engine.keys.pin(new Key("key"));
        private final KeyedJob<?> job =
                new KeyedJob<>(engine.pool, engine.queues.normal, (Runnable) () -> {}, false, true, null);

        @Actor
        public void timer() {
            key.force(job, null);
        }

        @Actor
        public void canceller() {
            job.preventStart();
        }

        @Arbiter
        public void keyIsFree(Z_Result result) {
            result.r1 = key.isIdle();
        }
    }
}
