package io.millrace.spring;

import io.millrace.Submitter;
import io.millrace.spring.DispatchedJob.Schedule;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ErrorHandler;
import org.springframework.util.ReflectionUtils;

/**
 * A recurring job of a {@link VirtualScheduler}, and its future. As on Boot's, no run delays the next or ends the job, and
 * cancelling interrupts none. Each run first sets the timer of the next, so at the pool's limit only one of them waits.
 */
final class OverlappingJob extends ChainedJob {
    private final String name;
    private final Submitter pool;
    private final TaskContext context;
    private final Runnable task;
    private final Schedule schedule;
    private final ErrorHandler errorHandler;

    OverlappingJob(Submitter pool, TaskContext context, Runnable task, Schedule schedule, ErrorHandler errorHandler) {
        name = TaskNames.ofJob(Objects.requireNonNull(task, "task"));
        this.pool = pool.withName(name);
        this.context = context;
        this.task = task;
        this.schedule = schedule;
        this.errorHandler = errorHandler;
    }

    /** Returns false if it never runs. Throws if the pool refuses the timer. */
    boolean start() {
        Duration delay = schedule.next();
        if (delay == null) {
            return false;
        }
        // A run inherits the thread-locals of whoever set its timer, and a job outlives the request that scheduled it.
        try {
            CompletableFuture.runAsync(() -> setTimer(delay), step -> new Thread(null, step, name, 0, false).start())
                    .join();
        } catch (CompletionException failed) {
            ReflectionUtils.rethrowRuntimeException(Objects.requireNonNullElse(failed.getCause(), failed));
        }
        return true;
    }

    private void setTimer(Duration delay) {
        setTimer(pool, delay, () -> {
            setNextTimer();
            // Decorated only now, so that a decorator which skips a run does not end the job.
            new Call(name, context::forRecurringJob, this::runAndHandle).run();
        });
    }

    private synchronized void setNextTimer() {
        try {
            schedule.runBegins();
            Duration delay = isDone() ? null : schedule.next();
            if (delay == null) {
                complete(null);
            } else {
                setTimer(delay);
            }
        } catch (RejectedExecutionException shutDown) {
            cancel(false);
        } catch (RuntimeException | Error fromTrigger) {
            completeExceptionally(fromTrigger);
            errorHandler.handleError(fromTrigger);
        }
    }

    /** What the handler throws is the pool's to report. */
    private @Nullable Throwable runAndHandle() {
        try {
            task.run();
            return null;
        } catch (Throwable thrown) {
            Throwable failure = ScheduledJob.unwrap(thrown);
            errorHandler.handleError(failure);
            return failure;
        }
    }
}
