package io.millrace.contract;

import static io.millrace.TaskRejectedException.Reason.QUEUE_FULL;
import static io.millrace.testing.Pools.CORES;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskFailure;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@link Submitter#fork}: whoever joins may run the task, so recursion needs no extra threads. */
class ForkTest extends ContractTest {
    private static long fibonacci(Submitter pool, int n) {
        if (n < 2) {
            return n;
        }
        TaskFuture<Long> left = pool.fork(() -> fibonacci(pool, n - 1));
        TaskFuture<Long> right = pool.fork(() -> fibonacci(pool, n - 2));
        return n % 2 == 0 ? left.join() + right.join() : right.join() + left.join();
    }

    private static int chain(TaskPool pool, int depth) {
        return depth == 0 ? 0 : 1 + pool.fork(() -> chain(pool, depth - 1)).join();
    }

    @ParameterizedTest
    @MethodSource(Config.ALL)
    void recursionFinishesUnderEveryConfiguration(Config config) {
        TaskPool pool = pools.create(config);
        assertThat(result(pool.fork(() -> fibonacci(pool, 15)))).isEqualTo(610);
        awaitIdle(pool);
        assertThat(pool.stats().completed()).isEqualTo(1973);
    }

    @ParameterizedTest
    @EnumSource
    void recursionFinishesAtEveryPriority(Priority priority) {
        Submitter view = pools.create(b -> b.threads(2)).withPriority(priority);
        assertThat(result(view.fork(() -> fibonacci(view, 15)))).isEqualTo(610);
    }

    @Test
    void deepRecursionNeedsNoThreadForEachLevel() {
        TaskPool pool = pools.create();
        assertThat(result(pool.fork(() -> chain(pool, 300)))).isEqualTo(300);
        assertThat(result(pool.fork(() -> fibonacci(pool, 22)))).isEqualTo(17_711);
        assertThat(pool.stats().peakThreads()).isLessThanOrEqualTo(2 * CORES + 2);
    }

    @Test
    void theJoinerRunsAnUnstartedForkAndNothingElse() {
        TaskPool pool = pools.create(b -> b.threads(2));
        pools.occupy(pool, 1);
        result(pool.submit(() -> {
            TaskFuture<Thread> fork = pool.fork(Thread::currentThread);
            TaskFuture<?> unrelated = pool.submit(NOTHING);
            assertThat(fork.join()).isSameAs(Thread.currentThread());
            assertThat(unrelated).isNotDone();
        }));
    }

    @Test
    void aJoinerWhoseForkWasStolenRunsNoOrdinaryTask() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate stolen = pools.gate();
        CompletableFuture<Future<?>> ordinary = new CompletableFuture<>();
        pool.execute(() -> {
            TaskFuture<?> fork = pool.fork(stolen);
            stolen.awaitArrivals(1);
            ordinary.complete(pool.submit(NOTHING));
            fork.join();
        });
        Future<?> waiting = result(ordinary);
        stays(() -> assertThat(waiting.isDone()).isFalse());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aJoinerWhoseForkWasStolenHelpsWithItsForksButNotWithItsOtherTasks(boolean forked) {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate thief = pools.gate();
        CompletableFuture<Future<Thread>> part = new CompletableFuture<>();
        TaskFuture<Thread> joiner = pool.submit(() -> {
            TaskFuture<?> stolen = pool.fork(() -> {
                part.complete(forked ? pool.fork(Thread::currentThread) : pool.submit(Thread::currentThread));
                thief.run();
            });
            thief.awaitArrivals(1);
            stolen.join();
            return Thread.currentThread();
        });

        if (forked) {
            Thread helper = result(result(part));
            thief.open();
            assertThat(helper).isSameAs(result(joiner));
        } else {
            Future<?> other = result(part);
            stays(() -> assertThat(other.isDone()).isFalse());
        }
    }

    @Test
    void aJoinerRunsNoForkWhileThePoolIsPaused() {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskFuture<Integer> joiner = pool.submit(() -> {
            pool.pause();
            return pool.fork(() -> 1).join();
        });
        until("the pool is paused", pool::isPaused);
        stays(() -> assertThat(joiner).isNotDone());

        pool.resume();

        assertThat(result(joiner)).isEqualTo(1);
    }

    @Test
    void anInterruptedGetThrowsBeforeItRunsTheFork() {
        TaskPool pool = pools.create(b -> b.threads(1));
        result(pool.submit(() -> {
            TaskFuture<?> fork = pool.fork(NOTHING);
            Thread.currentThread().interrupt();
            assertThat(catchThrowable(fork::get)).isInstanceOf(InterruptedException.class);
            assertThat(Thread.interrupted()).isFalse();
            assertThat(fork).isNotDone();
        }));
    }

    @Test
    void aForksFailureReachesItsJoiner() {
        TaskPool pool = pools.create();
        IOException thrown = new IOException();
        assertThat(result(pool.submit(() -> catchThrowable(pool.fork(failing(thrown))::get))))
                .cause()
                .isSameAs(thrown);
    }

    @Test
    void forksThatNobodyJoinsStillRun() {
        TaskPool pool = pools.create();
        CountDownLatch ran = new CountDownLatch(5000);
        pool.execute(() -> repeat(5000, () -> pool.fork(ran::countDown)));
        await(ran);
    }

    @Test
    void anOutsidersForkFollowsThePolicy() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0).whenFull(Overflow.reject()));
        pools.occupy(pool, 1);
        assertRefused(QUEUE_FULL, () -> pool.fork(MUST_NOT_RUN));
    }

    @Test
    void recursionThatOverflowsTheStackFailsAndLeavesThePoolWhole() {
        TaskPool pool = pools.create(b -> b.threads(1));
        AtomicBoolean failed = new AtomicBoolean();
        assertThat(failure(pool.fork(() -> descend(pool, failed)))).hasMessageContaining("StackOverflowError");
        assertThat(result(pool.fork(() -> chain(pool, 10)))).isEqualTo(10);
        pool.close();
        assertThat(pools.takeFailures()).allMatch(failure -> failure.kind() == TaskFailure.Kind.UNREAD);
    }

    /** The fork whose join overflowed still runs, and without the flag would begin the descent again. */
    private static Object descend(TaskPool pool, AtomicBoolean failed) {
        try {
            return failed.get() ? null : pool.fork(() -> descend(pool, failed)).join();
        } finally {
            failed.set(true);
        }
    }

    @Test
    void aFailureDoesNotGrowLongerAtEachJoin() {
        TaskPool pool = pools.create(b -> b.threads(1));
        RuntimeException boom = new IllegalStateException("boom");
        Throwable seen = failure(pool.fork(() -> failAtDepth(pool, 200, boom)));
        assertThat(seen.toString().length()).isLessThan(500);
        assertThat(seen).rootCause().isSameAs(boom);
    }

    private static Object failAtDepth(TaskPool pool, int depth, RuntimeException failure) {
        if (depth == 0) {
            throw failure;
        }
        return pool.fork(() -> failAtDepth(pool, depth - 1, failure)).join();
    }
}
