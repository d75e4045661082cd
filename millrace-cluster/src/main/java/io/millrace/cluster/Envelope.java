package io.millrace.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.Priority;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.apache.activemq.artemis.core.client.impl.ClientMessageImpl;
import org.jspecify.annotations.Nullable;

/**
 * A task on its way to the broker, and the format in which it is stored: the encoded data is the body, and the rest
 * are properties. {@link Delivery} reads it.
 *
 * <p>Every later release must read version 1. A property may be added if an older node can ignore it; any other change
 * needs a new version. {@link #TOKEN}, {@link #REPLY_TO} and {@link #RELAYED_BY} keep their meaning in all versions.
 *
 * @param token names this one submission, where the id may be the user's
 * @param runTimeout in milliseconds, or 0 for none
 * @param dueAt by the wall clock, or 0 for now
 * @param expiresAt by the wall clock, or 0 for never
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record Envelope(
        String token,
        @Nullable String ownId,
        String type,
        Priority priority,
        @Nullable String key,
        @Nullable String replyTo,
        long runTimeout,
        long dueAt,
        long expiresAt,
        byte[] data) {

    static final int CURRENT_VERSION = 1;

    /** With its properties, a task then fits in one record of Artemis's journal. */
    static final int MAX_BYTES = 256 << 10;

    /** The broker remembers which node has each group, so keys share a bounded number of them. */
    static final int KEY_GROUPS = 1024;

    static final SimpleString VERSION = SimpleString.of("mrVersion");
    static final SimpleString TOKEN = SimpleString.of("mrToken");
    static final SimpleString ID = SimpleString.of("mrId");
    static final SimpleString TYPE = SimpleString.of("mrType");
    static final SimpleString PRIORITY = SimpleString.of("mrPriority");
    static final SimpleString KEY = SimpleString.of("mrKey");
    static final SimpleString REPLY_TO = SimpleString.of("mrReplyTo");
    static final SimpleString RUN_TIMEOUT = SimpleString.of("mrRunTimeout");

    /** On a copy of a keyed task: the link of the node that holds the original, and waits for this to end. */
    static final SimpleString RELAYED_BY = SimpleString.of("mrRelayedBy");

    /** On a copy of a task that may already have started somewhere. */
    static final SimpleString REDELIVERED = SimpleString.of("mrRedelivered");

    // On a dead letter.
    static final SimpleString REASON = SimpleString.of("mrReason");
    static final SimpleString MESSAGE = SimpleString.of("mrMessage");
    static final SimpleString TRACE = SimpleString.of("mrTrace");

    /** On a reply or a signal: whom it is for. */
    static final SimpleString TO = SimpleString.of("mrTo");

    private static final byte DEFAULT_PRIORITY = 4;
    private static final int ROOM_FOR_PROPERTIES = 512;

    String id() {
        return ownId == null ? token : ownId;
    }

    ClientMessage toMessage() {
        ClientMessage message = message(true, data);
        message.putIntProperty(VERSION, CURRENT_VERSION);
        message.putStringProperty(TOKEN, token);
        message.putStringProperty(TYPE, type);

        if (ownId != null) {
            message.putStringProperty(ID, ownId);
        }
        // Not the message's own priority, which would reorder a key.
        if (priority != Priority.NORMAL) {
            message.putStringProperty(PRIORITY, priority.name());
        }
        if (key != null) {
            message.putStringProperty(KEY, key);
            message.setGroupID(Integer.toString(groupOf(key)));
        }
        if (replyTo != null) {
            message.putStringProperty(REPLY_TO, replyTo);
        }
        if (runTimeout != 0) {
            message.putLongProperty(RUN_TIMEOUT, runTimeout);
        }
        if (dueAt != 0) {
            message.putLongProperty(Message.HDR_SCHEDULED_DELIVERY_TIME, dueAt);
        }
        message.setExpiration(expiresAt);
        return message;
    }

    /** Has the broker take it once, even if it is sent again after a lost connection. */
    static ClientMessage once(ClientMessage message, String token) {
        message.putBytesProperty(Message.HDR_DUPLICATE_DETECTION_ID, token.getBytes(UTF_8));
        return message;
    }

    static int groupOf(String key) {
        return Math.floorMod(key.hashCode(), KEY_GROUPS);
    }

    static ClientMessage message(boolean durable, byte[] body) {
        ClientMessage message = new ClientMessageImpl(
                Message.BYTES_TYPE,
                durable,
                0,
                System.currentTimeMillis(),
                DEFAULT_PRIORITY,
                body.length + ROOM_FOR_PROPERTIES);
        message.getBodyBuffer().writeBytes(body);
        return message;
    }

    /** A message whose only use is that the broker takes each mark once. */
    static ClientMessage mark(String mark) {
        ClientMessage message = message(true, new byte[0]);
        message.putBytesProperty(
                Message.HDR_DUPLICATE_DETECTION_ID, SimpleString.of(mark).getData());
        return message;
    }

    /** Call it before the consumer moves on, which discards the body of a message that was streamed. */
    static byte[] bodyOf(ClientMessage message) {
        byte[] body = new byte[message.getBodySize()];
        message.getBodyBuffer().readBytes(body);
        return body;
    }
}
