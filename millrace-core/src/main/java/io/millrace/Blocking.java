package io.millrace;

/**
 * A section of a task for which it has declared that it blocks. See {@link TaskPool#blocking()}.
 *
 * <p>Only Millrace implements this interface, and it may gain methods in any release.
 */
public interface Blocking extends AutoCloseable {
    /** Ends the section. Call it on the thread that began it; a second call does nothing. */
    @Override
    void close();
}
