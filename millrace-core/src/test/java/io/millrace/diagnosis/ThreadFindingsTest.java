package io.millrace.diagnosis;

import static io.millrace.Finding.Kind.ALL_THREADS_BLOCKED;
import static io.millrace.Finding.Kind.DEADLOCK;
import static io.millrace.Finding.Kind.LOCK_CONTENTION;
import static io.millrace.Finding.Kind.NO_PROGRESS;
import static io.millrace.Finding.Kind.RESOURCE_CONTENTION;
import static io.millrace.Finding.Kind.SLOW_TASK;
import static io.millrace.Finding.Kind.STUCK_TASK;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Finding;
import io.millrace.PoolStats;
import io.millrace.Sizing;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.ThreadEvidence;
import io.millrace.testing.Gate;
import io.millrace.testing.Waits;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each finding about what workers do, caused for real, beside the case that looks like it and is not. */
class ThreadFindingsTest extends DiagnosisTestBase {
    @Test
    void anIdlePoolIsHealthyAndSaysSo() {
        TaskPool pool = pool(b -> b.threads(2));
        Waits.result(pool.submit(() -> {}));
        staysHealthy(pool);
        assertThat(pool.diagnose().toString()).contains(pool.config().name(), "is healthy", "threads 2");
    }

    @Test
    void aStuckTaskIsReportedWhileItRunsWithItsLockAndTheOwner() {
        TaskPool pool = pool(b -> {});
        Object ledger = new Object();
        Finding finding;
        long before = System.nanoTime();
        synchronized (ledger) {
            pool.withName("post entry").execute(() -> post(ledger));
            finding = awaitFinding(pool, STUCK_TASK);
        }
        ThreadEvidence task = finding.threads().get(0);
        assertThat(finding.subject()).isEqualTo("post entry");
        assertThat(task.runningFor()).isBetween(WINDOW, Duration.ofNanos(System.nanoTime() - before));
        assertThat(task.state()).isEqualTo(Thread.State.BLOCKED);
        assertThat(task.stack().get(0).getMethodName()).isEqualTo("post");
        assertThat(task.stack()).noneMatch(frame -> frame.getClassName().startsWith("io.millrace.internal"));
        assertThat(task.lock()).contains("java.lang.Object@" + Integer.toHexString(System.identityHashCode(ledger)));
        assertThat(task.lockOwner()).contains(Thread.currentThread().getName());
        assertThat(finding.threads().get(1).threadName())
                .isEqualTo(Thread.currentThread().getName());
        assertThat(finding.threads().get(1).taskName()).isEmpty();
        awaitHealthy(pool);
    }

    @Test
    void groupsThatShareALineAreNotToldToTakeTheirShareForTheWhole() {
        TaskPool pool = pool(b -> b.threads(10));
        Semaphore connections = new Semaphore(0);
        try {
            for (String name : List.of("reads", "writes")) {
                TaskGroup group = pool.group(name, g -> g.limit(5));
                pools.occupy(group, 1);
                for (int i = 0; i < 4; i++) {
                    group.execute(connections::acquireUninterruptibly);
                }
            }
            Waits.until("both groups in line", () -> connections.getQueueLength() == 8);
            assertThat(awaitFinding(pool, RESOURCE_CONTENTION).remedy())
                    .contains("they share it with group '", "limits add up")
                    .doesNotContain("(about");
        } finally {
            connections.release(8);
        }
    }

    private static void post(Object ledger) {
        synchronized (ledger) {
            ledger.notifyAll();
        }
    }

    @Test
    void theFirstDiagnosisEverAlreadyKnowsHowLongATaskHasRun() {
        TaskPool pool = pool(b -> {});
        CountDownLatch told = new CountDownLatch(1);
        pool.onFinding(Duration.ZERO, finding -> told.countDown());
        pools.occupy(pool, 1);
        Waits.await(told);
        assertThat(pool.diagnose().findings())
                .singleElement()
                .extracting(Finding::subject)
                .isEqualTo(Gate.class.getName() + ".run");
    }

    @Test
    void aTaskInASocketCallIsStuckAndNotSlow() throws Exception {
        TaskPool pool = pool(b -> {});
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            pool.submit(server::accept).exceptionally(closed -> null);
            assertThat(awaitFinding(pool, STUCK_TASK).summary()).contains("native code");
        }
    }

    static Stream<Sizing> sizings() {
        return Stream.of(Sizing.adaptive(), Sizing.eager(), Sizing.whenQueueFull(), Sizing.watermarks(0, 10));
    }

    @ParameterizedTest
    @MethodSource("sizings")
    void ioIsBlockedInTheStatsUnderEverySizingAndComputingIsNot(Sizing sizing) throws Exception {
        TaskPool pool = pools.create(b -> b.threads(2, 4).sizing(sizing));
        Gate spinning = pools.gate();
        pool.execute(spinning::spin);
        spinning.awaitArrivals(1);
        Waits.until("a worker that computes", () -> pool.stats().blockedThreads() == 0);
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            pool.submit(server::accept).exceptionally(closed -> null);
            Waits.until("one of two is blocked", () -> {
                PoolStats stats = pool.stats();
                return stats.busyThreads() == 2 && stats.blockedThreads() == 1;
            });
        }
    }

    @Test
    void aTaskThatComputesInNativeCodeIsSlowAndNotStuck() {
        TaskPool pool = pool(b -> {});
        Gate done = pools.gate();
        byte[] noise = new byte[1 << 16];
        new Random(1).nextBytes(noise);
        pool.execute(() -> {
            Deflater deflater = new Deflater();
            while (!done.isOpen()) {
                deflater.setInput(noise);
                deflater.deflate(new byte[1 << 17]);
            }
            deflater.end();
        });
        assertThat(awaitFinding(pool, SLOW_TASK).remedy()).contains("loop");
    }

    @Test
    void aTaskThatComputesIsSlow() {
        TaskPool pool = pool(b -> {});
        pool.withName("render").execute(pools.gate()::spin);
        assertThat(awaitFinding(pool, SLOW_TASK).summary()).contains("'render'", "is computing");
    }

    @Test
    void aLongLivedTaskIsNeverSlowButTheNextOnItsThreadCanBe() {
        TaskPool pool = pool(b -> b.threads(1));
        Gate acceptor = pools.occupy(pool.asLongLived().withName("acceptor"), 1);
        staysHealthy(pool);
        acceptor.open();
        pools.occupy(pool, 1);
        assertThat(awaitFinding(pool, STUCK_TASK).subject()).isNotEqualTo("acceptor");
    }

    @Test
    void aWorkerThatIsBusyForLongWithShortTasksIsHealthy() {
        TaskPool pool = pool(b -> b.threads(2).slowTaskThreshold(Duration.ofSeconds(30)));
        // In one step, since a backlog that is slowly filled does grow.
        pool.executeAll(Collections.nCopies(20_000, sleeping(1)));
        staysHealthy(pool);
        pool.shutdownNow();
    }

    @Test
    void allThreadsBlockedAtTheMaximumWhileWorkWaits() {
        TaskPool pool = pool(b -> b.threads(0, 3));
        Gate gate = pools.occupy(pool, 3);
        neverFinds(pool, ALL_THREADS_BLOCKED);
        pool.execute(() -> {});
        Finding finding = awaitFinding(pool, ALL_THREADS_BLOCKED);
        assertThat(finding.severity()).isEqualTo(Finding.Severity.CRITICAL);
        assertThat(finding.evidence()).containsEntry("maxThreads", 3L).containsEntry("queued", 1L);
        assertThat(finding.threads()).hasSize(3);
        assertThat(finding.toString()).contains("and 2 more like it", "Gate.run");
        gate.open();
        awaitHealthy(pool);
    }

    @Test
    void timeSpentIdleIsNotTimeSpentStalled() {
        TaskPool pool = pool(b -> b.threads(1));
        staysHealthy(pool);
        pools.occupy(pool, 1);
        long before = System.nanoTime();
        pool.execute(() -> {});
        assertThat(awaitFinding(pool, ALL_THREADS_BLOCKED).evidence().get("stalledForMillis"))
                .isLessThanOrEqualTo((System.nanoTime() - before) / 1_000_000);
    }

    @Test
    void aSizingThatAddsNoThreadIsNamedAsTheCause() {
        int base = Runtime.getRuntime().availableProcessors();
        TaskPool pool = pool(b -> b.threads(base, base + 8).sizing(Sizing.whenQueueFull()));
        pools.occupy(pool, base);
        pool.execute(() -> {});
        assertThat(awaitFinding(pool, NO_PROGRESS).remedy()).contains("whenQueueFull()");
        assertThat(pool.diagnose().findings()).extracting(Finding::kind).doesNotContain(ALL_THREADS_BLOCKED);
    }

    @Test
    void aDeadlockNamesItsCycleEvenIfPartOfItIsOutsideThePool() {
        TaskPool pool = pool(b -> {});
        Lock first = new ReentrantLock();
        Lock second = new ReentrantLock();
        CountDownLatch bothHeld = new CountDownLatch(2);
        var task = pool.withName("transfer").submit(() -> lockBoth(first, second, bothHeld, false));
        pools.run(() -> lockBoth(second, first, bothHeld, false));
        Finding finding = awaitFinding(pool, DEADLOCK);
        assertThat(finding.threads())
                .hasSize(2)
                .allMatch(thread -> thread.lockOwner().isPresent());
        assertThat(finding.toString()).contains("'transfer'", "actor-", "lockBoth");
        neverFinds(pool, STUCK_TASK);
        task.cancel(true);
        awaitHealthy(pool);
    }

    @Test
    void aCycleOfWaitsWithTimeLimitsIsNoDeadlock() {
        TaskPool pool = pool(b -> b.threads(2));
        Lock first = new ReentrantLock();
        Lock second = new ReentrantLock();
        CountDownLatch bothHeld = new CountDownLatch(2);
        var task = pool.submit(() -> lockBoth(first, second, bothHeld, true));
        pool.submit(() -> lockBoth(second, first, bothHeld, true));
        neverFinds(pool, DEADLOCK);
        awaitFinding(pool, STUCK_TASK);
        task.cancel(true);
    }

    private static boolean lockBoth(Lock one, Lock other, CountDownLatch bothHeld, boolean timed)
            throws InterruptedException {
        one.lock();
        try {
            bothHeld.countDown();
            bothHeld.await();
            if (!timed) {
                other.lockInterruptibly();
            } else if (!other.tryLock(1, TimeUnit.HOURS)) {
                return false;
            }
            other.unlock();
            return true;
        } finally {
            one.unlock();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void workersLinedUpAtOneLockAlthoughTasksKeepEnding(boolean monitor) {
        TaskPool pool = pool(b -> b.threads(6));
        Object shared = new Object();
        Lock lock = new ReentrantLock();
        Runnable underMonitor = () -> {
            synchronized (shared) {
                sleeping(2).run();
            }
        };
        Runnable underLock = () -> {
            lock.lock();
            try {
                sleeping(2).run();
            } finally {
                lock.unlock();
            }
        };
        for (int i = 0; i < 20_000; i++) {
            pool.execute(monitor ? underMonitor : underLock);
        }
        Finding finding = awaitFinding(pool, LOCK_CONTENTION);
        assertThat(finding.subject()).contains(monitor ? "java.lang.Object@" : "ReentrantLock");
        assertThat(finding.evidence().get("waiting")).isGreaterThanOrEqualTo(2);
        pool.shutdownNow();
    }

    @Test
    void workersThatWaitForOneLatchAreNotLinedUpAtALock() {
        TaskPool pool = pool(b -> b.threads(4));
        pools.occupy(pool, 4);
        neverFinds(pool, LOCK_CONTENTION);
    }

    @Test
    void aNameCannotForgeALineOfTheReport() {
        TaskPool pool = pool(b -> {});
        pools.occupy(pool.withName("a\nCRITICAL \u001b[2J"), 1);
        Finding finding = awaitFinding(pool, STUCK_TASK);
        assertThat(finding.subject()).isEqualTo("a\nCRITICAL \u001b[2J");
        assertThat(finding.toString()).doesNotContain("\nCRITICAL", "\u001b");
    }
}
