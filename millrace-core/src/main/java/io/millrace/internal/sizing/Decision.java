package io.millrace.internal.sizing;

/**
 * What a strategy wants. The pool keeps the target between its base and its maximum.
 *
 * @param target the workers that may run
 * @param cause why, if that is a change
 */
public record Decision(int target, Cause cause) {
    /** Why a strategy decided as it did. */
    public enum Cause {
        UNCHANGED,
        BLOCKED_WORKERS,
        STALLED,
        SURPLUS,
        HIGH_WATERMARK,
        /** Workers that have long been idle should also end. */
        LOW_WATERMARK
    }

    static Decision keep(LoadSample sample) {
        return new Decision(sample.target(), Cause.UNCHANGED);
    }
}
