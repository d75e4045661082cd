package io.millrace.cluster;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.artemis.api.core.ActiveMQException;

/** A feed of one type's tasks that any node may run, so it takes only what this one will soon start. */
final class PlainFeed extends Feed {
    /** A wait that the prefetch did not foresee. */
    private static final long STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Prefetch prefetch;

    PlainFeed(Worker worker, Settler settler, String queue, Prefetch prefetch) throws ActiveMQException {
        super(worker, settler, queue);
        this.prefetch = prefetch;
    }

    @Override
    int wanted() {
        return prefetch.target() - count(Job.State.IDLE) - count(Job.State.OFFERED);
    }

    /** The tasks that another node had better run: all but one, if the oldest has waited too long. */
    List<Job> surplus() {
        List<Job> waiting = jobs.stream()
                .filter(job -> job.isWaiting() && job.failures == 0)
                .toList();
        if (waiting.isEmpty() || System.nanoTime() - waiting.get(0).receivedAt < STALL_NANOS) {
            return List.of();
        }
        int kept = holding ? 0 : 1;
        if (waiting.size() > kept) {
            prefetch.stalled();
        }
        return waiting.subList(kept, waiting.size());
    }
}
