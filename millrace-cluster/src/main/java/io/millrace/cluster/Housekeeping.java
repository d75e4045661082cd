package io.millrace.cluster;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.ActiveMQNonExistentQueueException;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.client.ClientSession;

/** Reads the broker's figures for the stats, and deletes the reply queues that dead nodes left. */
final class Housekeeping {
    private static final long SAMPLE_MILLIS = 1_000;
    private static final long SWEEP_MILLIS = 60_000;

    /** Artemis could delete idle queues itself, but also does so whenever it starts, when every queue is idle. */
    private static final Duration ABANDONED_AFTER = Duration.ofHours(1);

    private final Counters counters;
    private final Supplier<Set<String>> types;

    Housekeeping(Counters counters, Supplier<Set<String>> types) {
        this.counters = counters;
        this.types = types;
    }

    void attach(Link link, String ownReplies) throws ActiveMQException {
        ClientSession session = link.session();
        ScheduledExecutorService thread = link.newExecutor("housekeeping");
        Map<String, Long> idleSince = new HashMap<>();
        link.repeat(thread, SAMPLE_MILLIS, () -> sample(link.names, session, ownReplies));
        link.repeat(thread, SWEEP_MILLIS, () -> sweep(link.names, session, idleSince, System.nanoTime()));
    }

    private void sample(Names names, ClientSession session, String ownReplies) throws ActiveMQException {
        // The next link creates these again.
        for (String queue : List.of(ownReplies, names.strays)) {
            if (!Link.exists(session, queue)) {
                throw new ActiveMQNonExistentQueueException("The queue " + queue + " was deleted");
            }
        }
        long backlog = count(session, names.keyed);
        for (String type : types.get()) {
            for (String queue : names.queuesOf(type)) {
                backlog += count(session, queue);
            }
        }
        counters.backlog = backlog;
        counters.deadLetters = count(session, names.dead);
    }

    static long count(ClientSession session, String queue) throws ActiveMQException {
        return Math.max(0, Link.query(session, queue).getMessageCount());
    }

    static void sweep(Names names, ClientSession session, Map<String, Long> idleSince, long now)
            throws ActiveMQException {
        Set<String> idle = new HashSet<>();
        for (SimpleString queue :
                session.addressQuery(SimpleString.of(names.replies)).getQueueNames()) {
            if (session.queueQuery(queue).getConsumerCount() == 0) {
                idle.add(queue.toString());
            }
        }
        idleSince.keySet().retainAll(idle);
        for (String queue : idle) {
            if (now - idleSince.computeIfAbsent(queue, unused -> now) >= ABANDONED_AFTER.toNanos()) {
                try {
                    session.deleteQueue(queue);
                } catch (ActiveMQException goneOrInUse) {
                    // Another node was first, or its owner is back.
                }
            }
        }
    }
}
