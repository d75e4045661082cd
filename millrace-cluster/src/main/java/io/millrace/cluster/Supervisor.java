package io.millrace.cluster;

import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.ActiveMQExceptionType;
import org.apache.activemq.artemis.api.core.ActiveMQNotConnectedException;
import org.apache.activemq.artemis.api.core.ActiveMQSecurityException;
import org.apache.activemq.artemis.api.core.TransportConfiguration;
import org.apache.activemq.artemis.api.core.client.ActiveMQClient;
import org.apache.activemq.artemis.api.core.client.ServerLocator;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a node linked to a broker. Its thread renews the lease, closes a link that has failed, opens the next, and
 * starts a standby's broker once the directory is free.
 */
final class Supervisor {
    /** Sets a node's parts to work on a new link. */
    interface Attachment {
        void attach(Link link) throws ActiveMQException;
    }

    private static final long FIRST_RETRY_MILLIS = 50;
    private static final long LONGEST_RETRY_MILLIS = 1_000;
    private static final int RENEWALS_PER_TIMEOUT = 8;

    private final NodeConfig config;
    private final Names names;
    private final Counters counters;
    private final Attachment attachment;
    private final List<TransportConfiguration> remote;
    private final CountDownLatch closing = new CountDownLatch(1);
    private final Log.Throttle outages = new Log.Throttle();
    private final Thread thread;
    private volatile @Nullable EmbeddedBroker broker;
    private volatile @Nullable Link link;
    private volatile String lastFailure = "";

    /** Whether the broker has been given this node's capacity. */
    private boolean configured;

    Supervisor(NodeConfig config, Names names, Counters counters, Attachment attachment) {
        this.config = config;
        this.names = names;
        this.counters = counters;
        this.attachment = attachment;
        remote = config.url() == null ? List.of() : connectors(config.url());
        thread = config.newThread("supervisor", this::run);
        thread.setDaemon(config.pool().config().daemon());
    }

    static List<TransportConfiguration> connectors(String url) {
        try (ServerLocator parsed = ActiveMQClient.createServerLocator(url)) {
            List<TransportConfiguration> brokers = List.of(parsed.getStaticTransportConfigurations());
            // Sends and acknowledgements then share a write, at the next commit or flush. Nothing waits for this timer.
            brokers.forEach(broker -> broker.getParams().put("batchDelay", 1_000));
            return brokers;
        } catch (Exception e) {
            throw new IllegalArgumentException("Artemis cannot read the URL " + Urls.withoutParameters(url));
        }
    }

    /** Opens the first link on the caller's thread, so that the caller hears what is wrong. */
    void start() {
        Deadline deadline = new Deadline(config.startTimeout());
        try {
            while (true) {
                try {
                    connect();
                    break;
                } catch (ActiveMQException e) {
                    boolean away = e instanceof ActiveMQNotConnectedException
                            || e.getType() == ActiveMQExceptionType.CONNECTION_TIMEDOUT;
                    if (!away || !deadline.pause()) {
                        throw new ClusterException(config.subject() + " cannot use " + target() + ": " + explain(e), e);
                    }
                    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(FIRST_RETRY_MILLIS));
                }
            }
        } catch (RuntimeException | Error e) {
            stopBroker();
            throw e;
        } finally {
            deadline.restoreInterrupt();
        }
        thread.start();
    }

    private static String explain(ActiveMQException failure) {
        if (failure instanceof ActiveMQSecurityException) {
            return "it refused this node's credentials, or their permissions (" + failure.getMessage() + ")";
        }
        return failure instanceof ActiveMQNotConnectedException
                ? "no connection could be made; check the address, and any settings of TLS"
                : Link.reason(failure);
    }

    private String target() {
        String url = config.url();
        return url == null || broker != null ? "its embedded broker" : "the broker at " + Urls.withoutParameters(url);
    }

    private void run() {
        long retryMillis = FIRST_RETRY_MILLIS;
        try {
            while (closing.getCount() > 0) {
                Link current = link;
                if (current != null) {
                    long began = System.nanoTime();
                    watch(current);
                    if (System.nanoTime() - began > TimeUnit.MILLISECONDS.toNanos(LONGEST_RETRY_MILLIS)) {
                        retryMillis = FIRST_RETRY_MILLIS;
                    }
                }
                if (!closing.await(retryMillis, TimeUnit.MILLISECONDS)) {
                    retryMillis = Math.min(2 * retryMillis, LONGEST_RETRY_MILLIS);
                    reconnect();
                }
            }
        } catch (InterruptedException e) {
            lastFailure = "its supervisor thread was interrupted";
        } finally {
            closeLink();
            stopBroker();
        }
    }

    private void watch(Link current) throws InterruptedException {
        long period = config.nodeTimeout().toMillis() / RENEWALS_PER_TIMEOUT;
        while (true) {
            Throwable failure = current.awaitFailure(period);
            if (closing.getCount() == 0) {
                return;
            }
            if (failure != null) {
                lastFailure = Link.reason(failure);
                counters.connectionsLost.increment();
                Log.warn(config.subject() + " lost " + target() + ": " + lastFailure, null);
                closeLink();
                return;
            }
            current.renewLease();
        }
    }

    private void reconnect() {
        try {
            connect();
            Log.info(config.subject() + " is connected to " + target());
        } catch (ActiveMQException | RuntimeException | Error e) {
            lastFailure = e instanceof ActiveMQException own ? explain(own) : Link.reason(e);
            outages.warn(() -> config.subject() + " cannot use " + target() + ": " + lastFailure, null);
        }
    }

    private void connect() throws ActiveMQException {
        EmbeddedBroker own = activeBroker();
        ActiveMQException failure = new ActiveMQNotConnectedException();
        for (TransportConfiguration candidate : own == null ? remote : List.of(own.connector())) {
            try {
                open(candidate, own != null);
                return;
            } catch (ActiveMQException e) {
                // A spare that does not listen yet must not hide what the live broker said.
                failure = failure instanceof ActiveMQNotConnectedException ? e : failure;
            }
        }
        throw failure;
    }

    private @Nullable EmbeddedBroker activeBroker() {
        EmbeddedBroker own = broker;
        if (own != null && !own.isActive()) {
            stopBroker();
        }
        NodeConfig.Embedded settings = config.embedded();
        if (broker == null && settings != null) {
            broker = EmbeddedBroker.tryStart(settings, config.credentials());
            if (broker == null && !settings.standby()) {
                throw new ClusterException(
                        "The directory " + settings.directory() + " is in use by another broker. Give each its own,"
                                + " join that one with connect(url), or wait as its spare with standby().",
                        null);
            }
        }
        return broker;
    }

    private void open(TransportConfiguration candidate, boolean isOwn) throws ActiveMQException {
        Link opened = new Link(config, names, candidate, System::nanoTime);
        try {
            try (Management management = new Management(opened)) {
                // A spare keeps the capacity that it finds in the directory.
                boolean isHost = isOwn && remote.isEmpty();
                BrokerSetup.apply(opened, management, !configured && (isHost || config.capacity() != null));
            }
            configured = true;
            opened.renewLease();
            attachment.attach(opened);
            opened.renewLease();
            link = opened;
        } catch (ActiveMQException | RuntimeException | Error e) {
            opened.fail(e);
            opened.close();
            throw e;
        }
    }

    /** Null while there is none that works. */
    @Nullable
    Link link() {
        Link current = link;
        return current != null && current.isLive() ? current : null;
    }

    String url() {
        EmbeddedBroker own = broker;
        if (own != null && own.isActive()) {
            return own.url();
        }
        String url = config.url();
        if (url == null) {
            throw new IllegalStateException("The broker of " + config.subject() + " is not running");
        }
        return url;
    }

    @Nullable
    String diskProblem() {
        EmbeddedBroker own = broker;
        return own == null ? null : own.diskProblem();
    }

    @Nullable
    String connectionProblem() {
        Link current = link;
        if (current != null && current.holdsLease()) {
            return null;
        }
        return current != null && current.isLive()
                ? "There is no answer from " + target()
                : "There is no connection to " + target() + ": " + lastFailure;
    }

    /** Returns once the link is closed and the broker has stopped. */
    void close() {
        closing.countDown();
        Link current = link;
        if (current != null) {
            current.wakeWatcher();
        }
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void closeLink() {
        Link current = link;
        link = null;
        if (current != null) {
            current.close();
        }
    }

    private void stopBroker() {
        EmbeddedBroker own = broker;
        broker = null;
        if (own != null) {
            own.close();
        }
    }
}
