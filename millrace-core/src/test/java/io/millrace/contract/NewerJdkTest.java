package io.millrace.contract;

import static io.millrace.testing.Pools.CORES;
import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ThreadFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;

/** What later JDKs add, reached by reflection since the build targets 17. */
@EnabledForJreRange(minVersion = 21)
class NewerJdkTest extends ContractTest {
    private static Object call(Future<?> future, String method) throws Throwable {
        return MethodHandles.publicLookup()
                .unreflect(Future.class.getMethod(method))
                .invoke(future);
    }

    private static void assertState(Future<?> future, String state) throws Throwable {
        assertThat(call(future, "state")).hasToString(state);
        if (!state.equals("SUCCESS")) {
            assertThatIllegalStateException().isThrownBy(() -> call(future, "resultNow"));
        }
        if (!state.equals("FAILED")) {
            assertThatIllegalStateException().isThrownBy(() -> call(future, "exceptionNow"));
        }
    }

    private static ThreadFactory virtualThreads() throws ReflectiveOperationException {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return (ThreadFactory)
                Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    }

    @Test
    void stateAndResultNowFollowTheTask() throws Throwable {
        TaskPool pool = pools.create();
        pool.pause();
        List<Future<String>> succeeding =
                List.of(pool.submit(() -> "value"), pool.schedule(() -> "value", Duration.ZERO));
        for (Future<?> cancelled : List.of(pool.submit(MUST_NOT_RUN), pool.schedule(MUST_NOT_RUN, FOREVER))) {
            assertState(cancelled, "RUNNING");
            cancelled.cancel(true);
            assertState(cancelled, "CANCELLED");
        }
        pool.resume();
        for (Future<String> future : succeeding) {
            result(future);
            assertState(future, "SUCCESS");
            assertThat(call(future, "resultNow")).isEqualTo("value");
        }
    }

    @Test
    void exceptionNowGivesTheVeryObjectThrown() throws Throwable {
        TaskPool pool = pools.create();
        for (Exception thrown :
                List.of(new IOException(), new CancellationException(), new CompletionException(new IOException()))) {
            for (Future<?> future :
                    List.of(pool.submit(failing(thrown)), pool.schedule(failing(thrown), Duration.ZERO))) {
                failure(future);
                assertState(future, "FAILED");
                assertThat(call(future, "exceptionNow")).isSameAs(thrown);
            }
        }
    }

    @Test
    void closingItAsAnExecutorServiceCancelsTimers() throws Exception {
        TaskPool pool = pools.create();
        ScheduledFuture<?> timer = pool.schedule(MUST_NOT_RUN, FOREVER);
        ExecutorService.class.getMethod("close").invoke(pool);
        assertThat(timer.isCancelled()).isTrue();
    }

    @Test
    void blockedVirtualWorkersAreReplacedAndInterrupted() throws Exception {
        ThreadFactory factory = virtualThreads();
        TaskPool pool = pools.create(b -> b.threadFactory(factory));
        Gate gate = pools.occupy(pool, CORES + 10);
        assertThat(gate.threads()).allMatch(thread -> thread.toString().startsWith("VirtualThread"));
        pool.shutdownNow();
        awaitTermination(pool);
        assertThat(gate.interrupts()).isEqualTo(CORES + 10);
        assertThat(gate.threads()).noneMatch(Thread::isAlive);
    }

    @Test
    void aVirtualWorkerIsKnownAsAWorker() throws Exception {
        ThreadFactory factory = virtualThreads();
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0).threadFactory(factory));
        assertThat(result(pool.submit(
                        () -> pool.submit(() -> 1).get() + pool.fork(() -> 2).join())))
                .isEqualTo(3);
    }

    @Test
    void manyVirtualSubmittersWaitForRoom() throws Exception {
        ThreadFactory factory = virtualThreads();
        TaskPool pool = pools.create(b -> b.threads(0, 2).queueCapacity(4));
        CountDownLatch done = new CountDownLatch(1000);
        repeat(
                1000,
                () -> factory.newThread(() -> {
                            assertThat(pool.submit(() -> Thread.currentThread().isDaemon())
                                            .join())
                                    .isFalse();
                            done.countDown();
                        })
                        .start());
        await(done);
    }
}
