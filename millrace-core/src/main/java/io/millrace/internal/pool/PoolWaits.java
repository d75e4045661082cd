package io.millrace.internal.pool;

import io.millrace.internal.evidence.Text;
import io.millrace.internal.exit.JvmExit;
import io.millrace.internal.pool.ExitWatch.Verdict;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Parking;
import io.millrace.internal.worker.Worker;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The waits for a whole pool: for its termination, and for it to be idle. They are managed blocking, and a worker of
 * another pool is replaced meanwhile. They poll only while the JVM exits, for {@link ExitWatch}.
 */
final class PoolWaits {
    final ExitWatch exit;

    private final Engine engine;
    private final AtomicBoolean terminatingForExit = new AtomicBoolean();

    /** A waiter publishes its latch and then checks the pool; whoever ends work does so and then checks for a latch. */
    private final AtomicReference<@Nullable CountDownLatch> mayBeIdle = new AtomicReference<>();

    PoolWaits(Engine engine) {
        this.engine = engine;
        exit = new ExitWatch(engine);
    }

    /**
     * Returns false if the time ran out, or if the JVM is exiting and the rest of the work can never be done. Without a
     * time limit, that rest is given up and the wait goes on.
     */
    boolean termination(long nanos) throws InterruptedException {
        if (nanos == 0 && !JvmExit.isUnderWay()) {
            return engine.lifecycle.awaitEnd(0);
        }
        // No lambda, since a new JVM takes 2 ms to link one that captures a long.
        return block(new Parking.Wait() {
            @Override
            public boolean await() throws InterruptedException {
                return JvmExit.isUnderWay() ? terminationDuringExit(nanos) : engine.lifecycle.awaitEnd(nanos);
            }
        });
    }

    private boolean terminationDuringExit(long nanos) throws InterruptedException {
        boolean unlimited = nanos == LiveSettings.FOREVER;
        Thread dropper = null;
        long deadline = System.nanoTime() + nanos;
        while (!engine.lifecycle.awaitEnd(Math.min(deadline - System.nanoTime(), JvmExit.LOOK_NANOS))) {
            Verdict verdict = exit.look();
            if (verdict.endsWait(unlimited) && engine.pool.isShutdown()) {
                if (dropper != null) {
                    if (!dropper.isAlive() || exit.lost().contains(dropper)) {
                        terminateWithoutLostThreads();
                    }
                } else if (verdict == Verdict.CLEAR) {
                    terminateWithoutLostThreads();
                } else if (unlimited) {
                    dropper = onHelper(engine.pool.shutdown::abandonForExit);
                } else {
                    return false;
                }
            }
            if (deadline - System.nanoTime() <= 0) {
                return false;
            }
        }
        return true;
    }

    private void terminateWithoutLostThreads() {
        exit.writeOffBusyThreads();
        if (terminatingForExit.compareAndSet(false, true)) {
            onHelper(engine.lifecycle::terminateWithoutLostThreads);
        } else {
            engine.lifecycle.finishIfTerminatorIsIn(exit.lost());
        }
    }

    /**
     * These steps call the failure handler, which may be what calls {@code System.exit}. A shutdown hook must never do
     * that, so they run on a helper thread.
     */
    private Thread onHelper(Runnable step) {
        return engine.context.threads.startHelper("exit", true, step);
    }

    boolean idleness(long nanos) throws InterruptedException {
        if (Worker.current(engine.context) != null || engine.groups.ownsCurrentThread()) {
            throw new IllegalStateException("awaitIdle was called by a worker of pool "
                    + Text.quote(engine.context.name) + ", which would wait for itself");
        }
        return isIdle() || (nanos > 0 && block(() -> awaitIdle(nanos)));
    }

    private boolean awaitIdle(long nanos) throws InterruptedException {
        boolean exiting = JvmExit.isUnderWay();
        long deadline = System.nanoTime() + nanos;
        while (true) {
            CountDownLatch fresh = new CountDownLatch(1);
            CountDownLatch shared = mayBeIdle.compareAndExchange(null, fresh);
            if (isIdle()) {
                return true;
            }
            Verdict verdict = exiting ? exit.look() : Verdict.MOVING;
            long left = deadline - System.nanoTime();
            if (left <= 0 || verdict.endsWait(nanos == LiveSettings.FOREVER)) {
                return verdict == Verdict.CLEAR;
            }
            boolean unused = (shared != null ? shared : fresh)
                    .await(exiting ? Math.min(left, JvmExit.LOOK_NANOS) : left, TimeUnit.NANOSECONDS);
        }
    }

    private boolean isIdle() {
        if (engine.timers.isFiring() || !engine.runState.otherHolders().isEmpty()) {
            return false;
        }
        return engine.idle.allParkedAnd(
                () -> !engine.openCalls.holdsTasks() && !engine.queues.hasBacklog() && engine.callbacks.isIdle());
    }

    /** Called by whoever may have made the pool idle. */
    void wakeIfIdle() {
        if (mayBeIdle.get() != null && engine.idle.allParked() && !engine.queues.hasBacklog()) {
            CountDownLatch waiters = mayBeIdle.getAndSet(null);
            if (waiters != null) {
                waiters.countDown();
            }
        }
    }

    private static boolean block(Parking.Wait wait) throws InterruptedException {
        Worker worker = Worker.current();
        if (worker == null) {
            return Parking.managed(wait);
        }
        worker.beginBlocking();
        try {
            return Parking.managed(wait);
        } finally {
            worker.endBlocking();
        }
    }

    boolean isIdleAwaited() {
        return mayBeIdle.get() != null;
    }
}
