package io.millrace.contract;

import static io.millrace.Priority.HIGH;
import static io.millrace.Priority.LOW;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Priority;
import io.millrace.Sizing;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Guarantee 11 for timers, and under spare threads. */
class DueTimerTest extends ContractTest {
    private final List<Object> order = new CopyOnWriteArrayList<>();
    private volatile boolean over;

    @AfterEach
    void endTheFlood() {
        over = true;
    }

    @ParameterizedTest
    @CsvSource({
        "1, HIGH, false",
        "1, NORMAL, false",
        "1, LOW, false",
        "2, NORMAL, false",
        "2, NORMAL, true",
        "2, LOW, true"
    })
    void aDueTimerGoesAheadOfTheWaitingTasksOfItsPriority(int threads, Priority priority, boolean keyed) {
        TaskPool pool = pools.create(b -> b.threads(threads));
        Submitter view = pool.withPriority(priority);
        pools.occupy(pool, threads - 1);
        Gate gate = pools.gate();
        pool.execute(() -> {
            repeat(50, () -> view.execute(() -> order.add("task")));
            gate.run();
        });
        gate.awaitArrivals(1);
        repeat(50, () -> view.execute(() -> order.add("task")));
        range(3).forEach(i -> (keyed ? view.withKey(i) : view).schedule(() -> order.add(i), 1, MILLISECONDS));
        until("the timers are due", () -> pool.stats().queued() == 103);

        gate.open();
        until("all have run", () -> order.size() == 103);

        assertThat(order.subList(0, 3)).containsExactly(0, 1, 2);
    }

    @Test
    void aLateTimerGetsASpareThreadBesideLongTasks() {
        TaskPool pool = pools.create(b -> b.sizing(Sizing.whenQueueFull()));
        pools.occupy(pool, Pools.CORES);

        result(pool.schedule(NOTHING, 1, MILLISECONDS));
    }

    @Test
    void butNotOfAHigherOne() {
        TaskPool pool = pools.create(b -> b.threads(1).aging(FOREVER));
        Gate gate = pools.occupy(pool, 1);
        pool.schedule(() -> order.add("timer"), 1, MILLISECONDS);
        pool.withPriority(HIGH).execute(() -> order.add("urgent"));
        until("the timer is due", () -> pool.stats().queued() == 2);
        gate.open();
        awaitIdle(pool);
        assertThat(order).containsExactly("urgent", "timer");
    }

    @ParameterizedTest
    @EnumSource
    void dueTimersDoNotStarveTasks(Priority priority) {
        TaskPool pool = pools.create(b -> b.threads(1));
        Submitter view = pool.withPriority(priority);
        Gate gate = pools.occupy(pool, 1);
        repeat(20, () -> view.execute(() -> order.add("task")));
        repeat(200, () -> view.schedule(() -> order.add("timer"), 1, MILLISECONDS));
        until("the timers are due", () -> pool.stats().queued() == 220);
        gate.open();
        awaitIdle(pool);
        assertThat(order.lastIndexOf("task")).isLessThan(60);
    }

    @Test
    void aDueTimerThatIsCancelledGivesItsPlaceBack() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1));
        pools.occupy(pool, 1);
        ScheduledFuture<?> timer = pool.schedule(MUST_NOT_RUN, 1, MILLISECONDS);
        until("the timer is due", () -> pool.stats().queued() == 1);
        timer.cancel(false);
        until("there is room", () -> pool.tryExecute(NOTHING));
    }

    @ParameterizedTest
    @MethodSource(Config.SIZINGS)
    void aFloodOfUrgentWorkThatHasSpareThreadsStarvesNothing(Sizing sizing) {
        TaskPool pool =
                pools.create(b -> b.threads(0, 4 * Pools.CORES).sizing(sizing).aging(Duration.ofMillis(5)));
        repeat(8 * Pools.CORES, () -> flood(pool.withPriority(HIGH)));
        until("a spare runs", () -> pool.stats().busyThreads() > Pools.CORES);

        result(pool.submit(NOTHING));
        result(pool.withPriority(LOW).submit(NOTHING));
        result(pool.schedule(NOTHING, 1, MILLISECONDS));
        over = true;
    }

    private void flood(Submitter submitter) {
        if (!over) {
            submitter.execute(() -> {
                flood(submitter);
                compute(Duration.ofMillis(10));
            });
        }
    }
}
