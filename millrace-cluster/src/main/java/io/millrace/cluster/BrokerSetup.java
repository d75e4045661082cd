package io.millrace.cluster;

import java.util.List;
import java.util.Objects;
import org.apache.activemq.artemis.api.core.ActiveMQAddressExistsException;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.apache.activemq.artemis.api.core.management.ResourceNames;
import org.apache.activemq.artemis.core.settings.impl.AddressFullMessagePolicy;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.core.settings.impl.DiskFullMessagePolicy;
import org.apache.activemq.artemis.core.settings.impl.PageFullMessagePolicy;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Gives a broker what a cluster needs, under that cluster's own prefix. Embedded or not, a broker is set up in this one
 * way, and it stores the settings itself.
 */
final class BrokerSetup {
    private static final int DEFAULT_CAPACITY = 1_000_000;

    /** Past either of these, a queue's further tasks are on disk alone. */
    static final int TASKS_IN_MEMORY = 10_000;

    private static final int BYTES_IN_MEMORY = 8 << 20;
    private static final int REMEMBERED_IDS = 100_000;

    /** More than a node can have sent without a confirmation, several times over. */
    private static final int REMEMBERED_SENDS = 30_000;

    private BrokerSetup() {}

    /** With {@code overwrite}, this node's capacity replaces the one that the broker has. */
    static void apply(Link link, Management management, boolean overwrite) throws ActiveMQException {
        Names names = link.names;
        if (overwrite || !isSetUp(names, management)) {
            int capacity = Objects.requireNonNullElse(link.config.capacity(), DEFAULT_CAPACITY);
            add(management, names.prefix + "#", common(names));
            add(management, names.ids, common(names).setIDCacheSize(REMEMBERED_IDS));
            // Last, since it is the sign that all are there.
            add(management, names.prefix + "tasks.#", tasks(names, capacity));
            if (!isSetUp(names, management)) {
                throw new ClusterException(
                        "The broker has other settings for " + names.keyed + " than those given for " + names.prefix
                                + "tasks.#, and would lose tasks. Remove them, and keep Artemis's wildcard syntax.",
                        null);
            }
        }
        ClientSession session = management.session;
        for (String address : List.of(names.replies, names.signals, names.starts, names.ids)) {
            try {
                if (!session.addressQuery(SimpleString.of(address)).isExists()) {
                    session.createAddress(SimpleString.of(address), RoutingType.MULTICAST, false);
                }
            } catch (ActiveMQAddressExistsException byAnotherNode) {
                // Just as good.
            }
        }
        for (String queue : List.of(names.keyed, names.strays, names.dead, names.idLock)) {
            link.declare(session, queue);
        }
        ClientSession.QueueQuery keyed = Link.query(session, names.keyed);
        if (Boolean.TRUE.equals(keyed.isGroupRebalance()) || Objects.equals(keyed.getGroupBuckets(), 0)) {
            throw new ClusterException(
                    "The queue " + names.keyed + " would break the order of keys."
                            + " It needs group-rebalance off, and group-buckets other than 0.",
                    null);
        }
    }

    private static AddressSettings common(Names names) {
        return new AddressSettings()
                // A crash counts as a delivery of every task held, so starts are counted instead.
                .setMaxDeliveryAttempts(-1)
                .setRedeliveryDelay(0)
                .setExpiryAddress(SimpleString.of(names.strays))
                .setExpiryDelay(-1L)
                .setMinExpiryDelay(-1L)
                .setMaxExpiryDelay(-1L)
                .setNoExpiry(false)
                .setAutoCreateExpiryResources(false)
                .setAutoCreateDeadLetterResources(false)
                .setSendToDLAOnNoRoute(false)
                .setAutoDeleteQueues(false)
                .setAutoDeleteAddresses(false)
                .setSlowConsumerThreshold(-1)
                .setIDCacheSize(REMEMBERED_SENDS)
                // Never blocks a sender that asks for no credits. So on a full disk tasks can still end, and free it.
                .setDiskFullMessagePolicy(DiskFullMessagePolicy.BLOCK)
                .setAddressFullMessagePolicy(AddressFullMessagePolicy.PAGE)
                .setMaxSizeMessages(TASKS_IN_MEMORY)
                .setMaxSizeBytes(BYTES_IN_MEMORY)
                .setPageSizeBytes(1 << 20)
                .setPrefetchPageMessages(2_000)
                .setPrefetchPageBytes(4 << 20)
                // These include the tasks that nodes hold, which the nodes bound.
                .setMaxReadPageMessages(-1)
                .setMaxReadPageBytes(Integer.MAX_VALUE);
    }

    private static AddressSettings tasks(Names names, int capacity) {
        AddressSettings settings = common(names)
                .setDiskFullMessagePolicy(DiskFullMessagePolicy.FAIL)
                .setSendToDLAOnNoRoute(true)
                .setDeadLetterAddress(SimpleString.of(names.strays));
        // Artemis counts exactly only what it keeps in memory.
        return capacity <= TASKS_IN_MEMORY
                ? settings.setAddressFullMessagePolicy(AddressFullMessagePolicy.FAIL)
                        .setMaxSizeMessages(capacity)
                        .setMaxSizeBytes(-1)
                : settings.setPageFullMessagePolicy(PageFullMessagePolicy.FAIL).setPageLimitMessages((long) capacity);
    }

    private static void add(Management management, String match, AddressSettings settings) throws ActiveMQException {
        management.call(ResourceNames.BROKER, "addAddressSettings", match, settings.toJSON());
    }

    private static boolean isSetUp(Names names, Management management) throws ActiveMQException {
        JsonNode settings = JsonMapper.shared()
                .readTree((String) management.call(ResourceNames.BROKER, "getAddressSettingsAsJSON", names.keyed));
        return settings.path("maxDeliveryAttempts").asInt(0) == -1
                && settings.path("redeliveryDelay").asLong(0) == 0
                && settings.path("expiryAddress").asString("").equals(names.strays);
    }
}
