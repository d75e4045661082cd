package io.millrace.cluster;

import org.jspecify.annotations.Nullable;

/** A node cannot start or use its broker, or cannot learn what became of a task. The message says which, and why. */
public class ClusterException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    ClusterException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
