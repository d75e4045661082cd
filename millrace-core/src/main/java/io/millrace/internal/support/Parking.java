package io.millrace.internal.support;

import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Blocks a user's thread. On a thread of a ForkJoinPool that is managed blocking, so that pool can run a spare. If it
 * cannot or will not, the wait goes ahead without one: a wait never throws because threads have run out.
 */
public final class Parking {
    private Parking() {}

    /** Something that blocks, and says whether what it waited for has happened. */
    public interface Wait {
        boolean await() throws InterruptedException;
    }

    /**
     * Parks once, and like any park may return early. Starting a spare thread can use up an unpark, so {@code ready} is
     * asked after that, and must be true if there has been any reason to wake this thread.
     *
     * @param nanos the time limit, or {@link LiveSettings#FOREVER}
     */
    public static void park(Object blocker, long nanos, BooleanSupplier ready) {
        if (!(Thread.currentThread() instanceof ForkJoinWorkerThread)) {
            parkUnless(ready, blocker, nanos);
            return;
        }
        long began = System.nanoTime();
        Managed managed = new Managed(() -> {
            parkUnless(ready, blocker, nanos == LiveSettings.FOREVER ? nanos : nanos - (System.nanoTime() - began));
            return true;
        });
        try {
            managed.run();
        } catch (InterruptedException impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** Runs a whole wait, as on a latch or a monitor, and gives its answer. The caller must hold no lock. */
    public static boolean managed(Wait wait) throws InterruptedException {
        return Thread.currentThread() instanceof ForkJoinWorkerThread ? new Managed(wait).run() : wait.await();
    }

    private static void parkUnless(BooleanSupplier ready, Object blocker, long nanos) {
        if (ready.getAsBoolean()) {
            return;
        }
        if (nanos == LiveSettings.FOREVER) {
            LockSupport.park(blocker);
        } else {
            LockSupport.parkNanos(blocker, nanos);
        }
    }

    private static final class Managed implements ForkJoinPool.ManagedBlocker {
        private final Wait wait;
        private boolean began;
        private boolean answer;

        Managed(Wait wait) {
            this.wait = wait;
        }

        boolean run() throws InterruptedException {
            try {
                ForkJoinPool.managedBlock(this);
                return answer;
            } catch (RejectedExecutionException | OutOfMemoryError | InterruptedException noSpare) {
                // That pool is at its limit, failed to start a thread, or is stopping; unless the wait itself threw.
                if (began) {
                    throw noSpare;
                }
                return wait.await();
            }
        }

        @Override
        public boolean block() throws InterruptedException {
            began = true;
            answer = wait.await();
            return true;
        }

        @Override
        public boolean isReleasable() {
            return began;
        }
    }
}
