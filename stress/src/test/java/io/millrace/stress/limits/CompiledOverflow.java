package io.millrace.stress.limits;

import static io.millrace.stress.limits.Checks.require;

import io.millrace.GroupBuilder;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/**
 * Has the start of a virtual thread compiled before its first overflow. The JIT then discards that code, and the handler
 * runs in interpreted frames, which need more stack than was left.
 */
final class CompiledOverflow {
    private static final int WARM_UP_CALLS = 12_000;

    @SuppressWarnings("UnnecessaryLambda") // A task of a second class would get other code.
    private static final Runnable NOTHING = () -> {};

    private static final TaskPool POOL = Checks.pool().build();
    private static final TaskGroup GROUP = POOL.group("virtual", GroupBuilder::virtualThreads);

    private CompiledOverflow() {}

    public static void main(String[] args) throws Exception {
        for (int call = 0; call < WARM_UP_CALLS; call++) {
            GROUP.execute(NOTHING);
            if (call % 2_000 == 0) {
                becomesIdle();
            }
        }
        Semaphore done = new Semaphore(0);
        GROUP.execute(done::acquireUninterruptibly); // An idle group checks for more room than a busy one.
        Thread deep = new Thread(null, CompiledOverflow::submitsAtTheBottom, "deep", 256 * 1024);
        deep.start();
        deep.join();
        done.release();
        becomesIdle();
        Checks.stillWorks(POOL);
    }

    private static void becomesIdle() throws InterruptedException {
        require(POOL.awaitIdle(Duration.ofSeconds(Checks.HANG_SECONDS)), "every permit comes back");
    }

    /** Each frame on the way back tries, until one succeeds. */
    @SuppressWarnings("InfiniteRecursion")
    private static void submitsAtTheBottom() {
        try {
            submitsAtTheBottom();
        } catch (StackOverflowError overflow) {
            GROUP.execute(NOTHING);
        }
    }
}
