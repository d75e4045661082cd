package io.millrace.contract;

import static io.millrace.Priority.HIGH;
import static io.millrace.Priority.LOW;
import static io.millrace.Priority.NORMAL;
import static io.millrace.testing.Waits.PATIENCE;
import static io.millrace.testing.Waits.unchecked;
import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.fail;

import io.millrace.Priority;
import io.millrace.Resize;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the tests of the contract share. They use the public API alone. */
abstract class ContractTest {
    static final Runnable NOTHING = () -> {};
    static final Runnable MUST_NOT_RUN = () -> fail("This task must never run");
    static final Duration FOREVER = Duration.ofDays(1);

    @RegisterExtension
    final Pools pools = new Pools();

    static TaskRejectedException assertRefused(TaskRejectedException.Reason reason, ThrowingCallable submission) {
        return assertRefusal(reason, catchThrowable(submission));
    }

    static TaskRejectedException assertRefusal(TaskRejectedException.Reason reason, Throwable thrown) {
        assertThat(thrown).isInstanceOf(TaskRejectedException.class);
        TaskRejectedException refusal = (TaskRejectedException) thrown;
        assertThat(refusal.reason()).isEqualTo(reason);
        return refusal;
    }

    static Runnable throwing(RuntimeException failure) {
        return () -> {
            throw failure;
        };
    }

    static <T> Callable<T> failing(Exception failure) {
        return () -> {
            throw failure;
        };
    }

    static Runnable sleeping(long millis) {
        return () -> unchecked(() -> Thread.sleep(millis));
    }

    static void compute(Duration time) {
        long start = System.nanoTime();
        while (System.nanoTime() - start < time.toNanos()) {
            Thread.onSpinWait();
        }
    }

    static void repeat(int times, Runnable action) {
        for (int i = 0; i < times; i++) {
            action.run();
        }
    }

    /** Offers a task until the pool is full, or far too many are taken, and says how many it took. */
    static int fill(Submitter submitter, Runnable task) {
        int taken = 0;
        while (taken < 200_000 && submitter.tryExecute(task)) {
            taken++;
        }
        return taken;
    }

    /** HIGH, NORMAL and LOW in turn. */
    static Priority priority(int turn) {
        return List.of(HIGH, NORMAL, LOW).get(turn % 3);
    }

    static List<Integer> range(int count) {
        return IntStream.range(0, count).boxed().toList();
    }

    static List<Resize.Reason> resizeReasons(TaskPool pool) {
        return pool.resizes().stream().map(Resize::reason).toList();
    }

    static void awaitResize(TaskPool pool, Resize.Reason reason) {
        until("a resize for " + reason, () -> resizeReasons(pool).contains(reason));
    }

    static void awaitThreads(TaskPool pool, int threads) {
        until("the pool has " + threads + " workers", () -> pool.stats().threads() == threads);
    }

    static void awaitTermination(ExecutorService executor) {
        unchecked(() -> {
            if (!executor.awaitTermination(PATIENCE.toSeconds(), SECONDS)) {
                throw Waits.hang("termination of " + executor);
            }
        });
    }
}
