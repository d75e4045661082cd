package io.millrace.contract;

import static io.millrace.testing.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The overflow policies, where they meet groups, keys, timeouts and a change of policy. */
class OverflowCornersTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private final List<String> ran = new CopyOnWriteArrayList<>();

    private TaskPool onePlace(Overflow policy) {
        return pools.create(b -> b.threads(1).queueCapacity(1).whenFull(policy));
    }

    @Test
    void aCallerRunsAGroupsTaskUnderAPermitAndWaitsIfThereIsNone() {
        TaskPool pool = onePlace(Overflow.reject());
        TaskGroup db = pool.group("db", g -> g.limit(1).queueCapacity(0).whenFull(Overflow.callerRuns()));
        Gate worker = pools.occupy(pool, 1);
        Gate inCaller = pools.gate();

        Actor<Void> first = pools.run(() -> db.execute(inCaller));
        assertThat(inCaller.awaitArrivals(1).threads()).containsExactly(first.thread());
        Actor<Void> second =
                pools.run(() -> db.execute(() -> ran.add("second"))).awaitWaiting();
        assertThat(ran).isEmpty();

        inCaller.open();
        worker.open();
        second.result();
        Pools.awaitIdle(pool);
        assertThat(ran).containsExactly("second");
        assertThat(db.stats().completed()).isEqualTo(2);
    }

    @Test
    void aCallerWhoseKeyIsTakenWaitsForItsTurn() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0).whenFull(Overflow.callerRuns()));
        Gate holder = pools.occupy(pool.withKey("k"), 1);

        Actor<Void> caller = pools.run(() -> pool.withKey("k").execute(() -> ran.add("next")))
                .awaitWaiting();
        assertThat(ran).isEmpty();
        holder.open();

        caller.result();
        Pools.awaitIdle(pool);
        assertThat(ran).containsExactly("next");
    }

    @Test
    void theJdksDelayThreadRunsNoTaskAsItsCaller() {
        TaskPool pool = onePlace(Overflow.callerRuns());
        Gate gate = pools.occupy(pool, 1);
        pool.execute(() -> {});
        CompletableFuture<Thread> thread = new CompletableFuture<>();

        CompletableFuture.delayedExecutor(1, TimeUnit.MILLISECONDS, pool)
                .execute(() -> thread.complete(Thread.currentThread()));
        Waits.until("it has passed the capacity", () -> pool.stats().queued() == 2);
        gate.open();

        assertThat(Pools.owns(pool, result(thread))).isTrue();
    }

    @Test
    void discardOldestAlsoDropsATaskFromBeforeThatPolicy() {
        TaskPool pool = onePlace(Overflow.reject());
        Gate gate = pools.occupy(pool, 1);
        pool.execute(() -> ran.add("old"));
        pool.reconfigure(b -> b.whenFull(Overflow.discardOldest()));

        pool.execute(() -> ran.add("new"));
        gate.open();

        Pools.awaitIdle(pool);
        assertThat(ran).containsExactly("new");
        assertThat(pool.stats().dropped()).isOne();
    }

    @Test
    void discardOldestDropsATaskThatWaitsForItsKeyIfThereIsNoOther() {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(2).whenFull(Overflow.discardOldest()));
        Submitter key = pool.withKey("k");
        pool.pause();
        // A continuation is never dropped, and its key is not stuck while no worker holds it.
        key.asContinuation().execute(() -> ran.add("first"));
        TaskFuture<?> behind = key.submit(() -> ran.add("behind"));

        pool.execute(() -> ran.add("new"));
        pool.resume();

        Pools.awaitIdle(pool);
        assertThat(behind).isCancelled();
        assertThat(ran).containsExactlyInAnyOrder("first", "new");
    }

    @Test
    void aTaskThatAHandlerTakesOverLosesItsTimeouts() {
        List<Runnable> taken = new CopyOnWriteArrayList<>();
        TaskPool pool = onePlace(Overflow.handler((task, full) -> taken.add(task)));
        Gate gate = pools.occupy(pool, 1);
        pool.execute(() -> {});

        TaskFuture<String> late = pool.withQueueTimeout(Duration.ofNanos(1)).submit(() -> "ran");
        TaskFuture<String> slow = pool.withRunTimeout(Duration.ofNanos(1)).submit(() -> {
            Thread.sleep(50);
            return "ran";
        });
        taken.forEach(Runnable::run);

        assertThat(List.of(late, slow)).map(Waits::result).containsOnly("ran");
        gate.open();
    }

    @Test
    void theUnreadFailureOfATaskThatAHandlerRanIsReported() {
        List<Runnable> taken = new CopyOnWriteArrayList<>();
        TaskPool pool = onePlace(Overflow.handler((task, full) -> taken.add(task)));
        Gate gate = pools.occupy(pool, 1);
        pool.execute(() -> {});

        pool.submit(() -> Integer.parseInt("unread"));
        taken.forEach(Runnable::run);
        gate.open();
        pool.close();

        assertThat(pools.takeFailure().cause()).isInstanceOf(NumberFormatException.class);
    }

    @Test
    void aWorkerIsACallerToo() {
        TaskPool pool = onePlace(Overflow.callerRuns());

        result(pool.submit(() -> {
            pool.execute(() -> ran.add("queued"));
            pool.execute(() -> ran.add("in the caller"));
            assertThat(ran).containsExactly("in the caller");
        }));
    }
}
