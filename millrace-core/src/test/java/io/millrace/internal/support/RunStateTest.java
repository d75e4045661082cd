package io.millrace.internal.support;

import static io.millrace.PoolState.DRAINING;
import static io.millrace.PoolState.RUNNING;
import static io.millrace.PoolState.STOPPING;
import static io.millrace.PoolState.TERMINATED;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Pools;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The transitions one by one, including those that a real pool makes only in a race. */
class RunStateTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private final List<String> calls = new ArrayList<>();

    /** Records each command, and answers no to each question. */
    private final RunState.Progress progress = (RunState.Progress) Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {RunState.Progress.class}, (proxy, method, arguments) -> {
                if (method.getReturnType() == void.class) {
                    calls.add(method.getName());
                }
                return false;
            });

    private final RunState state =
            new RunState(new Threads(TaskPool.builder("state").toConfig()), progress);

    private void closeQueues() {
        calls.add("close in " + state.state());
    }

    @Test
    void aRunningPoolAcceptsEverythingAndDoesNotEnd() {
        assertThat(state.accepts(false)).isTrue();
        assertThat(state.stopIfDrained(() -> true)).isFalse();
        assertThat(state.claimTermination(() -> true)).isFalse();
        assertThat(state.shutDownFor(System.nanoTime())).isZero();
        assertThat(state.isHalted()).isFalse();
        assertThat(state.state()).isEqualTo(RUNNING);
    }

    @Test
    void aDrainClosesTheQueuesOnceAndAcceptsOnlyContinuations() {
        state.beginDrain(this::closeQueues);
        state.beginDrain(this::closeQueues);

        assertThat(calls).containsExactly("close in DRAINING");
        assertThat(state.accepts(false)).isFalse();
        assertThat(state.accepts(true)).isTrue();
        assertThat(state.holdIfRunning()).isFalse();
        assertThat(state.<String>unlessStopped(() -> "done")).isEqualTo("done");
        assertThat(state.claimTermination(() -> true)).isFalse();
    }

    @Test
    void aDrainStopsOnlyWithNoWorkAndNoHolder() {
        assertThat(state.holdIfRunning()).isTrue();
        state.beginDrain(() -> {});
        assertThat(state.stopIfDrained(() -> true)).isFalse();
        state.release();
        assertThat(calls).containsExactly("advance");
        assertThat(state.stopIfDrained(() -> false)).isFalse();
        assertThat(state.state()).isEqualTo(DRAINING);

        assertThat(state.stopIfDrained(() -> true)).isTrue();

        assertThat(state.state()).isEqualTo(STOPPING);
        assertThat(state.isStopped()).isTrue();
        assertThat(state.isInterrupting()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStopClosesTheQueuesAndAcceptsNothing(boolean interrupt) {
        state.beginStop(interrupt, this::closeQueues);

        assertThat(calls).containsExactly("close in STOPPING");
        assertThat(state.isHalted()).isTrue();
        assertThat(state.isInterrupting()).isEqualTo(interrupt);
        assertThat(state.accepts(true)).isFalse();
        assertThat(state.<String>unlessStopped(() -> "done")).isNull();
    }

    @Test
    void terminationIsClaimedOnceAfterEveryHoldAndThreadHasEnded() {
        state.beginStop(false, () -> {});
        state.hold();
        state.release();
        assertThat(state.claimTermination(() -> true)).isFalse();
        state.release();
        assertThat(state.claimTermination(() -> false)).isFalse();

        assertThat(state.claimTermination(() -> true)).isTrue();

        assertThat(state.claimTermination(() -> true)).isFalse();
        assertThat(state.claimTerminationNow()).isFalse();
    }

    @Test
    void terminationWaitsForItsClaimantUntilItIsCompleteAndIsNeverUndone() {
        state.beginDrain(() -> {});
        assertThat(state.claimTerminationNow()).isTrue();
        assertThat(state.isStopped()).isTrue();
        assertThat(state.waitsForCurrentThread()).isTrue();
        assertThat(state.awaitedThreads()).containsExactly(Thread.currentThread());

        state.markTerminated();
        assertThat(state.awaitedThreads()).isEmpty();
        state.beginStop(true, this::closeQueues);

        assertThat(state.waitsForCurrentThread()).isFalse();
        assertThat(state.state()).isEqualTo(TERMINATED);
        assertThat(calls).isEmpty();
    }

    @Test
    void holdersAreKnownByTheirThreads() {
        Actor<Void> other = pools.run(state::hold);
        other.result();
        assertThat(state.waitsForCurrentThread()).isFalse();

        state.hold();

        assertThat(state.waitsForCurrentThread()).isTrue();
        assertThat(state.otherHolders()).containsExactly(other.thread());
        assertThat(state.awaitedThreads()).containsExactlyInAnyOrder(other.thread(), Thread.currentThread());
    }

    @Test
    void theTimeSinceShutdownCountsFromTheFirstCall() {
        long before = System.nanoTime();
        state.beginDrain(() -> {});
        long after = System.nanoTime();
        long later = after + 1000;
        long sinceDrain = state.shutDownFor(later);

        state.beginStop(true, () -> {});

        assertThat(sinceDrain).isBetween(1000L, later - before);
        assertThat(state.shutDownFor(later)).isEqualTo(sinceDrain);
        assertThat(state.shutDownFor(before - 1)).isZero();
    }

    @Test
    void aPoolThatHasShutDownCannotBePaused() {
        state.beginDrain(() -> {});
        state.setPaused(true);
        assertThat(state.isPaused()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTaskThatWaitsOutAPauseStartsInterruptedOnlyAfterAStop(boolean stop) {
        state.setPaused(true);
        Actor<Boolean> worker = pools.call(() -> {
            Thread.currentThread().interrupt();
            state.awaitResume();
            return Thread.interrupted();
        });
        worker.awaitWaiting();

        if (stop) {
            state.beginStop(true, () -> {});
        }
        state.setPaused(false);

        assertThat(worker.result()).isEqualTo(stop);
    }
}
