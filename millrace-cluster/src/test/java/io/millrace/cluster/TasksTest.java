package io.millrace.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.cluster.DeadLetter.Reason;
import java.lang.reflect.Type;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.junit.jupiter.api.Test;
import tools.jackson.core.type.TypeReference;

/** Tasks and their options. */
class TasksTest extends Rig {
    record Order(String customer, long cents, Instant placed) {}

    record Receipt(String text) {}

    @Test
    void dataGoesToAnotherNodeAndTheResultComesBack() throws Exception {
        TaskType<Order, Receipt> charge = TaskType.of("charge", Order.class, Receipt.class);
        TaskType<List<Order>, Void> note =
                TaskType.ofGeneric("note", new TypeReference<List<Order>>() {}.getType(), Void.class);
        Order order = new Order("ada", 250, Instant.EPOCH);
        Cluster hub = hub();
        start(guest(hub.url())
                .handle(charge, given -> new Receipt(given.customer() + given.cents() + given.placed()))
                .handle(note, orders -> {
                    ran.add(orders.get(0).customer());
                    return null;
                })
                .handle(ECHO, this::record));

        assertThat(get(hub.withKey(order.customer()).submit(charge, order)))
                .isEqualTo(new Receipt("ada2501970-01-01T00:00:00Z"));
        assertThat(get(hub.submit(note, List.of(order)))).isNull();
        assertThat(get(hub.submit(ECHO, null))).isNull();
        assertThat(ran).containsExactly("ada", null);
    }

    @Test
    void aCodecOfYourOwnIsUsedBothWays() throws Exception {
        TaskType<String, String> raw = ECHO.withCodec(new Codec() {
            @Override
            public byte[] encode(Object value, Type type) {
                return (value + ">").getBytes(UTF_8);
            }

            @Override
            public Object decode(byte[] bytes, Type type) {
                return new String(bytes, UTF_8) + "<";
            }
        });

        assertThat(get(start(host().handle(raw, this::record)).submit(raw, "x")))
                .isEqualTo("x><><");
    }

    @Test
    void storedTasksOutliveTheirNode() throws Exception {
        Cluster first = start(host());
        ClusterFuture<String> orphan = first.submit(ECHO, "submitted");
        first.execute(ECHO, "executed");
        first.close();

        get(orphan.stored());
        assertThat(failureOf(orphan)).isInstanceOf(ClusterException.class).hasMessageContaining("was closed");
        start(host(pool(1)).handle(ECHO, this::record));
        await().until(() -> ran.equals(List.of("submitted", "executed")));
    }

    @Test
    void urgentTasksOvertakeABacklog() throws Exception {
        TaskPool pool = own(
                TaskPool.builder("one").threads(1).aging(Duration.ofHours(1)).build());
        Cluster node = start(host(pool).handle(ECHO, this::hold));
        ClusterSubmitter low = node.withPriority(Priority.LOW);
        low.execute(ECHO, "hold");
        for (int i = 0; i < 50; i++) {
            low.execute(ECHO, "low");
        }
        await().until(() -> pool.stats().queued(Priority.LOW) > 0 && ran.contains("hold"));
        node.withPriority(Priority.HIGH).execute(ECHO, "urgent");
        await().until(() -> pool.stats().queued(Priority.HIGH) == 1);
        release.countDown();

        await().until(() -> ran.size() == 52);
        assertThat(ran).startsWith("hold", "urgent");
    }

    @Test
    void aDelayedTaskIsNotEarlyAndHoldsNothingUp() throws Exception {
        Cluster node = start(host().handle(ECHO, data -> Long.toString(System.currentTimeMillis())));
        ClusterFuture<String> never =
                node.withKey("k").withDelay(Duration.ofDays(Integer.MAX_VALUE)).submit(ECHO, "");
        long before = System.currentTimeMillis();

        String startedAt =
                get(node.withKey("k").withDelay(Duration.ofMillis(300)).submit(ECHO, ""));

        assertThat(Long.parseLong(startedAt)).isGreaterThanOrEqualTo(before + 300);
        assertThat(never).isNotDone();
    }

    @Test
    void aTaskExpiresWhereverItWaits() throws Exception {
        Cluster node = start(host(pool(1)).handle(ECHO, this::hold));
        node.withKey("k").execute(ECHO, "hold");
        await().until(() -> ran.contains("hold"));
        ClusterSubmitter hasty = node.withQueueTimeout(Duration.ofMillis(300));

        List<ClusterFuture<String>> futures = List.of(
                hasty.submit(ECHO, "in the pool"),
                hasty.withKey("k").submit(ECHO, "behind its key"),
                hasty.submit(OTHER, "in the broker"),
                hasty.withKey("j").submit(OTHER, "relayed"));

        futures.forEach(future -> assertThat(failureOf(future)).isInstanceOf(TimeoutException.class));
        release.countDown();
        get(node.withKey("k").submit(ECHO, "next"));
        get(node.withKey("j").submit(ECHO, "last"));
        assertThat(ran).containsExactly("hold", "next", "last");
        assertThat(node.deadLetters().list(10)).hasSize(4).allMatch(letter -> letter.reason() == Reason.EXPIRED);
    }

    @Test
    void aTaskPastItsRunTimeoutFailsAtOnceButKeepsItsKeyUntilItReturns() throws Exception {
        Semaphore mayReturn = new Semaphore(0);
        Cluster node = start(host().handle(OTHER, this::record).handle(ECHO, data -> {
            mayReturn.acquireUninterruptibly();
            return record("interrupted: " + Thread.currentThread().isInterrupted());
        }));
        try {
            ClusterFuture<String> slow =
                    node.withKey("k").withRunTimeout(Duration.ofMillis(100)).submit(ECHO, "");
            ClusterFuture<String> next = node.withKey("k").submit(OTHER, "next");

            assertThat(failureOf(slow)).isInstanceOf(TimeoutException.class).hasMessageContaining("100 ms");
            get(node.submit(OTHER, "free"));
            mayReturn.release();
            get(next);
        } finally {
            mayReturn.release();
        }
        assertThat(ran).containsExactly("free", "interrupted: true", "next");
        assertThat(node.deadLetters().list(10)).extracting(DeadLetter::reason).containsExactly(Reason.TIMED_OUT);
    }

    @Test
    void aTaskWaitsForANodeThatHandlesItsTypeAndDelaysNoOther() throws Exception {
        Cluster hub = start(host().listen(0).handle(ECHO, this::record));
        ClusterFuture<String> unhandled = stored(hub.submit(OTHER, "later"));
        get(hub.submit(ECHO, "now"));
        assertThat(unhandled).isNotDone();

        start(guest(hub.url()).handle(OTHER, this::record));

        assertThat(get(unhandled)).isEqualTo("later");
    }

    @Test
    void anIdOfYourOwnRunsOnceWhateverThePriorityAndAcrossARestart() throws Exception {
        Cluster first = start(host().handleTask(ECHO, task -> record(task.id() + " " + task.attempt())));
        ClusterFuture<String> original = first.withId("order-7").submit(ECHO, "");
        ClusterFuture<String> repeat =
                first.withId("order-7").withPriority(Priority.HIGH).submit(ECHO, "");

        assertThat(get(original)).isEqualTo("order-7 1");
        assertThat(failureOf(stored(repeat))).isInstanceOf(DuplicateTaskException.class);
        first.close();
        Cluster second = start(host().handle(ECHO, this::record));
        assertThat(failureOf(second.withId("order-7").submit(ECHO, ""))).isInstanceOf(DuplicateTaskException.class);
        assertThat(ran).hasSize(1);
    }

    @Test
    void nodesThatSendTheSameIdsAtOnceStoreEachOnce() throws Exception {
        Cluster hub = hub();
        List<Cluster> nodes = List.of(hub, start(guest(hub.url())), start(guest(hub.url())));
        for (int i = 0; i < 100; i++) {
            String id = "id" + i;
            getAll(nodes.stream().map(node -> node.withId(id).execute(ECHO, id)).toList());
        }

        assertThat(Housekeeping.count(rawSession(hub.url()), NAMES.tasks("echo", Priority.NORMAL)))
                .isEqualTo(100);
    }

    @Test
    void aRefusedIdCanBeSentAgainAndAStoredOneIsARepeatEvenWhenTheQueueIsFull() throws Exception {
        Cluster node = start(host().capacity(1).manualStart().handle(ECHO, this::record));
        ClusterFuture<String> first = node.withId("a").submit(ECHO, "a");

        assertThat(failureOf(node.withId("b").submit(ECHO, "b"))).isInstanceOf(TaskRejectedException.class);
        assertThat(failureOf(node.withId("a").submit(ECHO, "a"))).isInstanceOf(DuplicateTaskException.class);
        node.start();
        get(first);
        await().until(() -> node.stats().held() == 0);
        assertThat(get(node.withId("b").submit(ECHO, "b"))).isEqualTo("b");
    }

    @Test
    void cancellingAStoredTaskFreesItsPlace() throws Exception {
        Cluster hub = start(host().listen(0).capacity(2));
        ClientSession raw = rawSession(hub.url());
        ClusterFuture<String> waiting = hub.submit(ECHO, "waiting");
        ClusterFuture<String> delayed =
                stored(hub.withDelay(Duration.ofHours(1)).submit(ECHO, "delayed"));

        assertThat(waiting.cancel(false)).isTrue();
        assertThat(delayed.cancel(false)).isTrue();

        await().until(() -> Housekeeping.count(raw, NAMES.tasks("echo", Priority.NORMAL)) == 0);
        getAll(List.of(hub.execute(ECHO, "a"), hub.execute(ECHO, "b")));
        assertThat(hub.stats().awaitingResult()).isZero();
    }

    @Test
    void aCancellationJustBeforeClosingStillTakesEffect() throws Exception {
        Cluster first = start(host());
        stored(first.submit(ECHO, "cancelled")).cancel(false);
        first.close();

        get(start(host(pool(1)).handle(ECHO, this::record)).submit(ECHO, "next"));

        assertThat(ran).containsExactly("next");
    }

    @Test
    void cancellingReachesTasksThatAnotherNodeHoldsOrRuns() throws Exception {
        Cluster hub = hub();
        Cluster worker = start(guest(hub.url(), pool(1)).handle(ECHO, this::hold));
        ClusterFuture<String> running = hub.withKey("k").submit(ECHO, "hold");
        await().until(() -> ran.contains("hold"));
        List<ClusterFuture<String>> held = List.of(
                hub.withKey("k").submit(ECHO, "behind its key"),
                hub.submit(ECHO, "in the pool"),
                hub.withKey("j").submit(OTHER, "relayed"));
        await().until(() -> worker.stats().held() == 4);

        held.forEach(future -> future.cancel(false));
        await().until(() -> worker.stats().held() == 1);
        running.cancel(true);

        get(hub.withKey("k").submit(ECHO, "next"));
        assertThat(ran).containsExactly("hold", "next");
        assertThat(hub.deadLetters().count()).isZero();
    }

    @Test
    void aHandlerRunsWhereItIsToldAndAFullOneDelaysNoOtherType() throws Exception {
        TaskPool narrow = own(TaskPool.builder("narrow").threads(1).build());
        Cluster node = start(host().handle(OTHER, this::record)
                .handle(ECHO, data -> hold(data) + Thread.currentThread().getName(), options -> options.runOn(narrow)));
        List<ClusterFuture<String>> held =
                IntStream.range(0, 20).mapToObj(i -> node.submit(ECHO, "hold")).toList();
        await().until(() -> narrow.stats().queued() > 0 && !ran.isEmpty());

        get(node.submit(OTHER, "other"));

        assertThat(ran).containsExactly("hold", "other");
        assertThat(node.stats().held()).isLessThanOrEqualTo(3);
        release.countDown();
        assertThat(get(held.get(19))).contains("narrow");
    }

    @Test
    void aPoolThatWouldDiscardTasksLosesNoneOfTheCluster() throws Exception {
        TaskPool tiny = own(TaskPool.builder("tiny")
                .threads(1)
                .queueCapacity(1)
                .whenFull(Overflow.discard())
                .build());
        Cluster node = start(host(tiny).handle(ECHO, this::record));

        getAll(IntStream.range(0, 200)
                .mapToObj(i -> node.withKey(i).submit(ECHO, ""))
                .toList());

        assertThat(ran).hasSize(200);
    }

    @Test
    void tasksThatANodeTookTooHopefullyGoToOneWithRoom() throws Exception {
        Cluster hub = hub();
        Cluster busy = start(guest(hub.url(), pool(1)).handle(ECHO, this::hold));
        getAll(IntStream.range(0, 500).mapToObj(i -> hub.submit(ECHO, "quick")).toList());
        hub.execute(ECHO, "hold");
        await().until(() -> ran.contains("hold"));
        List<ClusterFuture<String>> stuck =
                IntStream.range(0, 100).mapToObj(i -> hub.submit(ECHO, "stuck")).toList();
        stored(stuck.get(99));
        await().until(() -> busy.stats().held() > 2);

        start(guest(hub.url()).handle(ECHO, this::record));

        getAll(stuck);
        assertThat(ran).filteredOn("stuck"::equals).hasSize(100);
    }

    @Test
    void aCallbackMayWaitForAnotherTask() throws Exception {
        Cluster node = start(host().manualStart().handle(ECHO, this::record));
        CompletableFuture<String> nested =
                node.submit(ECHO, "a").thenApply(a -> a + node.submit(ECHO, "b").join());
        node.start();

        assertThat(get(nested)).isEqualTo("ab");
    }

    @Test
    void namesStayTextAndClustersOnOneBrokerStayApart() throws Exception {
        String odd = "a.# *::'\"é/\n";
        TaskType<String, String> wild = TaskType.of("#", String.class, String.class);
        TaskType<String, String> dotted = TaskType.of(odd, String.class, String.class);
        Cluster hub = start(host().listen(0).handle(wild, data -> "hub"));
        Cluster guest = start(Cluster.builder(odd, pool(1))
                .connect(hub.url())
                .handle(wild, data -> "guest")
                .handleTask(dotted, task -> task.id() + task.key().orElseThrow()));

        assertThat(get(guest.withId(odd).withKey(odd).submit(dotted, ""))).isEqualTo(odd + odd);
        assertThat(get(guest.submit(wild, ""))).isEqualTo("guest");
        assertThat(get(hub.withId(odd).submit(wild, ""))).isEqualTo("hub");
    }
}
