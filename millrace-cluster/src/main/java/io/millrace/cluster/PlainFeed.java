package io.millrace.cluster;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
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

    /** Whether it has none waiting, and would take one. */
    boolean awaitsTasks() {
        return room() > 0 && count(Job.State.IDLE) + count(Job.State.OFFERED) == 0;
    }

    /** Whether a task has waited too long. */
    boolean isStalled(long now) {
        return movable()
                .findFirst()
                .filter(job -> now - job.receivedAt >= STALL_NANOS)
                .isPresent();
    }

    /** The tasks that another node had better run: all if this one wants none, and all but one if it has stalled. */
    List<Job> surplus(long now) {
        if (!prefetch.wantsNone() && !isStalled(now)) {
            return List.of();
        }
        List<Job> surplus =
                movable().skip(holding || prefetch.wantsNone() ? 0 : 1).toList();
        if (!surplus.isEmpty()) {
            prefetch.stalled();
        }
        return surplus;
    }

    private Stream<Job> movable() {
        return jobs.stream().filter(job -> job.isWaiting() && job.failures == 0);
    }
}
