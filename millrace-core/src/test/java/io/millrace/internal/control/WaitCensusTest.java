package io.millrace.internal.control;

import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.internal.sizing.Line;
import io.millrace.internal.sizing.Line.Kind;
import io.millrace.internal.sizing.Waits;
import io.millrace.testing.EmptyPool;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Real threads that wait, counted on a clock that moves a tenth of a second with each census. */
class WaitCensusTest {
    private final WaitCensus census = new WaitCensus();
    private final Map<Thread, WorkerSample> threads = new LinkedHashMap<>();
    private final BlockingQueue<String> queue = new LinkedBlockingQueue<>();
    private long now = System.nanoTime();

    @AfterEach
    void endThreads() throws InterruptedException {
        threads.keySet().forEach(Thread::interrupt);
        for (Thread thread : threads.keySet()) {
            thread.join();
        }
    }

    private void start(int count, Callable<?> task) {
        for (int i = 0; i < count; i++) {
            Thread thread = new Thread(new FutureTask<>(task));
            WorkerSample sample = new WorkerSample();
            sample.taskSeenAt = now;
            threads.put(thread, sample);
            thread.start();
        }
    }

    private Waits take(int workersElsewhere) {
        now += 100_000_000;
        int active = threads.size() + workersElsewhere;
        census.begin(active, 1);
        threads.forEach((thread, sample) -> {
            Thread.State state = thread.getState();
            if (state != Thread.State.RUNNABLE) {
                census.waiting(sample, thread, state, LockSupport.getBlocker(thread), now);
            }
        });
        return census.end(active, now);
    }

    private void awaitLines(int workersElsewhere, Kind kind, Integer... lengths) {
        until(
                "the lines are seen",
                () -> take(workersElsewhere).lines().stream()
                        .map(line -> line.kind() == kind ? line.length() : 0)
                        .sorted()
                        .toList()
                        .equals(List.of(lengths)));
    }

    private void assertStays(int workersElsewhere, Kind kind) {
        awaitLines(workersElsewhere, kind, threads.size());
        for (int i = 0; i < 20; i++) {
            assertThat(take(workersElsewhere).lines()).extracting(Line::kind).doesNotContain(Kind.CONSUMERS);
        }
    }

    private static Object enter(Object monitor) {
        synchronized (monitor) {
            return monitor;
        }
    }

    private Object poll() throws InterruptedException {
        while (true) {
            queue.poll(5, MILLISECONDS);
        }
    }

    @Test
    void eachMonitorHasALineOfItsOwn() {
        Object one = new Object();
        Object other = new Object();
        synchronized (one) {
            synchronized (other) {
                start(2, () -> enter(one));
                start(3, () -> enter(other));
                awaitLines(0, Kind.LOCK, 2, 3);
            }
        }
    }

    /** They are all let go at once, as when they share one load of Guava's cache. */
    @Test
    void waitersParkedOnOneFutureAreNoLine() {
        Future<?> load = new CompletableFuture<>();
        start(3, () -> {
            while (!Thread.interrupted()) {
                LockSupport.park(load);
            }
            return load;
        });
        until("they are seen to wait together", () -> take(1).meeting() == 3);
        assertThat(take(1).lines()).isEmpty();
    }

    @Test
    void waitersAtAQueueThatNobodyHoldsAreConsumers() {
        start(2, queue::take);
        awaitLines(0, Kind.CONSUMERS, 2);
        assertThat(take(5).lines()).extracting(Line::kind).containsExactly(Kind.CONSUMERS);
    }

    @Test
    void soAreThoseThatPollItAgainAndAgain() {
        start(2, this::poll);
        awaitLines(0, Kind.CONSUMERS, 2);
    }

    @Test
    void butNotThoseThatMayGiveUp() {
        start(2, () -> queue.poll(1, DAYS));
        awaitLines(1, Kind.TIMED, 2);
        assertStays(0, Kind.TIMED);
    }

    @Test
    void norWhereAWorkerMayHoldWhatTheyWaitFor() {
        start(2, queue::take);
        assertStays(1, Kind.SIGNAL);
    }

    @Test
    void norAtASemaphore() {
        Semaphore permits = new Semaphore(0);
        start(2, () -> {
            permits.acquire();
            return permits;
        });
        assertStays(0, Kind.SEMAPHORE);
    }

    @Test
    void aLenderIsRecognisedBehindSleepingHolders() {
        start(3, () -> {
            DAYS.sleep(1);
            return queue;
        });
        start(2, new EmptyPool()::borrow);
        awaitLines(0, Kind.LOAN, 2);
    }

    @Test
    void aWaiterThatEndsWithNoTurnIsToldFromOneThatTookOne() {
        start(2, queue::take);
        awaitLines(1, Kind.SIGNAL, 2);
        census.inSystemCall(threads.values().iterator().next(), ++now);
        threads.values().forEach(sample -> census.taskEnded(sample, 1, 1, now));
        census.taskEnded(new WorkerSample(), 1, 1, now);
        assertThat(take(1))
                .extracting(Waits::served, Waits::seenInTurn, Waits::passed)
                .containsExactly(2, 1, 1);
    }

    @Test
    void onlyAWorkerThatCameInBehindALineIsKnownToGetPastIt() {
        WorkerSample early = new WorkerSample();
        census.comesIn(early);
        start(2, queue::take);
        awaitLines(1, Kind.SIGNAL, 2);
        take(1);
        WorkerSample late = new WorkerSample();
        census.comesIn(late);

        assertThat(passesOfASleep(early)).isZero();
        assertThat(passesOfASleep(late)).isOne();
        assertThat(passesOfASleep(late)).isOne();
        late.line = threads.values().iterator().next().line;
        assertThat(passesOfASleep(late)).isZero();
        assertThat(passesOfASleep(late)).as("it may have kept its turn").isZero();
    }

    private int passesOfASleep(WorkerSample worker) {
        census.inSystemCall(worker, now);
        census.taskEnded(worker, 1, 1, now);
        return take(1).passed();
    }
}
