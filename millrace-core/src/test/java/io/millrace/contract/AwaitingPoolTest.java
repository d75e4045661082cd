package io.millrace.contract;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilWaiting;
import static java.util.concurrent.TimeUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Sizing;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Gate;
import java.lang.management.ManagementFactory;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.logging.LogRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The waits for a whole pool: what they wait for, and how they block (guarantees 4 and 21). */
class AwaitingPoolTest extends ContractTest {
    enum Form {
        CLOSE,
        WITHIN,
        TERMINATION,
        IDLE;

        boolean await(TaskPool pool) throws InterruptedException {
            return switch (this) {
                case CLOSE -> {
                    pool.close();
                    yield pool.isTerminated();
                }
                case WITHIN -> pool.shutdownWithin(FOREVER).allFinished();
                case TERMINATION -> {
                    pool.shutdown();
                    yield pool.awaitTermination(1, DAYS);
                }
                case IDLE -> pool.awaitIdle(FOREVER);
            };
        }
    }

    @ParameterizedTest
    @EnumSource
    void aForkJoinPoolGetsASpareThread(Form form) {
        ForkJoinPool forkJoin = new ForkJoinPool(1);
        try {
            assertWaitersAreReplaced(forkJoin, 1, form);
        } finally {
            forkJoin.shutdownNow();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aWorkerOfAnotherPoolIsReplaced(Form form) {
        TaskPool other = pools.create(b -> b.sizing(Sizing.whenQueueFull()));
        assertWaitersAreReplaced(other, Runtime.getRuntime().availableProcessors(), form);
    }

    private void assertWaitersAreReplaced(ExecutorService host, int threads, Form form) {
        TaskPool pool = pools.create();
        Gate gate = pools.occupy(pool, 1);
        var waits = range(threads).stream()
                .map(i -> {
                    CompletableFuture<Thread> waiter = new CompletableFuture<>();
                    Callable<Boolean> wait = () -> waiter.complete(Thread.currentThread()) && form.await(pool);
                    Future<Boolean> outcome = host.submit(wait);
                    untilWaiting(result(waiter));
                    return outcome;
                })
                .toList();
        host.execute(gate::open);
        until("the gate is opened", gate::isOpen);
        waits.forEach(wait -> assertThat(result(wait)).isTrue());
    }

    @Test
    @SuppressWarnings("deprecation") // threadId() needs JDK 19.
    void aWaitForIdlenessSleepsUntilTheLastTaskIsCancelled() {
        TaskPool pool = pools.create();
        pool.pause();
        TaskFuture<?> queued = pool.submit(MUST_NOT_RUN);
        Actor<Boolean> waiter = pools.call(() -> pool.awaitIdle(FOREVER)).awaitWaiting();
        long id = waiter.thread().getId();
        stays(() -> assertThat(
                        ManagementFactory.getThreadMXBean().getThreadInfo(id).getWaitedCount())
                .isLessThan(5));
        queued.cancel(false);
        assertThat(waiter.result()).isTrue();
    }

    @ParameterizedTest
    @EnumSource(names = {"CLOSE", "WITHIN"})
    void aTimerSetWhileThePoolClosesIsCancelled(Form form) {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        TaskFuture<ScheduledFuture<?>> retry = pool.submit(() -> {
            gate.run();
            return pool.asContinuation().withKey("k").schedule(MUST_NOT_RUN, FOREVER);
        });
        Actor<Boolean> closer = pools.call(() -> form.await(pool)).awaitWaiting();
        gate.open();
        assertThat(closer.result()).isTrue();
        assertThat(result(retry).isCancelled()).isTrue();
        assertThat(pools.logs()).extracting(LogRecord::getMessage).anyMatch(line -> line.contains("1 timer(s) set"));
    }

    @Test
    void aTimerSetAfterAPlainShutdownIsKept() {
        TaskPool pool = pools.create();
        Gate gate = pools.occupy(pool, 1);
        pool.shutdown();
        ScheduledFuture<?> timer = pool.asContinuation().schedule(MUST_NOT_RUN, FOREVER);
        gate.open();
        stays(() -> assertThat(timer.isDone()).isFalse());
    }
}
