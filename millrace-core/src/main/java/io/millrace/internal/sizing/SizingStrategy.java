package io.millrace.internal.sizing;

/** Decides how many workers may run, from a series of samples. One thread at a time calls it. */
@FunctionalInterface
public interface SizingStrategy {
    int NO_LIMIT = Integer.MAX_VALUE;

    /** For the strategies that act on submission, and need no samples. */
    SizingStrategy PASSIVE = Decision::keep;

    Decision decide(LoadSample sample);

    /** The size beyond which threads have been found not to help, as of the last sample; or {@link #NO_LIMIT}. */
    default int mostThatHelp() {
        return NO_LIMIT;
    }

    /** Whether a line at a lock or a connection pool keeps workers from being added, as of the last sample. */
    default boolean isLimitedByLine() {
        return false;
    }

    /** How many workers the next burst of blocking tasks may have without being sampled first; or zero. */
    default int expectedBurst() {
        return 0;
    }
}
