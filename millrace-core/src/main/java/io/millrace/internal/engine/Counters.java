package io.millrace.internal.engine;

import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** The counts that any thread may add to. What happens for every task is counted in a worker's {@link Tally}. */
final class Counters {
    final LongAdder rejected = new LongAdder();
    final LongAdder ranInCaller = new LongAdder();

    /** Accepted tasks that never enter a lane or a deque, where the rest are counted. */
    final LongAdder acceptedUnqueued = new LongAdder();

    /** Tasks that left a lane without ending, and so will be counted again. */
    final LongAdder requeued = new LongAdder();

    private final LongAdder[] outcomes =
            Stream.generate(LongAdder::new).limit(Outcome.values().length).toArray(LongAdder[]::new);

    void count(Outcome outcome) {
        outcomes[outcome.ordinal()].increment();
    }

    long get(Outcome outcome) {
        return outcomes[outcome.ordinal()].sum();
    }
}
