package io.millrace.internal.engine;

import io.millrace.PoolConfig;

/** What every part of one pool shares: its name, settings and state, its counters, and the user's callbacks. */
final class PoolContext {
    final int cores = Runtime.getRuntime().availableProcessors();
    final String name;
    final Threads threads;
    final RunState runState;
    final Counters counters = new Counters();
    final Failures failures;
    final Hooks hooks;
    final Observers observers;

    private volatile LiveSettings settings;

    PoolContext(PoolConfig config, RunState.Progress progress) {
        name = config.name();
        settings = new LiveSettings(config, cores);
        threads = new Threads(config);
        runState = new RunState(threads, progress);
        failures = new Failures(config, threads);
        hooks = new Hooks(config, failures.log);
        observers = new Observers(name);
    }

    /** They can change at any moment, so a caller that needs two of them reads this once. */
    LiveSettings settings() {
        return settings;
    }

    void changeSettings(LiveSettings changed) {
        settings = changed;
    }
}
