package io.millrace.groups;

import static io.millrace.Priority.HIGH;
import static io.millrace.Priority.LOW;
import static io.millrace.testing.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Sizing;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Guarantee 26. The shares themselves are tested on a passed-in clock, in {@code FairSharesTest}. */
class GroupSharesTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private final List<String> ran = new CopyOnWriteArrayList<>();

    @Test
    void priorityComesBeforeShares() {
        TaskPool pool = pools.create(b -> b.threads(1).aging(Duration.ofHours(1)));
        TaskGroup heavy = pool.group("heavy", g -> g.weight(1000));
        TaskGroup light = pool.group("light", g -> {});
        Gate gate = pools.occupy(heavy, 1);
        heavy.withPriority(LOW).execute(() -> ran.add("low"));
        pool.execute(() -> ran.add("normal"));
        light.withPriority(HIGH).execute(() -> ran.add("high"));

        gate.open();
        Pools.awaitIdle(pool);

        assertThat(ran).containsExactly("high", "normal", "low");
    }

    @ParameterizedTest
    @CsvSource({"group, group", "pool, group", "group, pool", "tenant, pool", "pool, tenant"})
    void aFloodOfLongTasksDoesNotKeepOthersWaitingForItsEnd(String floodKind, String quietKind) {
        TaskPool pool = pools.create(b -> b.threads(1));
        Submitter flood = submitter(pool, floodKind, "flood");
        Submitter quiet = submitter(pool, quietKind, "quiet");
        AtomicInteger floodRuns = new AtomicInteger();
        Gate gate = pools.occupy(flood, 1);
        for (int i = 0; i < 50_000; i++) {
            flood.execute(() -> {
                if (ran.isEmpty()) {
                    floodRuns.incrementAndGet();
                    LockSupport.parkNanos(1_000_000);
                }
            });
        }
        TaskFuture<?> other = quiet.submit(() -> ran.add("quiet"));

        gate.open();
        result(other);

        assertThat(floodRuns.get()).isLessThanOrEqualTo(2);
    }

    private static Submitter submitter(TaskPool pool, String kind, String name) {
        return switch (kind) {
            case "group" -> pool.group(name, g -> {});
            case "tenant" -> pool.withTenant(name);
            default -> pool;
        };
    }

    @Test
    void aGroupThatHasHeldTheThreadForLongYieldsToOneWithAGreaterWeight() {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskGroup slow = pool.group("slow", g -> {});
        TaskGroup quick = pool.group("quick", g -> g.weight(1_000_000));
        pool.pause();
        for (int i = 0; i < 5; i++) {
            slow.execute(() -> {
                ran.add("slow");
                LockSupport.parkNanos(5_000_000);
            });
        }
        for (int i = 0; i < 50; i++) {
            quick.execute(() -> ran.add("quick"));
        }

        pool.resume();
        Pools.awaitIdle(pool);

        assertThat(ran.subList(0, 51)).containsOnlyOnce("slow");
    }

    @Test
    void anUrgentTaskOfAGroupGetsASpareThread() {
        TaskPool pool = pools.create(b -> b.sizing(Sizing.whenQueueFull(2)));
        Gate gate = pools.occupy(pool, 2);

        assertThat(result(pool.withTenant("a").withPriority(HIGH).submit(() -> "ran")))
                .isEqualTo("ran");

        gate.open();
    }
}
