package io.millrace.internal.diagnosis;

import static io.millrace.Finding.Kind.ALL_THREADS_BLOCKED;
import static io.millrace.Finding.Kind.DEADLOCK;
import static io.millrace.Finding.Kind.GROWING_BACKLOG;
import static io.millrace.Finding.Kind.LATE_TIMERS;
import static io.millrace.Finding.Kind.LEAKED_POOLS;
import static io.millrace.Finding.Kind.LOCK_CONTENTION;
import static io.millrace.Finding.Kind.REFUSALS;
import static io.millrace.Finding.Kind.SLOW_DOWNSTREAM;
import static io.millrace.Finding.Kind.SLOW_TASK;
import static io.millrace.Finding.Kind.STANDING_BACKLOG;
import static io.millrace.Finding.Kind.STUCK_TASK;
import static io.millrace.Finding.Kind.SUBMITTERS_BLOCKED;
import static io.millrace.Finding.Kind.TASKS_FAILING;
import static io.millrace.Finding.Kind.THREAD_CHURN;
import static io.millrace.Finding.Kind.TINY_TASKS;
import static io.millrace.internal.diagnosis.MadeUpPool.SECOND;
import static io.millrace.internal.diagnosis.MadeUpPool.TICKS_A_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.ThreadEvidence;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Sample;
import java.util.List;
import java.util.Set;
import java.util.function.IntToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;

/** The borders of the rules. */
class RulesTest {
    private final MadeUpPool pool = new MadeUpPool();

    @Test
    void aHealthyPoolCostsNoStack() {
        pool.worker(1, null, -1, 10 * SECOND - 1);
        pool.worker(2, "Object@1", 1, SECOND);
        assertThat(pool.found()).isEmpty();
        assertThat(pool.stacksTaken).isZero();
    }

    @Test
    void aTaskIsSlowFromTheThresholdUnlessItHasJustEnded() {
        pool.worker(1, null, -1, 10 * SECOND);
        assertThat(pool.found()).containsExactly(SLOW_TASK);
        pool.movedOn = true;
        assertThat(pool.found()).isEmpty();
    }

    @Test
    void aBacklogGrowsEvenIfItDoesSoInBursts() {
        pool.queued = tick -> 50L * tick + (tick % 2) * 400L;
        assertThat(pool.found()).containsExactly(GROWING_BACKLOG);
    }

    @Test
    void aStepASawtoothAndAWobbleAtTheCapacityAreNoGrowth() {
        for (IntToLongFunction shape : List.<IntToLongFunction>of(
                tick -> tick < 30 ? 0 : 9_000 - tick,
                tick -> tick > 37 ? 3_000L * (tick - 37) : 0,
                tick -> 1_000L * (tick % 7),
                tick -> 65_400 + tick,
                tick -> tick / 2)) {
            pool.queued = shape;
            assertThat(pool.found()).isEmpty();
        }
    }

    @Test
    void aTrendIsNotDrawnAcrossAGap() {
        pool.queued = tick -> 50L * tick;
        pool.watchedFrom = 32;
        assertThat(pool.found()).isEmpty();
    }

    @Test
    void refusalsCountOnlyWithinTheWindow() {
        pool.refused = tick -> 500;
        assertThat(pool.found()).isEmpty();
        pool.refused = tick -> tick < 2 ? 500 : 501;
        assertThat(pool.found()).containsExactly(REFUSALS);
    }

    @Test
    void tasksAreTinyBelowAMicrosecondOfAWorker() {
        pool.finished = tick -> 490_000L * tick;
        assertThat(pool.found()).isEmpty();
        pool.finished = tick -> 510_000L * tick;
        assertThat(pool.found()).containsExactly(TINY_TASKS);
    }

    @Test
    void oneBurstOfThreadsIsNoChurnButManyAre() {
        pool.started = tick -> tick < 20 ? 2 : 200;
        assertThat(pool.found()).isEmpty();
        pool.started = tick -> 2L + tick;
        assertThat(pool.found()).containsExactly(THREAD_CHURN);
    }

    @Test
    void churnBetweenTwoSamplesShowsInHowFewThreadsThereHaveEverBeen() {
        pool.started = tick -> tick < 20 ? 2 : 200;
        pool.peakThreads = 2;
        assertThat(pool.found()).containsExactly(THREAD_CHURN);
    }

    @Test
    void aLineAtALockMustLastAndBeAtOneLock() {
        pool.worker(1, "Object@1", 9, 0);
        pool.worker(2, "Object@2", 9, 0);
        pool.atLocks = tick -> 2;
        assertThat(pool.found()).isEmpty();
        pool.worker(3, "Object@1", 9, 0);
        assertThat(pool.found()).containsExactly(LOCK_CONTENTION);
        pool.atLocks = tick -> tick == TICKS_A_WINDOW - 3 ? 0 : 3;
        assertThat(pool.found()).isEmpty();
    }

    private void twoStand(Thread.State state, long runningNanos, long stoodNanos) {
        pool.workers.clear();
        pool.standing(1, state, runningNanos, stoodNanos);
        pool.standing(2, state, runningNanos, stoodNanos);
        pool.atLocks = tick -> 2;
    }

    @Test
    void aLineWithNoKnownOwnerIsContentionOnlyIfItMovesOrHasATimeLimit() {
        twoStand(Thread.State.BLOCKED, 5 * SECOND, SECOND);
        assertThat(pool.found()).containsExactly(LOCK_CONTENTION);
        twoStand(Thread.State.TIMED_WAITING, 5 * SECOND, 5 * SECOND);
        assertThat(pool.found()).containsExactly(LOCK_CONTENTION);
        twoStand(Thread.State.BLOCKED, 5 * SECOND, 5 * SECOND);
        assertThat(pool.found()).isEmpty();
    }

    @Test
    void aPossibleDeadlockLeadsTheContentionThatCameBeforeIt() {
        twoStand(Thread.State.BLOCKED, 5 * SECOND, SECOND);
        assertThat(pool.foundAt(TICKS_A_WINDOW)).containsExactly(LOCK_CONTENTION);
        twoStand(Thread.State.BLOCKED, 15 * SECOND, 3 * SECOND);
        assertThat(pool.foundAt(TICKS_A_WINDOW + 1)).as("a slow line").containsExactly(LOCK_CONTENTION);
        twoStand(Thread.State.BLOCKED, 15 * SECOND, 11 * SECOND);
        assertThat(pool.findingsAt(2 * TICKS_A_WINDOW)).singleElement().satisfies(finding -> {
            assertThat(finding.kind()).isEqualTo(STUCK_TASK);
            assertThat(finding.summary()).contains("for 11.0 s and not got it, which may be a deadlock");
        });
    }

    @Test
    void aStallFromAPossibleDeadlockHasItsRemedy() {
        twoStand(Thread.State.WAITING, 15 * SECOND, 15 * SECOND);
        pool.finished = tick -> 0;
        pool.queued = tick -> 5;
        assertThat(pool.findingsAt(2 * TICKS_A_WINDOW)).singleElement().satisfies(finding -> {
            assertThat(finding.kind()).isEqualTo(ALL_THREADS_BLOCKED);
            assertThat(finding.remedy()).contains("in one order");
        });
    }

    @Test
    void aCycleCountsOnlyOnceTheJvmConfirmsItAndThenOnce() {
        pool.worker(1, "Object@2", 2, 0);
        pool.worker(2, "Object@1", 1, 0);
        pool.worker(3, "Object@1", 1, 0);
        assertThat(pool.found()).isEmpty();
        pool.deadlocked = Set.of(1L, 2L);
        assertThat(pool.found()).containsExactly(DEADLOCK);
    }

    @Test
    void failuresCountFromOneInTen() {
        pool.failed = tick -> 9L * tick;
        assertThat(pool.found()).isEmpty();
        pool.failed = tick -> 10L * tick;
        assertThat(pool.found()).containsExactly(TASKS_FAILING);
    }

    @Test
    void aFewFailuresCountOnlyIfNothingElseHappened() {
        pool.failed = tick -> tick / 10;
        pool.finished = tick -> tick / 5;
        assertThat(pool.found()).isEmpty();
        pool.finished = pool.failed;
        assertThat(pool.found()).containsExactly(TASKS_FAILING);
    }

    @Test
    void aBacklogStandsIfItIsLateAndFedAndWillNotSoonDrain() {
        pool.oldestWait = tick -> SECOND;
        pool.queued = tick -> 10_000;
        assertThat(pool.found()).containsExactly(STANDING_BACKLOG);
        pool.queued = tick -> 10_000 - 50L * tick;
        assertThat(pool.found()).as("40 s to drain").containsExactly(STANDING_BACKLOG);
        pool.queued = tick -> 10_000 - 80L * tick;
        assertThat(pool.found()).as("21 s to drain").isEmpty();
        pool.queued = tick -> 1_000_000 - 100L * tick;
        assertThat(pool.found()).as("a batch").isEmpty();
        pool.queued = tick -> 10_000;
        pool.oldestWait = tick -> SECOND - 1;
        assertThat(pool.found()).as("long, but not late").isEmpty();
    }

    @Test
    void oneProducerIsBlockedOnlyIfEachOfItsTasksWaitsLong() {
        pool.queued = tick -> 10_000;
        pool.oldestWait = tick -> 25 * SECOND;
        pool.submitters = tick -> 1;
        assertThat(pool.found()).isEmpty();
        pool.submitters = tick -> 2;
        assertThat(pool.found()).containsExactly(SUBMITTERS_BLOCKED);
        pool.submitters = tick -> 1;
        pool.finished = tick -> tick / 8;
        assertThat(pool.found()).containsExactly(SUBMITTERS_BLOCKED);
    }

    /** A hundred tasks a tick, each blocked for 10 ms until tick 80, and for so long from then on. */
    private void slowTo(long millis) {
        pool.blockedNanos = tick -> 100_000_000L * (10L * Math.min(tick, 80) + millis * Math.max(0, tick - 80));
    }

    @Test
    void aDownstreamHasSlowedAtFourTimesItsUsualTimeUntilThatIsTheNewNormal() {
        slowTo(41);
        assertThat(pool.foundAt(85)).isEmpty();
        assertThat(pool.foundAt(101)).containsExactly(SLOW_DOWNSTREAM);
        assertThat(pool.foundAt(80 + 29 * TICKS_A_WINDOW)).containsExactly(SLOW_DOWNSTREAM);
        assertThat(pool.foundAt(80 + 33 * TICKS_A_WINDOW)).isEmpty();
    }

    @Test
    void threeTimesTheUsualTimeIsNoSlowdown() {
        slowTo(30);
        assertThat(pool.foundAt(101)).isEmpty();
    }

    @Test
    void aBatchOfSlowerTasksIsNoSlowdown() {
        slowTo(100);
        pool.queued = tick -> tick < 80 ? 0 : 100_000 - 100L * tick;
        assertThat(pool.foundAt(110)).isEmpty();
    }

    @Test
    void timersThatAreLateInOneSampleWereCaughtByAPause() {
        pool.timerWait = tick -> tick == 35 ? 5 * SECOND : 0;
        assertThat(pool.found()).isEmpty();
        pool.timerWait = tick -> tick == 35 || tick == 36 ? SECOND : 0;
        assertThat(pool.found()).containsExactly(LATE_TIMERS);
    }

    @Test
    void aFixedRateTaskThatIsCatchingUpIsNotLate() {
        pool.overrun = tick -> new Sample.Overrun("poll", SECOND, (100 - tick) * SECOND);
        assertThat(pool.found()).isEmpty();
        pool.overrun = tick -> new Sample.Overrun("poll", SECOND, tick * SECOND);
        assertThat(pool.found()).containsExactly(LATE_TIMERS);
    }

    @Test
    void numberedPoolsHaveLeakedIfTheyCameOverTimeOrAreVeryMany() {
        pool.namesakes = new PoolFacts.Namesakes(64, 64, 1, SECOND, null);
        assertThat(pool.found()).isEmpty();
        pool.namesakes = new PoolFacts.Namesakes(64, 64, 1, 60 * SECOND, null);
        assertThat(pool.found()).containsExactly(LEAKED_POOLS);
        pool.namesakes = new PoolFacts.Namesakes(101, 101, 1, SECOND, null);
        assertThat(pool.found()).containsExactly(LEAKED_POOLS);
        pool.namesakes = new PoolFacts.Namesakes(500, 15, 15, 60 * SECOND, null);
        assertThat(pool.found()).as("in use").isEmpty();
    }

    @Test
    void aLineAtALockAccountsForItsBacklogItsRefusalsAndItsStuckTasks() {
        pool.worker(1, null, -1, 20 * SECOND);
        pool.worker(2, "Object@1", 1, 19 * SECOND);
        pool.worker(3, "Object@1", 1, 18 * SECOND);
        pool.atLocks = tick -> 2;
        pool.queued = tick -> 50L * tick;
        pool.refused = tick -> tick;
        assertThat(pool.findingsAt(TICKS_A_WINDOW)).singleElement().satisfies(finding -> {
            assertThat(finding.kind()).isEqualTo(LOCK_CONTENTION);
            assertThat(finding.effects()).containsOnlyKeys(SLOW_TASK, GROWING_BACKLOG, REFUSALS);
            assertThat(finding.threads()).extracting(ThreadEvidence::threadId).containsExactly(2L, 3L, 1L);
        });
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void onlyAGroupCanHaveMoreVirtualThreadsThanTheDefault() {
        pool.config = TaskPool.builder("virtual").virtualThreads().toConfig();
        pool.busy = tick -> 100_000;
        pool.queued = tick -> 50_000L * tick;
        assertThat(pool.findingsAt(TICKS_A_WINDOW).get(0).remedy())
                .contains("maximum of 100,000 threads", "g.limit(n)", "more than 100,000")
                .doesNotContain("threads(min, max)");
    }

    @Test
    void twoCausesGiveTwoFindings() {
        pool.queued = tick -> 50L * tick;
        pool.failed = tick -> 50L * tick;
        assertThat(pool.found()).containsExactly(TASKS_FAILING, GROWING_BACKLOG);
    }
}
