package io.millrace.cli.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.cli.scenario.Distribution.Shape;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ValuesTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "1.5s",
                "1500ms",
                "1500 MS",
                " 1.5 Sec ",
                "1_500ms",
                "1500000us",
                "1500000\u00b5s",
                "1.5e9ns",
                "0.025m",
                "1.5\u00a0seconds",
                "+1.50s"
            })
    void oneTimeHasManySpellings(String text) {
        assertThat(Values.time(text)).isEqualTo(1_500_000_000L);
        assertThat(Distribution.parse(text)).isEqualTo(new Distribution(Shape.FIXED, 1_500_000_000L, 0));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "5", "-1ms", "1,5s", "1,500ms", "1 500ms", "5 parsecs", "2h", "1e99s", "1m30s"})
    void anAmbiguousOrImpossibleTimeIsRefused(String text) {
        assertThatThrownBy(() -> Values.time(text)).isInstanceOf(BadValue.class).hasMessageContaining("9ms or 1.5s");
        assertThatThrownBy(() -> Distribution.parse(text)).isInstanceOf(BadValue.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"2500", "2500.0", "2.5k", "2.5K/s", "2_500 per second", "2500 rps", "2.5e3"})
    void oneRateHasManySpellings(String text) {
        assertThat(Values.rate(text)).isEqualTo(2500);
    }

    @ParameterizedTest
    @ValueSource(strings = {"2,500", "-1", "NaN", "Infinity", "1e8", "500/min", "500ms"})
    void anAmbiguousOrImpossibleRateIsRefused(String text) {
        assertThatThrownBy(() -> Values.rate(text)).isInstanceOf(BadValue.class);
    }

    @Test
    void perCoreMultiplies() {
        int cores = Runtime.getRuntime().availableProcessors();
        assertThat(Values.rate("250/s per core")).isEqualTo(250.0 * cores);
        assertThat(Values.count("3/core", 1, 10_000)).isEqualTo(3 * cores);
    }

    @ParameterizedTest
    @ValueSource(strings = {"uniform 1ms 5ms", "uniform:1ms:5ms", "Uniform(1 ms, 5 ms)", "UNIFORM 1000us,5ms"})
    void oneDistributionHasManySpellings(String text) {
        assertThat(Distribution.parse(text)).isEqualTo(new Distribution(Shape.UNIFORM, 1_000_000, 5_000_000));
    }

    @ParameterizedTest
    @ValueSource(strings = {"uniform 5ms 1ms", "uniform 1,5ms", "lognormal 0 5ms", "exponential", "normal 5ms 1ms"})
    void anImpossibleDistributionIsRefused(String text) {
        assertThatThrownBy(() -> Distribution.parse(text)).isInstanceOf(BadValue.class);
    }
}
