package io.millrace.groups;

import static io.millrace.testing.Pools.CORES;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.unchecked;
import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Submitter;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Guarantee 25 for groups with no limit: a line in one stays short, and does not stop the pool growing for another. */
class GroupLinesTest {
    private static final int CONNECTIONS = 4;

    /** The holders, a short line, and what the pool adds over many seconds to a line that stands still. */
    private static final int FEW = 2 * CORES + 2 * CONNECTIONS + 16;

    private static final int MANY = FEW + 40;

    @RegisterExtension
    final Pools pools = new Pools();

    private final Semaphore connections = new Semaphore(CONNECTIONS, true);
    private final AtomicInteger querying = new AtomicInteger();
    private final AtomicInteger mostQuerying = new AtomicInteger();
    private final AtomicInteger calling = new AtomicInteger();

    private static Submitter groupOrPool(TaskPool pool, String name) {
        return name.equals("none") ? pool : pool.group(name, g -> {});
    }

    /** Blocks as a call over the network does, on nothing that the tasks share. */
    private static void sleepUntil(Gate gate) {
        while (!gate.isOpen()) {
            LockSupport.parkNanos(10_000_000);
        }
    }

    private void borrow() throws InterruptedException {
        mostQuerying.accumulateAndGet(querying.incrementAndGet(), Math::max);
        assertThat(connections.tryAcquire(2, MINUTES)).isTrue();
    }

    private void queryMany(Submitter submitter, Gate tableLock) {
        for (int i = 0; i < 500; i++) {
            submitter.execute(() -> {
                unchecked(this::borrow);
                sleepUntil(tableLock);
                querying.decrementAndGet();
                connections.release();
            });
        }
        until("a line has formed", connections::hasQueuedThreads);
    }

    private void callMany(Submitter submitter, Gate answer) {
        for (int i = 0; i < MANY; i++) {
            submitter.execute(() -> {
                calling.incrementAndGet();
                sleepUntil(answer);
            });
        }
        until("every call is under way", () -> calling.get() == MANY);
    }

    @ParameterizedTest(name = "a line in {0}, and calls in {1}")
    @CsvSource({"db, partner", "db, none", "none, partner"})
    void theCallsGetTheirThreadsAndTheLineStaysShort(String lined, String other) {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        queryMany(groupOrPool(pool, lined), gate);

        callMany(groupOrPool(pool, other), gate);

        stays(() -> assertThat(mostQuerying).hasValueLessThanOrEqualTo(FEW));
        gate.open();
        Pools.awaitIdle(pool);
        assertThat(pool.stats().completed()).isEqualTo(500 + MANY);
    }

    @Test
    void stagesThatHaveEndedLeaveNoExtraRoomInTheLine() {
        TaskPool pool = pools.create();
        TaskGroup db = pool.group("db", g -> {});
        CompletableFuture<String> answer = new CompletableFuture<>();
        for (int i = 0; i < 200; i++) {
            db.submitAsync(() -> {
                calling.incrementAndGet();
                return answer;
            });
        }
        until("every call is under way", () -> calling.compareAndSet(200, 0));
        answer.complete("done");
        Gate gate = pools.gate();
        queryMany(db, gate);

        callMany(pool, gate);

        stays(() -> assertThat(mostQuerying).hasValueLessThanOrEqualTo(FEW));
    }

    @Test
    void theGroupGrowsAgainOnceItsLineHasGone() {
        TaskPool pool = pools.create();
        TaskGroup db = pool.group("db", g -> {});
        Gate tableLock = pools.gate();
        queryMany(db, tableLock);
        assertThat(result(pool.submit(() -> "served"))).isEqualTo("served");
        assertThat(db.currentLimit()).isEmpty();

        tableLock.open();

        callMany(db, pools.gate());
    }

    @Test
    void callsThatHoldNoThreadAreNotLimitedLikeWorkers() {
        TaskPool pool = pools.create();
        queryMany(pool, pools.gate());
        TaskGroup partner = pool.group("partner", g -> {});
        CompletableFuture<String> answer = new CompletableFuture<>();

        for (int i = 0; i < 2_000; i++) {
            partner.submitAsync(() -> {
                calling.incrementAndGet();
                return answer;
            });
        }

        until("every call is under way", () -> calling.get() == 2_000);
        answer.complete("done");
    }
}
