package io.millrace.internal.join;

import io.millrace.internal.admission.Route;
import io.millrace.internal.group.Permit;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.support.Parking;
import io.millrace.internal.support.StackGuard;
import io.millrace.internal.support.Threads;
import io.millrace.internal.support.WaitList;
import io.millrace.internal.task.FutureWaiters;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.worker.Scheduler;
import io.millrace.internal.worker.Worker;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * How a thread waits for a pool's future. It spins briefly, then parks until it is woken. A worker is replaced while it is parked, runs a
 * fork that it joins, and may be told by {@link DeadlockBreaker} to run the task that it waits for.
 */
public final class FutureWait {
    private static final long SPIN_NANOS = 5_000;

    /** How long a joiner looks for parts of a running fork to help with, before it is treated as blocked. */
    private static final long HELP_NANOS = 20_000_000;

    private static final int HELP_SPINS = 50;

    private FutureWait() {}

    /**
     * Waits without a time limit.
     *
     * @param reads whether the caller will read the result, so that a failure is not unread even before it wakes
     * @return false, with the status cleared, if interruptible and interrupted
     */
    public static boolean await(PoolFuture<?> future, boolean interruptible, boolean reads) {
        Worker worker = Worker.current();
        boolean own = worker != null && worker.context == future.origin.context;
        if (interruptible && Thread.interrupted()) {
            return false;
        }
        if (worker != null
                && own
                && future.origin.options.fork
                && future instanceof Job<?> fork
                && joinFork(worker, fork)) {
            return true;
        }
        return spin(future, SPIN_NANOS) || park(future, worker, true, interruptible, reads, LiveSettings.FOREVER);
    }

    /** Waits for at most a time, and runs nothing. Returns whether the future is done. */
    public static boolean await(PoolFuture<?> future, long nanos, boolean reads) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        if (nanos > 0
                && !spin(future, Math.min(nanos, SPIN_NANOS))
                && !park(future, Worker.current(), false, true, reads, LiveSettings.clamp(nanos))) {
            throw new InterruptedException();
        }
        return future.isDone();
    }

    /**
     * For a thread that is not a worker and has just woken some, one of which may be waiting for its CPU. It reads
     * nothing. Returns whether the future is done.
     *
     * @param nanos the time limit, or {@link LiveSettings#FOREVER}
     */
    public static boolean awaitWithoutSpinning(PoolFuture<?> future, long nanos) throws InterruptedException {
        if (Thread.interrupted() || (nanos > 0 && !park(future, null, false, true, false, nanos))) {
            throw new InterruptedException();
        }
        return future.isDone();
    }

    /** Returns whether the future is done. A virtual thread parks cheaply, and may hold the carrier that the task needs. */
    public static boolean spin(PoolFuture<?> future, long nanos) {
        if (Spin.USEFUL && !Threads.isVirtual(Thread.currentThread())) {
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
        StackGuard.requireHeadroom();
        long start = System.nanoTime();
        boolean interrupted = false;
        Worker rescuer = mayRescue ? worker : null;
        OwnKeyWait ownKey = nanos == LiveSettings.FOREVER ? OwnKeyWait.ifPossible(future) : null;
        BooleanSupplier ready = () -> future.isDone()
                || future.isCompleting()
                || (rescuer != null && rescuer.waits.rescue() != null)
                || (ownKey != null && ownKey.hasNews());
        FutureWaiters<?> waiters = future.waiters();
        WaitList.Waiter listed = waiters.threads.join();
        waiters.countReaders(reads ? 1 : 0);
        Permit permit = nanos == LiveSettings.FOREVER ? Permit.current() : null;
        try {
            beginWait(worker, future, mayRescue);
            if (permit != null) {
                permit.setAwaited(future);
            }
            for (int round = 0; !future.isDone(); ) {
                interrupted |= Thread.interrupted();
                long left = nanos == LiveSettings.FOREVER ? nanos : nanos - (System.nanoTime() - start);
                if ((interrupted && interruptible) || left <= 0) {
                    break;
                }
                Job<?> rescue = rescuer == null ? null : rescuer.waits.rescue();
                if (ownKey != null && ownKey.hasNews()) {
                    ownKey.check();
                } else if (rescuer != null && rescue != null) {
                    StackGuard.requireHeadroom();
                    future.stopWaiting(listed); // While it is busy it cannot wake the others.
                    endWait(rescuer);
                    try {
                        rescue.runOutOfTurn(rescuer);
                    } finally {
                        beginWait(rescuer, future, true);
                    }
                    listed = waiters.threads.join();
                    if (permit != null) {
                        permit.setAwaited(future); // That task may have waited too.
                    }
                } else if (future.isCompleting()) {
                    Spin.await(round++);
                } else {
                    round = 0;
                    Parking.park(future, left, ready);
                }
            }
        } finally {
            if (permit != null) {
                permit.setAwaited(null);
            }
            if (reads) {
                future.markReadIfFailed();
                waiters.countReaders(-1);
            }
            future.stopWaiting(listed);
            endWait(worker);
            if (ownKey != null) {
                ownKey.end();
            }
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
        // A failure that came while this reader was listed counts as read, so it is delivered despite an interrupt.
        return future.isDone() || !interruptible || !Thread.interrupted();
    }

    private static void beginWait(@Nullable Worker worker, PoolFuture<?> awaited, boolean mayRescue) {
        if (worker != null) {
            if (worker.context == awaited.origin.context) {
                worker.beginBlocking();
            } else {
                worker.beginOutsideWait();
            }
            if (mayRescue) {
                worker.waits.beginWaitFor(awaited);
                Scheduler other = Route.schedulerOf(awaited);
                if (other != worker.scheduler) {
                    other.wakeups.checkForDeadlock();
                }
                worker.scheduler.wakeups.checkForDeadlock();
            }
        }
    }

    private static void endWait(@Nullable Worker worker) {
        if (worker != null) {
            worker.waits.endWaitForFuture();
            worker.endBlocking();
        }
    }

    /** Runs the fork, or else helps whoever does. Returns whether it is done. */
    private static boolean joinFork(Worker worker, Job<?> fork) {
        if (worker.context.runState.isHalted()) {
            return false;
        }
        if (worker.isNestedDeeply() && fork.nextToRun() == fork && failIfOutOfStack(fork)) {
            return true;
        }
        if (fork.isPlain() && worker.deque.peek(0) == fork) {
            worker.stack.runNested(fork, worker.deque);
        } else if (worker.deque.popIfNewest(fork)) {
            worker.runNested(fork);
        } else if (fork.nextToRun() == fork) {
            fork.runOutOfTurn(worker);
        }
        return fork.isDone() || (fork.runningThread() != null && help(worker, fork));
    }

    /** The fork fails as if it had been run. Left in its queue, it would carry a runaway recursion on for ever. */
    private static boolean failIfOutOfStack(Job<?> fork) {
        try {
            StackGuard.requireHeadroom();
            return false;
        } catch (StackOverflowError overflow) {
            fork.markRead();
            if (fork.endIfUnstarted(Outcome.FAILED, overflow)) {
                return true;
            }
            throw overflow;
        }
    }

    /** Runs forks from the deque of the worker that runs {@code fork}, which all descend from it. */
    private static boolean help(Worker worker, Job<?> fork) {
        if (worker.isNestedDeeply()) {
            StackGuard.requireHeadroom();
        }
        long lastHelped = System.nanoTime();
        for (int round = 0; !fork.isDone(); round++) {
            Job<?> part = stealPart(worker, fork);
            if (part == null) {
                long left = HELP_NANOS - (System.nanoTime() - lastHelped);
                if (left <= 0 || Thread.currentThread().isInterrupted() || worker.context.runState.isHalted()) {
                    return false;
                } else if (round < HELP_SPINS && Spin.USEFUL) {
                    spin(fork, SPIN_NANOS / 10);
                } else if (fork.isCompleting()) {
                    Spin.await(round);
                } else {
                    part = awaitPart(worker, fork, left);
                }
            }
            if (part != null) {
                worker.picker.countSteal();
                worker.runNested(part);
                lastHelped = System.nanoTime();
                round = 0;
            }
        }
        return true;
    }

    private static @Nullable Job<?> stealPart(Worker worker, Job<?> fork) {
        Worker forkRunner = (Worker) fork.soleRunner();
        if (forkRunner == null || forkRunner == worker) {
            return null;
        }
        // The fork is still open after the entry was seen, so the entry is not from that worker's next task.
        return (Job<?>) forkRunner.deque.stealIf(
                entry -> entry instanceof Job<?> job && job.origin.options.fork && !fork.isDone());
    }

    /** Parks until the fork is done or its runner forks again. Gives a part that came just before, if one did. */
    private static @Nullable Job<?> awaitPart(Worker worker, Job<?> fork, long nanos) {
        Worker forkRunner = (Worker) fork.soleRunner();
        WaitList forParts = forkRunner != null ? forkRunner.stack.helpers : new WaitList();
        WaitList.Waiter forEnd = fork.waiters().threads.join();
        WaitList.Waiter helper = forParts.join();
        worker.waits.setOnPool(true);
        try {
            Job<?> part = stealPart(worker, fork);
            if (part == null) {
                Parking.park(fork, nanos, () -> fork.isDone() || fork.isCompleting());
            }
            return part;
        } finally {
            worker.waits.setOnPool(false);
            forParts.leave(helper);
            fork.stopWaiting(forEnd);
        }
    }
}
