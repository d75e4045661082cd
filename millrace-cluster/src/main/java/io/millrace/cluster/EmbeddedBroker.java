package io.millrace.cluster;

import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.TransportConfiguration;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.config.ConfigurationUtils;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.remoting.impl.invm.InVMAcceptorFactory;
import org.apache.activemq.artemis.core.remoting.impl.invm.InVMConnector;
import org.apache.activemq.artemis.core.remoting.impl.invm.InVMConnectorFactory;
import org.apache.activemq.artemis.core.remoting.impl.invm.InVMRegistry;
import org.apache.activemq.artemis.core.remoting.impl.netty.NettyAcceptorFactory;
import org.apache.activemq.artemis.core.security.CheckType;
import org.apache.activemq.artemis.core.security.Role;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.server.impl.ActiveMQServerImpl;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.spi.core.security.ActiveMQSecurityManager;
import org.jspecify.annotations.Nullable;

/** An Artemis in this JVM. Its own node reaches it without a socket. */
final class EmbeddedBroker implements AutoCloseable {
    private static final String ACCEPTOR = "millrace";

    /** Well above the numbers that an application's own brokers would have. */
    private static final AtomicInteger IN_VM_IDS = new AtomicInteger(1 << 20);

    /** Held while a broker starts, so that another's end does not take the threads that it is about to use. */
    private static final Object IN_VM_THREADS = new Object();

    private final Map<String, Object> inVm = Map.of("serverId", IN_VM_IDS.incrementAndGet());
    private final NodeConfig.Embedded settings;
    private final DataDirectory directory;
    private final ActiveMQServerImpl server;

    private EmbeddedBroker(NodeConfig.Embedded settings, @Nullable Credentials credentials, DataDirectory directory) {
        this.settings = settings;
        this.directory = directory;
        Configuration configuration = configure(directory.path, settings.minFreeDisk())
                .setSecurityEnabled(credentials != null)
                .addAcceptorConfiguration(new TransportConfiguration(InVMAcceptorFactory.class.getName(), inVm));
        if (settings.listen() != null) {
            configuration.addAcceptorConfiguration(acceptor(settings.listen()));
        }
        server = new ActiveMQServerImpl(configuration, new OneUser(credentials));
        server.registerBrokerPlugin(new OrderedReturn(server));
    }

    /** Returns null if another broker holds the directory. */
    static @Nullable EmbeddedBroker tryStart(NodeConfig.Embedded settings, @Nullable Credentials credentials) {
        DataDirectory directory = DataDirectory.tryOpen(settings.directory());
        if (directory == null) {
            return null;
        }
        EmbeddedBroker broker = null;
        try {
            broker = new EmbeddedBroker(settings, credentials, directory);
            synchronized (IN_VM_THREADS) {
                broker.start();
            }
            return broker;
        } catch (Exception e) {
            if (broker != null) {
                broker.close();
            } else {
                directory.close();
            }
            String where = settings.listen() == null
                    ? ""
                    : " at " + Urls.withoutParameters(settings.listen().toString());
            throw new ClusterException(
                    "Cannot start the broker in " + settings.directory() + where + ": " + Link.reason(e), e);
        }
    }

    private void start() throws Exception {
        // Artemis only logs what goes wrong as it starts.
        AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
        server.registerActivationFailureListener(failure::set);
        server.start();
        Exception failed = failure.get();
        if (failed != null) {
            throw failed;
        }
        if (!server.isActive()) {
            throw new IllegalStateException("Artemis did not become active; its log says why");
        }
        if (settings.listen() != null) {
            // This does nothing if it has started, and otherwise throws the reason.
            server.getRemotingService().getAcceptor(ACCEPTOR).start();
        }
        server.addOrUpdateAddressInfo(OrderedReturn.advertisement());
        // Otherwise a disk that is full already would take tasks until the first scan.
        server.getMonitor().tick();
    }

    static Configuration configure(Path directory, long minFreeDisk) {
        ConfigurationImpl configuration = new ConfigurationImpl();
        configuration.setBrokerInstance(directory.toFile());
        return configuration
                .setName("millrace")
                // Empty means none, as unset does, but without a warning for each queue of management replies.
                .addAddressSetting(
                        "#",
                        new AddressSettings()
                                .setDeadLetterAddress(SimpleString.of(""))
                                .setExpiryAddress(SimpleString.of("")))
                .setBindingsDirectory("bindings")
                .setJournalDirectory("journal")
                .setPagingDirectory("paging")
                .setLargeMessagesDirectory("large-messages")
                .setJournalType(JournalType.NIO)
                // In nanoseconds. The default would add over 3 ms to each write.
                .setJournalBufferTimeout_NIO(100_000)
                .setPageSyncTimeout(100_000)
                .setJournalPoolFiles(10)
                .setGlobalMaxSize(Runtime.getRuntime().maxMemory() / 4)
                .setMaxDiskUsage(-1)
                .setMinDiskFree(minFreeDisk)
                .setDiskScanPeriod(500)
                .setMessageExpiryScanPeriod(250)
                .setConnectionTtlCheckInterval(250)
                .setJMXManagementEnabled(false)
                .setCriticalAnalyzer(false)
                // Artemis's own cluster user passes every check, and has a well-known password.
                .setClusterPassword(UUID.randomUUID().toString());
    }

    private static TransportConfiguration acceptor(URI url) {
        Map<String, Object> parameters = new HashMap<>(
                ConfigurationUtils.parseAcceptorURI(ACCEPTOR, url).get(0).getParams());
        // Set last, so that no parameter can move the socket from the address that was checked.
        parameters.put("host", url.getHost());
        parameters.put("port", url.getPort());
        parameters.put("protocols", "CORE");
        return new TransportConfiguration(NettyAcceptorFactory.class.getName(), parameters, ACCEPTOR);
    }

    TransportConfiguration connector() {
        return new TransportConfiguration(InVMConnectorFactory.class.getName(), inVm);
    }

    String url() {
        URI listen = settings.listen();
        if (listen == null) {
            throw new IllegalStateException("The broker listens on nothing. Call listen(port) on the builder.");
        }
        int port = server.getRemotingService().getAcceptor(ACCEPTOR).getActualPort();
        return "tcp://" + listen.getHost() + ":" + port;
    }

    /** False once it has stopped itself, as it does when a write fails. */
    boolean isActive() {
        return server.isActive();
    }

    /** A sentence, if new tasks are refused for want of space. */
    @Nullable
    String diskProblem() {
        return server.isActive() && server.getPagingManager().isDiskFull()
                ? "The disk of " + directory.path + " has less than " + settings.minFreeDisk() + " bytes free"
                : null;
    }

    @Override
    public void close() {
        try {
            server.stop();
        } catch (Exception e) {
            Log.warn("The broker in " + directory.path + " did not stop cleanly", e);
        } finally {
            directory.close();
        }
        // Artemis's threads for connections within the JVM would keep it alive for another minute.
        synchronized (IN_VM_THREADS) {
            if (InVMRegistry.instance.size() == 0) {
                InVMConnector.resetThreadPool();
            }
        }
    }

    private record OneUser(@Nullable Credentials credentials) implements ActiveMQSecurityManager {
        @Override
        public boolean validateUser(@Nullable String user, @Nullable String password) {
            return credentials != null && credentials.match(user, password);
        }

        @Override
        public boolean validateUserAndRole(
                @Nullable String user, @Nullable String password, Set<Role> roles, CheckType check) {
            return validateUser(user, password);
        }
    }
}
