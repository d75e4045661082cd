package io.millrace.internal.engine;

/** The ways in which an accepted task ends. */
enum Outcome {
    COMPLETED,
    FAILED,
    CANCELLED,
    EXPIRED,
    SHED,
    DROPPED,
    HANDED_BACK;

    /** Whether the task's own code decided the outcome. */
    boolean ranToItsEnd() {
        return this == COMPLETED || this == FAILED;
    }

    /** Whether a future that ends this way is cancelled, and not failed. */
    boolean cancels() {
        return this == CANCELLED || this == DROPPED || this == HANDED_BACK;
    }
}
