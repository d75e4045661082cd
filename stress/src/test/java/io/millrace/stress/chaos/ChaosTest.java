package io.millrace.stress.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class ChaosTest {
    @Test
    void aShortRunBreaksNoGuarantee() throws InterruptedException {
        assertThat(Chaos.play(Duration.ofSeconds(15), 0, 1).tasks()).isPositive();
    }
}
