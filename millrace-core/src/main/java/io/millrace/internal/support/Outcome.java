package io.millrace.internal.support;

/** The ways in which an accepted task ends. */
public enum Outcome {
    COMPLETED,
    FAILED,
    CANCELLED,
    EXPIRED,
    SHED,
    DROPPED,
    HANDED_BACK;

    /** Whether the task's own code decided the outcome. */
    public boolean ranToItsEnd() {
        return this == COMPLETED || this == FAILED;
    }

    /** Whether a future that ends this way is cancelled, and not failed. */
    public boolean cancels() {
        return this == CANCELLED || this == DROPPED || this == HANDED_BACK;
    }
}
