package io.millrace.spring;

import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletableFuture.AsynchronousCompletionTask;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Gives Spring's work to a pool, or to a view of one: named, in its context, and with its failures counted. */
final class Dispatcher {
    /** An executor of Spring's that has a pool behind it. */
    interface Source {
        Dispatcher dispatcher();
    }

    private final Submitter target;
    private final @Nullable TaskPool pool;
    private final TaskContext context;

    Dispatcher(Submitter target, TaskContext context) {
        this(target, target instanceof TaskPool whole ? whole : null, context);
    }

    /** @param pool the target's, if that is known */
    Dispatcher(Submitter target, @Nullable TaskPool pool, TaskContext context) {
        this.target = target;
        this.pool = pool;
        this.context = context;
    }

    Dispatcher with(UnaryOperator<Submitter> options) {
        return new Dispatcher(options.apply(target), pool, context);
    }

    @Nullable
    TaskPool pool() {
        return pool;
    }

    TaskContext context() {
        return context;
    }

    boolean retries() {
        return target.retry().isPresent();
    }

    private boolean hasFailureHandler() {
        return pool != null && pool.config().onFailure().isPresent();
    }

    /** Runs a method that has no future. The pool never sheds such a task, since nobody could be told. */
    void run(String name, Call.Body body) {
        enqueue(name, new Call(name, context::forOneRun, body));
    }

    /**
     * Runs a method that has no future, and tells the handler if its last attempt throws or the pool ends it.
     *
     * @return a future that completes after that, and whose cancellation cancels the task
     */
    CompletableFuture<?> runToEnd(String name, Callable<?> method, Consumer<Throwable> handler) {
        MethodFuture<@Nullable Object> ended = new MethodFuture<>(true);
        AtomicReference<Throwable> last = new AtomicReference<>();
        Runnable tell = context.undecorated(() -> handler.accept(Objects.requireNonNull(last.get())));
        TaskFuture<?> task = attempt(new Attempt<>(name, context, method, true));
        ended.follow(task, task);
        var unused = TaskContext.submitDecorated(() -> task.handle((nothing, failure) -> {
            TaskContext.endSubmission();
            try {
                if (failure != null && !task.isCancelled()) {
                    last.set(Attempt.thrown(failure));
                    tell.run();
                }
                return null;
            } finally {
                ended.complete(null);
            }
        }));
        return ended;
    }

    private TaskFuture<?> attempt(Call call) {
        return TaskContext.submitDecorated(() -> target.withName(call.name()).submit(call));
    }

    /** An attempt cannot know that it is the last, so here the future is ended from the pool's. */
    @SuppressWarnings("NullAway") // A null result is the method's own.
    private <T extends @Nullable Object> void callWithRetries(String name, Callable<T> method, MethodFuture<T> future) {
        Attempt<T> call =
                new Attempt<>(name, context, () -> future.isDone() ? null : method.call(), hasFailureHandler());
        TaskFuture<?> task = attempt(call);
        future.follow(task, task);
        var unused = TaskContext.submitDecorated(() -> task.handle((nothing, failure) -> {
            TaskContext.endSubmission();
            if (failure == null) {
                future.complete(call.result());
            } else if (task.isCancelled()) {
                future.cancel(false);
            } else {
                future.fail(Attempt.thrown(failure));
                if (!hasFailureHandler() && !future.isRead()) {
                    // This callback has read the task's failure, so another future keeps it until the caller does.
                    TaskFuture<?> keeper = target.withName(name).newFuture();
                    future.follow(task, keeper);
                    keeper.completeExceptionally(Attempt.thrown(failure));
                }
            }
            return null;
        }));
    }

    /** Runs a method whose future the pool ends if the task expires, is shed or never starts. */
    <T extends @Nullable Object> CompletableFuture<T> call(String name, Callable<T> method, boolean interruptible) {
        MethodFuture<T> future = new MethodFuture<>(interruptible);
        if (retries()) {
            callWithRetries(name, method, future);
        } else {
            Call call = new CallWithFuture<>(name, method, future);
            TaskFuture<?> task = TaskContext.submitDecorated(
                    () -> target.withName(name).asPartOf(future).submit(call));
            future.follow(task, task);
        }
        return future;
    }

    void execute(Runnable task) {
        Runnable work = decorated(task);
        enqueue(TaskNames.of(task), work);
    }

    boolean tryExecute(Runnable task) {
        Runnable work = task instanceof TaskNames.Named ? task : decorated(task);
        return TaskContext.submitDecorated(
                () -> target.withName(TaskNames.of(task)).tryExecute(work));
    }

    /** Not shed either: callers such as Spring MVC keep the future only to cancel it. */
    <T extends @Nullable Object> Future<T> submit(String name, Callable<T> task) {
        Watched<T> future = new Watched<>(task);
        enqueue(name, new CancelsItsFuture(new Call(name, context::forOneRun, future::runForFailure), future));
        return future;
    }

    private void enqueue(String name, Runnable work) {
        TaskContext.submitDecorated(() -> {
            target.withName(name).execute(work);
            return true;
        });
    }

    /** The pool looks at a task's type to know whether it may drop it, and what to cancel if it does. */
    private Runnable decorated(Runnable task) {
        Decorated work = new Decorated(TaskNames.of(Objects.requireNonNull(task, "task")), context.forOneRun(task));
        if (task instanceof AsynchronousCompletionTask) {
            return new HidesItsFuture(work.name(), work);
        }
        return task instanceof Future<?> future ? new CancelsItsFuture(work, future) : work;
    }

    @SuppressWarnings("unchecked")
    static <X extends Throwable> void rethrow(Throwable failure) throws X {
        throw (X) failure;
    }

    private final class CallWithFuture<T extends @Nullable Object> extends Call {
        private final MethodFuture<T> future;

        CallWithFuture(String name, Callable<T> method, MethodFuture<T> future) {
            super(name, context::forOneRun, () -> future.completeFrom(method));
            this.future = future;
        }

        @Override
        public void run() {
            try {
                super.run();
            } catch (Throwable thrown) {
                if (!future.isDone()) {
                    future.fail(thrown); // A decorator threw.
                }
                throw thrown;
            }
        }

        /** With no handler to tell, the pool keeps the failure, and logs it unless the future is read after all. */
        @Override
        void showToPool(Throwable thrown) {
            if (hasFailureHandler() || future.isRead()) {
                super.showToPool(thrown);
            } else {
                Dispatcher.<RuntimeException>rethrow(thrown);
            }
        }
    }

    private record Decorated(String name, Runnable work) implements Runnable, TaskNames.Named {
        @Override
        public void run() {
            TaskContext.endSubmission();
            work.run();
        }
    }

    private record HidesItsFuture(String name, Runnable work)
            implements Runnable, TaskNames.Named, AsynchronousCompletionTask {
        @Override
        public void run() {
            work.run();
        }
    }

    private static final class CancelsItsFuture extends FutureTask<Boolean> implements TaskNames.Named {
        private final Runnable work;
        private final Future<?> future;

        CancelsItsFuture(Runnable work, Future<?> future) {
            super(() -> true);
            this.work = work;
            this.future = future;
        }

        @Override
        public String name() {
            return TaskNames.of(work);
        }

        @Override
        public void run() {
            work.run();
        }

        @Override
        protected void done() {
            future.cancel(false);
        }
    }

    private static final class Watched<T extends @Nullable Object> extends FutureTask<T> {
        private @Nullable Throwable failure;

        Watched(Callable<T> task) {
            super(task);
        }

        @Nullable
        Throwable runForFailure() {
            run();
            return failure;
        }

        @Override
        protected void setException(Throwable thrown) {
            super.setException(thrown);
            failure = isCancelled() ? null : thrown;
        }
    }
}
