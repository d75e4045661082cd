package io.millrace.internal.control;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Reads waiting workers' stacks for the supervisor, and remembers the answer for as long as the wait lasts. Reading a
 * stack can pause the whole JVM, so it gets a small share of the time, and less and less while it finds nothing.
 */
final class WaitSites {
    private static final int TIME_TO_READING = 30;
    private static final int MOST_READS = 16;
    private static final long FIRST_PAUSE_NANOS = 500_000;
    private static final long LONGEST_PAUSE_NANOS = 250_000_000;

    /** Reading may run this far ahead of its share, so that a line is seen as it forms. */
    private static final long ADVANCE_NANOS = 600_000_000;

    /** A wait with no blocker cannot be told from the next one. */
    private static final long UNNAMED_WAIT_NANOS = 50_000_000;

    private static final long LOAN_MEMORY_NANOS = 2_000_000_000;

    private long paidUntil = System.nanoTime();
    private long pausedUntil = paidUntil;
    private long pause;
    private int reads;
    private int vainReads;

    /** What sort of object a borrower was last seen to park on, and when. */
    private String loanBlocker = "";

    private long loanSeenAt = paidUntil - LOAN_MEMORY_NANOS;

    /**
     * Where the worker waits, as far as that is known or can be afforded; otherwise null.
     *
     * @param suspect whether it stands in a line that may be at a lender, however little other stacks have shown
     */
    @Nullable
    WaitSite find(
            WorkerSample sample, Thread thread, @Nullable Object blocker, boolean mayRead, boolean suspect, long now) {
        WaitSite known = sample.siteBlocker == System.identityHashCode(blocker) ? sample.site : null;
        boolean fresh = known != null && (blocker != null || now - sample.siteReadAt < UNNAMED_WAIT_NANOS);
        WaitSite site = fresh || !mayRead ? null : read(sample, thread, blocker, suspect, now);
        site = site == null ? known : site;
        if (site == WaitSite.LOAN) {
            loanBlocker = sortOf(blocker);
            loanSeenAt = now;
        }
        return site;
    }

    boolean resemblesALoan(@Nullable Object blocker, long now) {
        return now - loanSeenAt < LOAN_MEMORY_NANOS && loanBlocker.equals(sortOf(blocker));
    }

    private static String sortOf(@Nullable Object blocker) {
        return blocker == null ? "" : blocker.getClass().getName();
    }

    private @Nullable WaitSite read(
            WorkerSample sample, Thread thread, @Nullable Object blocker, boolean suspect, long now) {
        boolean inVain = (vainReads > 0 || now - pausedUntil < 0) && !suspect && !resemblesALoan(blocker, now);
        if (inVain || reads >= MOST_READS || paidUntil - now > ADVANCE_NANOS) {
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
        sample.site = site;
        sample.siteBlocker = System.identityHashCode(blocker);
        sample.siteReadAt = now;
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

    /** Ends the pause, for workers that have just been added. */
    void lookAgain() {
        pausedUntil -= pause;
        pause = 0;
    }
}
