package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.Simulation.CORES;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.internal.sizing.Simulation.Load;
import org.junit.jupiter.api.Test;

class WatermarkRuleTest {
    private final Simulation pool = new Simulation(new WatermarkSizing(10, 100, 100_000_000));

    private static Load queueOf(long tasks) {
        return Load.computing().withQueued(tasks);
    }

    @Test
    void growsOnceAnIntervalWhileTheQueueStaysHigh() {
        assertThat(pool.play(queueOf(101), 100).changes).isZero();
        assertThat(pool.play(queueOf(101), 1).target).isGreaterThan(CORES);
        assertThat(pool.play(queueOf(101), 300).changes).isEqualTo(4);
        assertThat(pool.lastCause).isEqualTo(Decision.Cause.HIGH_WATERMARK);
    }

    @Test
    void shrinksOnlyAfterThreeLowIntervals() {
        int grown = pool.play(queueOf(500), 501).target;
        assertThat(pool.play(queueOf(0), 300).target).isEqualTo(grown);
        assertThat(pool.play(queueOf(0), 1).target).isLessThan(grown);
        assertThat(pool.play(queueOf(0), 1_000).target).isEqualTo(CORES);
        assertThat(pool.lastCause).isEqualTo(Decision.Cause.LOW_WATERMARK);
    }

    @Test
    void workersThatKeepTheQueueShortAreKept() {
        int grown = pool.play(queueOf(500), 501).target;
        assertThat(pool.play(queueOf(5), 5_000).target).isEqualTo(grown);
    }

    @Test
    void aQueueThatHoversAtAMarkChangesNothing() {
        int changes = pool.play(queueOf(500), 501).play(queueOf(50), 1).changes;
        for (int i = 0; i < 50; i++) {
            pool.play(queueOf(101), 90).play(queueOf(100), 1);
        }
        for (int i = 0; i < 50; i++) {
            pool.play(queueOf(0), 250).play(queueOf(10), 1);
        }
        assertThat(pool.changes).isEqualTo(changes);
    }

    @Test
    void strategiesThatActOnSubmissionIgnoreTheLoad() {
        assertThat(new Simulation(SizingStrategy.PASSIVE).play(Load.bottleneck(0, null), 5_000).changes)
                .isZero();
    }
}
