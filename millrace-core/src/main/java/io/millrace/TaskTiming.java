package io.millrace;

/**
 * How long one task waited and ran, as given to {@link PoolObserver#onTiming}.
 *
 * <p>Only Millrace implements this interface, and it may gain methods in any release.
 */
public interface TaskTiming extends TaskInfo {
    /** {@return the time from its submission to its start, any wait for room included; for a timer, how late it was} */
    long waitNanos();

    /** {@return the time from its start to its end, whether it returned or threw} */
    long runNanos();

    /** {@return how many tasks it stands for: it was chosen at random, with a chance of one in this many} */
    int weight();

    /** {@return whether it was set on a timer with a delay or a period} */
    boolean isTimer();
}
