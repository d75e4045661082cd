package io.millrace.internal.engine;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Reads waiting workers' stacks for the supervisor, and remembers the answer for as long as the wait lasts. Reading a
 * stack can pause the whole JVM, so it gets a small share of the time, and less and less while it finds nothing.
 */
final class WaitSites {
    private static final int TIME_TO_READING = 30;
    private static final int MOST_READS = 16;
    private static final int MOST_VAIN_READS = 2;
    private static final long FIRST_PAUSE_NANOS = 500_000;
    private static final long LONGEST_PAUSE_NANOS = 250_000_000;

    /** Reading may run this far ahead of its share, so that a line is seen as it forms. */
    private static final long ADVANCE_NANOS = 150_000_000;

    /** A wait with no blocker cannot be told from the next one. */
    private static final long UNNAMED_WAIT_NANOS = 50_000_000;

    private long paidUntil = System.nanoTime();
    private long pausedUntil = paidUntil;
    private long pause;
    private int reads;
    private int vainReads;

    /** What is known of this wait, or null. */
    @Nullable
    WaitSite recall(Sighting sighting, @Nullable Object blocker, long now) {
        boolean same = sighting.siteBlocker == System.identityHashCode(blocker)
                && (blocker != null || now - sighting.siteReadAt < UNNAMED_WAIT_NANOS);
        return same ? sighting.site : null;
    }

    /** Null if that cannot be afforded now, or the wait has ended. */
    @Nullable
    WaitSite read(Sighting sighting, Thread thread, @Nullable Object blocker, long now) {
        if (reads >= MOST_READS
                || vainReads >= MOST_VAIN_READS
                || now - pausedUntil < 0
                || paidUntil - now > ADVANCE_NANOS) {
            return null;
        }
        long began = System.nanoTime();
        WaitSite site = WaitSite.of(thread.getStackTrace());
        paidUntil = now + Math.max(0, paidUntil - now) + TIME_TO_READING * (System.nanoTime() - began);
        reads++;
        vainReads += site == WaitSite.OTHER ? 1 : 0;
        if (LockSupport.getBlocker(thread) != blocker) {
            return null;
        }
        sighting.site = site;
        sighting.siteBlocker = System.identityHashCode(blocker);
        sighting.siteReadAt = now;
        return site;
    }

    void endCensus(long now) {
        if (reads > vainReads) {
            pause = 0;
        } else if (reads > 0) {
            pause = Math.min(LONGEST_PAUSE_NANOS, Math.max(FIRST_PAUSE_NANOS, 3 * pause));
            pausedUntil = now + pause;
        }
        reads = 0;
        vainReads = 0;
    }

    /** The next backlog may be of another kind. */
    void rest() {
        pause = 0;
    }
}
