package io.millrace.internal.loop;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LoopCostTest {
    @Test
    void theEstimateRisesAtOnceAndFallsSlowly() {
        Object action = new Object() {};
        LoopCost cost = new LoopCost(action);
        assertThat(cost.predictNanos(1)).isEqualTo(LoopCost.UNKNOWN);

        cost.record(1_000, 4_000);
        assertThat(new LoopCost(action).predictNanos(100)).isEqualTo(400);

        cost.record(10, 10_000_000);
        assertThat(cost.predictNanos(1)).isEqualTo(1_000_000);

        for (int i = 0; i < 20; i++) {
            cost.record(1_000, 4_000);
        }
        assertThat(cost.predictNanos(1)).isGreaterThan(50_000);

        for (int i = 0; i < 100; i++) {
            cost.record(1_000, 4_000);
        }
        assertThat(cost.predictNanos(100)).isEqualTo(400);
    }
}
