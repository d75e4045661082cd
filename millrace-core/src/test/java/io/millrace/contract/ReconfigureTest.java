package io.millrace.contract;

import static io.millrace.Priority.LOW;
import static io.millrace.TaskRejectedException.Reason.QUEUE_FULL;
import static io.millrace.testing.Pools.CORES;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import io.millrace.PoolConfig;
import io.millrace.Sizing;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskListener;
import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Gate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.Phaser;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@link TaskPool#reconfigure}: one validated step that loses nothing. */
class ReconfigureTest extends ContractTest {
    @Test
    void itStartsFromTheCurrentSettings() {
        TaskPool pool = pools.create(b -> b.threads(1, 3).queueCapacity(9));
        PoolConfig before = pool.config();
        pool.reconfigure(b -> b.aging(Duration.ofSeconds(2)));
        pool.reconfigure(b -> b.whenFull(Overflow.reject()));
        assertThat(pool.config())
                .hasToString(before.toBuilder()
                        .aging(Duration.ofSeconds(2))
                        .whenFull(Overflow.reject())
                        .toConfig()
                        .toString());
        assertThat(before.aging()).hasMillis(100);
    }

    @Test
    void allOfAChangeAppliesOrNone() {
        TaskPool pool = pools.create(b -> b.threads(1));
        String before = pool.config().toString();
        Map<String, Consumer<PoolBuilder>> refused = Map.of(
                "queueCapacity", b -> b.queueCapacity(-1),
                "daemon", b -> b.daemon(true),
                "threadFactory", b -> b.threadFactory(Thread::new),
                "onFailure", b -> b.onFailure(failure -> {}),
                "listener", b -> b.listener(new TaskListener() {}),
                "propagate", b -> b.propagate(new ThreadLocal<String>()));
        refused.forEach((setting, change) -> assertThatIllegalArgumentException()
                .isThrownBy(() -> pool.reconfigure(b -> change.accept(b.threads(4))))
                .withMessageContaining(setting));
        assertThat(pool.config()).hasToString(before);
        assertThat(pool.stats().threads()).isEqualTo(1);
    }

    @Test
    void concurrentChangesAreNotLost() {
        TaskPool pool = pools.create(b -> b.queueCapacity(0));
        pools.race(
                4,
                i -> repeat(
                        100,
                        () -> pool.reconfigure(b ->
                                b.queueCapacity(b.toConfig().queueCapacity().orElseThrow() + 1))));
        assertThat(pool.config().queueCapacity()).hasValue(400);
    }

    @Test
    void growingStartsWaitingWork() {
        TaskPool pool = pools.create(b -> b.threads(1).sizing(Sizing.whenQueueFull()));
        Gate gate = pools.occupy(pool, 1);
        repeat(CORES + 5, () -> pool.execute(gate));
        pool.reconfigure(b -> b.threads(CORES + 3));

        gate.awaitArrivals(CORES + 3);
        pool.reconfigure(b -> b.threads(0, CORES + 6).sizing(Sizing.eager()));
        gate.awaitArrivals(CORES + 6);
    }

    @Test
    void shrinkingInterruptsAndLosesNothing() {
        TaskPool pool = pools.create(b -> b.threads(4));
        Gate running = pools.gate();
        Gate queued = pools.gate();
        Phaser together = new Phaser(4);
        repeat(
                4,
                () -> pool.execute(() -> {
                    together.arriveAndAwaitAdvance();
                    repeat(10, () -> pool.execute(queued));
                    running.run();
                }));
        running.awaitArrivals(4);
        pool.reconfigure(b -> b.threads(1));
        running.open();
        queued.awaitArrivals(1);
        stays(() -> assertThat(queued.arrivals()).isEqualTo(1));
        queued.open();
        awaitThreads(pool, 1);
        awaitIdle(pool);
        assertThat(queued.arrivals()).isEqualTo(40);
        assertThat(running.interrupts() + queued.interrupts()).isZero();
    }

    @Test
    void idleWorkersFollowALowerMaximumAndAShorterKeepAlive() {
        TaskPool pool = pools.create(b -> b.threads(4).keepAlive(FOREVER));
        pool.reconfigure(b -> b.threads(0, 2));
        awaitThreads(pool, 2);
        pool.reconfigure(b -> b.keepAlive(Duration.ofMillis(1)));
        awaitThreads(pool, 0);
    }

    @Test
    void aPoolShrunkToOneThreadKeepsSubmissionOrder() {
        TaskPool pool = pools.create(b -> b.threads(3));
        pool.reconfigure(b -> b.threads(1));
        Queue<Integer> order = new ConcurrentLinkedQueue<>();
        pool.execute(() -> range(500).forEach(i -> pool.execute(() -> order.add(i))));
        awaitIdle(pool);
        assertThat(order).containsExactlyElementsOf(range(500));
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 65_536})
    void aCapacityLoweredBeneathTheBacklogStaysABound(int before) {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(before));
        pools.occupy(pool, 1);
        List<TaskFuture<?>> backlog = new ArrayList<>();
        repeat(6, () -> backlog.add(pool.submit(NOTHING)));
        pool.reconfigure(b -> b.queueCapacity(3));
        assertThat(backlog).noneMatch(Future::isDone);
        for (int i = 0; i < 4; i++) {
            assertThat(pool.tryExecute(MUST_NOT_RUN)).isFalse();
            backlog.get(i).cancel(false);
        }
        assertThat(fill(pool, NOTHING)).isEqualTo(1);
    }

    @Test
    void moreRoomOfAnyKindLetsAWaitingSubmitterIn() {
        List<Consumer<PoolBuilder>> changes =
                List.of(b -> b.queueCapacity(1), PoolBuilder::unboundedQueue, b -> b.threads(0, 2));
        for (Consumer<PoolBuilder> change : changes) {
            TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0).whenFull(Overflow.block()));
            pools.occupy(pool, 1);
            Actor<Void> submitter = pools.run(() -> pool.execute(NOTHING)).awaitWaiting();
            pool.reconfigure(change);
            submitter.result();
        }
    }

    @Test
    void aViewMadeEarlierFollowsTheNewPolicy() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0));
        Submitter view = pool.withPriority(LOW);
        pools.occupy(pool, 1);
        pool.reconfigure(b -> b.whenFull(Overflow.reject()));
        assertRefused(QUEUE_FULL, () -> view.execute(MUST_NOT_RUN));
    }

    @Test
    void aShorterAgingAppliesToTasksThatAlreadyWait() {
        TaskPool pool = pools.create(b -> b.threads(1).aging(FOREVER));
        Gate gate = pools.occupy(pool, 1);
        TaskFuture<?> low = pool.withPriority(LOW).submit(NOTHING);
        pool.execute(new Runnable() {
            @Override
            public void run() {
                if (!low.isDone()) {
                    pool.execute(this);
                }
            }
        });
        gate.open();
        stays(() -> assertThat(low).isNotDone());
        pool.reconfigure(b -> b.aging(Duration.ofMillis(1)));
        result(low);
    }

    @Test
    void aTerminatedPoolStartsNoThread() {
        TaskPool pool = pools.create();
        pool.close();
        pool.reconfigure(b -> b.threads(3));
        assertThat(pool.stats().threadsStarted()).isZero();
    }
}
