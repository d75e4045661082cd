package io.millrace.cluster;

import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.jspecify.annotations.Nullable;

/** The tasks that this node holds from one queue, and the rule for taking more. The worker's lock guards it. */
abstract class Feed {
    /** Bounds on what is held and not running. They matter when many tasks rest, or stand behind their keys. */
    private static final int MAX_TASKS = 4_096;

    private static final long MAX_BYTES = 16 << 20;

    /** On virtual threads nothing else bounds it. It is what 256 threads can run of the largest tasks. */
    private static final long MAX_RUNNING_BYTES = 64 << 20;

    final Settler settler;
    final Tap tap;

    /** In the order received. */
    final Set<Job> jobs = new LinkedHashSet<>();

    /** While set, nothing more is taken or started. */
    boolean holding;

    /** Set once all that it holds, or is still sent, is left to the broker to take back. */
    boolean closed;

    private final Map<Job.State, Integer> counts = new EnumMap<>(Job.State.class);
    private long bytes;
    private long runningBytes;

    Feed(Worker worker, Settler settler, String queue) throws ActiveMQException {
        this.settler = settler;
        tap = new Tap(worker.link, settler.session, queue, worker, this::room, task -> worker.receive(this, task));
    }

    /** How many more tasks it would like. */
    abstract int wanted();

    /** Whether an idle job may go to the pool, as far as this feed's order goes. */
    boolean isTurnOf(Job job) {
        return true;
    }

    /** If so the task cannot have started, here or anywhere. */
    boolean hasPredecessorOf(Delivery task) {
        return false;
    }

    void add(Job job) {
        jobs.add(job);
        count(job, job.state, 1);
    }

    /** Returns the job that may start now that this one is gone, if any. */
    @Nullable
    Job remove(Job job) {
        jobs.remove(job);
        return null;
    }

    final void moved(Job job, Job.State from, Job.State to) {
        count(job, from, -1);
        count(job, to, 1);
    }

    final int count(Job.State state) {
        return counts.getOrDefault(state, 0);
    }

    /** Whether all that it holds could be given back. */
    final boolean isQuiet() {
        return count(Job.State.RUNNING) + count(Job.State.RELAYED) + count(Job.State.SETTLING) == 0;
    }

    private void count(Job job, Job.State state, int change) {
        if (state != Job.State.GONE) {
            counts.merge(state, change, Integer::sum);
            long size = (long) change * job.task.body.length;
            if (state == Job.State.RUNNING) {
                runningBytes += size;
            } else {
                bytes += size;
            }
        }
    }

    final int room() {
        return holding || bytes >= MAX_BYTES || runningBytes >= MAX_RUNNING_BYTES
                ? 0
                : Math.min(wanted(), MAX_TASKS - (jobs.size() - count(Job.State.RUNNING)));
    }
}
