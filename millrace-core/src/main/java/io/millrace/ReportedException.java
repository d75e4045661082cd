package io.millrace;

import java.util.Objects;

/**
 * Thrown by a task in place of a failure that it has reported itself, as a framework with an error handler of its own
 * does. The task counts as failed, and listeners and {@link PoolBuilder#onFailure} are given the cause at once. But the
 * pool does not log it, tell an uncaught-exception handler, or report it as unread.
 */
public final class ReportedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /**
     * Creates the exception, which has no stack trace of its own.
     *
     * @param cause the failure that has been reported
     */
    public ReportedException(Throwable cause) {
        super(Objects.requireNonNull(cause, "cause").getClass().getName(), cause, true, false);
    }
}
