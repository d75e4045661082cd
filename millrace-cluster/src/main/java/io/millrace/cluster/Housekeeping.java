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

    /** A broker that is shared may have thousands of queues. */
    private static final int SAMPLES_PER_LISTING = 10;

    /** Artemis could delete idle queues itself, but also does so whenever it starts, when every queue is idle. */
    private static final Duration ABANDONED_AFTER = Duration.ofHours(1);

    private final Counters counters;
    private final Supplier<Set<String>> types;

    Housekeeping(Counters counters, Supplier<Set<String>> types) {
        this.counters = counters;
        this.types = types;
    }

    void attach(Link link, String ownReplies) throws ActiveMQException {
        Management management = new Management(link);
        Sampler sampler = new Sampler(link.names, management, ownReplies);
        // So that the figures are right once the node is built.
        sampler.sample();
        ScheduledExecutorService thread = link.newExecutor("housekeeping");
        Map<String, Long> idleSince = new HashMap<>();
        link.repeat(thread, SAMPLE_MILLIS, sampler::sample);
        link.repeat(thread, SWEEP_MILLIS, () -> sweep(link.names, management.session, idleSince, System.nanoTime()));
    }

    private final class Sampler {
        private final Names names;
        private final Management management;
        private final String ownReplies;

        /** Those of every type, so that tasks which no node handles are seen too. */
        private final Set<String> taskQueues = new HashSet<>();

        private long samples;

        Sampler(Names names, Management management, String ownReplies) {
            this.names = names;
            this.management = management;
            this.ownReplies = ownReplies;
        }

        void sample() throws ActiveMQException {
            ClientSession session = management.session;
            // The next link creates these again.
            for (String queue : List.of(ownReplies, names.strays)) {
                if (!Link.exists(session, queue)) {
                    throw new ActiveMQNonExistentQueueException("The queue " + queue + " was deleted");
                }
            }
            if (samples++ % SAMPLES_PER_LISTING == 0) {
                taskQueues.clear();
                management.queues().stream().filter(names::holdsTasks).forEach(taskQueues::add);
            }
            types.get().forEach(type -> taskQueues.addAll(names.queuesOf(type)));
            long backlog = 0;
            for (String queue : taskQueues) {
                backlog += count(session, queue);
            }
            counters.backlog = backlog;
            counters.deadLetters = count(session, names.dead);
        }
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
