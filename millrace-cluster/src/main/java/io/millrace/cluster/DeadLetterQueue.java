package io.millrace.cluster;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.activemq.artemis.api.core.ActiveMQAddressFullException;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.ActiveMQNotConnectedException;
import org.apache.activemq.artemis.api.core.client.ClientConsumer;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.apache.activemq.artemis.api.core.client.ClientProducer;

/** The dead letters, through a session of its own for each call. */
final class DeadLetterQueue implements DeadLetters {
    private interface Call<T> {
        T on(Link link, Management management) throws ActiveMQException;
    }

    private final NodeConfig config;
    private final Supervisor supervisor;

    DeadLetterQueue(NodeConfig config, Supervisor supervisor) {
        this.config = config;
        this.supervisor = supervisor;
    }

    @Override
    public long count() {
        return ask((link, management) -> Housekeeping.count(management.session, link.names.dead));
    }

    @Override
    public List<DeadLetter> list(int limit) {
        Check.that(limit >= 0, "limit", limit, "zero or more");
        return ask((link, management) -> {
            link.declare(management.session, link.names.dead);
            ClientConsumer browser = management.session.createConsumer(link.names.dead, true);
            List<DeadLetter> letters = new ArrayList<>();
            while (letters.size() < limit) {
                ClientMessage message = browser.receiveImmediate();
                if (message == null) {
                    break;
                }
                letters.add(new DeadLetter(new Delivery(message)));
            }
            if (!link.isLive()) {
                throw new ActiveMQNotConnectedException("The connection was lost");
            }
            return List.copyOf(letters);
        });
    }

    @Override
    public int resend(Collection<DeadLetter> letters) {
        List<DeadLetter> all = List.copyOf(letters);
        for (DeadLetter letter : all) {
            if (letter.type().isEmpty()) {
                throw new IllegalArgumentException("The letter " + letter.id() + " holds no task, so discard it");
            }
        }
        return ask((link, management) -> {
            ClientProducer producer = management.session.createProducer();
            Set<String> declared = new HashSet<>();
            for (int sent = 0; sent < all.size(); sent++) {
                Delivery task = all.get(sent).delivery;
                String queue = link.names.queueFor(task.type, task.priority, task.key);
                if (declared.add(queue)) {
                    link.declare(management.session, queue);
                }
                try {
                    producer.send(queue, task.toResend());
                } catch (ActiveMQAddressFullException full) {
                    remove(link, management, all.subList(0, sent));
                    throw Sender.full(config, queue, supervisor.diskProblem(), full);
                }
            }
            return remove(link, management, all);
        });
    }

    @Override
    public int discard(Collection<DeadLetter> letters) {
        List<DeadLetter> all = List.copyOf(letters);
        return ask((link, management) -> remove(link, management, all));
    }

    private static int remove(Link link, Management management, List<DeadLetter> letters) throws ActiveMQException {
        List<String> tokens =
                letters.stream().map(letter -> letter.delivery.token).toList();
        int removed = 0;
        for (int from = 0; from < tokens.size(); from += Management.BATCH) {
            int to = Math.min(from + Management.BATCH, tokens.size());
            removed += management.remove(link.names.dead, tokens.subList(from, to));
        }
        return removed;
    }

    private <T> T ask(Call<T> call) {
        Link link = supervisor.link();
        if (link == null) {
            throw new ClusterException(config.subject() + " has no connection to its broker", null);
        }
        try (Management management = new Management(link)) {
            return call.on(link, management);
        } catch (ActiveMQException e) {
            throw new ClusterException(config.subject() + " cannot reach its dead letters: " + Link.reason(e), e);
        }
    }
}
