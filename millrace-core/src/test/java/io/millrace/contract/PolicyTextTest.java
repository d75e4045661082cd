package io.millrace.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.millrace.Overflow;
import io.millrace.Sizing;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@link Sizing#parse} and {@link Overflow#parse}. */
class PolicyTextTest {
    @Test
    void everyPolicyReadsWhatItWrites() {
        Stream.of(Sizing.adaptive(), Sizing.eager(), Sizing.whenQueueFull(), Sizing.whenQueueFull(8))
                .forEach(sizing -> assertThat(Sizing.parse(sizing.toString())).isEqualTo(sizing));
        Stream.of(
                        Overflow.block(),
                        Overflow.block(Duration.ofNanos(1)),
                        Overflow.block(ChronoUnit.FOREVER.getDuration()),
                        Overflow.reject(),
                        Overflow.callerRuns(),
                        Overflow.discard(),
                        Overflow.discardOldest())
                .forEach(policy -> assertThat(Overflow.parse(policy.toString())).isEqualTo(policy));
    }

    @Property(tries = 200, seed = "1")
    void watermarksReadWhatTheyWrite(
            @ForAll @IntRange(max = Integer.MAX_VALUE - 1) int low,
            @ForAll @LongRange long seconds,
            @ForAll @IntRange(min = 1, max = 999_999_999) int nanos) {
        Sizing sizing = Sizing.watermarks(low, low + 1, Duration.ofSeconds(seconds, nanos));
        assertThat(Sizing.parse(sizing.toString())).isEqualTo(sizing);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ' Adaptive '                  | adaptive()
            WHEN_QUEUE_FULL               | whenQueueFull()
            when queue full 8             | whenQueueFull(8)
            when-queue-full:8             | whenQueueFull(8)
            watermarks:10:500             | watermarks(10, 500, 100ms)
            watermarks 10 10_000 2 min    | watermarks(10, 10000, 120s)
            Watermarks ( 1 , 9 , .5s )    | watermarks(1, 9, 500ms)
            """)
    void sizingAsPeopleTypeIt(String typed, String meant) {
        assertThat(Sizing.parse(typed)).hasToString(meant);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            caller-runs       | callerRuns()
            DISCARD_OLDEST    | discardOldest()
            Block( 1500 ms )  | block(1.5s)
            block 5 seconds   | block(5s)
            block:250us       | block(0.25ms)
            block=1.5h        | block(5400s)
            """)
    void overflowAsPeopleTypeIt(String typed, String meant) {
        assertThat(Overflow.parse(typed)).hasToString(meant);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                        | sizing is '', but must be adaptive, eager
            fast                      | sizing is 'fast', but must be adaptive, eager
            eager(1)                  | sizing is 'eager(1)'
            watermarks(1, 9           | sizing is 'watermarks(1, 9'
            watermarks(1,,9)          | sizing is 'watermarks(1,,9)'
            watermarks(1, 9999999999) | sizing is 'watermarks(1, 9999999999)'
            watermarks(9, 1)          | watermarks high is 1
            watermarks -1 9           | watermarks low is -1
            """)
    void badSizingNamesTheCause(String typed, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Sizing.parse(typed))
                .withMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            handler(...)                  | whenFull is 'handler(...)', but must be block, block(5s), reject
            block(5)                      | a time with a unit
            block(5 fortnights)           | a time with a unit
            block -5s                     | block timeout is -5s
            block(99999999999999999999s)  | a time that a Duration can hold
            """)
    void badOverflowNamesTheCause(String typed, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Overflow.parse(typed))
                .withMessageContaining(message);
    }

    @Test
    void anErrorRepeatsNeitherALongTextNorAControlCharacter() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Overflow.parse("9".repeat(1_000_000)))
                .withMessageStartingWith("whenFull is 1000000 characters long");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Overflow.parse("one\ntwo"))
                .withMessageStartingWith("whenFull is 'one?two'");
    }
}
