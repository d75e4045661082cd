package io.millrace.spring;

import io.millrace.TaskPool;
import io.millrace.spring.DispatchedJob.Schedule;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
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
    private final TaskMethods methods;
    private final Supplier<Clock> clock;
    private volatile @Nullable ErrorHandler errorHandler;
    private volatile boolean overlaps;

    JobScheduler(
            TaskPool pool, TaskContext context, RecurringJobs recurring, TaskMethods methods, Supplier<Clock> clock) {
        this.methods = methods;
        this.pool = pool;
        this.context = context;
        this.recurring = recurring;
        this.clock = clock;
    }

    void setErrorHandler(@Nullable ErrorHandler handler) {
        errorHandler = handler;
    }

    /** Has runs at a fixed rate or on a trigger start on time, even if the last one has not ended. */
    void letRunsOverlap() {
        overlaps = true;
    }

    @Override
    public Clock getClock() {
        return clock.get();
    }

    @Override
    public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
        DispatchedJob dispatched = dispatch(task, true, () -> Schedule.of(trigger, getClock()));
        if (dispatched != null) {
            return dispatched;
        }
        if (overlaps) {
            return overlapping(task, Schedule.of(trigger, getClock()));
        }
        ScheduledJob job = job(task, true);
        if (!start(job, it -> it.follow(trigger, getClock()))) {
            return null;
        }
        recurring.add(job);
        return job;
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Instant startTime) {
        DispatchedJob dispatched = dispatch(task, false, () -> Schedule.of(until(startTime), null, false));
        if (dispatched != null) {
            return dispatched;
        }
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
        DispatchedJob dispatched = dispatch(task, true, () -> Schedule.of(first, period, fixedRate));
        if (dispatched != null) {
            return dispatched;
        }
        if (overlaps && fixedRate) {
            return Objects.requireNonNull(overlapping(task, Schedule.of(first, period, true)));
        }
        ScheduledJob job = job(task, true);
        start(job, it -> {
            it.repeat(first, period, fixedRate);
            return true;
        });
        recurring.add(job);
        return job;
    }

    /** Starts a job that has {@link TaskOptions}. Returns null for any other. */
    private @Nullable DispatchedJob dispatch(Runnable task, boolean recurs, Supplier<Schedule> schedule) {
        Supplier<Dispatcher> dispatcher = methods.forJob(task, new Dispatcher(pool, context));
        if (dispatcher == null) {
            return null;
        }
        DispatchedJob job = new DispatchedJob(task, dispatcher, schedule.get(), errorHandler(recurs));
        job.setTimer();
        if (recurs) {
            var unused = job.whenComplete((nothing, failure) -> recurring.remove(job));
            recurring.add(job);
        }
        return job;
    }

    /** Returns null if the job never runs. */
    private @Nullable OverlappingJob overlapping(Runnable task, Schedule schedule) {
        OverlappingJob job = new OverlappingJob(pool, context, task, schedule, errorHandler(true));
        try {
            if (!job.start()) {
                return null;
            }
        } catch (RejectedExecutionException refused) {
            throw notAccepted(TaskNames.ofJob(task), refused);
        }
        var unused = job.whenComplete((nothing, failure) -> recurring.remove(job));
        recurring.add(job);
        return job;
    }

    private ScheduledJob job(Runnable task, boolean recurs) {
        return new ScheduledJob(pool, context, task, errorHandler(recurs), recurring::remove);
    }

    private ErrorHandler errorHandler(boolean recurs) {
        ErrorHandler given = errorHandler;
        return given != null ? given : TaskUtils.getDefaultErrorHandler(recurs);
    }

    private Duration until(Instant time) {
        return Duration.between(getClock().instant(), time);
    }

    private static boolean start(ScheduledJob job, Predicate<ScheduledJob> setTimer) {
        try {
            return setTimer.test(job);
        } catch (RejectedExecutionException refused) {
            throw notAccepted(job.name(), refused);
        }
    }

    private static TaskRejectedException notAccepted(String job, RejectedExecutionException refused) {
        return new TaskRejectedException(job + " was not accepted. " + refused.getMessage(), refused);
    }
}
