package io.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Handlers in groups and on virtual threads, and how work finds the node that has room. */
class RoomTest extends Rig {
    private Cluster worker(Cluster hub, TaskPool pool, TaskGroup group, Handler<String, String> handler) {
        return start(guest(hub.url(), pool).handle(ECHO, handler, options -> options.runOn(group)));
    }

    private static List<ClusterFuture<String>> submit(ClusterSubmitter to, int count, String data) {
        return IntStream.range(0, count).mapToObj(i -> to.submit(ECHO, data)).toList();
    }

    @Test
    void aGroupsLimitIsReachedAndHoldsAcrossTypesAndKeys() throws Exception {
        TaskPool pool = pool(8);
        TaskGroup group = pool.group("db", g -> g.limit(3).queueCapacity(0).whenFull(Overflow.callerRuns()));
        AtomicInteger running = new AtomicInteger();
        AtomicInteger peak = new AtomicInteger();
        Handler<String, String> counting = data -> {
            peak.accumulateAndGet(running.incrementAndGet(), Math::max);
            hold(data);
            running.decrementAndGet();
            return data;
        };
        TaskType<String, String> free = TaskType.of("free", String.class, String.class);
        Cluster node = start(host(pool)
                .handle(ECHO, counting, options -> options.runOn(group))
                .handle(OTHER, counting, options -> options.runOn(group))
                .handle(free, data -> data));

        List<ClusterFuture<String>> futures = IntStream.range(0, 200)
                .mapToObj(i -> (i % 3 == 0 ? node.withKey(i % 10) : node).submit(i % 2 == 0 ? ECHO : OTHER, "hold"))
                .toList();
        await().until(() -> running.get() == 3);
        get(node.submit(free, ""));
        release.countDown();

        getAll(futures);
        assertThat(peak).hasValue(3);
        assertThat(ran).hasSize(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"group", "pool", "group that other work fills", "rate"})
    void everyTaskThatWaitsGoesToANodeWithRoom(String full) throws Exception {
        Cluster hub = hub();
        TaskPool pool = pool(full.equals("pool") ? 1 : 4);
        TaskGroup group = pool.group("db", g -> {
            if (full.equals("rate")) {
                g.rate(1, Duration.ofDays(1));
            } else {
                g.limit(1);
            }
        });
        start(guest(hub.url(), pool)
                .handle(ECHO, this::hold, options -> options.runOn(full.equals("pool") ? pool : group)));
        if (full.contains("other work")) {
            Future<String> unused = group.submit(() -> hold("hold"));
        } else {
            hub.execute(ECHO, "hold");
        }
        await().until(() -> !ran.isEmpty());
        List<ClusterFuture<String>> futures = submit(hub, 10, "here");
        ClusterFuture<String> urgent = hub.withPriority(Priority.HIGH).submit(ECHO, "here");
        await().until(() -> pool.stats().queued() >= 2);

        TaskPool other = pool(2);
        worker(hub, other, other.group("db", g -> g.limit(1)), data -> "there");

        assertThat(get(urgent)).isEqualTo("there");
        for (ClusterFuture<String> future : futures) {
            assertThat(get(future)).isEqualTo("there");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPausedNodeLeavesItsTasksToOthersAndKeepsKeysInOrder(boolean wholePool) throws Exception {
        KeyOrder order = new KeyOrder();
        Cluster hub = hub();
        TaskPool pool = pool(2);
        TaskGroup group = pool.group("db", g -> g.limit(2));
        Cluster paused = worker(hub, pool, group, data -> "here" + (data.isEmpty() ? "" : order.run(data)));
        getAll(submit(hub, 200, ""));
        (wholePool ? (Runnable) pool::pause : (Runnable) group::pause).run();
        List<ClusterFuture<String>> plain = submit(hub, 50, "");
        List<ClusterFuture<String>> keyed = IntStream.range(0, 200)
                .mapToObj(i -> order.submit(hub, ECHO, i % 40))
                .toList();
        await().until(() -> paused.stats().held() > 200);

        Cluster other = start(guest(hub.url()).handle(ECHO, data -> data.isEmpty() ? "" : order.run(data)));

        getAll(plain);
        getAll(keyed);
        assertThat(paused.stats().completed()).isEqualTo(200);
        other.close();
        pool.resume();
        group.resume();
        assertThat(get(hub.submit(ECHO, ""))).isEqualTo("here");
        assertThat(get(order.submit(hub, ECHO, 0))).isEqualTo("here");
        order.assertEachRanOnceInOrder();
    }

    @Test
    void cancellingAGroupsWaitingTasksLosesNoneOfTheClusters() throws Exception {
        TaskPool pool = pool(2);
        TaskGroup group = pool.group("db", g -> g.limit(1));
        group.pause();
        Cluster node = start(host(pool).handle(ECHO, this::record, options -> options.runOn(group)));
        ClusterFuture<String> future = node.submit(ECHO, "kept");
        await().until(() -> group.cancelWaiting() == 1);

        group.resume();

        assertThat(get(future)).isEqualTo("kept");
        assertThat(ran).containsExactly("kept");
    }

    @Test
    void thePrefetchFollowsAGroupsLimitRateAndPause() {
        TaskPool pool = pool(1);
        TaskGroup group = pool.group("db", g -> g.limit(80));
        Prefetch prefetch = new Prefetch(new Room(group, pool));
        IntStream.range(0, 40).forEach(i -> prefetch.started());
        assertThat(prefetch.target()).isEqualTo(11);

        group.reconfigure(g -> g.limit(40));
        prefetch.look(0);
        assertThat(prefetch.target()).isEqualTo(1);

        prefetch.stopped(1_000);
        group.reconfigure(g -> g.rate(500, Duration.ofSeconds(1)));
        prefetch.look(0);
        assertThat(prefetch.target()).isEqualTo(5);

        group.pause();
        prefetch.look(0);
        assertThat(prefetch.target()).isZero();
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void onVirtualThreadsMoreRunAtOnceThanAPoolHasWorkersAndKeysKeepTheirOrder() throws Exception {
        KeyOrder order = new KeyOrder();
        TaskPool pool = own(TaskPool.builder("virtual").virtualThreads().build());
        Cluster node = start(host(pool)
                .handle(ECHO, data -> hold(data) + Thread.currentThread())
                .handle(OTHER, order::run));
        List<ClusterFuture<String>> held = submit(node, 1_000, "hold");
        await().until(() -> ran.size() == 1_000);

        getAll(IntStream.range(0, 500)
                .mapToObj(i -> order.submit(node, OTHER, i % 20))
                .toList());
        assertThat(failureOf(node.withRunTimeout(Duration.ofMillis(1)).submit(ECHO, "hold")))
                .hasMessageContaining("run timeout");
        release.countDown();

        getAll(held);
        assertThat(get(held.get(0))).contains("VirtualThread");
        order.assertEachRanOnceInOrder();
    }

    @Test
    void theDataOfRunningTasksIsBoundedHoweverManyThreadsThereAre() throws Exception {
        Cluster node = start(host(pool(400)).handle(ECHO, data -> hold("hold")));
        List<ClusterFuture<String>> futures = submit(node, 300, "x".repeat(Envelope.MAX_BYTES - 2));
        stored(futures.get(299));
        await().until(() -> ran.size() >= 256);

        await().during(Duration.ofMillis(500)).until(() -> ran.size() < 300);
        release.countDown();
        getAll(futures);
    }
}
