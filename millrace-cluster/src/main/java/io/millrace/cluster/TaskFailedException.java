package io.millrace.cluster;

/**
 * A task failed for good, perhaps on another machine. What its handler threw is given as text, since a message never
 * chooses a class.
 */
public final class TaskFailedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Why the task ended. */
    private final DeadLetter.Reason reason;

    /** The stack trace on the node that ran it. */
    private final String remoteTrace;

    TaskFailedException(DeadLetter.Reason reason, String message, String remoteTrace) {
        super(message);
        this.reason = reason;
        this.remoteTrace = remoteTrace;
    }

    /** {@return why the task ended} */
    public DeadLetter.Reason reason() {
        return reason;
    }

    /** {@return the start of the stack trace of what was thrown; empty if nothing was} */
    public String remoteTrace() {
        return remoteTrace;
    }
}
