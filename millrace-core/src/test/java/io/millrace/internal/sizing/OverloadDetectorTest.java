package io.millrace.internal.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class OverloadDetectorTest {
    private final OverloadDetector detector = new OverloadDetector();
    private long now;

    private boolean after(int samples, boolean aboveTarget) {
        boolean overloaded = false;
        for (int i = 0; i < samples; i++) {
            overloaded = detector.isOverloaded(aboveTarget, 100, ++now);
        }
        return overloaded;
    }

    @Test
    void burstsShorterThanTheIntervalAreNoOverload() {
        for (int burst = 0; burst < 10; burst++) {
            assertThat(after(100, true)).isFalse();
            assertThat(after(1, false)).isFalse();
        }
    }

    @Test
    void overloadLastsUntilWaitsHaveBeenShortForAnInterval() {
        assertThat(after(101, true)).isTrue();
        assertThat(after(100, false)).isTrue();
        assertThat(after(1, true)).isTrue();
        assertThat(after(101, false)).isFalse();
    }
}
