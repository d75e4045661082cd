package io.millrace.diagnosis;

import static io.millrace.Finding.Kind.BUSY_WITHOUT_RESULT;
import static io.millrace.Finding.Kind.CANNOT_START_THREADS;
import static io.millrace.Finding.Kind.GROWING_BACKLOG;
import static io.millrace.Finding.Kind.HOT_KEY;
import static io.millrace.Finding.Kind.REFUSALS;
import static io.millrace.Finding.Kind.STARVED_PRIORITY;
import static io.millrace.Finding.Kind.THREAD_CHURN;
import static io.millrace.Finding.Kind.TINY_TASKS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Finding;
import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** Each finding about load, caused for real, beside the case that looks like it and is not. */
class LoadFindingsTest extends DiagnosisTestBase {
    private static void repeat(int times, Submitter to, Runnable task) {
        for (int i = 0; i < times; i++) {
            to.execute(task);
        }
    }

    /** Keeps tasks of one view waiting until the test ends. */
    private void keepFed(Submitter view, Runnable work) {
        Gate testEnded = pools.gate();
        repeat(4, view, new Runnable() {
            @Override
            public void run() {
                try {
                    work.run();
                } finally {
                    if (!testEnded.isOpen()) {
                        view.execute(this);
                    }
                }
            }
        });
    }

    @Test
    void aBacklogThatKeepsGrowing() {
        TaskPool pool = pool(b -> b.threads(1).unboundedQueue());
        Finding finding = awaitFinding(pool, GROWING_BACKLOG, () -> repeat(20, pool, sleeping(2)));
        assertThat(finding.evidence().get("queued"))
                .isGreaterThan(finding.evidence().get("queuedBefore"));
        assertThat(finding.evidence().get("arrivingPerSecond"))
                .isGreaterThan(finding.evidence().get("endingPerSecond"));
        pool.shutdownNow();
    }

    @Test
    void refusalsAreReportedAtOnceAndForgottenAfterTheWindow() {
        TaskPool pool = pool(b -> b.threads(1).queueCapacity(0).diagnosisWindow(Duration.ofMinutes(10)));
        Gate gate = pools.occupy(pool, 1);
        assertThat(pool.diagnose().findings()).extracting(Finding::kind).doesNotContain(REFUSALS);
        for (int i = 0; i < 3; i++) {
            assertThat(pool.tryExecute(() -> {})).isFalse();
        }
        assertThat(pool.diagnose().findings()).extracting(Finding::kind).contains(REFUSALS);
        assertThat(awaitFinding(pool, REFUSALS).summary()).contains("3 refused (queue full)");
        gate.open();
        pool.reconfigure(b -> b.diagnosisWindow(WINDOW));
        awaitHealthy(pool);
    }

    @Test
    void tasksThatAPolicyDropsAreReportedToo() {
        TaskPool pool = pool(b -> b.threads(1).queueCapacity(0).whenFull(Overflow.discard()));
        pools.occupy(pool, 1);
        assertThat(awaitFinding(pool, REFUSALS, () -> pool.execute(() -> {}))
                        .evidence()
                        .get("dropped"))
                .isPositive();
    }

    @Test
    void aPriorityThatHigherOnesKeepWaiting() {
        TaskPool pool = pool(b -> b.threads(1).aging(Duration.ofHours(1)));
        keepFed(pool.withPriority(Priority.HIGH), sleeping(1));
        pool.withPriority(Priority.LOW).execute(() -> {});
        Finding finding = awaitFinding(pool, STARVED_PRIORITY);
        assertThat(finding.subject()).isEqualTo("LOW");
        assertThat(finding.evidence()).containsEntry("queued", 1L);
    }

    @Test
    void aPriorityThatWaitsForItsOwnKindIsNotStarved() {
        TaskPool pool = pool(b -> b.threads(1));
        repeat(20_000, pool.withPriority(Priority.LOW), sleeping(1));
        neverFinds(pool, STARVED_PRIORITY);
        pool.shutdownNow();
    }

    @Test
    void aHotKeyIsNamed() {
        TaskPool pool = pool(b -> b.threads(4));
        repeat(20_000, pool.withKey("customer 7"), sleeping(2));
        repeat(50, pool.withKey("customer 8"), sleeping(2));
        Finding finding = awaitFinding(pool, HOT_KEY);
        assertThat(finding.subject()).isEqualTo("customer 7");
        assertThat(finding.evidence().get("waitingForKey")).isGreaterThan(50);
        pool.shutdownNow();
    }

    @Test
    void aBacklogSpreadOverKeysHasNoHotOne() {
        TaskPool pool = pool(b -> b.threads(2));
        pool.pause();
        for (int key = 0; key < 16; key++) {
            repeat(1_000, pool.withKey(key), sleeping(2));
        }
        pool.resume();
        neverFinds(pool, HOT_KEY);
        pool.shutdownNow();
    }

    @Test
    void tinyTasks() {
        TaskPool pool = pool(b -> b.threads(1).diagnosisWindow(Duration.ofMillis(100)));
        keepFed(pool, () -> {});
        Finding finding = awaitFinding(pool, TINY_TASKS);
        assertThat(finding.severity()).isEqualTo(Finding.Severity.ADVICE);
        assertThat(finding.remedy()).contains("batches");
    }

    @Test
    void aPoolThatComputesSmallButRealTasksIsHealthy() {
        TaskPool pool = pool(b -> b.threads(1).slowTaskThreshold(Duration.ofSeconds(30)));
        keepFed(pool, () -> compute(10_000));
        staysHealthy(pool);
    }

    @Test
    void spinningWorkersWhileWorkWaits() {
        TaskPool pool = pool(b -> b.threads(1));
        pool.execute(pools.gate()::spin);
        pool.execute(() -> {});
        assertThat(awaitFinding(pool, BUSY_WITHOUT_RESULT).toString()).contains("Gate.spin", "while work waited");
    }

    @Test
    void busyWorkersWhoseTasksAllFail() {
        TaskPool pool = pool(b -> b.threads(1).onFailure(expected -> {}));
        keepFed(pool, () -> {
            compute(200_000);
            throw new IllegalStateException("try again");
        });
        assertThat(awaitFinding(pool, BUSY_WITHOUT_RESULT).evidence()).containsEntry("completed", 0L);
    }

    @Test
    void threadsStartedAndRetiredOverAndOver() {
        TaskPool pool = pool(b -> b.threads(0, 2).keepAlive(Duration.ZERO).diagnosisWindow(Duration.ofSeconds(2)));
        Finding finding = awaitFinding(pool, THREAD_CHURN, () -> Waits.result(pool.submit(() -> {})));
        assertThat(finding.remedy()).contains("keepAlive");
    }

    @Test
    void theSameTrickleUnderALongKeepAliveIsNoChurn() {
        TaskPool pool = pool(b -> b.threads(0, 2));
        neverFinds(pool, THREAD_CHURN, () -> Waits.result(pool.submit(() -> {})));
    }

    @Test
    void aThreadThatCannotBeStarted() {
        AtomicBoolean broken = new AtomicBoolean(true);
        TaskPool pool = pool(b -> b.threads(1).threadFactory(body -> broken.get() ? null : new Thread(body)));
        awaitFinding(pool, CANNOT_START_THREADS);
        broken.set(false);
        Waits.result(pool.submit(() -> {}));
        Pools.awaitIdle(pool);
        awaitHealthy(pool);
    }
}
