package io.millrace;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;

/** A pool's settings at one moment. Immutable; {@link PoolBuilder} says what each means. */
public final class PoolConfig {
    /** How many virtual threads run at once in a pool or a group that has been given no limit. */
    public static final int MOST_VIRTUAL_THREADS = 100_000;

    private final PoolBuilder settings;

    PoolConfig(PoolBuilder settings) {
        this.settings = new PoolBuilder(settings);
    }

    /** {@return the name of the pool} */
    public String name() {
        return settings.name;
    }

    /** {@return the fewest workers; 0 for a pool of virtual threads, which keeps none} */
    public int minThreads() {
        return virtualThreads() ? 0 : settings.minThreads;
    }

    /** {@return the most workers; for a pool of virtual threads, see {@link #maxConcurrency()}} */
    public int maxThreads() {
        return settings.maxThreads;
    }

    /** {@return the most threads that run tasks at once: {@link #maxThreads()}, or 100,000 virtual ones if that was not set} */
    public int maxConcurrency() {
        return virtualThreads() && !maxThreadsChosen() ? MOST_VIRTUAL_THREADS : maxThreads();
    }

    /**
     * Whether the maximum was set with {@code threads}, and so is never passed. The default maximum is passed when every
     * worker waits, and tasks that they submitted could otherwise never start.
     */
    public boolean maxThreadsChosen() {
        return settings.maxThreadsChosen;
    }

    /** {@return how long a worker above the minimum stays idle before it ends} */
    public Duration keepAlive() {
        return settings.keepAlive;
    }

    /** {@return when the pool grows} */
    public Sizing sizing() {
        return settings.sizing;
    }

    /** {@return how many tasks of each priority may wait; empty if the queue is unbounded} */
    public OptionalInt queueCapacity() {
        return settings.queueCapacity;
    }

    /** {@return what a submission does when the queue is full} */
    public Overflow whenFull() {
        return settings.whenFull;
    }

    /** {@return how long a task waits before it is served ahead of higher priorities} */
    public Duration aging() {
        return settings.aging;
    }

    /** {@return the wait above which tasks are shed; empty if none are} */
    public Optional<Duration> sheddingTarget() {
        return Optional.ofNullable(settings.sheddingTarget);
    }

    /** {@return how long waits stay above the target before shedding begins; empty if no tasks are shed} */
    public Optional<Duration> sheddingInterval() {
        return Optional.ofNullable(settings.sheddingInterval);
    }

    /** {@return how long a task runs before a diagnosis calls it slow or stuck} */
    public Duration slowTaskThreshold() {
        return settings.slowTaskThreshold;
    }

    /** {@return how far back a diagnosis looks} */
    public Duration diagnosisWindow() {
        return settings.diagnosisWindow;
    }

    /** {@return whether a pool that makes no progress logs its diagnosis} */
    public boolean logStalls() {
        return settings.logStalls;
    }

    /** {@return the start of the names of the properties that configure the pool, if any do} */
    public Optional<String> propertyPrefix() {
        return Optional.ofNullable(settings.propertyPrefix);
    }

    /** {@return the user's factory of workers, if one was given} */
    public Optional<ThreadFactory> threadFactory() {
        return Optional.ofNullable(settings.threadFactory);
    }

    /** {@return whether the pool's own threads are daemons} */
    public boolean daemon() {
        return settings.daemon;
    }

    /** {@return whether each task runs on a new virtual thread} */
    public boolean virtualThreads() {
        return settings.virtualThreads;
    }

    /** {@return whether those threads inherit their submitter's inheritable thread-locals} */
    public boolean inheritThreadLocals() {
        return settings.inheritThreadLocals;
    }

    /** {@return the user's handler of failures; empty if they are logged} */
    public Optional<Consumer<TaskFailure>> onFailure() {
        return Optional.ofNullable(settings.onFailure);
    }

    /** {@return the listeners, in the order added} */
    public List<TaskListener> listeners() {
        return settings.listeners;
    }

    /** {@return the context propagators, in the order added} */
    public List<ContextPropagator> propagators() {
        return settings.propagators;
    }

    /** {@return a new builder that starts from these settings} */
    public PoolBuilder toBuilder() {
        return new PoolBuilder(settings);
    }

    @Override
    public String toString() {
        String queue =
                queueCapacity().isPresent() ? String.valueOf(queueCapacity().getAsInt()) : "unbounded";
        String shedding = sheddingTarget()
                .map(target -> ", shedding above " + Settings.describe(target))
                .orElse("");
        return "PoolConfig[" + name() + ": threads " + minThreads() + ".." + maxConcurrency() + ", sizing " + sizing()
                + ", keepAlive " + Settings.describe(keepAlive()) + ", queueCapacity " + queue + ", whenFull "
                + whenFull() + ", aging " + Settings.describe(aging()) + shedding
                + (virtualThreads() ? ", virtual threads]" : "]");
    }
}
