package io.millrace.cluster;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.ActiveMQExceptionType;
import org.apache.activemq.artemis.api.core.ActiveMQNotConnectedException;
import org.apache.activemq.artemis.api.core.ActiveMQQueueExistsException;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.TransportConfiguration;
import org.apache.activemq.artemis.api.core.client.ActiveMQClient;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.apache.activemq.artemis.api.core.client.ClientSessionFactory;
import org.apache.activemq.artemis.api.core.client.ServerLocator;
import org.apache.activemq.artemis.api.core.client.SessionFailureListener;
import org.apache.activemq.artemis.core.remoting.impl.netty.NettyConnection;
import org.apache.activemq.artemis.spi.core.protocol.RemotingConnection;
import org.jspecify.annotations.Nullable;

/**
 * One stay with a broker, from connecting until the first failure. Nothing is carried over to the next link: the broker
 * takes back what this one held. Artemis's own reconnection is off, since it would hide that moment.
 *
 * <p>There are two connections. Sending without waiting needs a confirmation window, or refusals pass for successes.
 * But the broker keeps a dead connection that has one until its time to live is up, so nothing is consumed there.
 *
 * <p>Any thread may call any method. A session is for one thread at a time.
 */
final class Link {
    /** Work with the broker, whose failure ends the link. */
    interface Action {
        void run() throws ActiveMQException, InterruptedException;
    }

    private static final int CONFIRMATION_WINDOW = 1 << 20;

    final String id = UUID.randomUUID().toString();
    final long openedAt = System.currentTimeMillis();
    final NodeConfig config;
    final Names names;

    private final List<ServerLocator> locators = new ArrayList<>();
    private final ClientSessionFactory plain;
    private final ClientSessionFactory confirming;
    private final ClientSession heartbeat;
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    private final Semaphore news = new Semaphore(0);
    private final List<Runnable> cleanUps = new CopyOnWriteArrayList<>();
    private final LongSupplier clock;
    private final long leaseNanos;
    private volatile long leaseEnd;
    private volatile boolean closed;

    Link(NodeConfig config, Names names, TransportConfiguration broker, LongSupplier clock) throws ActiveMQException {
        this.clock = clock;
        this.config = config;
        this.names = names;
        leaseNanos = config.nodeTimeout().toNanos() / 10 * 9;
        try {
            plain = connect(broker, -1);
            confirming = connect(broker, CONFIRMATION_WINDOW);
            heartbeat = session();
            leaseEnd = clock.getAsLong() + leaseNanos;
        } catch (Exception e) {
            locators.forEach(ServerLocator::close);
            throw asBrokerFailure(e);
        }
    }

    private ClientSessionFactory connect(TransportConfiguration broker, int confirmationWindow) throws Exception {
        long timeout = config.nodeTimeout().toMillis();
        ServerLocator locator = ActiveMQClient.createServerLocatorWithoutHA(broker)
                .setUseTopologyForLoadBalancing(false)
                .setReconnectAttempts(0)
                .setConnectionTTL(timeout)
                .setClientFailureCheckPeriod(timeout / 4)
                .setCallTimeout(timeout)
                .setConfirmationWindowSize(confirmationWindow)
                // With credits, a full queue would stall the sender rather than refuse the task.
                .setProducerWindowSize(-1)
                .setBlockOnDurableSend(true)
                .setBlockOnNonDurableSend(true)
                .setMinLargeMessageSize(Integer.MAX_VALUE);
        locators.add(locator);
        // This form does not wait for a topology, which a proxy in front of a dead broker would never send.
        return locator.createSessionFactory(broker);
    }

    /** Each send waits until it is stored. */
    ClientSession session() throws ActiveMQException {
        return open(plain, true);
    }

    /** Sends and acknowledgements take effect together at a commit, which throws if one was refused. */
    ClientSession transactedSession() throws ActiveMQException {
        return open(plain, false);
    }

    /** Each send is answered later. */
    ClientSession confirmingSession() throws ActiveMQException {
        return open(confirming, true);
    }

    /** Writes out what the confirming sessions have sent. Artemis's own flush does so only if it owes a confirmation. */
    void flush() {
        RemotingConnection connection = confirming.getConnection();
        if (connection != null) {
            connection.flush();
            if (connection.getTransportConnection() instanceof NettyConnection socket) {
                socket.getNettyChannel().flush();
            }
        }
    }

    private ClientSession open(ClientSessionFactory factory, boolean autoCommit) throws ActiveMQException {
        Credentials login = config.credentials();
        ClientSession session = factory.createSession(
                login == null ? null : login.user(),
                login == null ? null : login.password(),
                false,
                autoCommit,
                autoCommit,
                false,
                0);
        session.addFailureListener(new SessionFailureListener() {
            @Override
            public void beforeReconnect(ActiveMQException cause) {
                fail(cause);
            }

            @Override
            public void connectionFailed(ActiveMQException cause, boolean failedOver) {
                fail(cause);
            }

            @Override
            public void connectionFailed(ActiveMQException cause, boolean failedOver, String target) {
                fail(cause);
            }
        });
        return session;
    }

    /** Creates a queue unless it exists. A send to a missing one would be confirmed all the same. */
    void declare(ClientSession session, String queue) throws ActiveMQException {
        if (!exists(session, queue)) {
            try {
                session.createQueue(names.describe(queue));
            } catch (ActiveMQQueueExistsException byAnotherNode) {
                // Just as good.
            }
        }
    }

    static boolean exists(ClientSession session, String queue) throws ActiveMQException {
        return query(session, queue).isExists();
    }

    static ClientSession.QueueQuery query(ClientSession session, String queue) throws ActiveMQException {
        return session.queueQuery(SimpleString.of(queue));
    }

    /** For the supervisor alone. The lease runs from before the question, as the broker's patience does from after. */
    void renewLease() {
        attempt(() -> {
            long asked = clock.getAsLong();
            query(heartbeat, names.idLock);
            leaseEnd = asked + leaseNanos;
        });
    }

    /** Whether the broker cannot yet have given this link's tasks to another node, even if this JVM was frozen. */
    boolean holdsLease() {
        return isLive() && clock.getAsLong() - leaseEnd < 0;
    }

    boolean isLive() {
        return failure.get() == null;
    }

    void attempt(Action action) {
        try {
            if (isLive()) {
                action.run();
            }
        } catch (ActiveMQException | InterruptedException | RuntimeException | Error e) {
            fail(e);
        }
    }

    /** Only takes note, so it is safe under any lock and on Artemis's threads. The supervisor then closes the link. */
    void fail(Throwable cause) {
        if (failure.compareAndSet(null, cause)) {
            wakeWatcher();
        }
    }

    /** For the supervisor alone. Returns null if the time has passed, or it was woken, and the link still works. */
    @Nullable
    Throwable awaitFailure(long millis) throws InterruptedException {
        boolean unused = news.tryAcquire(millis, TimeUnit.MILLISECONDS);
        return failure.get();
    }

    void wakeWatcher() {
        news.release();
    }

    /** One thread that ends with the link. It is never interrupted, which would leave a session in disorder. */
    ScheduledExecutorService newExecutor(String role) {
        ScheduledThreadPoolExecutor executor =
                new ScheduledThreadPoolExecutor(1, body -> config.newThread(role, body), (task, shutDown) -> {});
        executor.setRemoveOnCancelPolicy(true);
        executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        onClose(executor::shutdown);
        return executor;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A failure ends the link.
    void repeat(ScheduledExecutorService executor, long periodMillis, Action action) {
        executor.scheduleWithFixedDelay(() -> attempt(action), 0, periodMillis, TimeUnit.MILLISECONDS);
    }

    void onClose(Runnable cleanUp) {
        cleanUps.add(cleanUp);
        // The link may have closed just before. Each clean-up can safely run twice.
        if (closed) {
            cleanUp.run();
        }
    }

    /**
     * A link that has failed is cut rather than closed. That waits for no answer, and the broker then counts its tasks
     * as delivered, which they may have been.
     */
    void close() {
        ActiveMQException cause = new ActiveMQNotConnectedException("The node closed its connection");
        boolean orderly = failure.compareAndSet(null, cause);
        closed = true;
        cleanUps.forEach(Runnable::run);
        if (!orderly) {
            Stream.of(plain, confirming)
                    .map(ClientSessionFactory::getConnection)
                    .filter(Objects::nonNull)
                    .forEach(connection -> connection.fail(cause));
        }
        locators.forEach(ServerLocator::close);
    }

    static ActiveMQException asBrokerFailure(Exception e) {
        return e instanceof ActiveMQException own
                ? own
                : new ActiveMQException(e.toString(), e, ActiveMQExceptionType.GENERIC_EXCEPTION);
    }

    /** The words of the deepest cause, which is the one that names the trouble. */
    static String reason(Throwable failure) {
        Throwable cause = failure;
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        return Objects.requireNonNullElse(cause.getMessage(), cause.toString());
    }
}
