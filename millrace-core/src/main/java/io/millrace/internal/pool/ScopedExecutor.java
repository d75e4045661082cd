package io.millrace.internal.pool;

import io.millrace.internal.evidence.Text;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.task.Scope;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The executor behind {@code unowned()}. Its tasks run on the pool, and its shutdown concerns those tasks alone. */
final class ScopedExecutor implements ScheduledExecutorService, AutoCloseable {
    private final View view;
    private final ScopeControl control;

    ScopedExecutor(View view, Scope scope) {
        this.view = view;
        control = new ScopeControl(view.engine, scope);
    }

    @Override
    public void execute(Runnable task) {
        view.execute(task);
    }

    @Override
    public <T extends @Nullable Object> Future<T> submit(Callable<T> task) {
        return view.submit(task);
    }

    @Override
    public Future<?> submit(Runnable task) {
        return view.submit(task);
    }

    @Override
    public <T extends @Nullable Object> Future<T> submit(Runnable task, T result) {
        return view.submit(task, result);
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
        return view.schedule(task, delay, unit);
    }

    @Override
    public <T extends @Nullable Object> ScheduledFuture<T> schedule(Callable<T> task, long delay, TimeUnit unit) {
        return view.schedule(task, delay, unit);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, long initialDelay, long period, TimeUnit unit) {
        return view.scheduleAtFixedRate(task, initialDelay, period, unit);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long initialDelay, long delay, TimeUnit unit) {
        return view.scheduleWithFixedDelay(task, initialDelay, delay, unit);
    }

    @Override
    public <T> List<Future<T>> invokeAll(Collection<? extends Callable<T>> tasks) throws InterruptedException {
        return Invocations.all(view, tasks, LiveSettings.FOREVER);
    }

    @Override
    public <T> List<Future<T>> invokeAll(Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
            throws InterruptedException {
        return Invocations.all(view, tasks, Invocations.timeLimit(timeout, unit));
    }

    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> tasks) throws InterruptedException, ExecutionException {
        return Invocations.any(view, tasks);
    }

    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        return Invocations.any(view, tasks, Invocations.timeLimit(timeout, unit));
    }

    @Override
    public void shutdown() {
        control.drain();
    }

    @Override
    public List<Runnable> shutdownNow() {
        return control.stop(null);
    }

    @Override
    public void close() {
        control.close();
    }

    @Override
    public boolean isShutdown() {
        return control.isShutdown();
    }

    @Override
    public boolean isTerminated() {
        return control.isTerminated();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        return control.awaitTermination(Invocations.timeLimit(timeout, unit));
    }

    @Override
    public String toString() {
        String state = isTerminated() ? "terminated" : isShutdown() ? "shut down" : "running";
        return "UnownedExecutor[" + Text.quote(view.context.name) + ", " + state + "]";
    }
}
