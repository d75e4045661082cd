package io.millrace.contract;

import static io.millrace.TaskRejectedException.Reason.SHUT_DOWN;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Priority;
import io.millrace.Resize;
import io.millrace.Sizing;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.TaskScope;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The rarer ways in: straight to a new thread, into a draining pool, and through a scope. */
class PlacementTest extends ContractTest {
    private final Queue<Object> ran = new ConcurrentLinkedQueue<>();

    /** It starts no second thread for ordinary tasks until its queue is full. */
    private TaskPool reluctantPool(int max) {
        return pools.create(b -> b.threads(1, max).sizing(Sizing.whenQueueFull(1)));
    }

    @Test
    void aLongLivedTaskStartsAheadOfTheQueueOnAThreadOfItsOwn() {
        TaskPool pool = reluctantPool(2);
        pools.occupy(pool, 1);
        TaskFuture<?> earlier = pool.submit(NOTHING);

        assertThat(result(pool.asLongLived().submit(earlier::isDone))).isFalse();

        assertThat(resizeReasons(pool)).contains(Resize.Reason.LONG_LIVED);
    }

    @Test
    void atTheMaximumItWaitsItsTurn() {
        TaskPool pool = reluctantPool(2);
        Gate first = pools.occupy(pool, 1);
        pools.occupy(pool.asLongLived(), 1);
        TaskFuture<?> earlier = pool.submit(NOTHING);
        TaskFuture<Boolean> longLived = pool.asLongLived().submit(earlier::isDone);

        first.open();

        assertThat(result(longLived)).isTrue();
    }

    @Test
    void itWaitsForItsKeyThoughAThreadIsToBeHad() {
        TaskPool pool = reluctantPool(2);
        Submitter keyed = pool.withKey("key");
        Gate first = pools.occupy(keyed, 1);
        TaskFuture<Boolean> longLived = keyed.asLongLived().submit(first::isOpen);
        stays(() -> assertThat(longLived).isNotDone());

        first.open();

        assertThat(result(longLived)).isTrue();
        awaitIdle(pool);
        assertThat(pool.stats().accepted()).isEqualTo(2);
    }

    @Test
    void itGetsNoThreadFromADrainingPool() {
        TaskPool pool = reluctantPool(2);
        pools.occupy(pool, 1);
        pool.shutdown();

        assertRefused(SHUT_DOWN, () -> pool.asLongLived().submit(MUST_NOT_RUN));

        assertThat(pool.stats().threadsStarted()).isOne();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void continuationsEnterADrainingPoolPastItsCapacityAndInOrder(boolean keyed) {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(1));
        Submitter view = (keyed ? pool.withKey("key") : pool).asContinuation();
        pools.occupy(pool, 1);
        Gate first = pools.occupy(view, 1);
        pool.shutdown();
        range(3).forEach(i -> view.execute(() -> ran.add(i)));
        TaskFuture<?> last = view.submit(NOTHING);

        first.open();

        result(last);
        assertThat(ran).containsExactly(0, 1, 2);
    }

    @Test
    void aContinuationWakesAParkedWorkerOfADrainingPoolUnlessItsKeyIsTaken() {
        TaskPool pool = pools.create(b -> b.threads(2));
        pools.occupy(pool.withKey("key"), 1);
        pool.shutdown();
        TaskFuture<?> held = pool.withKey("key").asContinuation().submit(NOTHING);

        result(pool.asContinuation().submit(NOTHING));

        assertThat(held).isNotDone();
    }

    @Test
    void aTimerThatIsDueAtOncePassesTheCapacity() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0));
        Gate gate = pools.occupy(pool, 1);
        pool.schedule(() -> ran.add("due"), Duration.ZERO);

        gate.open();

        awaitIdle(pool);
        assertThat(ran).containsExactly("due");
    }

    @Test
    void anUrgentTaskThatHasWaitedForItsKeyStillGoesFirst() {
        TaskPool pool = pools.create(b -> b.threads(2).aging(FOREVER));
        pools.occupy(pool, 1);
        Gate first = pools.occupy(pool.withKey("key"), 1);
        TaskFuture<?> ordinary = pool.submit(NOTHING);
        TaskFuture<Boolean> urgent =
                pool.withKey("key").withPriority(Priority.HIGH).submit(ordinary::isDone);

        first.open();

        assertThat(result(urgent)).isFalse();
    }

    @Test
    void tryExecuteInAScopeSaysWhetherThereWasRoom() throws Exception {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1));
        Gate gate = pools.occupy(pool, 1);
        try (TaskScope scope = pool.openScope()) {
            assertThat(scope.tryExecute(() -> ran.add("accepted"))).isTrue();
            assertThat(scope.tryExecute(MUST_NOT_RUN)).isFalse();
            gate.open();
            scope.join();
        }
        assertThat(ran).containsExactly("accepted");
    }

    @Test
    void aTaskStaysInItsScopeOnceItIsAccepted() {
        ExecutorService borrowed = pools.create().unowned();
        pools.occupy(borrowed, 1);

        borrowed.shutdown();

        assertThat(borrowed.isTerminated()).isFalse();
    }

    @Test
    void aTaskBehindItsKeyKeepsItsNameAndItsPriority() {
        TaskPool pool = pools.create();
        Submitter keyed = pool.withKey("key");
        Gate first = pools.occupy(keyed, 1);

        keyed.execute(NOTHING);
        keyed.withName("named").execute(throwing(new IllegalStateException()));
        keyed.withPriority(Priority.LOW).execute(NOTHING);

        assertThat(pool.stats().queued(Priority.LOW)).isEqualTo(1);
        first.open();
        assertThat(pools.takeFailure().taskName()).isEqualTo("named");
    }

    @Test
    void aWorkersOwnSubmissionWakesAnother() {
        TaskPool pool = pools.create(b -> b.threads(2));
        awaitIdle(pool);
        CountDownLatch childRan = new CountDownLatch(1);

        result(pool.submit(() -> {
            // Or the worker that was woken to follow this one could still be searching.
            Thread self = Thread.currentThread();
            Pools.threadsOf(pool).stream()
                    .filter(thread -> thread.getName().contains("worker") && thread != self)
                    .forEach(Waits::untilWaiting);
            pool.execute(childRan::countDown);
            Waits.await(childRan);
        }));
    }

    @Test
    void invokeAllQueuesASmallBatchBeforeItWakesAWorker() throws InterruptedException {
        Thread caller = Thread.currentThread();
        AtomicReference<TaskPool> watched = new AtomicReference<>();
        List<Long> queuedAtStart = new ArrayList<>();
        TaskPool pool = pools.create(b -> b.threads(1, 2).sizing(Sizing.eager()).threadFactory(body -> {
            if (watched.get() != null && Thread.currentThread() == caller) {
                queuedAtStart.add(watched.get().stats().queued());
            }
            return new Thread(body);
        }));
        pools.occupy(pool, 1);
        watched.set(pool);

        pool.invokeAll(Collections.nCopies(6, () -> "done"));

        assertThat(queuedAtStart).isSubsetOf(6L); // Empty if the supervisor started it.
    }
}
