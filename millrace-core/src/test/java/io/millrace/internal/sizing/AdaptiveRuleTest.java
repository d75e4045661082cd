package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.Simulation.CORES;
import static io.millrace.internal.sizing.Simulation.MAX;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.internal.sizing.Simulation.Load;
import java.util.ArrayList;
import org.junit.jupiter.api.Test;

class AdaptiveRuleTest {
    private final Simulation pool = new Simulation(new AdaptiveSizing(CORES));

    @Test
    void computationAddsNoThread() {
        assertThat(pool.play(Load.computing(), 10_000).peak).isEqualTo(CORES);
    }

    @Test
    void aCpuSharedWithOthersAddsNoThread() {
        Load starved = new Load(active -> active, active -> 0.01, false, 1_000);
        assertThat(pool.play(starved, 10_000).peak).isEqualTo(CORES);
    }

    @Test
    void blockedWorkersAreReplacedUntilTheCoresAreBusy() {
        pool.play(Load.sleeping(20, 5), 50);
        assertThat(pool.target).isGreaterThanOrEqualTo(CORES * 20);
        assertThat(pool.play(Load.sleeping(20, 5), 5_000).target).isBetween(CORES * 20, CORES * 20 * 3 / 2);
    }

    @Test
    void theFewerCanRunTheLargerTheStep() {
        assertThat(pool.play(Load.sleeping(50, 5), 2).target).isEqualTo(4 * CORES);
        assertThat(new Simulation(new AdaptiveSizing(CORES)).play(Load.sleeping(2, 5), 2).target)
                .isLessThanOrEqualTo(2 * CORES);
    }

    @Test
    void blockedWorkersAreNotReplacedWhileNothingWaits() {
        var sizing = new AdaptiveSizing(CORES);
        for (int tick = 1; tick < 2_000; tick++) {
            var allBlocked = new LoadSample(tick * 1_000_000L, CORES, CORES, CORES, CORES, 0, 0, 0, 0);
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
    void aLineAtOneLockStaysShort() {
        assertThat(pool.play(Load.bottleneck(1, true), 60_000).peak).isLessThanOrEqualTo(10 * CORES);
    }

    @Test
    void aBottleneckThatCannotBeSeenIsFoundByTheRate() {
        assertThat(pool.play(Load.bottleneck(1, false), 60_000).peak).isLessThan(MAX);
        assertThat(pool.target).isLessThan(MAX / 4);
    }

    @Test
    void growthResumesWhenTheBottleneckLifts() {
        pool.play(Load.bottleneck(1, false), 10_000).play(Load.sleeping(50, 100), 15_000);
        assertThat(pool.target).isGreaterThanOrEqualTo(CORES * 50);
    }

    @Test
    void aSizeThatPaidIsKeptHoweverLongTheLoadLasts() {
        Load fortyConnections = new Load(active -> 0, active -> Math.min(active, 40) / 5.0, true, 1_000);
        pool.play(fortyConnections, 5_000);
        for (int second = 0; second < 120; second++) {
            assertThat(pool.play(fortyConnections, 1_000).target).isBetween(32, 160);
        }
    }

    @Test
    void whileNothingFinishesThereIsNoCeiling() {
        assertThat(pool.play(Load.bottleneck(0, true), 1_000).target).isEqualTo(MAX);
    }

    @Test
    void aStallAddsOneThreadAtDoublingIntervals() {
        var sizing = new AdaptiveSizing(CORES);
        var addedAt = new ArrayList<Integer>();
        int active = CORES;
        for (int millis = 0; millis < 8_000; millis++) {
            Decision decision =
                    sizing.decide(new LoadSample(millis * 1_000_000L, CORES, active, active, 0, 0, active, 1, 0));
            if (decision.cause() == Decision.Cause.STALLED) {
                assertThat(decision.target()).isEqualTo(++active);
                addedAt.add(millis / 100);
            }
        }
        assertThat(addedAt).containsExactly(5, 15, 35, 75);
    }

    @Test
    void theWorkerThatServesTheQueueStaysWhileEndlessTasksHoldEveryCore() {
        var sizing = new AdaptiveSizing(CORES);
        for (int tick = 1; tick < 1_000; tick++) {
            var sample = new LoadSample(tick * 1_000_000L, CORES, CORES + 1, CORES + 1, 0, 0, CORES, 10, tick);
            assertThat(sizing.decide(sample).target()).isEqualTo(CORES + 1);
        }
    }
}
