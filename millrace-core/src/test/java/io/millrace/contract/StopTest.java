package io.millrace.contract;

import static io.millrace.Priority.HIGH;
import static io.millrace.Priority.LOW;
import static io.millrace.TaskRejectedException.Reason.SHUT_DOWN;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.PoolState;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 22: {@code shutdownNow()} and {@code shutdownAfterRunning()}. */
@ParameterizedClass(name = "interrupting: {0}")
@ValueSource(booleans = {true, false})
class StopTest extends ContractTest {
    @Parameter
    boolean interrupting;

    private final Queue<Object> ran = new ConcurrentLinkedQueue<>();

    private List<Runnable> stop(TaskPool pool) {
        return interrupting ? pool.shutdownNow() : pool.shutdownAfterRunning();
    }

    @Test
    void runningTasksAreInterruptedOnlyByShutdownNow() {
        TaskPool pool = pools.create(b -> b.threads(3));
        Gate gate = pools.occupy(pool, 2);
        TaskFuture<String> running = pool.submit(gate, "finished");
        gate.awaitArrivals(3);
        assertThat(stop(pool)).isEmpty();
        if (!interrupting) {
            stays(() -> assertThat(pool.state()).isEqualTo(PoolState.STOPPING));
            gate.open();
        }
        awaitTermination(pool);
        assertThat(gate.interrupts()).isEqualTo(interrupting ? 3 : 0);
        assertThat(running).isCompletedWithValue("finished");
    }

    @Test
    void everyKindOfTaskIsHandedBackAndStillDoesItsWork() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.occupy(pool.withKey("taken"), 1);
        pool.execute(() -> ran.add("plain"));
        pool.withPriority(LOW).withName("named").execute(() -> ran.add("named"));
        pool.withKey("taken").execute(() -> ran.add("behind its key"));
        pool.withKey("free").execute(() -> ran.add("first of its key"));
        List<Future<?>> futures = List.of(
                pool.submit(() -> ran.add("callable")),
                pool.withPriority(HIGH).submit(() -> ran.add("runnable"), "result"),
                pool.fork(() -> ran.add("fork")),
                pool.withQueueTimeout(FOREVER).submit(() -> ran.add("limited")),
                pool.schedule(() -> ran.add("timer"), FOREVER));
        pool.submit(MUST_NOT_RUN).cancel(false);

        List<Runnable> unstarted = stop(pool);
        assertThat(futures).allMatch(Future::isCancelled);
        gate.open();
        awaitTermination(pool);
        assertThat(ran).isEmpty();
        assertThat(unstarted).hasSize(9);
        assertThat(pool.stats().handedBack()).isEqualTo(9);

        TaskPool successor = pools.create();
        unstarted.forEach(successor::execute);
        awaitIdle(successor);
        assertThat(ran).hasSize(9).doesNotHaveDuplicates();
    }

    @Test
    void tasksInAWorkersOwnQueueAreHandedBack() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate gate = pools.occupy(pool, 1);
        pool.execute(() -> {
            range(600).forEach(i -> pool.execute(() -> ran.add(i)));
            pool.fork(() -> ran.add(600));
            gate.run();
        });
        gate.awaitArrivals(2);
        stop(pool).forEach(Runnable::run);
        assertThat(ran).containsExactlyInAnyOrderElementsOf(range(601));
    }

    @Test
    void tasksAreHandedBackInOrder() {
        TaskPool pool = pools.create();
        pool.pause();
        range(3000).forEach(i -> pool.execute(() -> ran.add(i)));
        stop(pool).forEach(Runnable::run);
        assertThat(List.copyOf(ran)).isEqualTo(range(3000));
        assertThat(stop(pool)).isEmpty();
    }

    @Test
    void aUsersOwnFutureIsHandedBackUncancelled() {
        TaskPool pool = pools.create();
        pool.pause();
        FutureTask<String> bare = new FutureTask<>(() -> "bare");
        FutureTask<String> named = new FutureTask<>(() -> "named");
        pool.execute(bare);
        pool.withName("name").execute(named);
        CompletableFuture<String> plain = CompletableFuture.supplyAsync(() -> "plain", pool);
        List<Runnable> unstarted = stop(pool);
        awaitTermination(pool);
        assertThat(unstarted).contains(bare, named);
        assertThat(List.<Future<String>>of(bare, named, plain)).noneMatch(Future::isDone);
        unstarted.forEach(Runnable::run);
        assertThat(Stream.of(bare, named, plain).map(Waits::result)).containsExactly("bare", "named", "plain");
    }

    @Test
    void aHandedBackTaskDoesNotFailSilently() {
        TaskPool pool = pools.create();
        pool.pause();
        IOException thrown = new IOException();
        pool.submit(failing(thrown));
        Throwable seen = catchThrowable(stop(pool).get(0)::run);
        assertThat(seen).isNotNull();
        assertThat(seen instanceof IOException ? seen : seen.getCause()).isSameAs(thrown);
    }

    @Test
    void aStoppingPoolRefusesContinuationsToo() {
        TaskPool pool = pools.create();
        result(pool.submit(() -> {
            stop(pool);
            return assertRefused(SHUT_DOWN, () -> pool.fork(MUST_NOT_RUN));
        }));
    }

    @Test
    void aWorkerThatWaitsForAnUnstartedTaskIsReleased() {
        TaskPool pool = pools.create(b -> b.threads(2));
        pools.occupy(pool, 1);
        TaskFuture<Throwable> waiter = pool.submit(() -> catchThrowable(pool.submit(MUST_NOT_RUN)::join));
        until("the inner task waits", () -> pool.stats().accepted() == 3);
        stop(pool);
        assertThat(result(waiter)).isInstanceOf(CancellationException.class);
    }

    @Test
    void aLaterShutdownNowStillInterrupts() {
        TaskPool pool = pools.create();
        Gate gate = pools.occupy(pool, 1);
        stop(pool);
        pool.shutdownNow();
        awaitTermination(pool);
        assertThat(gate.interrupts()).isEqualTo(1);
    }
}
