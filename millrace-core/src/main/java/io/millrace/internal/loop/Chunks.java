package io.millrace.internal.loop;

import io.millrace.internal.loop.IndexRanges.Range;
import java.util.function.IntConsumer;

/**
 * Runs an action over a range, a chunk at a time, on any number of threads. Each thread has a <em>pace</em>: how many indexes
 * fill a chunk's time. That starts at one, and follows the time that its chunks take.
 */
public final class Chunks {
    /** Short enough to balance and to stop promptly, long enough for a claim to cost next to nothing. */
    private static final long CHUNK_NANOS = 200_000;

    /** Chunks shrink towards the end of the range, down to this, so that all threads end together. */
    private static final long LAST_CHUNK_NANOS = 5_000;

    /** A chunk is at most this fraction of a core's share, in case the cost of an index rises sharply. */
    private static final int MIN_CHUNKS_PER_CORE = 8;

    private static final int MOST_GROWTH = 16;

    /**
     * Cheap indexes may be followed by some that block, so a chunk runs in steps, after any of which it can be cut short. This
     * many in a whole loop cost next to nothing. A long loop takes more, one every microsecond or two.
     */
    private static final int STEPS_PER_LOOP = 512;

    private static final int STEPS_PER_CHUNK = 128;
    private static final int STEPS_PER_LOOK = 8;

    private final IndexRanges unclaimed;
    private final IntConsumer action;
    private final int cores;
    private final long maxChunk;
    private final int maxStep;

    private volatile int lastPace = 1;

    /** @param likelyToBlock whether to look at the clock every few indexes, however cheap they have been */
    public Chunks(int from, int to, IntConsumer action, int cores, boolean likelyToBlock) {
        long size = (long) to - from;
        this.action = action;
        this.cores = cores;
        unclaimed = new IndexRanges(from, to);
        maxChunk = size / ((long) MIN_CHUNKS_PER_CORE * cores);
        maxStep = likelyToBlock ? 1 : (int) (size / STEPS_PER_LOOP);
    }

    public long unclaimedIndexes() {
        return unclaimed.count();
    }

    /** About how many chunks are left, at that pace. */
    public long unclaimedChunks(int pace) {
        long chunk = Math.max(1, Math.min(pace, maxChunk));
        return (unclaimed.count() + chunk - 1) / chunk;
    }

    /** The pace for a thread that joins in. */
    public int lastPace() {
        return lastPace;
    }

    /** Runs one chunk, if any is left, and returns the thread's new pace. */
    public int runNext(int pace) {
        long share = Math.max(unclaimed.count() / (2L * cores), pace / (CHUNK_NANOS / LAST_CHUNK_NANOS));
        Range range = unclaimed.claim(Math.max(1, Math.min(Math.min(pace, maxChunk), share)));
        if (range == null) {
            return pace;
        }
        long began = System.nanoTime();
        int stop = runUntilSlow(range, Math.max(1, Math.min(maxStep, pace / STEPS_PER_CHUNK)), began);
        if (stop < range.to() && !unclaimed.giveBack(stop, range.to())) {
            run(stop, range.to());
            stop = range.to();
        }
        long ran = (long) stop - range.from();
        long ideal = Math.min(Integer.MAX_VALUE, ran * CHUNK_NANOS / Math.max(1, System.nanoTime() - began));
        int next = (int) Math.max(1, Math.min(ideal, Math.max(pace, MOST_GROWTH * ran)));
        lastPace = next;
        return next;
    }

    /** Runs all that no other thread has claimed. Those then finish their chunks, however slow. */
    public void runAll() {
        unclaimed.close();
        int pace = 1;
        while (unclaimed.count() > 0) {
            pace = runNext(pace);
        }
    }

    /** Returns the first index that it has not run. */
    private int runUntilSlow(Range range, int step, long began) {
        int next = range.from();
        long seen = unclaimed.count();
        for (int steps = 1; ; steps++) {
            int count = Math.min(range.to() - next, step);
            run(next, next + count);
            next += count;
            if (next == range.to()) {
                return next;
            }
            // The clock is dear. It matters most when another thread is after work, and could take over.
            long left = unclaimed.count();
            boolean looks = left != seen || left == 0 || steps % STEPS_PER_LOOK == 0;
            if (looks && System.nanoTime() - began >= 2 * CHUNK_NANOS) {
                return next;
            }
            seen = left;
        }
    }

    private void run(int from, int to) {
        for (int index = from; index < to; index++) {
            action.accept(index);
        }
    }
}
