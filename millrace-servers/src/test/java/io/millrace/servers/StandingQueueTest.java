package io.millrace.servers;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class StandingQueueTest {
    private final StandingQueue queue = new StandingQueue();

    private boolean sheds(long now, long waited) {
        return queue.sheds(now - waited, now, Duration.ofNanos(10), Duration.ofNanos(100));
    }

    @Test
    void aBurstShorterThanTheIntervalIsAbsorbed() {
        assertThat(sheds(0, 50)).isFalse();
        assertThat(sheds(90, 50)).isFalse();
        assertThat(sheds(95, 10)).isFalse();
        assertThat(sheds(150, 50)).isFalse();
    }

    @Test
    void twoBurstsWithSilenceBetweenAreNotOne() {
        assertThat(sheds(0, 50)).isFalse();
        assertThat(sheds(1000, 50)).isFalse();
    }

    @Test
    void aStandingQueueLosesItsLateRequestsUntilItHasGone() {
        assertThat(sheds(0, 50)).isFalse();
        assertThat(sheds(100, 50)).isTrue();
        assertThat(sheds(110, 10)).isFalse();
        assertThat(sheds(120, 11)).isTrue();
        assertThat(sheds(221, 1)).isFalse();
        assertThat(sheds(230, 20)).isFalse();
    }
}
