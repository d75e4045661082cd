package io.millrace.contract;

import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Guarantee 5: the pool keeps no finished or cancelled task reachable. */
class RetentionTest extends ContractTest {
    private final Queue<WeakReference<?>> watched = new ConcurrentLinkedQueue<>();

    private <T> T watch(T object) {
        watched.add(new WeakReference<>(object));
        return object;
    }

    private Runnable watchedTask() {
        return watch(new AtomicInteger())::incrementAndGet;
    }

    private void assertAllCollected() {
        assertThat(watched).isNotEmpty();
        watched.stream().filter(reference -> !reference.refersTo(null)).forEach(Waits::untilCollected);
    }

    @Test
    void aTimerCancelledAmongManyIsReleased() {
        TaskPool pool = pools.create();
        repeat(10_000, () -> pool.schedule(() -> {}, 1, TimeUnit.HOURS));
        // Twice, since the timer thread may still be starting at first, and sleeps for long only after that.
        repeat(2, () -> {
            assertThat(watch(pool.schedule(watchedTask(), 1, TimeUnit.HOURS)).cancel(false))
                    .isTrue();
            assertAllCollected();
        });
        pool.shutdownNow();
    }

    @Test
    void finishedTasksAndTheirResultsAreReleased() {
        for (Config config : Config.lossless()) {
            TaskPool pool = pools.create(config);
            for (Priority priority : Priority.values()) {
                Submitter view = pool.withPriority(priority);
                repeat(50, () -> {
                    view.execute(watchedTask());
                    view.withName("named").execute(watchedTask());
                    watch(view.submit(watchedTask(), watch(new Object())));
                    view.execute(() -> view.execute(watchedTask()));
                    view.execute(() -> watch(view.fork(watchedTask())).join());
                });
            }
            awaitIdle(pool);
        }
        assertAllCollected();
    }

    @Test
    void finishedTasksAreReleasedWhileTheirWorkersAreBusyAgain() {
        TaskPool pool = pools.create(b -> b.threads(2));
        pool.pause();
        repeat(100, () -> pool.execute(watchedTask()));
        pool.resume();
        awaitIdle(pool);
        pools.occupy(pool, 2);
        assertAllCollected();
    }

    @Test
    void aCancelledTaskIsReleasedThoughTheQueueStandsStill() {
        TaskPool pool = pools.create(b -> b.threads(1));
        pools.occupy(pool, 1);
        pool.execute(NOTHING);
        repeat(100, () -> pool.submit(watchedTask()).cancel(false));
        pool.execute(NOTHING);
        assertAllCollected();
    }

    @Test
    void cancelledFuturesDoNotPileUpInAQueueThatStandsStill() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(8));
        pools.occupy(pool, 1);
        pool.execute(NOTHING);
        repeat(100, () -> watch(pool.submit(MUST_NOT_RUN)).cancel(false));
        repeat(100_000, () -> pool.submit(MUST_NOT_RUN).cancel(false));
        assertAllCollected();
    }

    @Test
    void aFutureThatIsKeptDoesNotKeepItsTask() {
        TaskPool pool = pools.create();
        List<TaskFuture<?>> futures = List.of(pool.submit(watchedTask()), pool.fork(watchedTask()));
        awaitIdle(pool);
        assertAllCollected();
        assertThat(futures).allMatch(Future::isDone);
    }

    @Test
    void droppedAndHandedBackTasksAreReleased() {
        TaskPool pool = pools.create(b -> b.queueCapacity(4).whenFull(Overflow.discardOldest()));
        pool.pause();
        repeat(20, () -> pool.execute(watchedTask()));
        assertThat(pool.shutdownNow().size()).isEqualTo(4);
        assertAllCollected();
    }

    @Test
    void aFailureThatWasReadIsReleased() {
        TaskPool pool = pools.create();
        failure(pool.submit(failing(watch(new IOException()))));
        assertAllCollected();
    }

    @Test
    void aTerminatedPoolIsReleased() {
        closeAfterUse(watch(TaskPool.builder(Pools.uniqueName()).build()));
        assertAllCollected();
    }

    private static void closeAfterUse(TaskPool pool) {
        try (pool) {
            failure(pool.submit(failing(new IOException())));
            result(pool.schedule(NOTHING, Duration.ofMillis(1)));
        }
    }
}
