package io.millrace.spring;

import io.millrace.Priority;
import io.millrace.Submitter;
import java.lang.reflect.UndeclaredThrowableException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.SimpleTriggerContext;
import org.springframework.util.ErrorHandler;
import org.springframework.util.ReflectionUtils;

/**
 * A job with {@link TaskOptions}, and its future. Its timer only submits a run, as a task of its own; the next timer is set
 * when that has ended. So a run that is retried, times out or is cancelled neither doubles the schedule nor ends it.
 */
final class DispatchedJob extends ChainedJob {
    /** When a job runs. Its calls never overlap. */
    interface Schedule {
        /** The time from now until the next run; null if there is none. */
        @Nullable
        Duration next();

        default void runBegins() {}

        static Schedule of(Trigger trigger, Clock clock) {
            return new Schedule() {
                private final SimpleTriggerContext history = new SimpleTriggerContext(clock);
                private @Nullable Instant due;
                private @Nullable Instant began;

                @Override
                public void runBegins() {
                    began = clock.instant();
                }

                @Override
                public @Nullable Duration next() {
                    if (due != null) {
                        history.update(due, began, clock.instant());
                    }
                    due = trigger.nextExecution(history);
                    return due == null ? null : Duration.between(clock.instant(), due);
                }
            };
        }

        /** The period is null for a job that runs once. */
        static Schedule of(Duration first, @Nullable Duration period, boolean fixedRate) {
            if (period != null && (period.isNegative() || period.isZero())) {
                throw new IllegalArgumentException("The period is " + period + ", but must be more than zero");
            }
            // As on Spring's schedulers, a start in the past leaves no runs to catch up on.
            Duration start = first.isNegative() ? Duration.ZERO : first;
            long origin = System.nanoTime();
            AtomicLong runs = new AtomicLong();
            return () -> {
                long done = runs.getAndIncrement();
                if (done == 0 || period == null || !fixedRate) {
                    return done == 0 ? start : period;
                }
                return start.plus(period.multipliedBy(done)).minusNanos(System.nanoTime() - origin);
            };
        }
    }

    private final String name;
    private final Runnable task;
    private final Supplier<Dispatcher> dispatcher;
    private final Submitter timers;
    private final Schedule schedule;
    private final ErrorHandler errorHandler;

    /** Whoever sets it then looks whether the job was cancelled; a canceller does the reverse. */
    private volatile @Nullable Future<?> run;

    private volatile boolean interrupts;

    DispatchedJob(Runnable task, Supplier<Dispatcher> dispatcher, Schedule schedule, ErrorHandler errorHandler) {
        name = TaskNames.ofJob(task);
        this.task = task;
        this.dispatcher = dispatcher;
        this.schedule = schedule;
        this.errorHandler = errorHandler;
        timers = Objects.requireNonNull(dispatcher.get().pool())
                .withName(name + " (timer)")
                .withPriority(Priority.HIGH);
    }

    /** Throws if the pool refuses the timer. */
    synchronized void setTimer() {
        Duration delay = isDone() ? null : schedule.next();
        if (delay == null) {
            complete(null);
            return;
        }
        setTimer(timers, delay, this::startRun);
    }

    private void startRun() {
        CompletableFuture<?> ended;
        synchronized (this) {
            schedule.runBegins();
        }
        try {
            // As a timer that is due, a run is not subject to the capacity.
            ended = dispatcher.get().with(Submitter::asContinuation).runToEnd(name, this::runOnce, this::tellHandler);
        } catch (RuntimeException notSubmitted) {
            tellHandler(notSubmitted);
            ended = CompletableFuture.completedFuture(true);
        }
        run = ended;
        stopIfCancelled();
        var unused = ended.thenRun(this::goOn);
    }

    private void goOn() {
        try {
            setTimer();
        } catch (RejectedExecutionException shutDown) {
            cancel(false);
        } catch (RuntimeException | Error fromTrigger) {
            completeExceptionally(fromTrigger);
            errorHandler.handleError(fromTrigger);
        }
    }

    private @Nullable Object runOnce() throws Exception {
        try {
            task.run();
        } catch (UndeclaredThrowableException checked) {
            ReflectionUtils.rethrowException(Objects.requireNonNullElse(checked.getCause(), checked));
        }
        return null;
    }

    /** As on Spring's schedulers, the job ends if the handler throws. */
    private void tellHandler(Throwable failure) {
        try {
            errorHandler.handleError(failure);
        } catch (Throwable passedOn) {
            completeExceptionally(passedOn);
        }
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        if (mayInterruptIfRunning) {
            interrupts = true;
        }
        boolean cancelled = super.cancel(false);
        stopIfCancelled();
        return cancelled;
    }

    private void stopIfCancelled() {
        Future<?> current = run;
        if (isCancelled() && current != null) {
            current.cancel(interrupts);
        }
    }
}
