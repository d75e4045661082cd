package io.millrace.cluster;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.activemq.artemis.api.config.ActiveMQDefaultConfiguration;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.ActiveMQNotConnectedException;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.apache.activemq.artemis.api.core.client.ClientRequestor;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.apache.activemq.artemis.api.core.management.ManagementHelper;
import org.apache.activemq.artemis.api.core.management.ResourceNames;

/** Calls the broker's management operations, for one thread at a time. */
final class Management implements AutoCloseable {
    /** The most tokens in one filter or signal. */
    static final int BATCH = 500;

    /** Removing by filter reads the whole queue. A broker that has died is noticed sooner, by the heartbeat. */
    private static final long PATIENCE_MILLIS = TimeUnit.MINUTES.toMillis(10);

    final ClientSession session;
    private final ClientRequestor requestor;

    Management(Link link) throws ActiveMQException {
        session = link.session();
        try {
            requestor = new ClientRequestor(session, ActiveMQDefaultConfiguration.getDefaultManagementAddress());
        } catch (Exception e) {
            throw Link.asBrokerFailure(e);
        }
        session.start();
    }

    /** Removes the tasks that no node holds, and tells how many there were. */
    int remove(String queue, Collection<String> tokens) throws ActiveMQException {
        if (!Link.exists(session, queue)) {
            return 0;
        }
        String filter = tokens.stream()
                .map(token -> "'" + token.replace("'", "''") + "'")
                .collect(Collectors.joining(", ", Envelope.TOKEN + " IN (", ")"));
        return ((Number) call(ResourceNames.QUEUE + queue, "removeMessages", filter)).intValue();
    }

    /** The names of all the broker's queues. */
    List<String> queues() throws ActiveMQException {
        return Arrays.stream((Object[]) call(ResourceNames.BROKER, "getQueueNames"))
                .map(String::valueOf)
                .toList();
    }

    Object call(String resource, String operation, Object... arguments) throws ActiveMQException {
        try {
            ClientMessage request = session.createMessage(false);
            ManagementHelper.putOperationInvocation(request, resource, operation, arguments);
            ClientMessage answer = requestor.request(request, PATIENCE_MILLIS);
            if (answer == null) {
                throw new ActiveMQNotConnectedException("The broker did not answer " + operation);
            }
            answer.acknowledge();
            Object result = ManagementHelper.getResult(answer);
            if (!ManagementHelper.hasOperationSucceeded(answer)) {
                throw new ActiveMQException("The broker refused " + operation + ": " + result);
            }
            return result;
        } catch (Exception e) {
            throw Link.asBrokerFailure(e);
        }
    }

    @Override
    public void close() throws ActiveMQException {
        try {
            requestor.close();
        } catch (Exception e) {
            throw Link.asBrokerFailure(e);
        } finally {
            session.close();
        }
    }
}
