package io.millrace.cli.trial;

/** The pools that can be put under load. */
public enum PoolKind {
    BASELINE,
    MILLRACE,
    FIXED,
    CACHED,
    FORKJOIN,
    VIRTUAL,
    PRIORITY;

    /** Returns false if the running JDK lacks it. */
    public boolean isAvailable() {
        return this != VIRTUAL || Runtime.version().feature() >= 21;
    }
}
