package io.millrace.cluster;

import io.millrace.Priority;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.jspecify.annotations.Nullable;

/**
 * A stored task as it came from the broker. Reading one never fails: a message that is no task that this release knows
 * has a {@link #defect}, and is kept whole for the dead letters.
 */
final class Delivery {
    private static final Set<SimpleString> OF_ONE_SUBMISSION = Set.of(
            Envelope.REPLY_TO,
            Envelope.RELAYED_BY,
            Envelope.REDELIVERED,
            Envelope.REASON,
            Envelope.MESSAGE,
            Envelope.TRACE);

    private static final SimpleString BROKERS_OWN = SimpleString.of("_AMQ");

    final ClientMessage message;
    final byte[] body;
    final String token;
    final String type;
    final Priority priority;
    final @Nullable String key;
    final @Nullable String replyTo;
    final @Nullable String relayedBy;
    final long runTimeout;
    final @Nullable String defect;

    Delivery(ClientMessage message) {
        this.message = message;
        // A broker with small journal records may stream one of our own tasks, but never one of this size.
        boolean oversized = message.getBodySize() > 4 * Envelope.MAX_BYTES;
        body = oversized ? new byte[0] : Envelope.bodyOf(message);
        token = Objects.requireNonNullElseGet(text(Envelope.TOKEN), () -> "message-" + message.getMessageID());
        type = Objects.requireNonNullElse(text(Envelope.TYPE), "");
        priority = named(Priority.class, text(Envelope.PRIORITY), Priority.NORMAL);
        key = text(Envelope.KEY);
        replyTo = text(Envelope.REPLY_TO);
        relayedBy = text(Envelope.RELAYED_BY);
        runTimeout = message.getObjectProperty(Envelope.RUN_TIMEOUT) instanceof Long millis ? millis : 0;

        if (oversized) {
            defect = "The message has " + message.getBodySize() + " bytes, so it is no task. Its body was dropped.";
        } else if (!(message.getObjectProperty(Envelope.VERSION) instanceof Integer version) || type.isEmpty()) {
            defect = "The message is no task";
        } else if (version != Envelope.CURRENT_VERSION) {
            defect = "The task has format " + version + ", but this node reads format " + Envelope.CURRENT_VERSION;
        } else {
            defect = null;
        }
    }

    String id() {
        return Objects.requireNonNullElse(text(Envelope.ID), token);
    }

    boolean isRedelivered() {
        return message.getDeliveryCount() > 1 || message.containsProperty(Envelope.REDELIVERED);
    }

    /** The same task, for another node to run. */
    ClientMessage toPassOn(boolean mayHaveStarted) {
        ClientMessage copy = copy(message.isDurable(), Set.of());
        copy.setExpiration(message.getExpiration());
        copy.setPriority(
                switch (priority) {
                    case HIGH -> (byte) 2;
                    case NORMAL -> (byte) 1;
                    case LOW -> (byte) 0;
                });
        if (mayHaveStarted) {
            copy.putBooleanProperty(Envelope.REDELIVERED, true);
        }
        return copy;
    }

    /** A letter has a token of its own, since a task that ran twice can leave two. */
    ClientMessage toDeadLetter(Failure failure) {
        ClientMessage letter = asNewSubmission(UUID.randomUUID().toString());
        letter.putStringProperty(Envelope.REASON, failure.reason().name());
        letter.putStringProperty(Envelope.MESSAGE, failure.message());
        letter.putStringProperty(Envelope.TRACE, failure.trace());
        return letter;
    }

    /** Of a dead letter: the task again. The broker takes it once, however often it is sent. */
    ClientMessage toResend() {
        ClientMessage task = Envelope.once(asNewSubmission(token), token);
        if (key != null) {
            task.setGroupID(Integer.toString(Envelope.groupOf(key)));
        }
        return task;
    }

    /** Of a dead letter. */
    Failure failure() {
        return new Failure(
                named(DeadLetter.Reason.class, text(Envelope.REASON), DeadLetter.Reason.FAILED),
                Objects.requireNonNullElse(text(Envelope.MESSAGE), ""),
                Objects.requireNonNullElse(text(Envelope.TRACE), ""));
    }

    /** A name that a later release has added reads as the fallback. */
    static <E extends Enum<E>> E named(Class<E> kind, @Nullable String name, E fallback) {
        try {
            return name == null ? fallback : Enum.valueOf(kind, name);
        } catch (IllegalArgumentException unknown) {
            return fallback;
        }
    }

    private ClientMessage asNewSubmission(String newToken) {
        ClientMessage copy = copy(true, OF_ONE_SUBMISSION);
        copy.putStringProperty(Envelope.ID, id());
        copy.putStringProperty(Envelope.TOKEN, newToken);
        return copy;
    }

    private ClientMessage copy(boolean durable, Set<SimpleString> leftOut) {
        ClientMessage copy = Envelope.message(durable, body);
        for (SimpleString name : message.getPropertyNames()) {
            if (!name.startsWith(BROKERS_OWN) && !leftOut.contains(name)) {
                copy.putObjectProperty(name, message.getObjectProperty(name));
            }
        }
        return copy;
    }

    private @Nullable String text(SimpleString property) {
        return Objects.toString(message.getObjectProperty(property), null);
    }
}
