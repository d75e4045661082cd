package io.millrace.internal.support;

import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.queue.PaddedLong;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/** The counts that any thread may add to. What happens for every task is counted in a worker's {@code WorkerCounters}. */
public final class Counters {
    public final LongAdder ranInCaller = new LongAdder();

    /** Accepted tasks that never enter a lane or a deque, where the rest are counted. */
    public final LongAdder acceptedUnqueued = new LongAdder();

    /** Likewise, for those that get a virtual thread at once. An adder could share a cache line with what the carriers read. */
    public final PaddedLong startedUnqueued = PaddedLong.create();

    /** Tasks that left a lane without ending, and so will be counted again. */
    public final LongAdder requeued = new LongAdder();

    private final LongAdder[] outcomes = adders(Outcome.values().length);
    private final LongAdder[] refusals = adders(Reason.values().length);
    private final Set<Tally> tallies = new HashSet<>();
    private long ofClosedTallies;
    private volatile long refusedAfterShutdownAt;
    private int pendingTimers;
    private long cancelledTimers;

    private static LongAdder[] adders(int count) {
        LongAdder[] adders = new LongAdder[count];
        for (int i = 0; i < count; i++) {
            adders[i] = new LongAdder();
        }
        return adders;
    }

    public long countUnqueued() {
        return acceptedUnqueued.sum() + startedUnqueued.get();
    }

    public void count(Outcome outcome) {
        outcomes[outcome.ordinal()].increment();
    }

    public long get(Outcome outcome) {
        return outcome == Outcome.COMPLETED ? countCompleted() : outcomes[outcome.ordinal()].sum();
    }

    private synchronized long countCompleted() {
        long count = outcomes[Outcome.COMPLETED.ordinal()].sum() + ofClosedTallies;
        for (Tally tally : tallies) {
            count += tally.getAcquire();
        }
        return count;
    }

    /** The tasks that one thread completes in a row, counted with no atomic step. */
    @SuppressWarnings({"serial", "unused"})
    public static final class Tally extends AtomicLong {
        private long q0, q1, q2, q3, q4, q5, q6, q7;

        public void count() {
            setOpaque(getPlain() + 1);
        }
    }

    /** The caller must close it. */
    public synchronized Tally openTally() {
        Tally tally = new Tally();
        tallies.add(tally);
        return tally;
    }

    public synchronized void close(Tally tally) {
        tallies.remove(tally);
        ofClosedTallies += tally.getPlain();
    }

    public void countRefusal(Reason reason) {
        if (reason == Reason.SHUT_DOWN) {
            refusedAfterShutdownAt = System.nanoTime();
        }
        refusals[reason.ordinal()].increment();
    }

    public long refusals(Reason reason) {
        return refusals[reason.ordinal()].sum();
    }

    public long refusals() {
        long sum = 0;
        for (LongAdder each : refusals) {
            sum += each.sum();
        }
        return sum;
    }

    /** How long ago a task was last refused because the pool had shut down; the greatest long if none was. */
    public long sinceRefusalAfterShutdown(long now) {
        return refusals(Reason.SHUT_DOWN) == 0 ? Long.MAX_VALUE : now - refusedAfterShutdownAt;
    }

    /** Needs the timers' lock, as do the three that follow. */
    public void addPendingTimers(int change) {
        pendingTimers += change;
    }

    public int pendingTimers() {
        return pendingTimers;
    }

    /** Counts a timer that was cancelled before it had a job. */
    public void countCancelledTimer() {
        cancelledTimers++;
    }

    public long cancelledTimers() {
        return cancelledTimers;
    }
}
