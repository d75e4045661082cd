package io.millrace.cluster;

import java.util.BitSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.client.ClientSession;

/**
 * Keeps keys in order on a broker that lacks {@link OrderedReturn}, and so may hand out a lost node's later tasks just
 * before it has put the earlier ones back. A group of keys that is new to this node starts only once a look at the
 * broker has shown that no node went just then. Otherwise this node waits for the broker to finish, gives back what it
 * holds, and is sent it again in order. For the errand thread alone.
 */
final class LossWatch {
    /** Far longer than the one write to disk that the broker needs. */
    private static final long RETURN_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Worker worker;
    private final ClientSession session;
    private Set<SimpleString> nodes = Set.of();

    /** A node may have gone just before this one came. */
    private long safeFrom = System.nanoTime() + RETURN_NANOS;

    LossWatch(Worker worker, ClientSession session) {
        this.worker = worker;
        this.session = session;
    }

    void look(KeyedFeed feed, Handover handover) throws ActiveMQException {
        BitSet newGroups;
        long newSince;
        synchronized (worker) {
            newGroups = feed.untrustedGroups();
            newSince = feed.lookedAt;
            feed.lookedAt = System.nanoTime();
        }
        // A node's queue of signals is older than its consumer of keyed tasks, and so is the first to go.
        Set<SimpleString> present = Set.copyOf(
                session.addressQuery(SimpleString.of(worker.link.names.signals)).getQueueNames());
        long now = System.nanoTime();
        if (!present.containsAll(nodes)) {
            safeFrom = now + RETURN_NANOS;
        }
        nodes = present;
        synchronized (worker) {
            if (!newGroups.isEmpty() && newSince - safeFrom < 0) {
                feed.tainted = true;
                handover.request(safeFrom - now > 0 ? safeFrom : now);
            }
            if (!feed.tainted) {
                feed.trust(newGroups);
            }
        }
    }
}
