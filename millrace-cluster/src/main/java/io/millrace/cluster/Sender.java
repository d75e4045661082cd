package io.millrace.cluster;

import static java.util.Objects.requireNonNull;

import io.millrace.TaskRejectedException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.activemq.artemis.api.core.ActiveMQAddressFullException;
import org.apache.activemq.artemis.api.core.ActiveMQDuplicateIdException;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.ActiveMQQueueMaxConsumerLimitReached;
import org.apache.activemq.artemis.api.core.ActiveMQSecurityException;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.client.ClientConsumer;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.apache.activemq.artemis.api.core.client.ClientProducer;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.apache.activemq.artemis.api.core.client.SendAcknowledgementHandler;
import org.jspecify.annotations.Nullable;

/** The thread that takes one link's share of the {@link Outbox} to the broker. */
final class Sender {
    /**
     * Artemis's client keeps a copy of each send until the broker counts it, and the broker does not count those that
     * it refuses. The session is replaced once they add up to this.
     */
    private static final long MAX_REFUSED_BYTES = 4 << 20;

    private static final int BYTES_AROUND_DATA = 2_048;
    private static final long LOCK_RETRY_MILLIS = 2;
    private static final int SENDS_PER_LOOK = 2_048;
    private static final long NANOS_PER_LOOK = TimeUnit.SECONDS.toNanos(1);

    private final Link link;
    private final Outbox outbox;
    private final Supplier<@Nullable String> diskProblem;
    private final Map<String, Destination> destinations = new HashMap<>();
    private final AtomicLong refusedBytes = new AtomicLong();
    private final ClientSession transacted;
    private final ClientProducer transactedProducer;
    private ClientSession confirming;
    private ClientProducer producer;

    Sender(Link link, Outbox outbox, Supplier<@Nullable String> diskProblem) throws ActiveMQException {
        this.link = link;
        this.outbox = outbox;
        this.diskProblem = diskProblem;
        transacted = link.transactedSession();
        transactedProducer = transacted.createProducer();
        confirming = link.confirmingSession();
        producer = confirming.createProducer();
    }

    void start() {
        link.onClose(outbox::takeBack);
        link.config.newThread("sender", () -> link.attempt(this::run)).start();
    }

    private void run() throws ActiveMQException, InterruptedException {
        while (true) {
            boolean renew = refusedBytes.get() > MAX_REFUSED_BYTES;
            List<Outbox.Entry> batch = outbox.take(link, renew);
            if (batch.isEmpty()) {
                return;
            }
            if (renew) {
                confirming.close();
                confirming = link.confirmingSession();
                producer = confirming.createProducer();
                refusedBytes.set(0);
            }
            for (Outbox.Entry entry : batch) {
                if (!destinations.containsKey(entry.queue)) {
                    link.declare(transacted, entry.queue);
                    destinations.put(entry.queue, new Destination(entry.queue));
                }
            }
            if (Outbox.hasOwnId(batch.get(0))) {
                sendWithOwnIds(batch);
            } else {
                for (Outbox.Entry entry : batch) {
                    send(entry);
                }
                link.flush();
            }
        }
    }

    private void send(Outbox.Entry entry) throws ActiveMQException {
        ClientMessage task = entry.task.toMessage();
        if (entry.isRepeated() || requireNonNull(destinations.get(entry.queue)).isShort()) {
            Envelope.once(task, entry.task.token());
        }
        producer.send(SimpleString.of(entry.queue), task, new SendAcknowledgementHandler() {
            @Override
            public void sendAcknowledged(Message message) {
                outbox.finish(entry, null);
            }

            @Override
            public void sendFailed(Message message, Exception cause) {
                refusedBytes.addAndGet(entry.task.data().length + BYTES_AROUND_DATA);
                refuse(entry, cause);
            }
        });
    }

    /**
     * Only a transaction tells its sender of a duplicate, and two that overlap can both take the same id. So they are
     * made under a lock, which the broker releases if this node dies.
     */
    private void sendWithOwnIds(List<Outbox.Entry> batch) throws ActiveMQException, InterruptedException {
        ClientConsumer lock = lockIds();
        boolean distinct =
                batch.stream().map(entry -> entry.task.id()).distinct().count() == batch.size();
        if (batch.size() > 1 && distinct && commit(batch) == null) {
            batch.forEach(entry -> outbox.finish(entry, null));
        } else {
            for (Outbox.Entry entry : batch) {
                ActiveMQException failure = commit(List.of(entry));
                if (failure == null) {
                    outbox.finish(entry, null);
                } else if (failure instanceof ActiveMQDuplicateIdException) {
                    outbox.finish(entry, new DuplicateTaskException(entry.task.id()));
                } else {
                    refuse(entry, failure);
                }
            }
        }
        lock.close();
    }

    private ClientConsumer lockIds() throws ActiveMQException, InterruptedException {
        while (true) {
            try {
                return transacted.createConsumer(link.names.idLock);
            } catch (ActiveMQQueueMaxConsumerLimitReached held) {
                Thread.sleep(LOCK_RETRY_MILLIS);
            }
        }
    }

    /** Returns the broker's refusal, if any. */
    private @Nullable ActiveMQException commit(List<Outbox.Entry> entries) throws ActiveMQException {
        // The broker reports the last refusal, and a repeat is no failure even if the queue is full.
        for (Outbox.Entry entry : entries) {
            transactedProducer.send(entry.queue, entry.task.toMessage());
            transactedProducer.send(link.names.ids, Envelope.mark(entry.task.id()));
        }
        try {
            transacted.commit();
            return null;
        } catch (ActiveMQDuplicateIdException | ActiveMQAddressFullException | ActiveMQSecurityException refused) {
            return refused;
        }
    }

    private void refuse(Outbox.Entry entry, Exception cause) {
        if (cause instanceof ActiveMQAddressFullException) {
            outbox.finish(entry, full(link.config, entry.queue, diskProblem.get(), cause));
        } else if (isAboutConnection(cause) || !link.isLive()) {
            link.fail(cause);
        } else {
            String why = "the broker refused it: " + Link.reason(cause);
            outbox.finish(
                    entry, new ClusterException(link.config.subject() + " could not store a task: " + why, cause));
        }
    }

    static TaskRejectedException full(NodeConfig config, String queue, @Nullable String disk, Exception cause) {
        String why = disk != null
                ? disk
                : "the backlog in " + queue + " is at its capacity, or the broker is out of disk or memory";
        return Outbox.rejection(config, TaskRejectedException.Reason.QUEUE_FULL, why, cause);
    }

    private static boolean isAboutConnection(Exception cause) {
        return cause instanceof ActiveMQException failure
                && switch (failure.getType()) {
                    case NOT_CONNECTED,
                            CONNECTION_TIMEDOUT,
                            DISCONNECTED,
                            UNBLOCKED,
                            OBJECT_CLOSED,
                            REMOTE_DISCONNECT,
                            SHUTDOWN_ERROR,
                            IO_ERROR -> true;
                    default -> false;
                };
    }

    /**
     * Artemis stores a task that it must take only once in a transaction, and keeps that in memory even when the task
     * is on disk alone. So a long queue does without, and there a lost connection can repeat unconfirmed tasks.
     */
    private final class Destination {
        private final String queue;
        private boolean wasShort;
        private int sendsUntilLook;
        private long lookedAt;

        Destination(String queue) {
            this.queue = queue;
        }

        boolean isShort() throws ActiveMQException {
            long now = System.nanoTime();
            if (sendsUntilLook-- == 0 || now - lookedAt > NANOS_PER_LOOK) {
                sendsUntilLook = SENDS_PER_LOOK;
                lookedAt = now;
                wasShort = outbox.size() + Housekeeping.count(transacted, queue) < BrokerSetup.TASKS_IN_MEMORY;
            }
            return wasShort;
        }
    }
}
