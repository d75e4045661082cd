package io.millrace.cluster;

/**
 * A task with this {@linkplain ClusterSubmitter#withId id} was already stored, and is not run a second time. Its result
 * goes to the future of the first submission. If the connection was lost just as this task was being stored, the first
 * may have been this very one, whose result is then not known.
 */
public final class DuplicateTaskException extends ClusterException {
    private static final long serialVersionUID = 1L;

    DuplicateTaskException(String id) {
        super("A task with the id '" + id + "' was already stored", null);
    }
}
