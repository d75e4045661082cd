package io.millrace;

import io.millrace.internal.pool.Pool;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a new pool, from {@link TaskPool#builder}, or the changes to a live one, in
 * {@link TaskPool#reconfigure}. The defaults suit most services. A bad value throws {@link IllegalArgumentException}
 * at once, naming the setting, the value and what is allowed. A builder is not thread-safe.
 */
public final class PoolBuilder {
    /** The highest maximum of threads that a pool accepts. */
    static final int THREAD_LIMIT = 32_767;

    final String name;
    int minThreads = 0;
    int maxThreads = Math.max(256, 4 * Runtime.getRuntime().availableProcessors());
    boolean maxThreadsChosen;
    Duration keepAlive = Duration.ofSeconds(60);
    Sizing sizing = Sizing.adaptive();
    OptionalInt queueCapacity = OptionalInt.of(65_536);
    Overflow whenFull = Overflow.block(Duration.ofSeconds(60));
    Duration aging = Duration.ofMillis(100);
    Duration slowTaskThreshold = Duration.ofSeconds(10);
    Duration diagnosisWindow = Duration.ofSeconds(10);
    boolean logStalls = true;

    @Nullable
    String propertyPrefix;

    @Nullable
    Duration sheddingTarget;

    @Nullable
    Duration sheddingInterval;

    @Nullable
    ThreadFactory threadFactory;

    boolean daemon;
    boolean virtualThreads;
    boolean inheritThreadLocals;

    @Nullable
    Consumer<TaskFailure> onFailure;

    List<TaskListener> listeners = List.of();
    List<ContextPropagator> propagators = List.of();

    PoolBuilder(String name) {
        Objects.requireNonNull(name, "name");
        Settings.check(!name.isBlank(), "name", '"' + name + '"', "more than white space");
        this.name = name;
    }

    PoolBuilder(PoolBuilder other) {
        name = other.name;
        minThreads = other.minThreads;
        maxThreads = other.maxThreads;
        maxThreadsChosen = other.maxThreadsChosen;
        keepAlive = other.keepAlive;
        sizing = other.sizing;
        queueCapacity = other.queueCapacity;
        whenFull = other.whenFull;
        aging = other.aging;
        slowTaskThreshold = other.slowTaskThreshold;
        diagnosisWindow = other.diagnosisWindow;
        logStalls = other.logStalls;
        propertyPrefix = other.propertyPrefix;
        sheddingTarget = other.sheddingTarget;
        sheddingInterval = other.sheddingInterval;
        threadFactory = other.threadFactory;
        daemon = other.daemon;
        virtualThreads = other.virtualThreads;
        inheritThreadLocals = other.inheritThreadLocals;
        onFailure = other.onFailure;
        listeners = other.listeners;
        propagators = other.propagators;
    }

    /**
     * Fixes the number of workers. With one, tasks never overlap and each priority runs in submission order.
     *
     * @param count both the minimum and the maximum; from 1 to 32,767
     * @return this builder
     */
    public PoolBuilder threads(int count) {
        Settings.check(count >= 1 && count <= THREAD_LIMIT, "threads", count, "from 1 to " + THREAD_LIMIT);
        return threads(count, count);
    }

    /**
     * Limits the number of workers. By default there are from 0 to the larger of 256 and 4 a core. A maximum that is set
     * here is never passed; the default one is, when every worker waits for tasks that could otherwise never start.
     *
     * @param min the workers started at once and never retired; from 0 to {@code max}
     * @param max the most workers; from 1 to 32,767
     * @return this builder
     */
    public PoolBuilder threads(int min, int max) {
        Settings.check(max >= 1 && max <= THREAD_LIMIT, "threads max", max, "from 1 to " + THREAD_LIMIT);
        Settings.check(min >= 0 && min <= max, "threads min", min, "from 0 to max (" + max + ")");
        minThreads = min;
        maxThreads = max;
        maxThreadsChosen = true;
        return this;
    }

    /**
     * Sets how long a worker above the minimum stays idle before it ends. The default is 60 seconds.
     *
     * @param keepAlive zero or more
     * @return this builder
     */
    public PoolBuilder keepAlive(Duration keepAlive) {
        Objects.requireNonNull(keepAlive, "keepAlive");
        Settings.check(!keepAlive.isNegative(), "keepAlive", Settings.describe(keepAlive), "zero or more");
        this.keepAlive = keepAlive;
        return this;
    }

    /**
     * Sets when the pool grows. The default is {@link Sizing#adaptive()}.
     *
     * @param sizing the strategy
     * @return this builder
     */
    public PoolBuilder sizing(Sizing sizing) {
        this.sizing = Objects.requireNonNull(sizing, "sizing");
        return this;
    }

    /**
     * Sets how many tasks of each priority may wait. The default is 65,536; memory is taken as it is used. Up to 1,024
     * the bound is exact. Above that, each worker may hold up to 320 more tasks of {@code NORMAL} priority.
     *
     * @param capacity zero or more; with zero, a task is accepted only if a thread can start it now
     * @return this builder
     */
    public PoolBuilder queueCapacity(int capacity) {
        Settings.check(capacity >= 0, "queueCapacity", capacity, "zero or more");
        queueCapacity = OptionalInt.of(capacity);
        return this;
    }

    /**
     * Lets any number of tasks wait. Under overload such a queue grows until the heap runs out.
     *
     * @return this builder
     */
    public PoolBuilder unboundedQueue() {
        queueCapacity = OptionalInt.empty();
        return this;
    }

    /**
     * Sets what a submission does when the queue is full. By default it waits for up to 60 seconds, then is refused.
     *
     * @param policy the policy
     * @return this builder
     */
    public PoolBuilder whenFull(Overflow policy) {
        whenFull = Objects.requireNonNull(policy, "whenFull");
        return this;
    }

    /**
     * Sets how long a task waits before it is served ahead of higher priorities. Such tasks get at most one start in
     * four, so overload does not erase priority. The default is 100 ms.
     *
     * @param aging more than zero
     * @return this builder
     */
    public PoolBuilder aging(Duration aging) {
        this.aging = Settings.positive("aging", aging);
        return this;
    }

    /**
     * Sheds load: once a priority's oldest task has been above {@code target} for a whole {@code interval}, its tasks
     * that have waited longer than {@code target} fail with {@link java.util.concurrent.TimeoutException}, so that the
     * rest start in time. Lower priorities go first. Only tasks with a {@link TaskFuture} are shed, and never a
     * continuation or a timer. Off by default.
     *
     * @param target the longest wait that is normal; more than zero
     * @param interval how long a burst may keep waits above the target; more than zero
     * @return this builder
     */
    public PoolBuilder shedding(Duration target, Duration interval) {
        Settings.positive("shedding target", target);
        sheddingInterval = Settings.positive("shedding interval", interval);
        sheddingTarget = target;
        return this;
    }

    /**
     * Turns {@linkplain #shedding shedding} off.
     *
     * @return this builder
     */
    public PoolBuilder noShedding() {
        sheddingTarget = null;
        sheddingInterval = null;
        return this;
    }

    /**
     * Sets how long a task runs before {@link TaskPool#diagnose()} calls it slow or stuck. The default is 10 seconds.
     *
     * @param threshold more than zero
     * @return this builder
     * @see Submitter#asLongLived()
     */
    public PoolBuilder slowTaskThreshold(Duration threshold) {
        slowTaskThreshold = Settings.positive("slowTaskThreshold", threshold);
        return this;
    }

    /**
     * Sets how far back {@link TaskPool#diagnose()} looks for trends and refusals. A shorter window finds trouble sooner,
     * and takes more bursts for trouble. The default is 10 seconds.
     *
     * @param window from 100 ms to 10 minutes
     * @return this builder
     */
    public PoolBuilder diagnosisWindow(Duration window) {
        Objects.requireNonNull(window, "diagnosisWindow");
        Settings.check(
                window.compareTo(Duration.ofMillis(100)) >= 0 && window.compareTo(Duration.ofMinutes(10)) <= 0,
                "diagnosisWindow",
                Settings.describe(window),
                "from 100ms to 600s");
        diagnosisWindow = window;
        return this;
    }

    /**
     * Sets whether the pool logs its diagnosis, once an episode, when work or a shutdown has waited with no task ending
     * for both the {@linkplain #diagnosisWindow window} and the {@linkplain #slowTaskThreshold threshold}. By default it
     * does.
     *
     * @param log false for silence
     * @return this builder
     */
    public PoolBuilder logStalls(boolean log) {
        logStalls = log;
        return this;
    }

    /**
     * Says that the pool is configured by properties, so that the remedy of a {@link Finding} names the property to
     * change and not this builder's method. It is for frameworks; the Spring Boot starter sets it.
     *
     * @param prefix such as {@code millrace.pools.mail}, for {@code millrace.pools.mail.max-threads}
     * @return this builder
     */
    public PoolBuilder propertyPrefix(String prefix) {
        Objects.requireNonNull(prefix, "propertyPrefix");
        Settings.check(!prefix.isBlank(), "propertyPrefix", '"' + prefix + '"', "more than white space");
        propertyPrefix = prefix;
        return this;
    }

    /**
     * Has the workers made by the user's factory, which then decides their names and properties. The pool still makes
     * its own helper threads. Fixed once the pool is built.
     *
     * @param factory makes an unstarted thread for each worker
     * @return this builder
     */
    public PoolBuilder threadFactory(ThreadFactory factory) {
        threadFactory = Objects.requireNonNull(factory, "threadFactory");
        return this;
    }

    /**
     * Sets whether the pool's own threads are daemons, which let the JVM exit while tasks or timers remain. By default
     * they are not. Fixed once the pool is built.
     *
     * @param daemon true for daemons
     * @return this builder
     */
    public PoolBuilder daemon(boolean daemon) {
        this.daemon = daemon;
        return this;
    }

    /**
     * Runs each task on a new virtual thread, in every group too, and starts no workers. Up to 100,000 run at once, or as
     * many as the maximum given to {@code threads}. The settings that are about workers do nothing: the minimum of threads,
     * the keep-alive, the sizing and the thread factory. A running task keeps the JVM alive unless the pool is a
     * {@linkplain #daemon daemon}. It cannot be changed later.
     *
     * @return this builder
     * @throws UnsupportedOperationException before Java 21
     */
    public PoolBuilder virtualThreads() {
        Settings.requireVirtualThreads();
        virtualThreads = true;
        return this;
    }

    /**
     * Has each task's virtual thread inherit the {@link InheritableThreadLocal}s of its submitter, as on the JDK's executor.
     * A periodic task inherits none. A task then has its thread object while it waits, which takes some hundreds of bytes.
     * It cannot be changed later.
     *
     * @return this builder
     * @throws IllegalStateException unless {@link #virtualThreads()} has been called
     */
    public PoolBuilder inheritThreadLocals() {
        if (!virtualThreads) {
            throw new IllegalStateException(
                    "inheritThreadLocals() needs virtualThreads() first, since workers are reused");
        }
        inheritThreadLocals = true;
        return this;
    }

    /**
     * Sets who is told of failures that would otherwise go unseen. By default they are logged through the
     * {@link System.Logger} named {@code io.millrace}: the first of many like failures in full, and the rest as a count.
     * What an {@code execute} task throws then also goes to the uncaught-exception handler of the thread factory or the
     * JVM, if there is one. Fixed once the pool is built.
     *
     * @param handler called from any of the pool's threads, a submitter's, or one that fails a future; what it throws is
     *     logged
     * @return this builder
     */
    public PoolBuilder onFailure(Consumer<TaskFailure> handler) {
        onFailure = Objects.requireNonNull(handler, "onFailure");
        return this;
    }

    /**
     * Adds a listener. Fixed once the pool is built.
     *
     * @param listener sees tasks start, end and be refused
     * @return this builder
     */
    public PoolBuilder listener(TaskListener listener) {
        listeners = append(listeners, Objects.requireNonNull(listener, "listener"));
        return this;
    }

    /**
     * Adds context that follows each task from its submitter, and each stage of a {@link TaskFuture} from the thread
     * that adds it. The first added is installed first. Fixed once the pool is built.
     *
     * @param propagator captures at submission, and restores around the run
     * @return this builder
     */
    public PoolBuilder propagate(ContextPropagator propagator) {
        propagators = append(propagators, Objects.requireNonNull(propagator, "propagate"));
        return this;
    }

    /**
     * Has the value of a thread-local follow each task from its submitter.
     *
     * @param local the thread-local
     * @param <T> the type of its value
     * @return this builder
     */
    public <T extends @Nullable Object> PoolBuilder propagate(ThreadLocal<T> local) {
        Objects.requireNonNull(local, "local");
        return propagate(ContextPropagator.<T>of(local::get, value -> {
            if (value == null) {
                local.remove();
            } else {
                local.set(value);
            }
        }));
    }

    /** {@return the settings so far, without starting a pool} */
    public PoolConfig toConfig() {
        return new PoolConfig(this);
    }

    /**
     * Starts a pool and its minimum of workers. A worker that cannot be started now is logged and tried again.
     *
     * @return the pool, which the caller should {@linkplain TaskPool#close() close}
     */
    public TaskPool build() {
        return Pool.start(toConfig());
    }

    private static <T> List<T> append(List<T> list, T element) {
        return Stream.concat(list.stream(), Stream.of(element)).toList();
    }
}
