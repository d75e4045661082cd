package io.millrace.cluster;

import io.millrace.Priority;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.jspecify.annotations.Nullable;

/**
 * A cluster's addresses and queues on the broker. They are part of the stored format. Users' names are escaped, since
 * Artemis gives a meaning to dots, wildcards and colons.
 */
final class Names {
    static final int MAX_LENGTH = 100;

    final String prefix;

    /** The one queue of all tasks with keys, so that a key orders tasks across types and priorities. */
    final String keyed;

    /** Where the broker puts tasks that expired or found no queue. */
    final String strays;

    final String dead;
    final String replies;
    final String signals;

    /** An address with no queue, whose duplicate detection records the starts of tasks. */
    final String starts;

    /** An address with no queue, whose duplicate detection records the ids that submitters chose. */
    final String ids;

    /** A queue that admits one consumer, and so serves as a lock. */
    final String idLock;

    Names(String cluster) {
        prefix = "millrace." + escape(cluster) + ".";
        keyed = prefix + "tasks.keyed";
        strays = prefix + "strays";
        dead = prefix + "dead";
        replies = prefix + "replies";
        signals = prefix + "signals";
        starts = prefix + "starts";
        ids = prefix + "ids";
        idLock = prefix + "id-lock";
    }

    String tasks(String type, Priority priority) {
        return prefix + "tasks." + escape(type) + "." + priority.name().toLowerCase(Locale.ROOT);
    }

    String queueFor(String type, Priority priority, @Nullable String key) {
        return key == null ? tasks(type, priority) : keyed;
    }

    /** Tasks that one node took and passed on. They were admitted once, so this queue has no capacity. */
    String passed(String type) {
        return prefix + "passed." + escape(type);
    }

    /** Every queue that can hold a task of this type with no key. */
    List<String> queuesOf(String type) {
        return List.of(
                tasks(type, Priority.HIGH), tasks(type, Priority.NORMAL), tasks(type, Priority.LOW), passed(type));
    }

    boolean holdsTasks(String queue) {
        return queue.startsWith(prefix + "tasks.") || queue.startsWith(prefix + "passed.");
    }

    String replyQueue(String node) {
        return replies + "." + node;
    }

    String signalQueue(String link) {
        return signals + "." + link;
    }

    /** A plain durable queue, whatever the broker's defaults are. */
    QueueConfiguration describe(String queue) {
        return QueueConfiguration.of(queue)
                .setRoutingType(RoutingType.ANYCAST)
                .setDurable(true)
                .setAutoCreateAddress(true)
                .setAutoDelete(false)
                .setPurgeOnNoConsumers(false)
                .setExclusive(false)
                .setLastValue(false)
                .setNonDestructive(false)
                .setRingSize(-1L)
                .setConsumersBeforeDispatch(0)
                .setMaxConsumers(queue.equals(idLock) ? 1 : -1)
                .setGroupBuckets(queue.equals(keyed) ? -1 : 0)
                .setGroupRebalance(false);
    }

    private static String escape(String name) {
        StringBuilder escaped = new StringBuilder();
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            if (c < 128 && (Character.isLetterOrDigit(c) || c == '-' || c == '_')) {
                escaped.append(c);
            } else {
                escaped.append('~').append(HexFormat.of().toHexDigits(c));
            }
        }
        return escaped.toString();
    }
}
