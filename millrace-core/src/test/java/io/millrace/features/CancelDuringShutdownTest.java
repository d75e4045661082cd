package io.millrace.features;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.PoolObserver;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Guarantees 1, 2 and 21 when an outside thread ends the last task of a draining pool. */
class CancelDuringShutdownTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private final TaskPool pool = pools.create();

    private <T> Future<T> atTermination(Supplier<T> look) {
        CompletableFuture<T> seen = new CompletableFuture<>();
        pool.observe(new PoolObserver() {
            @Override
            public void onTerminated() {
                seen.complete(look.get());
            }
        });
        return seen;
    }

    @Test
    void aTimerIsCancelledAndCountedBeforeThePoolTerminates() {
        Future<?> timer = pool.schedule(() -> {}, 1, HOURS);
        assertThatThrownBy(() -> timer.get(1, NANOSECONDS)).isInstanceOf(TimeoutException.class);
        Future<Boolean> done = atTermination(timer::isDone);
        Future<Long> counted = atTermination(() -> pool.stats().cancelled());
        pool.shutdown();
        timer.cancel(false);

        assertThat(result(done)).isTrue();
        assertThat(result(counted)).isOne();
    }

    @ParameterizedTest
    @CsvSource({"waiting,cancel", "waiting,complete", "keyed,cancel", "running,cancel", "running,complete"})
    void terminationWaitsForWhoeverIsEndingATask(String task, String ending) {
        Gate work = pools.gate();
        Gate callback = pools.gate();
        if (!task.equals("running")) {
            pool.pause();
        }
        TaskFuture<Integer> future = (task.equals("keyed") ? pool.withKey(1) : pool).submit(work, 1);
        work.awaitArrivals(task.equals("running") ? 1 : 0);
        CompletableFuture<?> unused = future.whenComplete((value, failure) -> callback.run());
        Future<Long> counted = atTermination(() -> pool.stats().cancelled());
        pools.call(() -> ending.equals("cancel") ? future.cancel(false) : future.complete(2));
        callback.awaitArrivals(1);
        work.open();
        pool.shutdown();

        stays(() -> assertThat(counted).isNotDone());
        callback.open();
        assertThat(result(counted)).isOne();
    }

    @ParameterizedTest
    @CsvSource({"cancel", "shutdownNow", "close"})
    void anUnownedExecutorHoldsNoLockWhileThePoolTerminates(String ending) throws Exception {
        ScheduledExecutorService executor = pool.unowned();
        Future<?> timer = executor.schedule(() -> {}, 1, HOURS);
        Future<MonitorInfo[]> locks = atTermination(() -> ManagementFactory.getThreadMXBean()
                .getThreadInfo(new long[] {Thread.currentThread().getId()}, true, false)[0]
                .getLockedMonitors());
        pool.shutdown();
        switch (ending) {
            case "cancel" -> assertThat(timer.cancel(false)).isTrue();
            case "shutdownNow" -> assertThat(executor.shutdownNow()).hasSize(1);
            default -> ((AutoCloseable) executor).close();
        }

        assertThat(result(locks)).isEmpty();
        assertThat(timer.isCancelled()).isTrue();
        assertThat(executor.isTerminated()).isTrue();
    }
}
