package io.millrace.internal.join;

import static io.millrace.testing.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Sizing;
import io.millrace.TaskFailure;
import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.worker.Worker;
import io.millrace.testing.Actor;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.lang.ref.WeakReference;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a wait for a future does to that future, and to the waiter's own pool. */
class FutureWaitTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private static TaskFuture<?> failAfter(TaskPool pool, Gate gate) {
        return pool.submit(() -> {
            gate.run();
            throw new IllegalStateException("boom");
        });
    }

    private static <T> Actor<T> parkedOn(TaskFuture<?> future, Actor<T> waiter) {
        Waits.until("it waits", () -> LockSupport.getBlocker(waiter.thread()) == future);
        return waiter;
    }

    @Test
    void readersThatGaveUpLeaveNothingBehindAndDoNotSilenceALaterFailure() {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        TaskFuture<?> future = failAfter(pool, gate);

        assertThatThrownBy(() -> future.get(1, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
        Actor<?> reader = parkedOn(future, pools.call(future::get));
        reader.thread().interrupt();
        assertThat(reader.failure()).isInstanceOf(InterruptedException.class);
        assertThat(((PoolFuture<?>) future).waiters().threads.isEmpty()).isTrue();

        gate.open();
        pool.close();
        assertThat(pools.takeFailures()).extracting(TaskFailure::kind).containsExactly(TaskFailure.Kind.UNREAD);
    }

    @Test
    void aFailureThatComesWhileItsReaderWaitsIsNotReported() {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        TaskFuture<?> future = failAfter(pool, gate);
        Actor<?> reader = parkedOn(future, pools.call(future::get));

        gate.open();
        pool.close();

        assertThat(reader.failure()).isInstanceOf(ExecutionException.class);
        assertThat(pools.takeFailures()).isEmpty();
    }

    @Test
    void aWaitThatReadsNothingKeepsItsTimeHeedsInterruptsAndLeavesAFailureUnread() throws Exception {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        TaskFuture<?> task = failAfter(pool, gate);
        PoolFuture<?> future = (PoolFuture<?>) task;

        assertThat(FutureWait.awaitWithoutSpinning(future, 0)).isFalse();
        assertThat(FutureWait.awaitWithoutSpinning(future, 1_000_000)).isFalse();
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> FutureWait.awaitWithoutSpinning(future, 0)).isInstanceOf(InterruptedException.class);
        Actor<Boolean> interrupted =
                parkedOn(task, pools.call(() -> FutureWait.awaitWithoutSpinning(future, LiveSettings.FOREVER)));
        interrupted.thread().interrupt();
        assertThat(interrupted.failure()).isInstanceOf(InterruptedException.class);

        Actor<Boolean> patient =
                parkedOn(task, pools.call(() -> FutureWait.awaitWithoutSpinning(future, LiveSettings.FOREVER)));
        gate.open();
        assertThat(patient.result()).isTrue();
        pool.close();
        assertThat(pools.takeFailures()).extracting(TaskFailure::kind).containsExactly(TaskFailure.Kind.UNREAD);
    }

    @Test
    void aWorkerThatWaitsForAnotherPoolIsReplacedWithNoHelpFromTheSizing() {
        TaskPool pool = pools.create(b -> b.threads(0, 2).sizing(Sizing.whenQueueFull(1)));
        TaskFuture<String> remote = pools.create().newFuture();
        TaskFuture<String> waiter = pool.submit(() -> remote.get(1, TimeUnit.HOURS));

        pool.execute(() -> remote.complete("from the second worker"));

        assertThat(result(waiter)).isEqualTo("from the second worker");
    }

    @Test
    void aJoinerWithNothingToHelpWithIsReplacedUntilItsForkEnds() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate gate = pools.gate();
        TaskFuture<?> fork = pool.fork(gate);
        gate.awaitArrivals(1);
        CompletableFuture<Worker> joiner = new CompletableFuture<>();
        TaskFuture<Boolean> stillWaits = pool.submit(() -> {
            Worker self = Worker.current();
            joiner.complete(self);
            fork.join();
            return self.inDeclaredWait || self.waits.isOnPool();
        });
        Worker worker = result(joiner);

        Waits.until("it has declared its wait", () -> worker.waits.future() == fork);
        assertThat(worker.inDeclaredWait).isTrue();
        assertThat(worker.waitsOutside).isFalse();
        gate.open();

        assertThat(result(stillWaits)).isFalse();
    }

    @Test
    void aHolderThatHasGivenUpItsWaitLendsNothing() {
        TaskPool pool = pools.create();
        TaskGroup db = pool.group("db", g -> g.limit(1));
        TaskFuture<Integer> source = pool.newFuture();
        TaskFuture<Integer> givenUp = source.thenApplyAsync(one -> one, db);
        CompletableFuture<Thread> holder = new CompletableFuture<>();
        Gate afterwards = pools.gate();
        db.submit(() -> {
            holder.complete(Thread.currentThread());
            assertThatThrownBy(givenUp::get).isInstanceOf(InterruptedException.class);
            afterwards.run();
            return null;
        });
        Thread thread = result(holder);

        Waits.until("it waits", () -> LockSupport.getBlocker(thread) == givenUp);
        thread.interrupt();
        afterwards.awaitArrivals(1);
        source.complete(1);

        Waits.stays(() -> assertThat(givenUp).isNotDone());
    }

    @Test
    void aWaiterThatRunsTheTaskItselfIsNotTheOneToBeWokenMeanwhile() {
        TaskPool pool = pools.create(b -> b.threads(1));
        CompletableFuture<PoolFuture<?>> child = new CompletableFuture<>();

        TaskFuture<Boolean> unlisted = pool.submit(() -> {
            TaskFuture<Boolean> own =
                    pool.submit(() -> child.join().waiters().threads.isEmpty());
            child.complete((PoolFuture<?>) own);
            return own.get();
        });

        assertThat(result(unlisted)).isTrue();
    }

    @Test
    void aKeysHolderThatGaveUpHearsNoMoreOfWhatTheFutureNeeds() {
        TaskPool pool = pools.create();
        PoolFuture<?> open = (PoolFuture<?>) pool.newFuture();
        CompletableFuture<Thread> holder = new CompletableFuture<>();
        TaskFuture<?> waiter = pool.withKey("k").submit(() -> {
            holder.complete(Thread.currentThread());
            assertThatThrownBy(open::get).isInstanceOf(InterruptedException.class);
        });
        Waits.until("it waits", () -> LockSupport.getBlocker(result(holder)) == open);
        result(holder).interrupt();
        result(waiter);

        WeakReference<?> needed = tellOfANeed(open, pool);

        Waits.untilCollected(needed);
        assertThat(open.isDone()).isFalse();
    }

    private static WeakReference<?> tellOfANeed(PoolFuture<?> future, TaskPool pool) {
        PoolFuture<?> needed = (PoolFuture<?>) pool.newFuture();
        future.notifyDependency(needed);
        return new WeakReference<>(needed);
    }
}
