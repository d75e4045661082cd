package io.millrace.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.millrace.TaskRejectedException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The safe defaults, and the limits. */
class SafetyTest extends Rig {
    @Test
    @EnabledOnOs(OS.LINUX)
    void itOpensNoSocketUnlessAskedAndThenOneOnLoopback() throws Exception {
        Set<String> before = serverSockets();
        Cluster silent = start(host().handle(ECHO, this::record));
        get(silent.submit(ECHO, ""));

        assertThat(serverSockets()).isSubsetOf(before);
        assertThatThrownBy(silent::url).hasMessageContaining("listen(port)");
        silent.close();

        Cluster listening = start(host().listen(0).credentials("user", "secret"));
        Set<String> added = serverSockets();
        added.removeAll(before);
        assertThat(added).singleElement().asString().endsWith("0100007F:%04X".formatted(Wire.portOf(listening.url())));
    }

    /** The local addresses of this process's UDP sockets, and of its TCP sockets that listen. */
    private static Set<String> serverSockets() throws IOException {
        Set<String> own = new HashSet<>();
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            try {
                own.add(Files.readSymbolicLink(descriptor.toPath()).toString());
            } catch (IOException closedMeanwhile) {
                // Then it is not open.
            }
        }
        Set<String> found = new HashSet<>();
        for (String table : List.of("tcp", "tcp6", "udp", "udp6")) {
            Path file = Path.of("/proc/self/net", table);
            for (String line : Files.exists(file) ? Files.readAllLines(file) : List.<String>of()) {
                String[] columns = line.strip().split(" +", -1);
                if (own.contains("socket:[" + columns[9] + "]")
                        && (table.startsWith("udp") || columns[3].equals("0A"))) {
                    found.add(columns[1]);
                }
            }
        }
        return found;
    }

    /** These look at the checks alone, so that nothing is opened even if one of them is broken. */
    @Test
    void onlyTcpIsAcceptedAndOnlyLoopbackPassesForIt() {
        assertThat(Urls.isLoopback(Urls.acceptor("tcp://127.0.0.1:1"))).isTrue();
        assertThat(Urls.isLoopback(Urls.acceptor("tcp://[::1]:1"))).isTrue();
        assertThatThrownBy(() -> Urls.requireSafeToListen(Urls.acceptor("tcp://0.0.0.0:1"), null))
                .hasMessageContaining("needs credentials");
        assertThat(Urls.connector(" ( TCP://a:1 , tcp://b:2?x=y )?sslEnabled=true "))
                .isEqualTo("(tcp://a:1,tcp://b:2?x=y)?sslEnabled=true");
        for (String url : List.of(
                "udp://127.0.0.1:1",
                "jgroups://x",
                "(tcp://a:1,udp://b:2)",
                "a:1",
                "tcp://a",
                "tcp://u:secret@a:1",
                "")) {
            assertThatThrownBy(() -> Urls.connector(url + "?keyStorePassword=secret"))
                    .hasMessageContaining("must be like tcp://host:port")
                    .hasMessageNotContaining("secret");
        }
    }

    @Test
    void credentialsAreAskedOfEveryNode() throws Exception {
        Cluster hub = start(host().listen(0).credentials("user", "secret").handle(ECHO, this::record));

        assertThat(get(start(guest(hub.url()).credentials("user", "secret")).submit(ECHO, "in")))
                .isEqualTo("in");
        for (ClusterBuilder stranger : List.of(
                guest(hub.url()),
                guest(hub.url()).credentials("user", "wrong"),
                guest(hub.url()).credentials("ACTIVEMQ.CLUSTER.ADMIN.USER", "CHANGE ME!!"))) {
            assertThatThrownBy(stranger::build)
                    .isInstanceOf(ClusterException.class)
                    .hasMessageContaining("credentials");
        }
    }

    @Test
    void theLargestTaskTravelsAndALargerOneIsRefusedAtOnce() throws Exception {
        Cluster node = start(host().handle(ECHO, data -> data)
                .handle(
                        OTHER,
                        data -> {
                            throw new IOException(data);
                        },
                        options -> options.attempts(1)));
        String largest = "x".repeat(Envelope.MAX_BYTES - 2);
        ClusterSubmitter wordy = node.withKey("k".repeat(1024)).withId("i".repeat(1024));

        getAll(List.of(node.submit(ECHO, largest), node.submit(ECHO, largest), node.submit(ECHO, largest)));
        assertThat(failureOf(wordy.submit(OTHER, largest))).isInstanceOf(TaskFailedException.class);
        assertThat(node.deadLetters().list(1).get(0).data()).hasSize(Envelope.MAX_BYTES);
        assertThatThrownBy(() -> node.submit(ECHO, largest + "x"))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("262145 bytes");
    }

    @Test
    void aFullDiskRefusesNewTasksAndLetsStoredOnesEnd() throws Exception {
        int port = Wire.freePort();
        Cluster roomy = start(host().listen(port));
        Cluster guest = start(guest(roomy.url()));
        ClusterFuture<String> earlier = stored(guest.submit(ECHO, "earlier"));
        roomy.close();

        Cluster full = start(host().listen(port).minFreeDisk(Long.MAX_VALUE).handle(ECHO, this::record));

        assertThat(failureOf(full.submit(ECHO, "new").stored()))
                .isInstanceOf(TaskRejectedException.class)
                .hasMessageContaining("bytes free");
        assertThat(full.health().problems()).singleElement().asString().contains("The disk of");
        assertThat(get(earlier)).isEqualTo("earlier");
        assertThat(failureOf(guest.submit(ECHO, "new"))).hasMessageContaining("out of disk");
    }

    @Test
    void aCapacityBeyondMemoryIsHeldRoughlyOnDiskAloneAndComesFreeAgain() throws Exception {
        StockBroker broker = own(new StockBroker(folder, ""));
        Cluster node = start(guest(broker.url()).capacity(10_001).manualStart().handle(ECHO, data -> data));
        List<CompletableFuture<Void>> sent =
                IntStream.range(0, 23_000).mapToObj(i -> node.execute(ECHO, "")).toList();
        await().until(() -> sent.stream().allMatch(Future::isDone));
        long stored = node.stats().stored();

        assertThat(stored).isBetween(10_001L, 22_000L);
        assertThat(broker.server.getPagingManager().getTransactions())
                .as("kept in memory for tasks on disk")
                .hasSizeLessThan(5_000);
        node.start();
        await().until(() -> node.stats().completed() == stored);
        await().until(() -> node.execute(ECHO, "")
                .handle((done, refusal) -> refusal == null)
                .get());
    }

    @Test
    void aDirectoryOrPortThatIsTakenIsNamedAndNothingStaysHeld() throws Exception {
        Cluster first = hub();
        Path other = folder.resolve("other");
        Path file = Files.writeString(folder.resolve("file"), "");

        assertThatThrownBy(host()::build).isInstanceOf(ClusterException.class).hasMessageContaining("is in use");
        assertThatThrownBy(Cluster.builder(NAME, pool(1)).embedded(other).listen(Wire.portOf(first.url()))::build)
                .hasMessageContaining(first.url())
                .hasMessageContaining("in use");
        assertThatThrownBy(Cluster.builder(NAME, pool(1)).embedded(file)::build)
                .hasMessageContaining("Cannot store tasks in " + file)
                .hasMessageEndingWith("is not a directory");
        start(Cluster.builder(NAME, pool(1)).embedded(other));
    }

    @Test
    void aBrokerThatIsNotThereIsNamed() throws Exception {
        Wire wire = own(new Wire("tcp://127.0.0.1:" + Wire.freePort()));
        wire.goDown();

        assertThatThrownBy(guest(wire.url()).startTimeout(Duration.ofMillis(100))::build)
                .isInstanceOf(ClusterException.class)
                .hasMessageContaining(wire.url());
    }

    @Test
    void settingsThatDoNotFitAreRefused() {
        assertThatThrownBy(Cluster.builder(NAME, pool(1))::build)
                .hasMessageContaining("embedded(directory) or connect");
        assertThatThrownBy(host().standby()::build).hasMessageContaining("standby needs");
        assertThatThrownBy(() -> host().capacity(0)).hasMessage("capacity is 0, but must be 1 or more");
        assertThatThrownBy(() -> host().listen(70_000)).hasMessageContaining("from 0 to 65535");
        assertThatThrownBy(() -> host().nodeTimeout(Duration.ZERO)).hasMessageContaining("from 1 s");
        assertThatThrownBy(() -> host().handle(ECHO, this::record).handle(ECHO, this::record))
                .hasMessageContaining("already have a handler");
        assertThatThrownBy(() -> TaskType.of("", String.class, String.class)).hasMessageContaining("from 1 to 100");
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.CLASS)
    interface Shape {}

    record Naming(Class<?> kind, Map<Class<?>, String> byKind) {}

    private static volatile boolean tripped;

    static final class Tripwire implements Shape {
        static {
            tripped = true;
        }
    }

    @Test
    void noMessageChoosesAClass() {
        String name = SafetyTest.class.getName() + "$Tripwire";
        Map.of(
                        "{\"@class\":\"" + name + "\"}", Shape.class,
                        "{\"kind\":\"" + name + "\"}", Naming.class,
                        "{\"byKind\":{\"" + name + "\":\"\"}}", Naming.class)
                .forEach((json, type) -> assertThatThrownBy(() -> Codec.json().decode(json.getBytes(UTF_8), type))
                        .as(json)
                        .hasMessageMatching("(?s).*(denied resolution|may not name a class).*"));
        assertThat(tripped).as("the named class was initialised").isFalse();
    }
}
