package io.millrace.internal.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

class TrafficTest {
    private static final int NEVER = -1;

    /** Takes the tasks that are in the pool, and those that have ended, by the millisecond. */
    private static int steadyAfter(int sampleEvery, IntUnaryOperator tasks, IntUnaryOperator ended) {
        Traffic traffic = new Traffic();
        for (int millis = 0; millis < 1_000; millis += sampleEvery) {
            long now = (5_000L + millis) * 1_000_000;
            var sample = new LoadSample(
                    now,
                    2,
                    256,
                    2,
                    2,
                    2,
                    0,
                    0,
                    tasks.applyAsInt(millis),
                    0,
                    ended.applyAsInt(millis),
                    0,
                    Waits.NONE,
                    List.of());
            if (traffic.isSteady(sample)) {
                return millis;
            }
        }
        return NEVER;
    }

    @Test
    void aHundredArrivalsOrEndsASecondAreSteadyAfterATenthOfASecond() {
        assertThat(steadyAfter(10, millis -> millis / 10, millis -> 0)).isEqualTo(100);
        assertThat(steadyAfter(10, millis -> 0, millis -> millis / 10)).isEqualTo(100);
    }

    @Test
    void fewerAreNot() {
        assertThat(steadyAfter(20, millis -> millis / 20, millis -> 0)).isEqualTo(NEVER);
        assertThat(steadyAfter(20, millis -> 0, millis -> millis / 20)).isEqualTo(NEVER);
    }

    @Test
    void norIsOneBatchHoweverLarge() {
        assertThat(steadyAfter(1, millis -> 100_000, millis -> 0)).isEqualTo(NEVER);
    }
}
