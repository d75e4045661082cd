package io.millrace.internal.sizing;

import java.util.List;

/**
 * What the blocked workers of a sample wait for. Those that are not counted here sleep, or wait for input or output.
 *
 * @param lines the things for which workers queue
 * @param meeting the workers that wait together at a latch or a barrier, which will let them all go at once
 * @param alone the workers that each wait on an object of their own, as for a future
 * @param medianAge for how many nanoseconds the middle one of the blocked workers has been in its task
 * @param longestEnded how long the longest task that ended since the last sample had lasted; zero if none ended
 * @param served how many of the tasks that ended since then had stood in a line
 * @param seenInTurn how many of those were seen elsewhere after that
 * @param passed how many of the others cannot have needed what a line waits for
 */
public record Waits(
        List<Line> lines,
        int meeting,
        int alone,
        long medianAge,
        long longestEnded,
        int served,
        int seenInTurn,
        int passed) {
    public static final Waits NONE = new Waits(List.of(), 0, 0, 0, 0, 0, 0, 0);

    private static final int FAR_SHORTER = 8;

    /** Whether a task like those that block has ended. A heartbeat among stuck workers says nothing about them. */
    boolean hasProgress() {
        return longestEnded > 0 && longestEnded >= medianAge / FAR_SHORTER;
    }

    /** The longest that a worker has waited in a line in which it can time out. */
    long longestTimedWait() {
        long longest = 0;
        for (Line line : lines) {
            longest = line.canTimeOut() ? Math.max(longest, line.longestWait()) : longest;
        }
        return longest;
    }

    Waits with(List<Line> others) {
        return new Waits(others, meeting, alone, medianAge, longestEnded, served, seenInTurn, passed);
    }

    int linedUp() {
        int sum = 0;
        for (Line line : lines) {
            sum += line.length();
        }
        return sum;
    }
}
