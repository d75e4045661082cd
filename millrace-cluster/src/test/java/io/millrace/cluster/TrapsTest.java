package io.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Priority;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.TransportConfiguration;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.apache.activemq.artemis.api.core.client.ClientProducer;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.persistence.OperationContext;
import org.apache.activemq.artemis.core.persistence.impl.journal.OperationContextImpl;
import org.apache.activemq.artemis.core.server.ServerConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways in which a plain use of Artemis loses tasks or breaks their order. */
class TrapsTest extends Rig {
    private final KeyOrder order = new KeyOrder();

    /** Without a confirmation window, Artemis reports such sends as stored. */
    @Test
    void aSendThatTheBrokerRefusedIsNotCalledStored() throws Exception {
        Cluster hub = start(host().listen(0).capacity(10));
        Cluster guest = start(guest(hub.url()));
        // Enough refusals that the sender replaces its session on the way.
        List<ClusterFuture<String>> futures = IntStream.range(0, 2_500)
                .mapToObj(i -> guest.submit(ECHO, "" + i))
                .toList();

        for (ClusterFuture<String> refused : futures.subList(10, futures.size())) {
            assertThat(((TaskRejectedException) failureOf(refused.stored())).reason())
                    .isEqualTo(TaskRejectedException.Reason.QUEUE_FULL);
        }
        assertThat(failureOf(futures.get(10))).hasMessageContaining("capacity");
        stored(guest.withPriority(Priority.HIGH).submit(ECHO, "has its own room"));
        start(guest(hub.url()).handle(ECHO, this::record));
        getAll(futures.subList(0, 10));
    }

    /** Artemis keeps a send that does not wait in its buffer, until a timer or other traffic writes it out. */
    @Test
    void aLoneSendDoesNotWaitForATimer() throws Exception {
        Duration never = Duration.ofDays(1);
        TransportConfiguration broker = Supervisor.connectors(hub().url()).get(0);
        broker.getParams().put("batchDelay", never.toMillis());
        NodeConfig config = new NodeConfig(NAME, pool(1), Map.of(), null, null, null, null, false, never, never, never);
        Link link = new Link(config, NAMES, broker, System::nanoTime);
        own(link::close);
        Outbox outbox = new Outbox(config, new Counters());
        new Sender(link, outbox, () -> null).start();

        Envelope task = new Envelope("t", null, "echo", Priority.NORMAL, "k", null, 0, 0, 0, new byte[0]);
        outbox.add(new Outbox.Entry(task, NAMES.keyed, failure -> record("failure: " + failure)));

        await().until(() -> ran.contains("failure: null"));
    }

    /** With a confirmation window, the broker keeps a dead worker's tasks until its time to live is up. */
    @Test
    void aDeadWorkersTasksMoveWithoutWaitingForItsTimeout() throws Exception {
        Cluster hub = hub();
        Wire wire = own(new Wire(hub.url()));
        start(guest(wire.url()).nodeTimeout(Duration.ofDays(1)).handle(ECHO, this::hold));
        List<ClusterFuture<String>> futures =
                List.of(hub.submit(ECHO, "hold"), hub.withKey("k").submit(ECHO, "hold"));
        await().until(() -> ran.size() == 2);
        start(guest(hub.url()).handleTask(ECHO, task -> "attempt " + task.attempt()));

        wire.goDown();

        for (ClusterFuture<String> future : futures) {
            assertThat(get(future)).isEqualTo("attempt 2");
        }
    }

    /** Artemis leaves every group where it is; and its own rebalancing hands out a key's tasks to two nodes at once. */
    @Test
    void aNodeThatJoinsGetsKeysInOrderAndTheOthersKeepSome() throws Exception {
        Cluster hub = hub();
        Cluster first = start(guest(hub.url()).handle(ECHO, order::run));
        getAll(round(hub));
        Cluster second = start(guest(hub.url()).handle(ECHO, order::run));

        List<ClusterFuture<String>> earlier = round(hub);
        long end = System.nanoTime() + PATIENCE.toNanos();
        while (second.stats().completed() == 0 && System.nanoTime() - end < 0) {
            List<ClusterFuture<String>> later = round(hub);
            getAll(earlier);
            earlier = later;
        }
        getAll(earlier);
        long byFirst = first.stats().completed();
        getAll(round(hub));

        assertThat(second.stats().completed()).isPositive();
        assertThat(first.stats().completed()).isGreaterThan(byFirst);
        order.assertEachRanOnceInOrder();
    }

    private List<ClusterFuture<String>> round(Cluster hub) {
        return IntStream.range(0, 300)
                .mapToObj(i -> order.submit(hub, ECHO, i % 100))
                .toList();
    }

    /** Artemis drops some settings of a queue without a word, so they are read back. */
    @Test
    void aKeyedQueueThatWouldBreakOrderIsRefused() throws Exception {
        Cluster hub = hub();
        Names other = new Names("other");
        rawSession(hub.url()).createQueue(other.describe(other.keyed).setGroupRebalance(true));

        assertThatThrownBy(Cluster.builder("other", pool(1)).connect(hub.url())::build)
                .hasMessageContaining("group-rebalance off");
    }

    /** A queue that Artemis has paused for a join is not woken by the last acknowledgement. */
    @Test
    void keyedWorkGoesOnAfterAJoinWithNoFurtherSubmission() throws Exception {
        Cluster hub = hub();
        Cluster first = start(guest(hub.url(), pool(1)).handle(ECHO, this::hold));
        hub.withKey("slow").execute(ECHO, "hold");
        await().until(() -> ran.contains("hold"));
        List<ClusterFuture<String>> futures = IntStream.range(0, 50)
                .mapToObj(i -> hub.withKey(i).submit(ECHO, ""))
                .toList();
        await().until(() -> first.stats().held() == 51);
        start(guest(hub.url()).handle(ECHO, this::record));
        ClusterFuture<String> last = stored(hub.withKey("slow").submit(ECHO, ""));

        release.countDown();

        getAll(futures);
        get(last);
        assertThat(ran).hasSize(52);
    }

    /** Artemis counts a crash against every task that the node held. */
    @Test
    void aTaskThatKeepsLosingItsNodeTakesNoOtherWithIt() throws Exception {
        Cluster hub = hub();
        Wire wire = own(new Wire(hub.url()));
        ClusterFuture<String> poison = hub.withKey("poison").submit(OTHER, "poison");
        List<ClusterFuture<String>> innocent = IntStream.range(0, 100)
                .mapToObj(i -> hub.withKey(i % 20).submit(ECHO, ""))
                .toList();
        stored(innocent.get(99));

        start(guest(wire.url(), pool(4)).handle(ECHO, data -> data).handleTask(OTHER, task -> {
            record("attempt " + task.attempt());
            wire.cut();
            await().until(() -> !task.isHeld());
            return "";
        }));

        assertThat(((TaskFailedException) failureOf(poison)).reason()).isEqualTo(DeadLetter.Reason.CRASHED);
        getAll(innocent);
        assertThat(ran).hasSizeBetween(3, 4);
        assertThat(hub.deadLetters().list(10)).extracting(DeadLetter::id).containsExactly(poison.id());
    }

    /** And it gives up on a task after ten deliveries, started or not. */
    @Test
    void aTaskThatWasOnlyHeldOutlastsAnyNumberOfCrashes() throws Exception {
        Cluster hub = hub();
        Wire wire = own(new Wire(hub.url()));
        ClientSession raw = rawSession(hub.url());
        ClusterFuture<String> future = stored(hub.withKey("k").submit(ECHO, "kept"));
        for (int i = 1; i <= 12; i++) {
            assertThat(rawSession(wire.url()).createConsumer(NAMES.keyed).receive(PATIENCE.toMillis()))
                    .extracting(ClientMessage::getDeliveryCount)
                    .isEqualTo(i);
            wire.cut();
            await().until(() -> Link.query(raw, NAMES.keyed).getConsumerCount() == 0);
        }

        start(guest(hub.url()).handle(ECHO, this::record));

        assertThat(get(future)).isEqualTo("kept");
    }

    /** A worker that was frozen learns only later that the broker has given its tasks away. */
    @Test
    void aTaskDoesNotStartOnceTheBrokerMayHaveGivenUpOnItsNode() throws Exception {
        Cluster hub = hub();
        TaskPool pool = pool(1);
        pool.pause();
        Registration<String, String> handler =
                new Registration<>(ECHO, task -> record(task.data()), new HandlerOptions(pool));
        NodeConfig config = new NodeConfig(
                NAME, pool, Map.of("echo", handler), null, null, null, null, false, PATIENCE, PATIENCE, PATIENCE);
        AtomicLong clock = new AtomicLong();
        Link link = new Link(config, NAMES, Supervisor.connectors(hub.url()).get(0), clock::get);
        own(link::close);
        Counters counters = new Counters();
        new Intake(link, new Worker.Shared(counters, new Burial(config, NAMES, counters))).start();
        hub.execute(ECHO, "stale");
        await().until(() -> pool.stats().queued() == 1);

        clock.addAndGet(PATIENCE.toNanos() / 100 * 91);
        pool.resume();

        await().until(() -> !link.isLive() || !ran.isEmpty());
        assertThat(ran).isEmpty();
    }

    /** Artemis tells a session of a failure, and by then has given away all that the session held. */
    @Test
    void aNodeThatIsCutOffDropsWhatItHasNotStartedAndConnectsAnew() throws Exception {
        Cluster hub = hub();
        Wire wire = own(new Wire(hub.url()));
        TaskPool pool = pool(1);
        pool.pause();
        Cluster node = start(guest(wire.url(), pool).handle(ECHO, this::record));
        List<ClusterFuture<String>> futures = IntStream.range(0, 10)
                .mapToObj(i -> hub.withKey(i).submit(ECHO, "stale"))
                .toList();
        await().until(() -> pool.stats().queued() == 10);

        wire.goDown();
        await().until(() -> pool.stats().queued() == 0);
        Cluster other = start(guest(hub.url()).handle(ECHO, data -> data));
        getAll(futures);
        other.close();
        pool.resume();
        wire.comeUp();

        get(hub.submit(ECHO, "fresh"));
        assertThat(ran).containsExactly("fresh");
        assertThat(node.stats().connectionsLost()).isPositive();
    }

    /** Artemis confirms a send to a queue that does not exist. */
    @Test
    void aTaskWhoseQueueWasDeletedEndsVisibly() throws Exception {
        Cluster hub = hub();
        stored(hub.submit(ECHO, "creates the queue"));
        rawSession(hub.url()).deleteQueue(NAMES.tasks("echo", Priority.NORMAL));

        assertThat(((TaskFailedException) failureOf(hub.submit(ECHO, "homeless"))).reason())
                .isEqualTo(DeadLetter.Reason.NO_QUEUE);

        hub.deadLetters().resend(hub.deadLetters().list(1));
        start(guest(hub.url()).handle(ECHO, this::record));
        await().until(() -> ran.contains("homeless"));
    }

    /** Artemis's plain acknowledgement covers every earlier message too. */
    @Test
    void aTaskThatEndsDoesNotEndAnEarlierOneThatStillRuns() throws Exception {
        Cluster hub = hub();
        Wire wire = own(new Wire(hub.url()));
        start(guest(wire.url()).handle(ECHO, this::hold));
        ClusterFuture<String> earlier = hub.submit(ECHO, "hold");
        get(hub.submit(ECHO, "later"));

        wire.goDown();
        start(guest(hub.url()).handle(ECHO, data -> "again"));

        assertThat(get(earlier)).isEqualTo("again");
    }

    /** Artemis discards a streamed body when its consumer moves on. */
    @Test
    void aStreamedBodyIsWholeWhenItsTaskStartsLater() throws Exception {
        TaskPool pool = pool(1);
        pool.pause();
        Cluster hub = hub();
        start(guest(hub.url(), pool).handle(ECHO, this::record));
        // A plain client streams whatever is over 100 KiB.
        ClientProducer producer = rawSession(hub.url()).createProducer(NAMES.keyed);
        List<String> bodies = List.of("a".repeat(200_000), "b".repeat(200_000), "c");
        for (String body : bodies) {
            String token = body.substring(0, 1);
            producer.send(new Envelope(token, null, "echo", Priority.NORMAL, "k", null, 0, 0, 0, ECHO.encodeData(body))
                    .toMessage());
        }
        await().until(() -> pool.stats().queued() == 1);

        pool.resume();

        await().until(() -> ran.equals(bodies));
    }

    /** Artemis's default would add over 3 ms to every write. The address that it binds is in {@link SafetyTest}. */
    @Test
    void theJournalIsSyncedAndDoesNotLinger() {
        Configuration configuration = EmbeddedBroker.configure(folder, 1);

        assertThat(configuration.getJournalBufferTimeout_NIO()).isLessThanOrEqualTo(100_000);
        assertThat(configuration.isJournalDatasync()).isTrue();
        assertThat(configuration.isJournalSyncTransactional()).isTrue();
        assertThat(configuration.isJournalSyncNonTransactional()).isTrue();
    }

    /** The next test can pass without this guard, since the race is narrow. */
    @Test
    void theEmbeddedBrokerClosesALostNodesKeyedConsumerOnlyOnceItsWritesAreOnDisk() throws Exception {
        OrderedReturn guard = new OrderedReturn(own(new StockBroker(folder, "")).server);
        ServerConsumer consumer = (ServerConsumer) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {ServerConsumer.class},
                (proxy, method, arguments) -> SimpleString.of(NAMES.keyed));
        OperationContext writes = new OperationContextImpl(Runnable::run);
        writes.storeLineUp();
        Thread closer = new Thread(() -> {
            OperationContextImpl.setContext(writes);
            guard.beforeCloseConsumer(consumer, true);
            record(OperationContextImpl.getContext() == null ? "closed with no write pending" : "closed");
        });

        closer.start();
        await().until(() -> closer.getState() == Thread.State.TIMED_WAITING || !ran.isEmpty());
        record("written");
        writes.done();
        closer.join();

        assertThat(ran).containsExactly("written", "closed with no write pending");
    }

    /** Artemis frees a lost node's groups before it has put that node's tasks back, if the disk is busy. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLostNodesKeysDoNotSkipTheTasksThatItHeld(boolean embedded) throws Exception {
        String url = embedded ? hub().url() : own(new StockBroker(folder, "")).url();
        Cluster submitter = start(guest(url));
        Wire wire = own(new Wire(url));
        TaskPool stuck = pool(1);
        stuck.pause();
        Cluster lost = start(guest(wire.url(), stuck)
                .nodeTimeout(PATIENCE)
                .handle(ECHO, order::run)
                .handle(OTHER, data -> data));
        // Putting the first back is the write. The rest are more than a node holds, so that later ones wait.
        submitter.execute(OTHER, "");
        List<ClusterFuture<String>> futures = IntStream.range(0, 4_400)
                .mapToObj(i -> order.submit(submitter, ECHO, i % 200))
                .toList();
        stored(futures.get(4_399));
        await().until(() -> lost.stats().held() > 2_000);
        // The heir must not be announced, or the first node would give its keys back in good order.
        wire.loseAnswers();
        start(guest(url).handle(ECHO, order::run));

        wire.goDown();

        getAll(futures);
        order.assertEachRanOnceInOrder();
    }
}
