package io.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Priority;
import io.millrace.TaskRejectedException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.junit.jupiter.api.Test;

/** An Artemis that the team already runs, and TLS. */
class OwnBrokerTest extends Rig {
    @Test
    void aStockBrokerIsSetUpUnderTheClustersPrefixAlone() throws Exception {
        StockBroker broker = own(new StockBroker(folder, "", true));
        assertThatThrownBy(guest(broker.url()).credentials("plain", "secret")::build)
                .isInstanceOf(ClusterException.class)
                .hasMessageContaining("MANAGE");

        Cluster node = start(
                guest(broker.url()).credentials("admin", "secret").capacity(1).handle(ECHO, this::record));
        Cluster later = start(guest(broker.url()).credentials("admin", "secret"));

        assertThat(get(later.withKey("k").submit(ECHO, "keyed"))).isEqualTo("keyed");
        stored(node.submit(OTHER, ""));
        assertThat(failureOf(later.submit(OTHER, ""))).isInstanceOf(TaskRejectedException.class);
        assertThat(broker.server
                        .getAddressSettingsRepository()
                        .getMatch("theirs")
                        .getMaxDeliveryAttempts())
                .isEqualTo(AddressSettings.DEFAULT_MAX_DELIVERY_ATTEMPTS);
    }

    @Test
    void settingsThatWouldLoseTasksAreRefused() throws Exception {
        StockBroker broker = own(new StockBroker(folder, ""));
        broker.server
                .getAddressSettingsRepository()
                .addMatch(NAMES.keyed, new AddressSettings().setMaxDeliveryAttempts(5));

        assertThatThrownBy(guest(broker.url())::build).hasMessageContaining("would lose tasks");
    }

    @Test
    void aWorkerWhoseQueueIsDeletedMakesItAgain() throws Exception {
        StockBroker broker = own(new StockBroker(folder, ""));
        Cluster node = start(guest(broker.url()).handle(ECHO, this::record));

        broker.server.destroyQueue(SimpleString.of(NAMES.tasks("echo", Priority.NORMAL)), null, false, true);

        await().until(() -> node.stats().connectionsLost() > 0 && node.health().isUp());
        assertThat(get(node.submit(ECHO, "back"))).isEqualTo("back");
    }

    @Test
    void tlsWorksAtBothEndsAndThroughAListOfBrokers() throws Exception {
        Path keys = folder.resolve("keys.p12");
        List<String> keytool = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(), "-keystore", keys.toString()));
        keytool.addAll(List.of(
                "-genkeypair -keyalg EC -storepass secret -dname CN=localhost -ext san=ip:127.0.0.1,dns:localhost"
                        .split(" ", -1)));
        assertThat(new ProcessBuilder(keytool).start().waitFor()).isZero();
        Cluster hub = start(host().handle(ECHO, this::record)
                .listen("tcp://127.0.0.1:0?sslEnabled=true&keyStorePassword=secret&keyStorePath=" + keys));
        Wire absent = own(new Wire(hub.url()));
        absent.goDown();
        String trust = "?sslEnabled=true&trustStorePassword=secret&trustStorePath=" + keys;

        Cluster guest = start(guest("(" + absent.url() + "," + hub.url() + ")" + trust));

        assertThat(get(guest.submit(ECHO, "private"))).isEqualTo("private");
        assertThatThrownBy(
                        guest(hub.url()).nodeTimeout(Duration.ofSeconds(1)).startTimeout(Duration.ofMillis(1))::build)
                .isInstanceOf(ClusterException.class);
    }
}
