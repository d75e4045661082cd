package io.millrace.groups;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.untilCollected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 27. */
class TenantTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private final List<String> ran = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void tenantsTakeTurnsInAGroupOrOnThePool(boolean onPool) {
        TaskPool pool = pools.create(b -> b.threads(1));
        Submitter shared = onPool ? pool : pool.group("db", g -> {});
        Gate gate = pools.occupy(shared, 1);
        for (String task : List.of("a1", "a2", "a3", "a4", "b1", "b2", "c1")) {
            Submitter view = shared.withTenant(task.substring(0, 1));
            if (task.endsWith("2")) {
                view.submit(() -> ran.add(task));
            } else {
                view.execute(() -> ran.add(task));
            }
        }

        gate.open();
        Pools.awaitIdle(pool);

        assertThat(ran).containsExactly("a1", "b1", "c1", "a2", "b2", "a3", "a4");
    }

    @Test
    void aLoopLetsAnotherTenantHaveItsTurn() {
        TaskGroup group = pools.create().group("db", g -> g.limit(4));
        int calls = 400;
        Semaphore answers = new Semaphore(0);
        AtomicInteger begun = new AtomicInteger();
        TaskFuture<?> loop = group.withTenant("large").forEach(0, calls, i -> {
            begun.incrementAndGet();
            Waits.unchecked(() -> {
                boolean unused = answers.tryAcquire(1, TimeUnit.HOURS);
            });
            LockSupport.parkNanos(1_000_000); // Longer than a chunk.
        });
        Waits.until("the loop has every place", () -> begun.get() == 4);
        TaskFuture<Integer> small = group.withTenant("small").submit(begun::get);

        answers.release(calls);

        assertThat(Waits.result(small)).isLessThan(calls / 2);
        Waits.result(loop);
        assertThat(begun).hasValue(calls);
    }

    @Test
    void thePlaceThatATenantsTaskFreesGoesToItsMostUrgentTask() {
        TaskPool pool = pools.create(b -> b.aging(Duration.ofHours(1)));
        TaskGroup group = pool.group("db", g -> g.limit(1).limitPerTenant(1));
        Submitter tenant = group.withTenant("a");
        Gate gate = pools.occupy(tenant, 1);
        tenant.withPriority(Priority.HIGH).execute(() -> ran.add("high"));
        assertThat(group.activeTenants()).isOne(); // This sorts it by tenant.
        tenant.execute(() -> ran.add("normal"));

        gate.open();
        Pools.awaitIdle(pool);

        assertThat(ran).containsExactly("high", "normal");
    }

    @Test
    void aLoneTenantUsesTheWholeLimitUnlessItHasOneOfItsOwn() {
        TaskPool pool = pools.create();
        pools.occupy(pool.group("open", g -> g.limit(4)).withTenant("a"), 4).open();
        TaskGroup capped = pool.group("capped", g -> g.limit(4).limitPerTenant(2));
        Gate gate = pools.gate();
        for (int i = 0; i < 10; i++) {
            capped.withTenant("a").execute(gate);
        }

        gate.awaitArrivals(2);

        assertThat(result(capped.withTenant("b").submit(() -> "ran"))).isEqualTo("ran");
        stays(() -> assertThat(gate.arrivals()).isEqualTo(2));
        capped.reconfigure(g -> g.limitPerTenant(3));
        gate.awaitArrivals(3);
        gate.open();
    }

    @ParameterizedTest
    @ValueSource(strings = {"group", "pool", "keys"})
    void theTenantThatFloodsMeetsThePolicyAndTheOthersGetIn(String where) {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(40).whenFull(Overflow.reject()));
        Submitter shared = where.equals("pool") ? pool : pool.group("db", g -> {});
        pool.pause();
        IntFunction<Submitter> flood =
                i -> where.equals("keys") ? shared.withTenant("flood").withKey(i % 3) : shared.withTenant("flood");

        assertThat(IntStream.range(0, 100)
                        .filter(i -> flood.apply(i).tryExecute(() -> {}))
                        .count())
                .isEqualTo(40);

        for (int other = 0; other < 30; other++) {
            shared.withTenant(other).execute(() -> {});
        }
        assertThatThrownBy(() -> flood.apply(0).execute(() -> {})).isInstanceOf(TaskRejectedException.class);
        assertThat(IntStream.range(30, 100)
                        .filter(other -> shared.withTenant(other).tryExecute(() -> {}))
                        .count())
                .as("up to twice the capacity")
                .isEqualTo(10);
    }

    @Test
    void discardOldestDropsTheFloodersOwnTasks() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("db", g -> g.limit(1).queueCapacity(4).whenFull(Overflow.discardOldest()));
        group.pause();
        group.withTenant("quiet").execute(() -> ran.add("quiet"));

        IntStream.range(0, 10).forEach(i -> group.withTenant("flood").execute(() -> ran.add("flood" + i)));

        group.resume();
        Pools.awaitIdle(pool);
        assertThat(ran).containsExactly("quiet", "flood7", "flood8", "flood9");
    }

    @Test
    void anIdleTenantHoldsNoMemory() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("db", g -> g.limitPerTenant(1));
        Object tenant = new Object();
        WeakReference<Object> reference = new WeakReference<>(tenant);
        group.pause();
        group.withTenant(tenant).execute(() -> {});
        group.withTenant(tenant).withKey("key").submit(() -> {});
        group.withTenant(tenant).withKey("key").submit(() -> {}).cancel(false);
        assertThat(group.activeTenants()).isOne();

        group.resume();
        Pools.awaitIdle(pool);
        tenant = null;

        untilCollected(reference);
        assertThat(group.activeTenants()).isZero();
    }

    @Test
    void aTenantWhoseEqualsThrowsStopsNobody() {
        record Broken(int number) {
            @Override
            public boolean equals(Object other) {
                throw new IllegalStateException();
            }

            @Override
            public int hashCode() {
                return 1;
            }
        }
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("db", g -> g.limit(1));
        group.pause();
        List<TaskFuture<Integer>> futures = IntStream.range(0, 3)
                .mapToObj(i -> group.withTenant(new Broken(i)).submit(() -> i))
                .toList();

        group.resume();

        assertThat(futures.stream().map(Waits::result)).containsExactly(0, 1, 2);
    }

    @Test
    void aFloodOfTinyTasksLeavesTheCountsAndTheRoomExact() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("g", g -> g.limit(2).queueCapacity(2_000));
        LongAdder ran = new LongAdder();
        for (int i = 0; i < 200_000; i++) {
            group.withTenant(i % 100).execute(ran::increment);
        }
        Pools.awaitIdle(pool);

        assertThat(ran.sum()).isEqualTo(200_000);
        assertThat(group.stats().completed()).isEqualTo(200_000);
        assertThat(group.stats().queued()).isZero();
        group.pause();
        int accepted = 0;
        while (group.withTenant("flood").tryExecute(() -> {})) {
            accepted++;
        }
        assertThat(accepted).isEqualTo(2_000);
        group.resume();
    }
}
