package io.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Priority;
import io.millrace.TaskPool;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.junit.jupiter.api.Test;

class KeysTest extends Rig {
    private final KeyOrder order = new KeyOrder();

    @Test
    void aKeyOrdersTasksAcrossTypesPrioritiesAndWaysOfSending() throws Exception {
        Cluster hub = hub();
        for (int i = 0; i < 2; i++) {
            start(guest(hub.url()).handle(ECHO, order::run).handle(OTHER, order::run));
        }
        Random random = new Random(1);
        List<Future<String>> futures = new ArrayList<>();
        for (int i = 0; i < 1_000; i++) {
            ClusterSubmitter view = hub.withPriority(List.of(Priority.values()).get(random.nextInt(3)));
            view = random.nextInt(10) == 0 ? view.withId("id" + i) : view;
            futures.add(order.submit(view, random.nextBoolean() ? ECHO : OTHER, random.nextInt(20)));
        }

        getAll(futures);
        order.assertEachRanOnceInOrder();
    }

    @Test
    void theOrderHoldsWhenNoNodeHandlesAllOfAKeysTypes() throws Exception {
        Cluster hub = hub();
        start(guest(hub.url()).handle(ECHO, order::run));
        Random random = new Random(2);
        List<Future<String>> futures = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            futures.add(order.submit(hub, random.nextBoolean() ? ECHO : OTHER, random.nextInt(10)));
        }
        get(order.submit(hub, ECHO, 99));

        start(guest(hub.url()).handle(OTHER, order::run));

        getAll(futures);
        order.assertEachRanOnceInOrder();
    }

    @Test
    void aCopyRelayedByANodeThatWasLostDoesNotRun() throws Exception {
        Cluster hub = hub();
        ClientSession raw = rawSession(hub.url());
        Wire wire = own(new Wire(hub.url()));
        Cluster relaying = start(guest(wire.url()).handle(ECHO, this::record));
        ClusterFuture<String> future = hub.withKey("k").submit(OTHER, "once");
        await().until(() -> Housekeeping.count(raw, NAMES.passed("other")) == 1);
        wire.goDown();
        relaying.close();
        await().until(() ->
                raw.addressQuery(SimpleString.of(NAMES.signals)).getQueueNames().isEmpty());

        start(guest(hub.url()).handle(OTHER, this::record));

        get(future);
        await().until(() -> Housekeeping.count(raw, NAMES.passed("other")) == 0);
        assertThat(ran).containsExactly("once");
    }

    @Test
    void aStuckKeyHoldsUpNoOtherEvenWhenANodeJoins() throws Exception {
        Cluster hub = start(host().listen(0).handle(ECHO, this::hold));
        List<ClusterFuture<String>> stuck = IntStream.range(0, 500)
                .mapToObj(i -> hub.withKey("stuck").submit(ECHO, "hold"))
                .toList();
        get(hub.withKey("free").submit(ECHO, "before"));

        start(guest(hub.url()).handle(ECHO, this::hold));

        for (int i = 0; i < 20; i++) {
            get(hub.withKey("free").submit(ECHO, "after"));
        }
        assertThat(ran).containsOnlyOnce("hold");
        release.countDown();
        getAll(stuck);
    }

    @Test
    void aKeyDoesNotOverlapItselfOnANodeThatReconnects() throws Exception {
        Cluster hub = hub();
        Wire wire = own(new Wire(hub.url()));
        TaskPool pool = pool(2);
        start(guest(wire.url(), pool).handleTask(ECHO, task -> {
            hold(task.data() + task.attempt());
            return record("held: " + task.isHeld());
        }));
        ClusterFuture<String> future = hub.withKey("k").submit(ECHO, "hold");
        await().until(() -> ran.contains("hold1"));

        wire.cut();

        await().until(() -> pool.stats().queued() == 1);
        release.countDown();
        get(future);
        assertThat(ran).containsExactly("hold1", "held: false", "hold2", "held: true");
    }

    record Account(String bank, int number) {}

    @Test
    void keysAreComparedAsTextThatEveryJvmAgreesOn() throws Exception {
        Cluster node = start(host().handleTask(ECHO, task -> task.key().orElseThrow()));

        assertThat(get(node.withKey(7L).submit(ECHO, ""))).isEqualTo("7");
        assertThat(get(node.withKey("").submit(ECHO, ""))).isEmpty();
        assertThat(get(node.withKey(Priority.LOW).submit(ECHO, ""))).isEqualTo("LOW");
        assertThat(get(node.withKey(new Account("b", 1)).submit(ECHO, ""))).isEqualTo("{\"bank\":\"b\",\"number\":1}");
        assertThatThrownBy(() -> node.withKey(new Object())).hasMessageContaining("a java.lang.Object");
        assertThatThrownBy(() -> node.withKey("x".repeat(1025))).hasMessageContaining("at most 1024");
    }
}
