package io.millrace.contract;

import static io.millrace.Priority.HIGH;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.PoolState;
import io.millrace.Sizing;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@link TaskPool#pause()} holds back starts, and nothing else. */
class PauseTest extends ContractTest {
    @ParameterizedTest
    @MethodSource(Config.SIZINGS)
    void nothingStartsAndThePoolDoesNotGrowUntilResumed(Sizing sizing) {
        TaskPool pool = pools.create(b -> b.threads(1, 8).sizing(sizing));
        pool.pause();
        pool.pause();
        List<Future<?>> futures = List.of(
                pool.submit(NOTHING),
                pool.withPriority(HIGH).submit(NOTHING),
                pool.fork(NOTHING),
                pool.withKey(1).submit(NOTHING),
                pool.schedule(NOTHING, Duration.ofMillis(1)));
        stays(() -> assertThat(futures).noneMatch(Future::isDone));
        assertThat(pool.isPaused()).isTrue();
        assertThat(pool.state()).isEqualTo(PoolState.RUNNING);
        assertThat(pool.stats().threads()).isEqualTo(1);
        pool.resume();
        assertThat(pool.isPaused()).isFalse();
        futures.forEach(Waits::result);
    }

    @Test
    void aRunningTaskGoesOnButItsWorkersOwnQueueIsHeld() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate other = pools.occupy(pool, 1);
        TaskFuture<?> local = result(pool.submit(() -> {
            TaskFuture<?> next = pool.submit(NOTHING);
            pool.pause();
            return next;
        }));
        other.open();
        stays(() -> assertThat(local).isNotDone());
        pool.resume();
        result(local);
    }

    @Test
    void workHeldInTheQueueOfAWorkerThatRetiresIsNotLost() {
        TaskPool pool = pools.create(b -> b.threads(0, 2).keepAlive(Duration.ZERO));
        TaskFuture<?> local = result(pool.submit(() -> {
            pool.pause();
            return pool.submit(NOTHING);
        }));
        stays(() -> assertThat(local).isNotDone());
        pool.resume();
        result(local);
    }

    @Test
    void resumeWakesEnoughWorkersAndWaitingSubmitters() {
        TaskPool pool = pools.create(b -> b.threads(4).queueCapacity(0));
        Gate gate = pools.gate();
        pool.pause();
        repeat(4, () -> pools.run(() -> pool.execute(gate)).awaitWaiting());
        pool.resume();
        gate.awaitArrivals(4);
    }

    @Test
    void shutdownDrainsAPausedPoolForGood() {
        TaskPool pool = pools.create(b -> b.threads(0, 1));
        pool.pause();
        Gate gate = pools.gate();
        pool.execute(gate);
        TaskFuture<?> last = pool.submit(NOTHING);
        pool.shutdown();
        gate.awaitArrivals(1);
        pool.pause();
        assertThat(pool.isPaused()).isFalse();
        gate.open();
        result(last);
    }
}
