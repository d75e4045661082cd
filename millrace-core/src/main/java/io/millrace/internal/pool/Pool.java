package io.millrace.internal.pool;

import io.millrace.Blocking;
import io.millrace.Diagnosis;
import io.millrace.Finding;
import io.millrace.GroupBuilder;
import io.millrace.ListedTask;
import io.millrace.PoolBuilder;
import io.millrace.PoolConfig;
import io.millrace.PoolObserver;
import io.millrace.PoolState;
import io.millrace.PoolStats;
import io.millrace.Resize;
import io.millrace.Subscription;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.UnfinishedWork;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.task.Options;
import io.millrace.internal.worker.DeclaredWaits;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * The {@link TaskPool} that users hold: a view with no options, plus the methods that control the pool. It only
 * delegates.
 */
public final class Pool extends View implements TaskPool {
    final Shutdown shutdown;

    final Reconfiguration reconfiguration;

    Pool(Engine engine) {
        super(engine, Options.NONE, null, null, engine.directory.ofPlainTasks());
        reconfiguration = new Reconfiguration(engine);

        shutdown = new Shutdown(engine);
    }

    /** Makes a pool, and starts its minimum of workers. */
    public static TaskPool start(PoolConfig config) {
        Engine engine = new Engine(config);
        engine.context.observers.attachMonitors(engine.pool);
        engine.idle.starter.startMinimum(Resize.Reason.MINIMUM);
        return engine.pool;
    }

    @Override
    public <T> List<Future<T>> invokeAll(Collection<? extends Callable<T>> tasks) throws InterruptedException {
        return Invocations.all(this, tasks, LiveSettings.FOREVER);
    }

    @Override
    public <T> List<Future<T>> invokeAll(Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
            throws InterruptedException {
        return Invocations.all(this, tasks, Invocations.timeLimit(timeout, unit));
    }

    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> tasks) throws InterruptedException, ExecutionException {
        return Invocations.any(this, tasks);
    }

    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        return Invocations.any(this, tasks, Invocations.timeLimit(timeout, unit));
    }

    @Override
    public TaskGroup group(String name, Consumer<GroupBuilder> settings) {
        return engine.directory.declare(name, settings);
    }

    @Override
    public TaskGroup group(String name) {
        return engine.directory.find(name);
    }

    @Override
    public List<TaskGroup> groups() {
        return engine.directory.list();
    }

    @Override
    public PoolConfig config() {
        return engine.context.settings().config;
    }

    @Override
    public void reconfigure(Consumer<PoolBuilder> change) {
        reconfiguration.apply(change);
    }

    @Override
    public PoolStats stats() {
        return engine.statsReader.read(groups());
    }

    @Override
    public Diagnosis diagnose() {
        return engine.sampler.diagnose();
    }

    @Override
    public List<ListedTask> listTasks(int limit) {
        return engine.lister().list(limit);
    }

    @Override
    public boolean cancelTask(long id) {
        return engine.lister().cancel(id);
    }

    @Override
    public Subscription onFinding(Duration quietPeriod, Consumer<? super Finding> subscriber) {
        return engine.watchdog.subscribe(quietPeriod, subscriber);
    }

    @Override
    public Subscription observe(PoolObserver observer) {
        return engine.context.observers.add(Objects.requireNonNull(observer, "observer"));
    }

    @Override
    public List<Resize> resizes() {
        return engine.workers.history.snapshot();
    }

    @Override
    public PoolState state() {
        return engine.runState.state();
    }

    @Override
    public Blocking blocking() {
        return DeclaredWaits.beginOnCurrentThread(context);
    }

    @Override
    public void pause() {
        engine.lifecycle.setPaused(true);
    }

    @Override
    public void resume() {
        engine.lifecycle.setPaused(false);
    }

    @Override
    public boolean isPaused() {
        return engine.runState.isPaused();
    }

    @Override
    public boolean awaitIdle(Duration timeout) throws InterruptedException {
        return engine.waits.idleness(LiveSettings.nanos(timeout));
    }

    @Override
    public void shutdown() {
        engine.lifecycle.drain();
    }

    @Override
    public List<Runnable> shutdownNow() {
        return shutdown.stop(true);
    }

    @Override
    public List<Runnable> shutdownAfterRunning() {
        return shutdown.stop(false);
    }

    @Override
    public UnfinishedWork shutdownWithin(Duration grace) {
        return shutdown.within(LiveSettings.nanos(grace));
    }

    @Override
    public void close() {
        shutdown.close();
    }

    @Override
    public boolean isShutdown() {
        return state() != PoolState.RUNNING;
    }

    @Override
    public boolean isTerminated() {
        return state() == PoolState.TERMINATED && engine.context.threads.allEnded();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        return engine.waits.termination(LiveSettings.clamp(unit.toNanos(timeout)));
    }

    @Override
    public String toString() {
        return "TaskPool[" + Text.quote(engine.context.name) + ", " + state() + (isPaused() ? ", paused" : "")
                + ", threads " + (engine.workers.live() + engine.groups.countVirtualThreads()) + "]";
    }
}
