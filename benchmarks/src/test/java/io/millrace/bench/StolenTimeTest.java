package io.millrace.bench;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class StolenTimeTest {
    @Test
    void isAShareOfAllTicksBetweenTwoReadings() {
        StolenTime before = StolenTime.parse("cpu  100 0 50 800 5 0 5 40 7 0");
        StolenTime after = StolenTime.parse("cpu  200 0 70 870 5 0 5 50 99 0");
        assertThat(after.shareSince(before)).isEqualTo(0.05);
    }
}
