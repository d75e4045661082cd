package io.millrace;

/**
 * A standing request to be told about a pool. It ends when it is closed or the pool terminates.
 *
 * <p>Only Millrace implements this interface, and it may gain methods in any release.
 */
public interface Subscription extends AutoCloseable {
    /** Ends the subscription. A call that has already begun may still arrive. Closing twice does nothing. */
    @Override
    void close();
}
