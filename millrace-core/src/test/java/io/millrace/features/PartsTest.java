package io.millrace.features;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Overflow;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@link Submitter#newFuture()}, {@link Submitter#asContinuation()} and {@link Submitter#asPartOf}. */
class PartsTest {
    @RegisterExtension
    final Pools pools = new Pools();

    @Test
    void aPartOfTwoWholesEndsBoth() {
        TaskPool pool = pools.create();
        CompletableFuture<?> outer = new CompletableFuture<>();
        CompletableFuture<?> inner = new CompletableFuture<>();
        pool.pause();
        pool.asPartOf(outer).asPartOf(inner).execute(() -> {});

        assertThat(pool.shutdownNow()).hasSize(1);

        assertThat(inner).isCancelled();
        assertThat(outer).isCancelled();
    }

    @Test
    void aNewFutureThatIsStillOpenIsCancelledAtTermination() {
        TaskPool pool = pools.create();
        TaskFuture<String> open = pool.newFuture();
        pool.close();

        assertThat(open.isCancelled()).isTrue();
        assertThat(pool.newFuture().isCancelled()).isTrue();
    }

    @Test
    void aNewFutureIsNotKeptOnceItIsDone() {
        TaskFuture<String> future = pools.create().newFuture();
        WeakReference<Object> reference = new WeakReference<>(future);
        future.complete("done");
        future = null;

        untilCollected(reference);
    }

    @ParameterizedTest
    @MethodSource(Config.POLICIES)
    void continuationsPassAFullQueueAndADrainingPoolButNotAStoppedOne(Overflow policy) {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0).whenFull(policy));
        Gate gate = pools.occupy(pool, 1);
        TaskFuture<Thread> whenFull = pool.asContinuation().submit(Thread::currentThread);
        pool.shutdown();
        TaskFuture<Thread> whenDraining = pool.asContinuation().submit(Thread::currentThread);
        gate.open();

        assertThat(List.of(result(whenFull), result(whenDraining)))
                .containsOnly(gate.threads().get(0));
        pool.shutdownNow();
        assertThatThrownBy(() -> pool.asContinuation().execute(() -> {})).isInstanceOf(TaskRejectedException.class);
    }

    @Test
    void aPartThatRunsLeavesTheWholeAlone() {
        TaskPool pool = pools.create();
        CompletableFuture<?> whole = new CompletableFuture<>();
        result(pool.asPartOf(whole).submit(() -> {}));
        failure(pool.asPartOf(whole).submit(() -> {
            throw new IOException();
        }));
        pool.close();

        assertThat(whole.isDone()).isFalse();
    }

    @Test
    void aPartThatIsDroppedOrHandedBackCancelsTheWhole() {
        TaskPool pool = pools.create(b -> b.queueCapacity(1).whenFull(Overflow.discardOldest()));
        List<CompletableFuture<?>> wholes = Stream.<CompletableFuture<?>>generate(CompletableFuture::new)
                .limit(3)
                .toList();
        pool.pause();
        pool.asPartOf(wholes.get(0)).execute(() -> {});
        pool.asPartOf(wholes.get(1)).submit(() -> {});
        pool.asPartOf(wholes.get(2)).schedule(() -> {}, Duration.ofDays(1));
        assertThat(wholes).map(Future::isCancelled).containsExactly(true, false, false);

        pool.shutdownNow();
        assertThat(wholes).allMatch(Future::isCancelled);
    }

    @Test
    void aTimerThatIsCancelledBeforeItIsDueCancelsTheWhole() {
        TaskPool pool = pools.create();
        CompletableFuture<?> whole = new CompletableFuture<>();
        var timer = pool.asPartOf(whole).schedule(() -> {}, Duration.ofDays(1));

        assertThat(timer.cancel(false)).isTrue();
        assertThat(whole.isCancelled()).isTrue();
        assertThat(pool.stats().pendingTimers()).isZero();
    }

    @Test
    void aPartThatExpiresFailsTheWhole() {
        TaskPool pool = pools.create();
        CompletableFuture<?> whole = new CompletableFuture<>();
        pool.asPartOf(whole).withRunTimeout(Duration.ofMillis(2)).execute(pools.gate());

        assertThat(failure(whole)).isInstanceOf(TimeoutException.class);
    }

    @Test
    void theWholeIsFailedBeforeItsPartIsInterruptedAndCouldCompleteIt() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Thread worker = result(pool.submit(Thread::currentThread));
        AtomicBoolean interruptedFirst = new AtomicBoolean();
        CompletableFuture<?> whole = new CompletableFuture<>() {
            @Override
            public boolean completeExceptionally(Throwable failure) {
                if (!isDone()) {
                    interruptedFirst.set(worker.isInterrupted());
                }
                return super.completeExceptionally(failure);
            }
        };
        pool.asPartOf(whole).withRunTimeout(Duration.ofMillis(1)).execute(pools.gate()::spin);

        assertThat(failure(whole)).isInstanceOf(TimeoutException.class);
        assertThat(interruptedFirst).isFalse();
        until("the part is interrupted", worker::isInterrupted);
    }
}
