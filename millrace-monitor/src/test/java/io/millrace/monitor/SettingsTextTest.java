package io.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.millrace.PoolBuilder;
import io.millrace.TaskPool;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTextTest {
    private static String applied(String text) {
        PoolBuilder builder = TaskPool.builder("x");
        SettingsText.apply(text, builder);
        return builder.toConfig().toString();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "threads=8..64, queueCapacity=10000, whenFull=block(1.5s), sizing=watermarks(1, 9, 2min)",
                " THREADS = 8 .. 64;queue-capacity=10_000\r\nwhen_full = Block( 1500 ms ),sizing=watermarks(1,9,120s),"
            })
    void theSameSettingsHoweverTheyAreTyped(String text) {
        assertThat(applied(text))
                .contains("threads 8..64", "queueCapacity 10000", "block(1.5s)", "watermarks(1, 9, 120s)");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "threads=4 | threads 4..4",
                "queueCapacity=Unbounded | queueCapacity unbounded",
                "whenFull=caller-runs | callerRuns()",
                "whenFull=discardOldest() | discardOldest()",
                "sizing=eager | eager()",
                "keepAlive=1h | keepAlive 3600s",
                "aging=500us | aging 0.5ms"
            })
    void eachSetting(String text, String expected) {
        assertThat(applied(text)).contains(expected);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "thread=4 | 'thread' is not a setting",
                "threads | must be name=value",
                "threads=4-8 | a number, or min..max",
                "queueCapacity=-5 | queueCapacity is -5",
                "queueCapacity=10,000 | '000' must be name=value",
                "keepAlive=30 | a time with a unit",
                "whenFull=wait | block, block(5s), reject",
                " | Give settings"
            },
            quoteCharacter = '"')
    void aBadSettingIsNamed(String text, String message) {
        assertThatIllegalArgumentException().isThrownBy(() -> applied(text)).withMessageContaining(message);
    }
}
