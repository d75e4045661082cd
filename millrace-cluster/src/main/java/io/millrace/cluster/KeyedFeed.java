package io.millrace.cluster;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.jspecify.annotations.Nullable;

/**
 * A feed of the tasks with keys. The broker ties each group of keys to one consumer until that consumer goes, and here
 * each key has a line. Only the head of a line may start, and only once the end of the one before is on disk.
 *
 * <p>It takes all that it may hold: no other node could run these tasks, and a full consumer stalls the whole queue.
 */
final class KeyedFeed extends Feed {
    private final Map<String, Deque<Job>> lines = new HashMap<>();

    /** The groups that are known to have come here in order; see {@link LossWatch}. */
    private final BitSet trusted = new BitSet();

    private final BitSet arrived = new BitSet();

    /** Set once a group may have come here out of order. Only giving everything back mends that. */
    boolean tainted;

    /** Unless it is tainted, every group that is not yet trusted came after this. */
    long lookedAt = System.nanoTime();

    KeyedFeed(Worker worker, boolean trustsAll) throws ActiveMQException {
        super(worker, new Settler(worker.link), worker.link.names.keyed);
        trusted.set(0, Envelope.KEY_GROUPS, trustsAll);
    }

    @Override
    int wanted() {
        return Integer.MAX_VALUE;
    }

    @Override
    boolean hasPredecessorOf(Delivery task) {
        return lines.containsKey(keyOf(task));
    }

    @Override
    void add(Job job) {
        super.add(job);
        String key = keyOf(job.task);
        lines.computeIfAbsent(key, unused -> new ArrayDeque<>()).add(job);
        arrived.set(Envelope.groupOf(key));
    }

    @Override
    boolean isTurnOf(Job job) {
        String key = keyOf(job.task);
        return requireNonNull(lines.get(key)).peek() == job && trusted.get(Envelope.groupOf(key));
    }

    @Override
    @Nullable
    Job remove(Job job) {
        super.remove(job);
        String key = keyOf(job.task);
        Deque<Job> line = requireNonNull(lines.get(key));
        line.remove(job);
        if (line.isEmpty()) {
            lines.remove(key);
        }
        return line.peek();
    }

    BitSet untrustedGroups() {
        BitSet groups = (BitSet) arrived.clone();
        groups.andNot(trusted);
        return groups;
    }

    void trust(BitSet groups) {
        trusted.or(groups);
    }

    private static String keyOf(Delivery task) {
        return Objects.requireNonNullElse(task.key, "");
    }
}
