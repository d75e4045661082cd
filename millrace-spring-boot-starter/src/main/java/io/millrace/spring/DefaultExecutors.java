package io.millrace.spring;

import io.millrace.TaskPool;
import java.util.concurrent.CompletableFuture.AsynchronousCompletionTask;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.TaskExecutorAdapter;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;
import org.springframework.scheduling.config.TaskSchedulerRouter;

/** Presents a pool as Spring's executor and scheduler. The starter's pools carry context themselves; a user's may not. */
final class DefaultExecutors {
    private final Pools pools;
    private final TaskContext context;

    DefaultExecutors(Pools pools, TaskContext context) {
        this.pools = pools;
        this.context = context;
    }

    AsyncTaskExecutor executor(TaskPool pool) {
        return pools.all().contains(pool) ? new TaskExecutorAdapter(pool) : new Decorating(pool, context);
    }

    TaskScheduler scheduler(TaskPool pool) {
        ConcurrentTaskScheduler scheduler = new ConcurrentTaskScheduler(pool);
        if (!pools.all().contains(pool)) {
            scheduler.setTaskDecorator(context.asOneDecorator());
        }
        // Hides that it is an executor too, or @Async would prefer it to a plain executor named taskExecutor.
        return new TaskSchedulerRouter() {
            @Override
            protected TaskScheduler determineTargetScheduler(Runnable task) {
                return scheduler;
            }
        };
    }

    /** Ends the wait for a task that a pool has handed back, and that will never run. */
    static void cancelIfFuture(Runnable task) {
        if ((task instanceof HidingItsFuture hiding ? hiding.undecorated() : task) instanceof Future<?> future) {
            future.cancel(false);
        }
    }

    private static final class Decorating extends TaskExecutorAdapter {
        Decorating(TaskPool pool, TaskContext context) {
            super(pool);
            setTaskDecorator(context.asOneDecorator());
        }

        @Override
        protected void doExecute(Executor pool, @Nullable TaskDecorator decorator, Runnable task) {
            pool.execute(new HidingItsFuture(decorator == null ? task : decorator.decorate(task), task));
        }
    }

    /** The pool could not cancel a future inside a decorator, so the marker has it refuse the task and not drop it. */
    private record HidingItsFuture(Runnable task, Runnable undecorated)
            implements Runnable, AsynchronousCompletionTask {
        @Override
        public void run() {
            task.run();
        }
    }
}
