package io.millrace;

/** Choices for periodic tasks, made with {@link Submitter#withPeriodic}. */
public enum Periodic {
    /** A run that throws or expires is reported to {@code onFailure}, and the next run still comes. */
    CONTINUE_AFTER_FAILURE,
    /** A fixed-rate task that falls behind resumes at its next future slot, and does not catch up in a burst. */
    SKIP_MISSED_RUNS
}
