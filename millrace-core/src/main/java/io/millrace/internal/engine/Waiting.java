package io.millrace.internal.engine;

import io.millrace.internal.queue.Segment;
import io.millrace.internal.queue.Spin;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * How a thread waits for a pool's future. It spins briefly, then parks. A worker is replaced while it is parked, runs a
 * fork that it joins, and may be told by {@link Deadlocks} to run the task that it waits for.
 */
final class Waiting {
    private static final long SPIN_NANOS = 5_000;

    private static final long FIRST_POLL_NANOS = 1_000_000;
    private static final long LAST_POLL_NANOS = 64_000_000;

    /** How long a joiner looks for parts of a running fork to help with, before it is treated as blocked. */
    private static final long HELP_NANOS = 20_000_000;

    private Waiting() {}

    /**
     * Waits without a time limit.
     *
     * @param reads whether the caller will read the result, so that a failure is not unread even before it wakes
     * @return false, with the status cleared, if interruptible and interrupted
     */
    static boolean await(PoolFuture<?> future, boolean interruptible, boolean reads) {
        Worker worker = Worker.current();
        boolean own = worker != null && worker.engine == future.view.engine;
        if (interruptible && Thread.interrupted()) {
            return false;
        }
        if (worker != null
                && own
                && future.view.options.fork
                && future instanceof Job<?> fork
                && joinFork(worker, fork)) {
            return true;
        }
        return spin(future, SPIN_NANOS) || park(future, worker, own, interruptible, reads, Limits.FOREVER);
    }

    /** Waits for at most a time, and runs nothing. Returns whether the future is done. */
    static boolean await(PoolFuture<?> future, long nanos, boolean reads) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        if (nanos > 0
                && !spin(future, Math.min(nanos, SPIN_NANOS))
                && !park(future, Worker.current(), false, true, reads, Limits.clamp(nanos))) {
            throw new InterruptedException();
        }
        return future.isDone();
    }

    private static boolean spin(PoolFuture<?> future, long nanos) {
        if (Spin.USEFUL) {
            long start = System.nanoTime();
            for (long left = nanos / 8; left > 0 && !future.isDone() && System.nanoTime() - start < nanos; left--) {
                Thread.onSpinWait();
            }
        }
        return future.isDone();
    }

    /** Returns false if it was interrupted; true if the future is done or the time is up. */
    private static boolean park(
            PoolFuture<?> future,
            @Nullable Worker worker,
            boolean mayRescue,
            boolean interruptible,
            boolean reads,
            long nanos) {
        Stack.requireRoom();
        long start = System.nanoTime();
        long poll = FIRST_POLL_NANOS;
        boolean interrupted = false;
        Worker ownWorker = mayRescue ? worker : null;
        boolean mayHoldKey = nanos == Limits.FOREVER && OwnKeyWait.isPossible(future.view.engine, ownWorker);
        Watch watch = future.watch();
        watch.addWaiter(reads);
        try {
            beginWait(worker, mayRescue ? future : null);
            while (!future.isDone()) {
                interrupted |= Thread.interrupted();
                long left = nanos - (System.nanoTime() - start);
                if ((interrupted && interruptible) || left <= 0) {
                    break;
                }
                Job<?> rescue = worker == null ? null : worker.rescue;
                if (worker != null && mayRescue && rescue != null) {
                    Stack.requireRoom();
                    endWait(worker);
                    try {
                        runOutOfTurn(worker, rescue);
                    } finally {
                        beginWait(worker, future);
                    }
                } else if (mayHoldKey || future.mayHaveCallbacks()) {
                    // Waiters are woken by a callback too, and a slow one may come before it.
                    LockSupport.parkNanos(future, Math.min(left, poll));
                    poll = Math.min(2 * poll, LAST_POLL_NANOS);
                    if (mayHoldKey && !future.isDone()) {
                        OwnKeyWait.refuse(future, ownWorker);
                    }
                } else if (nanos == Limits.FOREVER) {
                    LockSupport.park(future);
                } else {
                    LockSupport.parkNanos(future, left);
                }
            }
        } finally {
            if (reads) {
                future.markReadIfFailed();
            }
            watch.removeWaiter(reads);
            endWait(worker);
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
        // A failure that came while this reader was listed counts as read, so it is delivered despite an interrupt.
        return future.isDone() || !interruptible || !Thread.interrupted();
    }

    private static void beginWait(@Nullable Worker worker, @Nullable PoolFuture<?> awaited) {
        if (worker != null) {
            worker.rescue = null;
            worker.engine.idle.beginWait(worker);
            if (awaited != null) {
                worker.awaited = awaited;
                worker.engine.deadlocks.breakIfCertain();
            }
        }
    }

    private static void endWait(@Nullable Worker worker) {
        if (worker != null) {
            worker.engine.deadlocks.stopWaiting(worker);
            worker.engine.idle.endWait(worker);
        }
    }

    /** Runs the fork, or else helps whoever does. Returns whether it is done. */
    private static boolean joinFork(Worker worker, Job<?> fork) {
        if (worker.engine.queues.has(RunQueues.PAUSED | RunQueues.STOPPED)) {
            return false;
        }
        if (worker.isNestedDeeply() && fork.nextToRun() == fork && failIfOutOfStack(fork)) {
            return true;
        }
        if (worker.deque.popIfNewest(fork)) {
            worker.runNested(fork);
        } else if (fork.nextToRun() == fork) {
            runOutOfTurn(worker, fork);
        }
        return fork.isDone() || (fork.runningThread() != null && help(worker, fork));
    }

    /** The fork fails as if it had been run. Left in its queue, it would carry a runaway recursion on for ever. */
    private static boolean failIfOutOfStack(Job<?> fork) {
        try {
            Stack.requireRoom();
            return false;
        } catch (StackOverflowError overflow) {
            fork.markRead();
            if (fork.endIfUnstarted(Outcome.FAILED, overflow)) {
                return true;
            }
            throw overflow;
        }
    }

    private static void runOutOfTurn(Worker worker, Job<?> job) {
        // Its entry goes first, so that the queue neither counts it nor keeps it while it runs.
        Segment segment = job.segment();
        job.vacate(segment);
        worker.runNested(job);
    }

    /** Runs forks from the deque of the worker that runs {@code fork}, which all descend from it. */
    private static boolean help(Worker worker, Job<?> fork) {
        if (worker.isNestedDeeply()) {
            Stack.requireRoom();
        }
        long lastHelped = System.nanoTime();
        for (int round = 0; !fork.isDone(); round++) {
            Worker thief = fork.soleRunner();
            // The fork is still open after the entry was seen, so the entry is not from the thief's next task.
            Object part = thief == null || thief == worker
                    ? null
                    : thief.deque.stealIf(
                            entry -> entry instanceof Job<?> job && job.view.options.fork && !fork.isDone());
            if (part instanceof Job<?> job) {
                worker.picker.countSteal();
                worker.runNested(job);
                lastHelped = System.nanoTime();
                round = 0;
            } else if (System.nanoTime() - lastHelped > HELP_NANOS
                    || Thread.currentThread().isInterrupted()
                    || worker.engine.queues.has(RunQueues.PAUSED | RunQueues.STOPPED)) {
                return false;
            } else {
                awaitMoreParts(worker, fork, round);
            }
        }
        return true;
    }

    private static void awaitMoreParts(Worker worker, Job<?> fork, int round) {
        if (round < 50 && Spin.USEFUL) {
            spin(fork, SPIN_NANOS / 10);
            return;
        }
        Watch watch = fork.watch();
        watch.addWaiter(false);
        worker.excused = true;
        try {
            if (!fork.isDone()) {
                LockSupport.parkNanos(fork, Math.min(FIRST_POLL_NANOS, 5_000L * (round + 1)));
            }
        } finally {
            worker.excused = false;
            watch.removeWaiter(false);
        }
    }
}
