package io.millrace.graph;

/**
 * A node of a graph failed. The cause is the very object that it threw. The exception that fails a run is that of its
 * first failure, with up to 16 later ones suppressed; {@link GraphRun#failures()} has all of them.
 */
public final class NodeFailedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** The name of the node. */
    private final String nodeName;

    NodeFailedException(String graphName, String nodeName, Throwable cause) {
        // No stack trace: the cause has the node's, and this one would show only a worker.
        super(
                "Node " + Labels.quoted(nodeName) + " of graph " + Labels.quoted(graphName) + " failed",
                cause,
                true,
                false);
        this.nodeName = nodeName;
    }

    /** {@return the name of the node} */
    public String nodeName() {
        return nodeName;
    }

    @Override
    @SuppressWarnings("NullAway") // There is always a cause.
    public String getMessage() {
        try {
            return super.getMessage() + ": " + getCause();
        } catch (RuntimeException brokenMessage) {
            // CompletableFuture asks for this as it fails the run's stages, and would leave them open.
            return super.getMessage() + ": " + getCause().getClass().getName();
        }
    }
}
