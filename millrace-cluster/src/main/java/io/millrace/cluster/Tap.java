package io.millrace.cluster;

import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.apache.activemq.artemis.api.core.client.MessageHandler;
import org.apache.activemq.artemis.core.client.impl.ClientConsumerInternal;
import org.apache.activemq.artemis.core.client.impl.ClientMessageInternal;

/**
 * A consumer that is sent only as many tasks as its owner wants, a number that can change at any time.
 *
 * <p>Artemis fixes a consumer's window when it is made, so the credits are given by hand here, through the interface
 * that its own federation uses. They count bytes, and the broker sends while any are left. The owner's lock guards all
 * state, and is held when the owner is called.
 */
final class Tap implements MessageHandler {
    /** The window at which Artemis grants one byte at the start, and none by itself later. */
    private static final int MANUAL_WINDOW = 1;

    private static final int MAX_CREDIT = 1 << 20;

    /** How many of a queue's first tasks {@link #mayPredateRestart} picks out. */
    private static final int HEAD = 64;

    final String queue;

    private final Link link;
    private final Object lock;
    private final IntSupplier wanted;
    private final Consumer<Delivery> sink;
    private final ClientConsumerInternal consumer;
    private long credit = MANUAL_WINDOW;

    /** About the smallest recent message, so that a guess at a number of them errs on the low side. */
    private int unit;

    private long received;

    /** The session must not have been started. */
    Tap(Link link, ClientSession session, String queue, Object lock, IntSupplier wanted, Consumer<Delivery> sink)
            throws ActiveMQException {
        this.link = link;
        this.queue = queue;
        this.lock = lock;
        this.wanted = wanted;
        this.sink = sink;
        link.declare(session, queue);
        consumer =
                (ClientConsumerInternal) session.createConsumer(SimpleString.of(queue), null, MANUAL_WINDOW, -1, false);
        consumer.setManualFlowMessageHandler(this);
    }

    @Override
    public void onMessage(ClientMessage message) {
        link.attempt(() -> {
            charge(message, true);
            Delivery delivery = new Delivery(message);
            synchronized (lock) {
                charge(message, false);
                received++;
                sink.accept(delivery);
                refill();
            }
        });
    }

    /** Artemis sends such a task to the strays itself. */
    @Override
    public void onMessageExpired(ClientMessage message) {
        link.attempt(() -> {
            charge(message, true);
            synchronized (lock) {
                charge(message, false);
                refill();
            }
        });
    }

    /** A streamed body flows only while there is credit, so its header is paid for before the body is read. */
    private void charge(ClientMessage message, boolean ifStreamed) throws ActiveMQException {
        if (message.isLargeMessage() != ifStreamed) {
            return;
        }
        int size = ((ClientMessageInternal) message).getFlowControlSize();
        if (ifStreamed) {
            synchronized (lock) {
                consumer.flowControl(size, false);
            }
        } else {
            credit -= size;
            unit = unit == 0 ? size : Math.min(size, unit + unit / 8);
        }
    }

    /** Call it whenever the number wanted may have risen. */
    void refill() {
        int tasks = wanted.getAsInt();
        long target = Math.min((tasks - 1L) * unit + 1, MAX_CREDIT);
        if (tasks > 0 && credit <= target / 2) {
            int grant = (int) (target - credit);
            credit = target;
            link.attempt(() -> consumer.flowControl(grant, false));
        }
    }

    /**
     * A broker that crashes forgets which tasks it had handed out, and a task can crash an embedded one. Those tasks
     * are then the first in their queue, or soon will be.
     */
    boolean mayPredateRestart(Delivery delivery) {
        return received <= HEAD && delivery.message.getTimestamp() < link.openedAt;
    }

    /** As it is when its queue has been deleted. */
    boolean isClosed() {
        return consumer.isClosed();
    }
}
