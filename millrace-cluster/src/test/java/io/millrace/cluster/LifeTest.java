package io.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Closing a node, losing the broker, and what stats and health say of it. */
class LifeTest extends Rig {
    @Test
    void closingFinishesWhatRunsAndGivesBackTheRestMeanwhile() throws Exception {
        Cluster hub = hub();
        Cluster leaving = start(guest(hub.url(), pool(1)).handle(ECHO, data -> hold(data) + " here"));
        ClusterFuture<String> running = hub.submit(ECHO, "hold");
        await().until(() -> ran.contains("hold"));
        List<ClusterFuture<String>> rest =
                List.of(hub.submit(ECHO, "a"), hub.withKey("k").submit(ECHO, "b"));
        await().until(() -> leaving.stats().held() == 3);

        CompletableFuture<Void> closed = CompletableFuture.runAsync(leaving::close, pool(1));
        await().until(() -> !leaving.health().isUp());
        start(guest(hub.url()).handleTask(ECHO, task -> "there " + task.attempt()));

        for (ClusterFuture<String> future : rest) {
            assertThat(get(future)).isEqualTo("there 1");
        }
        assertThat(closed).isNotDone();
        release.countDown();
        get(closed);
        assertThat(get(running)).isEqualTo("hold here");
        assertThatThrownBy(() -> leaving.submit(ECHO, "late"))
                .isInstanceOfSatisfying(
                        TaskRejectedException.class,
                        refusal -> assertThat(refusal.reason()).isEqualTo(TaskRejectedException.Reason.SHUT_DOWN));
    }

    @Test
    void aTaskThatFinishesDuringTheCloseCompletesItsFuture() throws Exception {
        Cluster node = start(host().handle(ECHO, this::hold));
        ClusterFuture<String> future = node.submit(ECHO, "hold");
        await().until(() -> ran.contains("hold"));
        CompletableFuture<Void> closed = CompletableFuture.runAsync(node::close, pool(1));
        await().until(() -> !node.health().isUp());

        release.countDown();

        get(closed);
        assertThat(get(future)).isEqualTo("hold");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void afterTheGraceOrAnInterruptARunningTaskIsGivenBackAndNotBlamed(boolean interrupt) throws Exception {
        Cluster hub = hub();
        Cluster leaving = start(guest(hub.url()).handle(ECHO, this::hold, options -> options.attempts(1)));
        ClusterFuture<String> future = hub.submit(ECHO, "hold");
        await().until(() -> ran.contains("hold"));

        if (interrupt) {
            Thread.currentThread().interrupt();
            leaving.close();
            assertThat(Thread.interrupted()).isTrue();
        } else {
            assertThat(leaving.closeWithin(Duration.ZERO)).isFalse();
        }

        start(guest(hub.url()).handle(ECHO, data -> "again"));
        assertThat(get(future)).isEqualTo("again");
    }

    @Test
    void aHandlerCanCloseItsOwnNode() throws Exception {
        AtomicReference<Cluster> self = new AtomicReference<>();
        self.set(start(host().handle(ECHO, data -> {
            self.get().close();
            return catchThrowable(() -> self.get().closeWithin(Duration.ZERO)).getMessage();
        })));

        assertThat(get(self.get().submit(ECHO, ""))).contains("cannot wait for its own node");
        await().until(() -> !self.get().health().isUp());
    }

    @Test
    void aPoolThatStopsUnderItsNodeCostsNoTask() throws Exception {
        Cluster hub = hub();
        TaskPool pool = pool(1);
        Cluster node = start(guest(hub.url(), pool).handle(ECHO, this::hold, options -> options.attempts(1)));
        List<ClusterFuture<String>> futures = List.of(hub.submit(ECHO, "hold"), hub.submit(ECHO, "hold"));
        await().until(() -> !ran.isEmpty() && pool.stats().queued() == 1);

        pool.shutdownNow();

        await().until(() -> node.health().problems().toString().contains("has shut down"));
        start(guest(hub.url()).handle(ECHO, data -> "elsewhere"));
        getAll(futures);
    }

    @Test
    void futuresAndSubmissionsOutlastTheBrokersRestart() throws Exception {
        int port = Wire.freePort();
        Cluster first = start(host().listen(port));
        Cluster guest = start(guest(first.url()).storeTimeout(PATIENCE));
        ClusterFuture<String> before = stored(guest.submit(ECHO, "before"));
        first.close();
        await().until(() -> guest.health().problems().toString().contains("no connection"));
        ClusterFuture<String> cancelled = guest.submit(ECHO, "cancelled");
        ClusterFuture<String> during = guest.submit(ECHO, "during");
        cancelled.cancel(false);

        start(host().listen(port).handle(ECHO, this::record));

        getAll(List.of(before, during));
        assertThat(ran).containsExactlyInAnyOrder("before", "during");
        await().until(cancelled.stored()::isCancelled);
        await().until(() -> guest.health().isUp());
        assertThat(guest.stats().connectionsLost()).isPositive();
    }

    @Test
    void aSendWhoseAnswerWasLostIsStoredOnce() throws Exception {
        Cluster hub = hub();
        ClientSession raw = rawSession(hub.url());
        Wire wire = own(new Wire(hub.url()));
        Cluster guest = start(guest(wire.url()));
        stored(guest.withKey("k").submit(ECHO, "0"));
        wire.loseConfirmations();
        List<ClusterFuture<String>> futures = IntStream.rangeClosed(1, 3)
                .mapToObj(i -> guest.withKey("k").submit(ECHO, "" + i))
                .toList();
        await().until(() -> Housekeeping.count(raw, NAMES.keyed) == 4);

        wire.cut();

        stored(futures.get(2));
        start(guest(hub.url()).handle(ECHO, this::record));
        get(guest.withKey("k").submit(ECHO, "4"));
        assertThat(ran).containsExactly("0", "1", "2", "3", "4");
    }

    @Test
    void withNoBrokerASubmissionFailsAndSaysWhetherItMayBeStored() throws Exception {
        Cluster hub = hub();
        ClientSession raw = rawSession(hub.url());
        Wire wire = own(new Wire(hub.url()));
        Cluster guest = start(guest(wire.url()).storeTimeout(Duration.ofSeconds(2)));
        stored(guest.withKey("k").submit(ECHO, ""));
        wire.loseConfirmations();
        ClusterFuture<String> unanswered = guest.withKey("k").submit(ECHO, "");
        await().until(() -> Housekeeping.count(raw, NAMES.keyed) == 2);
        wire.goDown();
        await().until(() -> !guest.health().isUp());

        assertThat(failureOf(guest.submit(ECHO, "").stored())).isInstanceOf(TaskRejectedException.class);
        assertThat(failureOf(unanswered)).isInstanceOf(ClusterException.class).hasMessageContaining("may or may not");
        assertThatThrownBy(() -> guest.deadLetters().count()).isInstanceOf(ClusterException.class);
    }

    @Test
    void futuresFailIfTheBrokerComesBackWithoutItsData() throws Exception {
        int port = Wire.freePort();
        Cluster first = start(host().listen(port));
        ClusterFuture<String> future = stored(start(guest(first.url())).submit(ECHO, ""));
        first.close();

        start(Cluster.builder(NAME, pool(1)).embedded(folder.resolve("empty")).listen(port));

        assertThat(failureOf(future)).hasMessageContaining("no longer has");
    }

    @Test
    void aStandbyWorksForTheFirstBrokerAndThenTakesItsPlace() throws Exception {
        Cluster first = start(host().listen(0).capacity(1));
        Cluster spare = start(host().standby().connect(first.url()).handle(ECHO, this::record));
        get(first.submit(ECHO, "shared"));
        stored(first.submit(OTHER, "fills the queue"));

        first.close();

        assertThat(get(spare.submit(ECHO, "alone"))).isEqualTo("alone");
        assertThat(failureOf(spare.submit(OTHER, ""))).isInstanceOf(TaskRejectedException.class);
    }

    @Test
    void theBacklogIsKnownAtOnceAndCountsTypesThatThisNodeNeverMet() throws Exception {
        Cluster hub = hub();
        get(hub.execute(OTHER, "nobody's"));
        get(hub.withKey("k").execute(ECHO, ""));
        get(start(Cluster.builder("tested", pool(1)).connect(hub.url())).execute(ECHO, "another cluster's"));

        assertThat(start(guest(hub.url())).stats().backlog()).isEqualTo(2);
    }

    @Test
    void statsAddUp() throws Exception {
        Cluster node = start(host().handle(ECHO, data -> hold(data).substring(1), options -> options.attempts(1)));
        get(node.submit(ECHO, "fine"));
        failureOf(node.submit(ECHO, ""));
        node.submit(ECHO, "hold");
        node.execute(OTHER, "nobody's");

        await().untilAsserted(() ->
                assertThat(node.stats()).isEqualTo(new ClusterStats(4, 4, 0, 0, 1, 1, 1, 1, 0, 1, 0, 0, 2, 1)));
        assertThat(node.health().isUp()).isTrue();
    }

    @Test
    void aClosedNodeLeavesNoThreadOrReplyQueueAndADeadOnesQueueGoesAfterAnHour() throws Exception {
        Cluster hub = hub();
        ClientSession raw = rawSession(hub.url());
        Callable<Integer> queues = () ->
                raw.addressQuery(SimpleString.of(NAMES.replies)).getQueueNames().size();
        Wire wire = own(new Wire(hub.url()));
        Cluster dead = start(guest(wire.url()));
        wire.goDown();
        dead.close();
        start(guest(hub.url()).handle(ECHO, this::record)).close();
        assertThat(queues.call()).isEqualTo(2);

        Map<String, Long> idleSince = new HashMap<>();
        await().until(() -> {
            Housekeeping.sweep(NAMES, raw, idleSince, 0);
            return idleSince.size() == 1;
        });
        Housekeeping.sweep(NAMES, raw, idleSince, TimeUnit.MINUTES.toNanos(59));
        assertThat(queues.call()).isEqualTo(2);
        Housekeeping.sweep(NAMES, raw, idleSince, TimeUnit.MINUTES.toNanos(60));
        assertThat(queues.call()).isEqualTo(1);

        hub.close();
        assertThat(Thread.getAllStackTraces().keySet())
                .extracting(Thread::getName)
                .as("threads that keep the JVM alive")
                .noneMatch(name -> name.contains("impl.invm"));
        await().untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet())
                .extracting(Thread::getName)
                .noneMatch(name -> name.contains(NAME + "-cluster")));
    }
}
