package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.internal.sizing.ShortageGuard.RecentMinimum;
import org.junit.jupiter.api.Test;

class RecentMinimumTest {
    private static final long PERIOD = 10;

    private final RecentMinimum minimum = new RecentMinimum();

    @Test
    void aValueCountsInItsPeriodAndTheNext() {
        minimum.advance(100, PERIOD);
        minimum.add(5);
        minimum.add(7);
        assertThat(minimum.advance(109, PERIOD)).isFalse();
        assertThat(minimum.advance(110, PERIOD)).isTrue();
        minimum.add(8);
        assertThat(minimum.get()).isEqualTo(5);
        minimum.advance(130, PERIOD);
        assertThat(minimum.get()).isEqualTo(8);
    }

    @Test
    void aPauseOfOverTwoPeriodsLeavesNothing() {
        minimum.add(5);
        minimum.advance(21, PERIOD);
        assertThat(minimum.get()).isEqualTo(NO_LIMIT);
    }
}
