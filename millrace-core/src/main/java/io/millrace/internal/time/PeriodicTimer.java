package io.millrace.internal.time;

import io.millrace.Periodic;
import io.millrace.TaskFailure;
import io.millrace.TaskInfo;
import io.millrace.internal.admission.Route;
import io.millrace.internal.events.Failures;
import io.millrace.internal.gate.KeyQueue;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.support.PoolCancellation;
import io.millrace.internal.task.Owner;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.task.RichJob;
import io.millrace.internal.task.ScopedTask;
import io.millrace.internal.task.Stage;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A task that runs again and again. Each run is a job of its own. The timer is set again only when that job has both
 * an outcome and has left its thread, so runs never overlap, even after a run timeout.
 */
public final class PeriodicTimer extends Timer implements ScheduledFuture<@Nullable Void>, Owner {
    private static final String CANCELLED = "The periodic task was cancelled";

    private final long periodNanos;
    private final boolean fixedRate;

    /** Tells this task from others, also when it is scheduled anew. */
    private final String identity;

    private final Stage<@Nullable Void> result;
    private final @Nullable ScopedTask scoped;
    private final AtomicInteger endsAwaited = new AtomicInteger();

    // Guarded by the timers' lock.
    private @Nullable Runnable task;
    private @Nullable RichJob<?> run;
    private boolean hasRun;

    private PeriodicTimer(Route route, Runnable task, long periodNanos, boolean fixedRate) {
        super(route, route.context.hooks.captureForPeriodic());
        this.task = task;
        this.periodNanos = LiveSettings.clamp(periodNanos);
        this.fixedRate = fixedRate;
        this.identity = route.options.name != null
                ? route.options.name
                : task.getClass().getName();
        this.result = Stage.open(route);
        this.scoped = route.options.scope == null ? null : new ScopedTask(route.options.scope, this::pendingJob, this);
        result.markRead(); // Its failure is reported when it happens.
    }

    public static PeriodicTimer schedule(
            Route route, Runnable task, long initialDelay, long period, TimeUnit unit, boolean fixedRate) {
        if (period <= 0) {
            throw new IllegalArgumentException(
                    (fixedRate ? "period" : "delay") + " is " + period + " " + unit + ", but must be more than zero");
        }
        PeriodicTimer timer = new PeriodicTimer(route, task, unit.toNanos(period), fixedRate);
        long delay = unit.toNanos(initialDelay);
        if (timer.scoped == null) {
            timer.submit(task, delay);
        } else {
            timer.timers().admission.submitInScope(route, timer.scoped, task, () -> timer.submit(task, delay));
        }
        return timer;
    }

    private void submit(Runnable work, long delayNanos) {
        Set<PeriodicTimer> live = timers().shutdown.periodic;
        route.context.failures.periodic.forget(identity);
        start(work, delayNanos);
        live.add(this);
        if (!route.context.runState.accepts(false)) {
            cancel(false);
        }
        if (isDone()) {
            live.remove(this);
        }
    }

    @Override
    @Nullable
    RichJob<?> pendingJob() {
        synchronized (timers().lock) {
            if (run == null && task != null) {
                RichJob<?> made = route.newDetachedJob(task, context);
                made.waitBehind(this, this);
                made.sharePlace(scoped);
                endsAwaited.set(2);
                run = made;
            }
            return run;
        }
    }

    @Override
    @Nullable
    Object work() {
        return task;
    }

    @Override
    public long periodNanos() {
        return periodNanos;
    }

    @Override
    public void fire() {
        RichJob<?> due = pendingJob();
        if (due != null) {
            dispatch(due);
        } else {
            route.counters.acceptedUnqueued.increment(); // Its run was cancelled on the way here.
        }
    }

    @Override
    boolean isPeriodicInProgress() {
        return hasRun;
    }

    @Override
    public boolean taskEnded(Outcome outcome, @Nullable Throwable cause) {
        if (outcome.cancels()) {
            cancelResult();
        } else if (cause != null && !route.options.periodic.contains(Periodic.CONTINUE_AFTER_FAILURE)) {
            result.completeExceptionally(PoolFuture.asThrown(cause));
            tellAggregate(outcome, cause);
            if (scoped != null) {
                scoped.tellIfFailed(result, outcome, cause);
            }
        }
        taskCleanedUp();
        return false;
    }

    @Override
    public void report(Failures failures, TaskInfo task, TaskFailure.Kind kind, Throwable cause) {
        if (result.isDone() && !result.isCancelled()) {
            failures.periodic.died(identity, task.taskName(), cause, periodNanos);
        }
        failures.reportRun(task, kind, cause, result.isDone());
    }

    @Override
    public void taskCleanedUp() {
        if (endsAwaited.decrementAndGet() == 0 && !setAgain()) {
            if (cancelResult() || result.isCancelled()) {
                tellAggregate(Outcome.CANCELLED, null);
            }
            timers().shutdown.periodic.remove(this);
            unpin();
            if (scoped != null) {
                scoped.leave();
            }
        }
    }

    /** Its runs have this timer as their owner, so it passes on the outcome that stops it. */
    private void tellAggregate(Outcome outcome, @Nullable Throwable cause) {
        if (route.options.aggregate != null) {
            route.options.aggregate.taskEnded(outcome, cause);
        }
    }

    private boolean setAgain() {
        Timers timers = timers();
        Runnable stranded;
        Throwable failure;
        synchronized (timers().lock) {
            run = null;
            hasRun = true;
            try {
                if (!result.isDone() && timers.addTask(this, nextDeadline(timers.now()), false) == null) {
                    return true;
                }
                task = null;
                context = null;
                return false;
            } catch (OutOfMemoryError noThread) {
                stranded = task;
                failure = noThread;
                task = null;
            }
        }
        result.completeExceptionally(failure);
        tellAggregate(Outcome.EXPIRED, failure);
        route.context.failures.reportRun(
                route.describe(route.nameOf(stranded)), TaskFailure.Kind.THROWN, failure, true);
        return false;
    }

    private long nextDeadline(long now) {
        if (!fixedRate) {
            return now + periodNanos;
        }
        long next = deadline() + periodNanos;
        if (next < now && route.options.periodic.contains(Periodic.SKIP_MISSED_RUNS)) {
            next += ((now - next) / periodNanos + 1) * periodNanos;
        } else if (now - next > periodNanos) {
            route.context.failures.periodic.fellBehind(route.nameOf(task), periodNanos, now - next);
        }
        return next;
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        if (!cancelResult()) {
            if (!result.isCancelled()) {
                route.context.failures.periodic.forget(identity);
            }
            return false;
        }
        RichJob<?> current = pendingJob();
        // A run in progress is left to end by itself, so that what it throws is still reported.
        if (current != null && mayInterruptIfRunning) {
            current.future().cancel(true);
        } else if (current != null) {
            current.endIfUnstarted(Outcome.CANCELLED, new PoolCancellation(CANCELLED));
            current.stopRetrying();
        }
        return true;
    }

    /** With no stack trace, since a shutdown may cancel millions whose futures are still held. */
    private boolean cancelResult() {
        return !result.isDone() && result.completeExceptionally(new PoolCancellation(CANCELLED));
    }

    @Override
    public boolean isCancelled() {
        return result.isCancelled();
    }

    @Override
    public boolean isDone() {
        return result.isDone();
    }

    @Override
    public @Nullable Void get() throws InterruptedException, ExecutionException {
        KeyQueue key = pinnedKey;
        if (key != null && !result.isDone() && key.isHeldByCurrentThread()) {
            throw KeyQueue.ownKeyRefusal(route.context);
        }
        return result.get();
    }

    @Override
    public @Nullable Void get(long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        return result.get(timeout, unit);
    }
}
