package io.millrace.features;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.untilWaiting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 16, where the later task of one's own key is not yet queued, or is not the future that is awaited. */
class OwnKeyWaitTest {
    @RegisterExtension
    final Pools pools = new Pools();

    @Test
    void aTimerOfTheKeyIsRefusedLongBeforeItIsDue() {
        Submitter key = pools.create().withKey("k");
        result(key.submit(() -> {
            Future<?> timer = key.schedule(() -> {}, Duration.ofHours(1));
            assertThatIllegalStateException().isThrownBy(timer::get);
            timer.cancel(false);
        }));
    }

    @Test
    void aPeriodicTimerOfTheKeyIsRefused() {
        Submitter key = pools.create().withKey("k");
        result(key.submit(() -> {
            Future<?> timer = key.scheduleAtFixedRate(() -> {}, 1, 1, TimeUnit.HOURS);
            assertThatIllegalStateException().isThrownBy(timer::get);
            timer.cancel(false);
        }));
    }

    @Test
    void aPartThatJoinsTheKeyAfterTheWaitHasBegunIsRefused() {
        TaskPool pool = pools.create();
        Submitter key = pool.withKey("k");
        TaskFuture<String> whole = pool.newFuture();
        CompletableFuture<Thread> waiter = new CompletableFuture<>();
        Future<?> waiting = key.submit(() -> {
            waiter.complete(Thread.currentThread());
            assertThatIllegalStateException().isThrownBy(whole.copy()::join);
        });
        untilWaiting(result(waiter));
        key.asPartOf(whole).execute(() -> whole.complete("later"));

        result(waiting);
        assertThat(result(whole)).isEqualTo("later");
    }

    @Test
    void aStageThatJoinsTheKeyAfterTheWaitHasBegunIsRefused() {
        TaskPool pool = pools.create();
        Submitter key = pool.withKey("k");
        TaskFuture<String> source = pool.newFuture();
        CompletableFuture<Integer> stage = source.thenApplyAsync(String::length, key);
        CompletableFuture<Thread> waiter = new CompletableFuture<>();
        Future<?> waiting = key.submit(() -> {
            waiter.complete(Thread.currentThread());
            assertThatIllegalStateException().isThrownBy(stage::join);
        });
        untilWaiting(result(waiter));
        source.complete("four");

        result(waiting);
        assertThat(result(stage)).isEqualTo(4);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aWholeWithAPartBehindTheKeyIsRefusedInAnyAttempt(int attempt) {
        refuseAWhole(pools.create(), attempt);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    @EnabledForJreRange(minVersion = 21)
    void aVirtualThreadIsRefusedToo(int attempt) {
        refuseAWhole(pools.create(PoolBuilder::virtualThreads), attempt);
    }

    @Test
    void aCallerThatRunsItsOwnTaskIsRefusedToo() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0).whenFull(Overflow.callerRuns()));
        Submitter key = pool.withKey("k");
        TaskFuture<String> whole = pool.newFuture();
        pools.occupy(pool, 1);
        result(key.submit(() -> {
            Future<?> later = key.asContinuation().asPartOf(whole).submit(() -> whole.complete("later"));
            assertThatIllegalStateException().isThrownBy(later::get);
            assertThatIllegalStateException().isThrownBy(whole::get);
        }));

        assertThat(pool.stats().ranInCaller()).isEqualTo(1);
    }

    private static void refuseAWhole(TaskPool pool, int attempt) {
        Submitter key = pool.withKey("k");
        TaskFuture<String> whole = pool.newFuture();
        AtomicInteger attempts = new AtomicInteger();
        Submitter holder = attempt == 1 ? key : key.withRetry(Retry.upTo(2).backoff(Duration.ZERO, Duration.ZERO));
        result(holder.submit(() -> {
            if (attempts.incrementAndGet() < attempt) {
                throw new UnsupportedOperationException("not yet");
            }
            key.asPartOf(whole).execute(() -> whole.complete("later"));
            Thread.currentThread().interrupt();
            assertThatIllegalStateException().isThrownBy(whole::join);
            assertThat(Thread.interrupted()).as("the interrupt is kept").isTrue();
        }));

        assertThat(result(whole)).isEqualTo("later");
    }

    @Test
    void aLongWaitForAnotherKeyIsLeftAlone() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate gate = pools.occupy(pool.withKey("other"), 1);
        TaskFuture<String> other = pool.withKey("other").submit(() -> "done");
        TaskFuture<String> waiting = pool.withKey("k").submit(() -> other.get());
        stays(() -> assertThat(waiting.isDone()).isFalse());
        gate.open();

        assertThat(result(waiting)).isEqualTo("done");
    }
}
