package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.Simulation.CORES;
import static io.millrace.internal.sizing.Simulation.MAX;
import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.internal.sizing.Simulation.Load;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class AdaptiveRuleTest {
    private final AdaptiveSizing sizing = new AdaptiveSizing(CORES);
    private final Simulation pool = new Simulation(sizing);

    @Test
    void computationAddsNoThread() {
        assertThat(pool.play(Load.computing(), 10_000).peak).isEqualTo(CORES);
    }

    @Test
    void aCpuSharedWithOthersAddsNoThread() {
        Load starved = new Load(active -> active, active -> 0.01, null, true, 1_000);
        assertThat(pool.play(starved, 10_000).peak).isEqualTo(CORES);
    }

    @Test
    void blockedWorkersAreReplacedUntilTheCoresAreBusy() {
        pool.play(Load.sleeping(20, 5), 50);
        assertThat(pool.target).isGreaterThanOrEqualTo(CORES * 20);
        for (int i = 0; i < 100; i++) {
            assertThat(pool.play(Load.sleeping(20, 5), 50).target).isBetween(CORES * 11, CORES * 30);
        }
    }

    @Test
    void theFewerCanRunTheLargerTheStep() {
        assertThat(pool.play(Load.sleeping(50, 5), 2).target).isEqualTo(4 * CORES);
        assertThat(new Simulation(new AdaptiveSizing(CORES)).play(Load.sleeping(2, 5), 2).target)
                .isLessThan(2 * CORES);
    }

    @Test
    void butUntilBlockedTasksAreKnownToBeBriefItOnlyDoubles() {
        pool.play(Load.computing(), 100).play(Load.bottleneck(0, null), 2);
        assertThat(pool.target).isEqualTo(2 * CORES);
    }

    @Test
    void blockedWorkersAreNotReplacedWhileNothingWaits() {
        for (int tick = 1; tick < 2_000; tick++) {
            var allBlocked = sample(tick, CORES, CORES, 0, 0, 0);
            assertThat(sizing.decide(allBlocked).target()).isEqualTo(CORES);
        }
    }

    @Test
    void oneSampleOfBlockingIsTakenForNoise() {
        for (int i = 0; i < 100; i++) {
            pool.play(Load.sleeping(20, 5), 1).play(Load.computing(), 1);
        }
        assertThat(pool.peak).isEqualTo(CORES);
    }

    @Test
    void theSurplusStandsDownWhenBlockingEnds() {
        pool.play(Load.sleeping(20, 5), 500).play(Load.computing(), 100);
        assertThat(pool.target).isEqualTo(CORES);
        assertThat(pool.lastCause).isEqualTo(Decision.Cause.SURPLUS);
    }

    @Test
    void blockingTasksAreNotJudgedByTheRateOfTheComputationsBeforeThem() {
        for (int millis = 600; millis < 1_200; millis += 25) {
            Simulation switching = new Simulation(new AdaptiveSizing(CORES));
            switching.play(Load.computing(), millis).play(Load.sleeping(50, 40), 400);
            assertThat(switching.target).as("after %d ms", millis).isGreaterThanOrEqualTo(CORES * 40);
        }
    }

    @Test
    void aLineAtOneLockStaysShort() {
        assertThat(pool.play(Load.bottleneck(1, Line.Kind.LOCK), 60_000).peak).isEqualTo(CORES);
    }

    @Test
    void growthResumesWhenTheBottleneckLifts() {
        pool.play(Load.bottleneck(1, null), 10_000).play(Load.sleeping(50, 100), 15_000);
        assertThat(pool.target).isGreaterThanOrEqualTo(CORES * 40);
    }

    @Test
    void aLineThatWasBriefDoesNotHoldGrowthBack() {
        pool.play(Load.bottleneck(0, Line.Kind.LOCK), 200).play(Load.sleeping(50, 5), 500);
        assertThat(pool.peak).isGreaterThanOrEqualTo(CORES * 50);
    }

    @Test
    void whileNothingFinishesItDoublesUpToTheMaximum() {
        assertThat(pool.play(Load.bottleneck(0, null), 200).target).isBetween(32, 32 + CORES);
        assertThat(pool.play(Load.bottleneck(0, null), 600).target).isEqualTo(MAX);
    }

    @Test
    void aPeriodicTaskDoesNotSlowThat() {
        assertThat(pool.play(Load.bottleneck(0, null).withOnlyAHeartbeat(), 800).target)
                .isEqualTo(MAX);
    }

    @ParameterizedTest
    @EnumSource(names = {"TIMED", "LOCK", "SEMAPHORE", "SIGNAL"})
    void aLineThatStandsWithNoHolderMayBeWaitingForTheQueue(Line.Kind kind) {
        assertThat(pool.play(Load.bottleneck(0, kind), 450).target).isEqualTo(CORES);
        assertThat(pool.play(Load.bottleneck(0, kind), 3_000).target).isEqualTo(MAX);
    }

    @Test
    void aLenderWithNothingToLendGetsNoCrowd() {
        assertThat(pool.play(Load.bottleneck(0, Line.Kind.LOAN), 30_000).target).isBetween(2 * CORES, 2 * CORES + 6);
    }

    @Test
    void threadsAreFoundNotToHelpWhileTheCoresComputeAndOnlyThen() {
        assertThat(sizing.mostThatHelp()).isEqualTo(NO_LIMIT);
        pool.play(Load.computing(), 5);
        assertThat(sizing.mostThatHelp()).isEqualTo(CORES);
        pool.play(Load.bottleneck(0, null), 1);
        assertThat(sizing.mostThatHelp()).isEqualTo(NO_LIMIT);
    }

    @Test
    void orWhenMoreOfThemHaveBeenTriedInVain() {
        pool.play(Load.bottleneck(1, null), 10);
        assertThat(sizing.mostThatHelp()).isEqualTo(NO_LIMIT);
        pool.play(Load.bottleneck(1, null), 5_000);
        assertThat(sizing.mostThatHelp()).isLessThan(4 * CORES);
    }

    private static LoadSample sample(int millis, int active, int blocked, int longRunning, long queued, long finished) {
        return new LoadSample(
                millis * 1_000_000L,
                CORES,
                MAX,
                active,
                active,
                blocked,
                longRunning,
                0,
                queued,
                0,
                finished,
                0,
                Waits.NONE,
                List.of());
    }

    @Test
    void aStallAddsOneThreadAtDoublingIntervals() {
        var addedAt = new ArrayList<Integer>();
        int active = CORES;
        for (int millis = 0; millis < 8_000; millis++) {
            Decision decision = sizing.decide(sample(millis, active, 0, 0, 1, 0));
            if (decision.cause() == Decision.Cause.STALLED) {
                assertThat(decision.target()).isEqualTo(++active);
                addedAt.add(millis / 100);
            }
        }
        assertThat(addedAt).containsExactly(5, 15, 35, 75);
    }

    @Test
    void whatASpareFinishesDoesNotHideAStall() {
        int active = CORES + 8;
        var causes = new ArrayList<Decision.Cause>();
        for (int millis = 0; millis < 1_200; millis++) {
            causes.add(sizing.decide(sample(millis, active, 0, active, 1, millis / 10))
                    .cause());
        }
        assertThat(causes).containsOnlyOnce(Decision.Cause.STALLED);
    }
}
