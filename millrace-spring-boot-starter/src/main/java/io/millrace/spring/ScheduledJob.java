package io.millrace.spring;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.Periodic;
import io.millrace.ReportedException;
import io.millrace.Submitter;
import java.lang.reflect.UndeclaredThrowableException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.SimpleTriggerContext;
import org.springframework.util.ErrorHandler;

/**
 * One job of a {@link JobScheduler}, and its future. As on Spring's schedulers, the error handler gets each failure,
 * and the job goes on unless the handler throws.
 */
final class ScheduledJob implements ScheduledFuture<@Nullable Object> {
    private final Submitter pool;
    private final TaskContext context;
    private final String name;
    private final Runnable task;
    private final ErrorHandler errorHandler;
    private final Consumer<ScheduledJob> onEnd;

    /** Guarded by this, which is held while a timer is set so that its run finds it here. */
    private @Nullable ScheduledFuture<?> timer;

    private volatile @Nullable Throwable thrownByHandler;

    ScheduledJob(
            Submitter pool,
            TaskContext context,
            Runnable task,
            ErrorHandler errorHandler,
            Consumer<ScheduledJob> onEnd) {
        name = TaskNames.ofJob(Objects.requireNonNull(task, "task"));
        this.pool = pool.withName(name);
        this.context = context;
        this.task = task;
        this.errorHandler = errorHandler;
        this.onEnd = onEnd;
    }

    String name() {
        return name;
    }

    synchronized void runOnce(Duration delay) {
        Call call = new Call(name, context::forOneRun, this::runAndHandle);
        timer = TaskContext.submitDecorated(() -> pool.schedule(call, delay));
    }

    synchronized void repeat(Duration delay, Duration period, boolean fixedRate) {
        Call call = new Call(name, context::forRecurringJob, () -> {
            Throwable failure = runAndHandle();
            if (thrownByHandler != null) {
                cancel(false);
            }
            return failure;
        });
        Submitter lasting = pool.withPeriodic(Periodic.CONTINUE_AFTER_FAILURE);
        timer = TaskContext.submitDecorated(() -> fixedRate
                ? lasting.scheduleAtFixedRate(call, delay, period)
                : lasting.scheduleWithFixedDelay(call, delay, period));
    }

    /** Returns false if the trigger never fires. */
    boolean follow(Trigger trigger, Clock clock) {
        return setNext(trigger, new SimpleTriggerContext(clock));
    }

    private synchronized boolean setNext(Trigger trigger, SimpleTriggerContext history) {
        boolean ended = thrownByHandler != null || (timer != null && timer.isCancelled());
        Instant due = ended ? null : trigger.nextExecution(history);
        if (due == null) {
            onEnd.accept(this);
            return false;
        }
        Clock clock = history.getClock();
        Call call = new Call(name, context::forRecurringJob, () -> {
            Instant began = clock.instant();
            Throwable failure = runAndHandle();
            history.update(due, began, clock.instant());
            setNext(trigger, history);
            return failure;
        });
        timer = TaskContext.submitDecorated(() -> pool.schedule(call, Duration.between(clock.instant(), due)));
        return true;
    }

    private @Nullable Throwable runAndHandle() {
        try {
            task.run();
            return null;
        } catch (Throwable thrown) {
            Throwable failure = unwrap(thrown);
            try {
                errorHandler.handleError(failure);
            } catch (Throwable passedOn) {
                thrownByHandler = passedOn;
            }
            return failure;
        }
    }

    /** Spring wraps a checked exception that a scheduled method throws. */
    static Throwable unwrap(Throwable thrown) {
        Throwable cause = thrown instanceof UndeclaredThrowableException ? thrown.getCause() : null;
        return cause != null ? cause : thrown;
    }

    private synchronized ScheduledFuture<?> timer() {
        return Objects.requireNonNull(timer);
    }

    @Override
    public synchronized boolean cancel(boolean mayInterruptIfRunning) {
        onEnd.accept(this);
        return timer != null && timer.cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean isCancelled() {
        return timer().isCancelled() && thrownByHandler == null;
    }

    @Override
    public boolean isDone() {
        return timer().isDone();
    }

    @Override
    public @Nullable Object get() throws InterruptedException, ExecutionException {
        try {
            return timer().get();
        } catch (ExecutionException | CancellationException ended) {
            return outcome(ended);
        }
    }

    @Override
    public @Nullable Object get(long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        try {
            return timer().get(timeout, unit);
        } catch (ExecutionException | CancellationException ended) {
            return outcome(ended);
        }
    }

    /** The pool counts a run that threw as failed, but to Spring's callers it fails only if its handler threw. */
    private @Nullable Object outcome(Exception ended) throws ExecutionException {
        if (thrownByHandler != null) {
            throw new ExecutionException(thrownByHandler);
        } else if (ended instanceof CancellationException cancelled) {
            throw cancelled;
        } else if (ended.getCause() instanceof ReportedException) {
            return null;
        }
        throw (ExecutionException) ended;
    }

    @Override
    public long getDelay(TimeUnit unit) {
        return timer().getDelay(unit);
    }

    @Override
    public int compareTo(Delayed other) {
        return equals(other) ? 0 : Long.compare(getDelay(NANOSECONDS), other.getDelay(NANOSECONDS));
    }
}
