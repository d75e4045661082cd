package io.millrace.internal.events;

import io.millrace.PoolConfig;
import io.millrace.internal.support.Counters;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.RetryBudget;
import io.millrace.internal.support.RunState;
import io.millrace.internal.support.Threads;

/** What every part of one pool shares: its name, settings and state, its counters, and the user's callbacks. */
public final class PoolContext {
    public final int cores = Runtime.getRuntime().availableProcessors();
    public final String name;
    public final Threads threads;
    public final RunState runState;
    public final Counters counters = new Counters();
    public final RetryBudget retryBudget = new RetryBudget();
    public final Failures failures;
    public final Hooks hooks;
    public final Observers observers;

    private volatile LiveSettings settings;

    public PoolContext(PoolConfig config, RunState.Progress progress) {
        name = config.name();
        settings = new LiveSettings(config, cores, 0);
        threads = new Threads(config);
        runState = new RunState(threads, progress);
        failures = new Failures(config, threads);
        hooks = new Hooks(config, failures.log, threads);
        observers = new Observers(name, failures.log);
    }

    /** They can change at any moment, so a caller that needs two of them reads this once. */
    public LiveSettings settings() {
        return settings;
    }

    public void changeSettings(LiveSettings changed) {
        settings = changed;
    }
}
