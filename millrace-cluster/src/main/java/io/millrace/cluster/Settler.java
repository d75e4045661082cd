package io.millrace.cluster;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.apache.activemq.artemis.api.core.client.ClientProducer;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.jspecify.annotations.Nullable;

/**
 * The thread that ends tasks on one transacted session. A task's reply, its dead letter and its acknowledgement take
 * effect together or not at all. Whatever gathers during one commit shares the next.
 */
final class Settler {
    /** What is to happen in one commit. */
    static final class Settlement {
        private record Send(String address, boolean isQueue, ClientMessage message) {}

        private final List<Send> sends = new ArrayList<>(0);
        private @Nullable ClientMessage acknowledged;
        private @Nullable String replyTo;
        private @Nullable Reply reply;
        private Runnable then = () -> {};

        Settlement acknowledge(Delivery delivery) {
            acknowledged = delivery.message;
            return this;
        }

        /** Also lets go of the key that another node holds for a relayed task. */
        Settlement end(Delivery delivery, Names names) {
            if (delivery.relayedBy != null) {
                Signal ended = new Signal(Signal.Kind.RELAY_ENDED, List.of(delivery.token));
                sends.add(new Send(names.signals, false, ended.to(delivery.relayedBy)));
            }
            return acknowledge(delivery);
        }

        Settlement reply(Delivery delivery, Reply reply) {
            replyTo = delivery.replyTo;
            this.reply = reply;
            return this;
        }

        Settlement send(String queue, ClientMessage message) {
            sends.add(new Send(queue, true, message));
            return this;
        }

        /** Runs once the commit is on the broker's disk, and never if the link fails first. */
        Settlement then(Runnable action) {
            then = action;
            return this;
        }
    }

    private static final Settlement STOP = new Settlement();

    final ClientSession session;

    private final Link link;
    private final ClientProducer producer;
    private final BlockingQueue<Settlement> pending = new LinkedBlockingQueue<>();
    private final CountDownLatch stopped = new CountDownLatch(1);

    Settler(Link link) throws ActiveMQException {
        this.link = link;
        session = link.transactedSession();
        producer = session.createProducer();
    }

    /** From here on the session is this thread's. The owner must see that {@link #stop} is called. */
    void start(String role) throws ActiveMQException {
        session.start();
        link.config
                .newThread(role, () -> {
                    link.attempt(this::run);
                    stopped.countDown();
                })
                .start();
    }

    void add(Settlement settlement) {
        pending.add(settlement);
    }

    void stop() {
        pending.add(STOP);
    }

    /**
     * Commits what is pending, then returns every other task to the front of its queue, in order.
     *
     * @param tried tasks that have had an attempt; they are returned as delivered, so that their next node looks it up
     */
    void giveBack(List<Delivery> tried) throws ActiveMQException, InterruptedException {
        stop();
        stopped.await();
        session.stop();
        for (Delivery delivery : tried) {
            delivery.message.individualAcknowledge();
        }
        // The tasks must be back before the consumer goes, since that frees their keys.
        session.rollback();
        session.close();
    }

    private void run() throws ActiveMQException, InterruptedException {
        List<Settlement> batch = new ArrayList<>();
        boolean last = false;
        while (!last && link.isLive()) {
            batch.add(pending.take());
            pending.drainTo(batch);
            last = batch.removeIf(settlement -> settlement == STOP);
            if (!batch.isEmpty() && link.isLive()) {
                commit(batch);
                batch.forEach(settlement -> settlement.then.run());
            }
            batch.clear();
        }
    }

    private void commit(List<Settlement> batch) throws ActiveMQException {
        Map<String, List<Reply>> replies = new HashMap<>();
        Set<String> declared = new HashSet<>();
        for (Settlement settlement : batch) {
            for (Settlement.Send send : settlement.sends) {
                if (send.isQueue && declared.add(send.address)) {
                    link.declare(session, send.address);
                }
                producer.send(send.address, send.message);
            }
            if (settlement.replyTo != null && settlement.reply != null) {
                replies.computeIfAbsent(settlement.replyTo, node -> new ArrayList<>())
                        .add(settlement.reply);
            }
            if (settlement.acknowledged != null) {
                // Not acknowledge(), which would take every earlier task with it.
                settlement.acknowledged.individualAcknowledge();
            }
        }
        for (Map.Entry<String, List<Reply>> forNode : replies.entrySet()) {
            for (ClientMessage message : Reply.toMessages(forNode.getKey(), forNode.getValue())) {
                producer.send(link.names.replies, message);
            }
        }
        session.commit();
    }
}
