package io.millrace.spring;

import io.millrace.TaskPool;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.TaskUtils;
import org.springframework.util.ErrorHandler;

/** Presents a pool as Spring's scheduler. It is no executor, or {@code @Async} might choose it. */
final class JobScheduler implements TaskScheduler {
    private final TaskPool pool;
    private final TaskContext context;
    private final RecurringJobs recurring;
    private final Supplier<Clock> clock;
    private volatile @Nullable ErrorHandler errorHandler;

    JobScheduler(TaskPool pool, TaskContext context, RecurringJobs recurring, Supplier<Clock> clock) {
        this.pool = pool;
        this.context = context;
        this.recurring = recurring;
        this.clock = clock;
    }

    void setErrorHandler(@Nullable ErrorHandler handler) {
        errorHandler = handler;
    }

    @Override
    public Clock getClock() {
        return clock.get();
    }

    @Override
    public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
        ScheduledJob job = job(task, true);
        if (!start(job, it -> it.follow(trigger, getClock()))) {
            return null;
        }
        recurring.add(job);
        return job;
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Instant startTime) {
        ScheduledJob job = job(task, false);
        start(job, it -> {
            it.runOnce(until(startTime));
            return true;
        });
        return job;
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant startTime, Duration period) {
        return repeat(task, until(startTime), period, true);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
        return repeat(task, Duration.ZERO, period, true);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant startTime, Duration delay) {
        return repeat(task, until(startTime), delay, false);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
        return repeat(task, Duration.ZERO, delay, false);
    }

    private ScheduledFuture<?> repeat(Runnable task, Duration first, Duration period, boolean fixedRate) {
        ScheduledJob job = job(task, true);
        start(job, it -> {
            it.repeat(first, period, fixedRate);
            return true;
        });
        recurring.add(job);
        return job;
    }

    private ScheduledJob job(Runnable task, boolean recurs) {
        ErrorHandler given = errorHandler;
        ErrorHandler handler = given != null ? given : TaskUtils.getDefaultErrorHandler(recurs);
        return new ScheduledJob(pool, context, task, handler, recurring::remove);
    }

    private Duration until(Instant time) {
        return Duration.between(getClock().instant(), time);
    }

    private static boolean start(ScheduledJob job, Predicate<ScheduledJob> setTimer) {
        try {
            return setTimer.test(job);
        } catch (RejectedExecutionException refused) {
            throw new TaskRejectedException(job.name() + " was not accepted. " + refused.getMessage(), refused);
        }
    }
}
