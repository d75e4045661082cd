package io.millrace.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import org.apache.activemq.artemis.api.core.client.ClientMessage;

/** News for the nodes that are connected now. It is not stored. */
record Signal(Kind kind, List<String> tokens) {
    enum Kind {
        /** These tasks are not to start. */
        CANCEL,
        /** The same, and they are to be interrupted if they have. */
        INTERRUPT,
        /** The link named here has begun to take tasks, and wants its share of the keys. */
        JOINED,
        /** The relayed copies of these tasks have ended. */
        RELAY_ENDED,
        /** The link named first has tasks that do not start. The rest are their types' queues of passed tasks. */
        WHO_HAS_ROOM,
        /** The answer: those of the queues whose tasks the sender would start at once. */
        HAS_ROOM,
        /** From a later release. */
        UNKNOWN
    }

    private static final String ALL = "all";

    static String filterFor(String link) {
        return Envelope.TO + " IN ('" + link + "', '" + ALL + "')";
    }

    static Signal read(ClientMessage message) {
        List<String> words = List.of(new String(Envelope.bodyOf(message), UTF_8).split(" ", -1));
        return new Signal(Delivery.named(Kind.class, words.get(0), Kind.UNKNOWN), words.subList(1, words.size()));
    }

    ClientMessage toAll() {
        return to(ALL);
    }

    ClientMessage to(String link) {
        ClientMessage message = Envelope.message(false, (kind + " " + String.join(" ", tokens)).getBytes(UTF_8));
        message.putStringProperty(Envelope.TO, link);
        return message;
    }
}
