package io.millrace.cluster;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.io.IOCallback;
import org.apache.activemq.artemis.core.persistence.impl.journal.OperationContextImpl;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.ServerConsumer;
import org.apache.activemq.artemis.core.server.impl.AddressInfo;
import org.apache.activemq.artemis.core.server.plugin.ActiveMQServerConsumerPlugin;

/**
 * Makes the embedded broker put a lost node's tasks back before it gives that node's keys to another.
 *
 * <p>Artemis frees a closing consumer's groups at once, but puts its messages back only when the closing thread's
 * earlier writes are on disk. In between, a key's later task could be handed out first. With no write pending, the
 * messages go back first. On other brokers {@link LossWatch} makes up for it.
 */
final class OrderedReturn implements ActiveMQServerConsumerPlugin {
    /** Exists on a broker that has this plugin. */
    static final String ADDRESS = "millrace.ordered-return";

    private static final long LONGEST_WAIT_SECONDS = 10;

    private final ActiveMQServer server;

    OrderedReturn(ActiveMQServer server) {
        this.server = server;
    }

    static AddressInfo advertisement() {
        return new AddressInfo(SimpleString.of(ADDRESS), RoutingType.MULTICAST);
    }

    @Override
    public void beforeCloseConsumer(ServerConsumer consumer, boolean failed) {
        if (!failed || !consumer.getQueueName().toString().endsWith(".tasks.keyed")) {
            return;
        }
        CountDownLatch written = new CountDownLatch(1);
        server.getStorageManager().afterCompleteOperations(new IOCallback() {
            @Override
            public void done() {
                written.countDown();
            }

            @Override
            public void onError(int code, String message) {
                written.countDown();
            }
        });
        try {
            if (!written.await(LONGEST_WAIT_SECONDS, TimeUnit.SECONDS)) {
                Log.warn("The broker's disk is slow, so a lost node's keys may be replayed out of order", null);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        OperationContextImpl.clearContext();
    }
}
