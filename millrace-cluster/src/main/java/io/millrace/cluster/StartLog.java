package io.millrace.cluster;

import org.apache.activemq.artemis.api.core.ActiveMQDuplicateIdException;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.client.ClientProducer;
import org.apache.activemq.artemis.api.core.client.ClientSession;

/**
 * Records a task's starts on the broker, so that they are known after the node that made them has died. The broker's
 * own count of deliveries will not do: a crash raises it for every task that the node held.
 *
 * <p>The record is a series of marks, each of which the broker accepts once. Every attempt has a row of four. A start
 * takes the row's first free mark. An attempt that merely throws fills its row. So whoever gets the last mark of a row
 * has found three starts that never ended.
 *
 * <p>A mark costs a write to disk, so only a task that may have started before is logged. For one thread at a time.
 */
final class StartLog {
    /** The number of starts that may go unfinished. */
    static final int MAX_LOST = 3;

    /** Where a start stands: the attempts that threw before it, and the starts of this attempt that never ended. */
    record Position(int failures, int lost) {}

    private final Link link;
    private final ClientSession session;
    private final ClientProducer producer;

    StartLog(Link link) throws ActiveMQException {
        this.link = link;
        session = link.transactedSession();
        producer = session.createProducer(link.names.starts);
    }

    /** Logs a start, provided that it is the first of its attempt. */
    boolean tryFirstStart(String token, int failures) throws ActiveMQException {
        return take(token, failures, 0, 0);
    }

    /** Logs a start after {@link #tryFirstStart} has refused. */
    Position laterStart(String token, int failures) throws ActiveMQException {
        for (int row = failures; ; row++) {
            for (int mark = row == failures ? 1 : 0; mark <= MAX_LOST; mark++) {
                if (take(token, row, mark, mark)) {
                    return new Position(row, mark);
                }
            }
        }
    }

    /** Logs that an attempt threw, given the first mark of its row that it did not take. */
    void failed(String token, int failures, int firstFree) throws ActiveMQException {
        take(token, failures, firstFree, MAX_LOST);
    }

    /** Whether the node that relayed a task still holds the original. If not, another has it, and this copy is stale. */
    boolean isAwaitedBy(String relayingLink) throws ActiveMQException {
        return Link.exists(session, link.names.signalQueue(relayingLink));
    }

    private boolean take(String token, int row, int first, int last) throws ActiveMQException {
        for (int mark = first; mark <= last; mark++) {
            producer.send(Envelope.mark(token + "#" + row + "." + mark));
        }
        try {
            session.commit();
            return true;
        } catch (ActiveMQDuplicateIdException taken) {
            return false;
        }
    }
}
