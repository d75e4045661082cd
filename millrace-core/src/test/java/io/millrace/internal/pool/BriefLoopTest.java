package io.millrace.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.PoolBuilder;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.internal.loop.LoopCost;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** When the caller of a loop runs some of it. Each test has a lambda of its own, since costs go by the action's class. */
class BriefLoopTest {
    private static final int SIZE = 2_000;

    @RegisterExtension
    final Pools pools = new Pools();

    private final CountDownLatch workersMayRun = new CountDownLatch(1);
    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
    private final AtomicIntegerArray visits = new AtomicIntegerArray(SIZE);

    @Test
    void theCallerWorksOnALoopThatIsKnownToBeBrief() {
        TaskPool pool = poolWithHeldWorkers(b -> {});

        assertThat(callerWorks(() -> pool.forEach(0, SIZE, cheap(i -> visit(i))).join()))
                .isTrue();
        assertThat(IntStream.range(0, SIZE).map(visits::get)).containsOnly(1);
    }

    @Test
    void whatTheActionThrowsOnTheCallerFailsTheLoop() {
        TaskPool pool = poolWithHeldWorkers(b -> {});
        RuntimeException thrown = new IllegalStateException();
        TaskFuture<Void> loop = pool.forEach(0, SIZE, cheap(i -> {
            workersMayRun.countDown();
            throw thrown;
        }));

        assertThatThrownBy(loop::join).cause().isSameAs(thrown);
    }

    @Test
    void notOnAnActionThatIsNew() {
        TaskPool pool = poolWithHeldWorkers(b -> {});

        assertThat(callerWorks(() -> pool.forEach(0, SIZE, i -> visit(i)).join()))
                .isFalse();
    }

    @Test
    void notOnAnActionThatHasBlockedLately() {
        TaskPool pool = poolWithHeldWorkers(b -> {});
        IntConsumer action = i -> visit(i);
        new LoopCost(action).record(1, Duration.ofMillis(1).toNanos());
        for (int i = 0; i < 20; i++) {
            cheap(action);
        }

        assertThat(callerWorks(() -> pool.forEach(0, SIZE, action).join())).isFalse();
    }

    @Test
    void notOnAFewIndexes() {
        TaskPool pool = poolWithHeldWorkers(b -> {});

        assertThat(callerWorks(() -> pool.forEach(0, 100, cheap(i -> visit(i))).join()))
                .isFalse();
    }

    @Test
    void notInATimedWait() {
        TaskPool pool = poolWithHeldWorkers(b -> {});

        assertThat(callerWorks(() -> Waits.result(pool.forEach(0, SIZE, cheap(i -> visit(i))))))
                .isFalse();
    }

    @Test
    void notBeyondAMaximumThatTheUserSet() {
        TaskPool pool = poolWithHeldWorkers(b -> b.threads(0, 4));

        assertThat(callerWorks(() -> pool.forEach(0, SIZE, cheap(i -> visit(i))).join()))
                .isFalse();
    }

    @Test
    void notAheadOfItsKey() {
        TaskPool pool = poolWithHeldWorkers(b -> {});

        assertThat(callerWorks(() ->
                        pool.withKey("k").forEach(0, SIZE, cheap(i -> visit(i))).join()))
                .isFalse();
    }

    @Test
    void notOnAnotherThreadsLoop() {
        TaskFuture<Void> loop = poolWithHeldWorkers(b -> {}).forEach(0, SIZE, cheap(i -> visit(i)));

        assertThat(callerWorks(loop::join)).isFalse();
    }

    private TaskPool poolWithHeldWorkers(Consumer<PoolBuilder> settings) {
        return pools.create(b -> settings.accept(b.threadFactory(work -> new Thread(() -> {
            Waits.await(workersMayRun);
            work.run();
        }))));
    }

    private static IntConsumer cheap(IntConsumer action) {
        new LoopCost(action).record(1, 1);
        return action;
    }

    private void visit(int index) {
        threads.add(Thread.currentThread());
        visits.incrementAndGet(index);
    }

    /** Runs the code on a new thread, and lets the workers go once that has run an index or is waiting for the loop. */
    private boolean callerWorks(Runnable loopAndWait) {
        Thread caller = new Thread(loopAndWait);
        caller.start();
        Waits.until("the caller works or waits", () -> !threads.isEmpty() || isWaitingForFuture(caller));
        workersMayRun.countDown();
        Waits.until("the loop ends", () -> !caller.isAlive());
        return threads.contains(caller);
    }

    private static boolean isWaitingForFuture(Thread thread) {
        return LockSupport.getBlocker(thread) instanceof TaskFuture;
    }
}
