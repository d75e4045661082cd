package io.millrace.cli.tune;

import io.millrace.cli.trial.Result;

/** One run of the search, with the latency that the goal is about. */
record Attempt(Stage stage, Limits limits, double rate, double millis, boolean met, Result result) {
    // Runs this short cannot tell closer latencies apart.
    private static final double TIE_FACTOR = 1.1;
    private static final double TIE_MILLIS = 0.5;

    enum Stage {
        DEFAULTS,
        GROUPS,
        GROUP_CROWD,
        THREADS,
        CROWD,
        RANGE,
        CAPACITY,
        CONFIRM,
        RATE
    }

    /** For a run that passed only because it was too short for its backlog to show. */
    Attempt asMissed() {
        return new Attempt(stage, limits, rate, millis, false, result);
    }

    /** For limits that this run speaks for, though it did not use them. */
    Attempt with(Limits others) {
        return new Attempt(stage, others, rate, millis, met, result);
    }

    boolean hadFailures() {
        return result.all().failed() > 0;
    }

    /** The most tasks that ran at once. */
    int concurrency() {
        return Math.min(limits.maxThreads(), result.all().peakRunning());
    }

    boolean isAsGoodAs(Attempt other) {
        return met && (!other.met || millis <= other.millis * TIE_FACTOR + TIE_MILLIS);
    }
}
