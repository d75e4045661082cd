package io.millrace.internal.time;

import io.millrace.internal.admission.Route;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.gate.KeyQueue;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.task.RichJob;
import io.millrace.internal.task.Scope;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A task that runs once, after a delay. Most timers are cancelled before they are due, so its job is made only when it
 * is due or somebody waits for it. Until then {@code work} is set; with neither, it was cancelled. Guarded by the
 * timers' lock.
 */
public class OneShotTimer<T extends @Nullable Object> extends Timer implements ScheduledFuture<T> {
    private volatile @Nullable RichJob<T> job;
    private @Nullable Object work;

    /** A class, because a flag would make every timer eight bytes larger. */
    private static final class OfCallable<T extends @Nullable Object> extends OneShotTimer<T> {
        OfCallable(Route route, Object work) {
            super(route, work);
        }
    }

    private OneShotTimer(Route route, Object work) {
        super(route, route.context.hooks.capture());
        this.work = work;
    }

    public static <T extends @Nullable Object> OneShotTimer<T> schedule(
            Route route, Object work, boolean callable, long nanos) {
        OneShotTimer<T> timer = callable ? new OfCallable<>(route, work) : new OneShotTimer<>(route, work);
        Scope scope = route.options.scope;
        RichJob<T> job = scope == null ? null : timer.pendingJob();
        if (scope == null || job == null) {
            timer.submit(work, nanos);
        } else {
            timer.timers().admission.submitInScope(route, job.placeIn(scope), work, () -> timer.submit(work, nanos));
        }
        return timer;
    }

    private void submit(Object task, long nanos) {
        RichJob<T> due = nanos <= 0 ? pendingJob() : null;
        if (due != null) {
            due.timerFired();
            timers().admission.submitDue(route, due.timedBy(route.sampler.draw()));
        } else {
            start(task, nanos);
            timers().shutdown.cancelIfClosing(this);
        }
    }

    @Override
    @Nullable
    RichJob<T> pendingJob() {
        synchronized (timers().lock) {
            if (work != null) {
                RichJob<T> made = route.newRichJob(work, this instanceof OfCallable, false, context);
                made.waitBehind(this, null);
                job = made;
                work = null;
                context = null;
            }
            return job;
        }
    }

    @Override
    @Nullable
    Object work() {
        RichJob<T> made = job;
        return made != null ? made.work : work;
    }

    @Override
    public void fire() {
        RichJob<T> due = pendingJob();
        if (due != null) {
            dispatch(due);
            KeyQueue key = pinnedKey;
            if (key != null && !key.unpinIfInUse()) {
                timers().runCallback(this::unpin);
            }
        }
    }

    @Override
    void leftWheelForGood() {
        unpin();
    }

    /** An aggregate future learns how its part ended from the part's job. */
    private boolean needsJobToEnd() {
        return route.options.aggregate != null;
    }

    @Override
    @Nullable
    Runnable handBackWithoutJob() {
        Runnable task;
        synchronized (timers().lock) {
            if (work == null || needsJobToEnd()) {
                return null;
            }
            task = Tasks.handBack(work, this instanceof OfCallable);
            if (!timers().remove(this)) {
                return null;
            }
            route.counters.acceptedUnqueued.increment();
            route.counters.count(Outcome.HANDED_BACK);
            work = null;
            context = null;
        }
        unpin();
        return task;
    }

    @Override
    boolean cancelIfPending() {
        return cancelWithoutJob() || super.cancelIfPending();
    }

    private boolean cancelWithoutJob() {
        // Read ahead of the lock, the last field's cache miss overlaps the first one's. Once null, it stays so.
        if (work == null || needsJobToEnd()) {
            return false;
        }
        synchronized (timers().lock) {
            if (work == null || !timers().removeCancelled(this)) {
                return false;
            }
            route.counters.countCancelledTimer();
            work = null;
            context = null;
        }
        unpin();
        route.context.runState.advance();
        return true;
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        if (cancelWithoutJob()) {
            return true;
        }
        RichJob<T> made = pendingJob();
        return made != null && !made.future().isDone() && made.future().cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean isCancelled() {
        synchronized (timers().lock) {
            RichJob<T> made = job;
            return made != null ? made.future().isCancelled() : work == null;
        }
    }

    @Override
    public boolean isDone() {
        RichJob<T> made = job;
        return made != null ? made.future().isDone() : isCancelled();
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        return jobUnlessCancelled().get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        return jobUnlessCancelled().get(timeout, unit);
    }

    private PoolFuture<T> jobUnlessCancelled() {
        RichJob<T> made = pendingJob();
        if (made == null) {
            throw new CancellationException();
        }
        return made.future();
    }
}
