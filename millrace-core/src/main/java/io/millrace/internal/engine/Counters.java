package io.millrace.internal.engine;

import io.millrace.TaskRejectedException.Reason;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** The counts that any thread may add to. What happens for every task is counted in a worker's {@link WorkerCounters}. */
final class Counters {
    final LongAdder ranInCaller = new LongAdder();

    /** Accepted tasks that never enter a lane or a deque, where the rest are counted. */
    final LongAdder acceptedUnqueued = new LongAdder();

    /** Tasks that left a lane without ending, and so will be counted again. */
    final LongAdder requeued = new LongAdder();

    private final LongAdder[] outcomes = adders(Outcome.values().length);
    private final LongAdder[] refusals = adders(Reason.values().length);
    private volatile long refusedAfterShutdownAt;

    private static LongAdder[] adders(int count) {
        return Stream.generate(LongAdder::new).limit(count).toArray(LongAdder[]::new);
    }

    void count(Outcome outcome) {
        outcomes[outcome.ordinal()].increment();
    }

    long get(Outcome outcome) {
        return outcomes[outcome.ordinal()].sum();
    }

    void countRefusal(Reason reason) {
        if (reason == Reason.SHUT_DOWN) {
            refusedAfterShutdownAt = System.nanoTime();
        }
        refusals[reason.ordinal()].increment();
    }

    long refusals(Reason reason) {
        return refusals[reason.ordinal()].sum();
    }

    long refusals() {
        return Stream.of(refusals).mapToLong(LongAdder::sum).sum();
    }

    /** How long ago a task was last refused because the pool had shut down; the greatest long if none was. */
    long sinceRefusalAfterShutdown(long now) {
        return refusals(Reason.SHUT_DOWN) == 0 ? Long.MAX_VALUE : now - refusedAfterShutdownAt;
    }
}
