package io.millrace.cluster;

import java.util.concurrent.atomic.LongAdder;

/** What a node has done, over all its links. {@link ClusterStats} says what each means. */
final class Counters {
    final LongAdder submitted = new LongAdder();
    final LongAdder stored = new LongAdder();
    final LongAdder refused = new LongAdder();
    final LongAdder completed = new LongAdder();
    final LongAdder retried = new LongAdder();
    final LongAdder deadLettered = new LongAdder();
    final LongAdder redelivered = new LongAdder();
    final LongAdder connectionsLost = new LongAdder();
    volatile long backlog;
    volatile long deadLetters;
}
