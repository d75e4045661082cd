package io.millrace.cluster;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.config.impl.SecurityConfiguration;
import org.apache.activemq.artemis.core.security.Role;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.ActiveMQServers;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.spi.core.security.ActiveMQJAASSecurityManager;
import org.apache.activemq.artemis.spi.core.security.jaas.InVMLoginModule;

/** An Artemis that knows nothing of Millrace, as a team might already run, on loopback. */
final class StockBroker implements AutoCloseable {
    final ActiveMQServer server;

    StockBroker(Path folder, String parameters) throws Exception {
        this(folder, parameters, false);
    }

    /** A secured one has the users "admin", who may do all, and "plain", who may not manage it. */
    StockBroker(Path folder, String parameters, boolean secured) throws Exception {
        ConfigurationImpl configuration = new ConfigurationImpl();
        configuration.setBrokerInstance(folder.resolve("stock").toFile());
        configuration
                .setSecurityEnabled(secured)
                .setJMXManagementEnabled(false)
                .setJournalType(JournalType.NIO)
                .setMaxDiskUsage(-1)
                .addAcceptorConfiguration("stock", "tcp://127.0.0.1:0?protocols=CORE" + parameters)
                .putSecurityRoles("#", Set.of(role("admin", true), role("plain", false)));
        SecurityConfiguration users = new SecurityConfiguration();
        for (String user : List.of("admin", "plain")) {
            users.addUser(user, "secret");
            users.addRole(user, user);
        }
        server = ActiveMQServers.newActiveMQServer(
                configuration, null, new ActiveMQJAASSecurityManager(InVMLoginModule.class.getName(), users));
        server.start();
    }

    private static Role role(String name, boolean manages) {
        return new Role(name, true, true, true, true, true, true, manages, true, true, true, false, false);
    }

    String url() {
        return "tcp://127.0.0.1:"
                + server.getRemotingService().getAcceptor("stock").getActualPort();
    }

    @Override
    public void close() throws Exception {
        server.stop();
    }
}
