package io.millrace.internal.limit;

/**
 * Keeps a rate exactly: it remembers when each task of the last period started. A start is reserved first and noted when it
 * happens, so that a task which is slow to reach its thread cannot bring two periods' starts together. It has no clock and
 * no lock.
 */
public final class StartLog {
    private static final long[] NONE = {};

    private int most;
    private long period;

    /** A ring, oldest first. */
    private long[] times = NONE;

    private int first;
    private int size;
    private int reserved;

    /** With zero starts there is no rate. Starts that are still remembered count against a new one. */
    public void setRate(int starts, long periodNanos) {
        most = starts;
        period = periodNanos;
        if (starts == 0) {
            size = 0;
        }
    }

    public boolean isOn() {
        return most > 0;
    }

    /** How many more tasks may start now. */
    public int available(long now) {
        while (size > 0 && now - times[first] > period) {
            first = (first + 1) % times.length;
            size--;
        }
        return Math.max(0, most - size - reserved);
    }

    /** For a rate with nothing available: how long until it is worth asking again. */
    public long nanosUntilNext(long now) {
        return size == 0 ? period : period - (now - times[first]) + 1;
    }

    /** Makes sure that {@link #reserve} and {@link #started} need no memory. */
    public void makeRoom() {
        if (size + reserved == times.length) {
            long[] larger = new long[Math.max(4, 2 * times.length)];
            for (int i = 0; i < size; i++) {
                larger[i] = times[(first + i) % times.length];
            }
            times = larger;
            first = 0;
        }
    }

    public void reserve() {
        reserved++;
    }

    public void cancelReservation() {
        reserved--;
    }

    public void started(long now) {
        reserved--;
        times[(first + size++) % times.length] = now;
    }
}
