package io.millrace.diagnosis;

import static io.millrace.Finding.Kind.STUCK_TASK;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Finding;
import io.millrace.GroupBuilder;
import io.millrace.PoolBuilder;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;

/** Virtual threads that never get a lock, of which the JVM names no owner. */
@EnabledForJreRange(minVersion = 21)
class VirtualLocksTest extends DiagnosisTestBase {
    /** The tasks start, and so reach their locks, one after another. */
    private static void awaitPossibleDeadlockOfTwo(TaskPool pool) {
        AtomicReference<Finding> seen = new AtomicReference<>();
        until("one finding about both tasks", () -> {
            seen.set(awaitFinding(pool, STUCK_TASK));
            return seen.get().summary().contains("At least 2 tasks stand at locks");
        });
        assertThat(seen.get().summary()).contains("may be a deadlock", "VirtualLocksTest");
        assertThat(seen.get().remedy()).contains("in one order").doesNotContain("for less");
    }

    /** The test holds the monitor, since a deadlock on monitors could not be ended. Before Java 24 each would pin a carrier. */
    @Test
    @EnabledForJreRange(minVersion = 24)
    void tasksThatNeverGetAMonitorMayBeDeadlocked() {
        TaskPool pool = pool(PoolBuilder::virtualThreads);
        Object monitor = new Object();
        synchronized (monitor) {
            for (int i = 0; i < 2; i++) {
                pool.execute(() -> {
                    synchronized (monitor) {
                        monitor.notifyAll();
                    }
                });
            }
            awaitPossibleDeadlockOfTwo(pool);
        }
    }

    @Test
    void aCycleOfLocksIsReportedHoweverLongTasksMayTake() {
        TaskPool pool = pools.create(b -> b.diagnosisWindow(WINDOW).slowTaskThreshold(Duration.ofHours(1)));
        Submitter calls = pool.group("calls", GroupBuilder::virtualThreads);
        Lock first = new ReentrantLock();
        Lock second = new ReentrantLock();
        Phaser bothHoldOne = new Phaser(2);
        calls.execute(() -> take(first, bothHoldOne, second));
        calls.execute(() -> take(second, bothHoldOne, first));

        awaitPossibleDeadlockOfTwo(pool);
        pool.shutdownNow();
    }

    private static void take(Lock outer, Phaser between, Lock inner) {
        outer.lock();
        try {
            between.arriveAndAwaitAdvance();
            inner.lockInterruptibly();
            inner.unlock();
        } catch (InterruptedException endOfTest) {
            Thread.currentThread().interrupt();
        } finally {
            outer.unlock();
        }
    }
}
