package io.millrace.internal.pool;

import io.millrace.internal.exit.JvmExit;
import io.millrace.internal.join.FutureWait;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Log;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.task.Scope;
import io.millrace.internal.task.ScopedTask;
import io.millrace.internal.task.UnstartedTasks;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The ways to shut a {@link Scope} down and to wait for it. It also counts as shut down once its pool is. */
final class ScopeControl {
    private final Engine engine;
    private final Scope scope;

    ScopeControl(Engine engine, Scope scope) {
        this.engine = engine;
        this.scope = scope;
    }

    boolean isShutdown() {
        return scope.state() != Scope.State.OPEN || engine.pool.isShutdown();
    }

    boolean isTerminated() {
        return isShutdown() && scope.isEmpty();
    }

    void drain() {
        List<ScopedTask> left = scope.moveTo(Scope.State.DRAINING);
        engine.queues.wakeRoomWaiters();
        left.forEach(ScopedTask::endSchedule);
    }

    /** With a reason, the tasks that have not started are dropped and reported, and not handed back. */
    List<Runnable> stop(@Nullable String dropReason) {
        UnstartedTasks unstarted = engine.newUnstartedTasks(dropReason);
        engine.runState.hold();
        try {
            List<ScopedTask> left = scope.moveTo(Scope.State.STOPPED);
            // Newest first, or each would pass its key on to a task that is about to be taken.
            for (int i = left.size() - 1; i >= 0; i--) {
                unstarted.withdraw(left.get(i).acceptedJob());
            }
            unstarted.reverse();
            // Only now, or a worker that its interrupt has freed would start such a task.
            left.forEach(ScopedTask::interrupt);
            List<Runnable> work = unstarted.endAll();
            drain();
            return work;
        } finally {
            engine.runState.release();
        }
    }

    /** Behaves as {@code TaskPool.close()} does. */
    void close() {
        scope.beginClosing();
        drain();
        scope.tasks().forEach(ScopedTask::stopRetrying);
        long timers = scope.tasks().stream().filter(ScopedTask::cancelIfNotDue).count();
        if (timers > 0) {
            Log.write(
                    Level.WARNING,
                    engine.context.name,
                    "closing an unowned executor cancelled " + timers + " timer(s) not yet due",
                    null);
        }
        if (!runsOnCurrentThread()) {
            awaitTerminationUninterruptibly(this::stop);
        }
    }

    /** Returns false if the time ran out, or if the JVM is exiting and the tasks that are left can never end. */
    boolean awaitTermination(long nanos) throws InterruptedException {
        boolean exiting = JvmExit.isUnderWay();
        long deadline = System.nanoTime() + nanos;
        while (true) {
            PoolFuture<?> change = nextChange();
            long left = deadline - System.nanoTime();
            if (isTerminated() || left <= 0 || change.isCancelled()) {
                return isTerminated() || change.isCancelled();
            }
            if (nanos == LiveSettings.FOREVER && !exiting) {
                if (!FutureWait.await(change, true, false)) {
                    throw new InterruptedException();
                }
                continue;
            }
            boolean changed = FutureWait.await(change, exiting ? Math.min(left, JvmExit.LOOK_NANOS) : left, false);
            if (exiting && !changed && isHeldUpByExit(nanos == LiveSettings.FOREVER)) {
                return isTerminated();
            }
        }
    }

    /**
     * Gives up only where the JVM exits and the tasks never end.
     *
     * @param stop is told why the tasks should not be waited out: that, or an interrupt
     */
    void awaitTerminationUninterruptibly(Consumer<String> stop) {
        boolean interrupted = false;
        while (!isTerminated()) {
            try {
                if (!awaitTermination(LiveSettings.FOREVER)) {
                    stop.accept("a task called System.exit");
                }
                break;
            } catch (InterruptedException e) {
                interrupted = true;
                stop.accept("close() was interrupted");
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** The pool's own future, so that a worker which waits for it is replaced, and the pool's end completes it. */
    PoolFuture<?> nextChange() {
        return scope.nextChange(engine.pool, engine.openFutures::track);
    }

    boolean runsOnCurrentThread() {
        return scope.tasks().stream().anyMatch(task -> task.thread() == Thread.currentThread());
    }

    private boolean isHeldUpByExit(boolean unlimited) {
        for (ScopedTask task : scope.tasks()) {
            Thread thread = task.thread();
            if (thread != null && JvmExit.holds(thread)) {
                task.leave();
            }
        }
        return engine.waits.exit.look().endsWait(unlimited);
    }
}
