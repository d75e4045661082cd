package io.millrace.contract;

import static io.millrace.Priority.HIGH;
import static io.millrace.Priority.LOW;
import static io.millrace.Priority.NORMAL;
import static io.millrace.TaskRejectedException.Reason.INTERRUPTED;
import static io.millrace.TaskRejectedException.Reason.SHUT_DOWN;
import static io.millrace.testing.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.PoolState;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Actor;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 9: refusals after shutdown and on interruption. */
class RefusalTest extends ContractTest {
    @ParameterizedTest
    @MethodSource(Config.POLICIES)
    void afterShutdownEveryPolicyThrows(Overflow policy) {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1).whenFull(policy));
        Gate gate = pools.gate();
        pool.execute(gate::runIgnoringInterrupts);
        gate.awaitArrivals(1);
        pool.execute(NOTHING);
        pool.shutdown();
        assertEverythingIsRefused(pool, PoolState.DRAINING);
        assertThat(pool.shutdownNow()).hasSize(1);
        assertEverythingIsRefused(pool, PoolState.STOPPING);
        gate.open();
        awaitTermination(pool);
        assertEverythingIsRefused(pool, PoolState.TERMINATED);
    }

    private static void assertEverythingIsRefused(TaskPool pool, PoolState state) {
        List<ThrowingCallable> submissions = List.of(
                () -> pool.execute(MUST_NOT_RUN),
                () -> pool.tryExecute(MUST_NOT_RUN),
                () -> pool.submit(MUST_NOT_RUN),
                () -> pool.fork(MUST_NOT_RUN),
                () -> pool.withPriority(HIGH).execute(MUST_NOT_RUN),
                () -> pool.withKey("key").execute(MUST_NOT_RUN),
                () -> pool.schedule(MUST_NOT_RUN, Duration.ZERO));
        long before = pool.stats().rejected();
        for (ThrowingCallable submission : submissions) {
            TaskRejectedException refusal = assertRefused(SHUT_DOWN, submission);
            assertThat(refusal.poolState()).isEqualTo(state);
            assertThat(refusal.poolName()).isEqualTo(pool.config().name());
            assertThat(refusal.getMessage()).contains(pool.config().name()).containsIgnoringCase(state.name());
        }
        assertThat(pool.stats().rejected() - before).isEqualTo(submissions.size());
    }

    @Test
    void aWorkersPlainSubmissionIsRefusedWhileDraining() {
        TaskPool pool = pools.create(b -> b.threads(2));
        result(pool.submit(() -> {
            pool.shutdown();
            return assertRefused(SHUT_DOWN, () -> pool.execute(MUST_NOT_RUN));
        }));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void waitingSubmittersAreRefusedAtShutdown(boolean now) {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0).whenFull(Overflow.block()));
        Gate gate = pools.gate();
        pool.execute(gate::runIgnoringInterrupts);
        gate.awaitArrivals(1);
        List<Actor<Void>> submitters = Stream.of(HIGH, NORMAL, NORMAL, LOW)
                .map(priority -> pools.run(() -> pool.withPriority(priority).execute(MUST_NOT_RUN))
                        .awaitWaiting())
                .toList();
        if (now) {
            assertThat(pool.shutdownNow()).isEmpty();
        } else {
            pool.shutdown();
        }
        submitters.forEach(submitter -> assertRefusal(SHUT_DOWN, submitter.failure()));
        assertThat(pool.stats().rejected()).isEqualTo(4);
    }

    @Test
    void aSubmitterInterruptedWhileItWaitsIsRefusedAndStaysInterrupted() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0));
        pools.occupy(pool, 1);
        Actor<Boolean> submitter = pools.call(() -> {
            assertRefused(INTERRUPTED, () -> pool.execute(MUST_NOT_RUN));
            return Thread.interrupted();
        });
        submitter.awaitWaiting().thread().interrupt();
        assertThat(submitter.result()).isTrue();
        assertThat(pool.stats().rejected()).isEqualTo(1);
    }

    @Test
    void anInterruptedSubmitterIsRefusedOnlyIfItWouldHaveToWait() {
        TaskPool pool = pools.create(b -> b.threads(0, 1).queueCapacity(1));
        Gate gate = pools.gate();
        Thread.currentThread().interrupt();
        pool.execute(gate);
        pool.execute(gate);
        assertRefused(INTERRUPTED, () -> pool.execute(MUST_NOT_RUN));
        assertThat(Thread.interrupted()).isTrue();
    }
}
