package io.millrace.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.jspecify.annotations.Nullable;

/**
 * How a task ended, for its submitter. One message carries many replies, each as fields that follow their length: the
 * token and the name of the reason; then the result if that name is empty, and otherwise the message and the trace.
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record Reply(String token, byte[] result, @Nullable Failure failure) {
    private static final byte[] NOTHING = new byte[0];

    static Reply of(String token, Failure failure) {
        return new Reply(token, NOTHING, failure);
    }

    /** As few messages as will hold the replies. */
    static List<ClientMessage> toMessages(String node, List<Reply> replies) {
        List<ClientMessage> messages = new ArrayList<>();
        List<byte[]> fields = new ArrayList<>();
        int size = 0;
        for (Reply reply : replies) {
            List<byte[]> own = reply.fields();
            int ownSize = 0;
            for (byte[] field : own) {
                ownSize += Integer.BYTES + field.length;
            }
            if (size > 0 && size + ownSize > Envelope.MAX_BYTES) {
                messages.add(toMessage(node, fields, size));
                fields.clear();
                size = 0;
            }
            fields.addAll(own);
            size += ownSize;
        }
        messages.add(toMessage(node, fields, size));
        return messages;
    }

    /** Throws {@link IllegalArgumentException} if the body is not a list of replies. */
    static List<Reply> read(byte[] body) {
        List<Reply> replies = new ArrayList<>();
        ByteBuffer in = ByteBuffer.wrap(body);
        while (in.hasRemaining()) {
            String token = text(in);
            String reason = text(in);
            if (reason.isEmpty()) {
                replies.add(new Reply(token, field(in), null));
            } else {
                DeadLetter.Reason known = Delivery.named(DeadLetter.Reason.class, reason, DeadLetter.Reason.FAILED);
                replies.add(of(token, new Failure(known, text(in), text(in))));
            }
        }
        return replies;
    }

    private List<byte[]> fields() {
        if (failure == null) {
            return List.of(token.getBytes(UTF_8), NOTHING, result);
        }
        return Stream.of(token, failure.reason().name(), failure.message(), failure.trace())
                .map(text -> text.getBytes(UTF_8))
                .toList();
    }

    private static ClientMessage toMessage(String node, List<byte[]> fields, int size) {
        byte[] body = new byte[size];
        ByteBuffer out = ByteBuffer.wrap(body);
        fields.forEach(field -> out.putInt(field.length).put(field));
        ClientMessage message = Envelope.message(true, body);
        message.putIntProperty(Envelope.VERSION, Envelope.CURRENT_VERSION);
        message.putStringProperty(Envelope.TO, node);
        return message;
    }

    private static String text(ByteBuffer in) {
        return new String(field(in), UTF_8);
    }

    private static byte[] field(ByteBuffer in) {
        int length = in.remaining() < Integer.BYTES ? -1 : in.getInt();
        if (length < 0 || length > in.remaining()) {
            throw new IllegalArgumentException("A field runs past the end of the message");
        }
        byte[] field = new byte[length];
        in.get(field);
        return field;
    }
}
