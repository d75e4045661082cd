package io.millrace.contract;

import static io.millrace.Priority.LOW;
import static io.millrace.testing.Pools.CORES;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.stays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import io.millrace.PoolConfig;
import io.millrace.Sizing;
import io.millrace.TaskPool;
import io.millrace.testing.Pools;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The defaults, and the errors for bad settings. */
class SettingsTest extends ContractTest {
    private static final Duration NEGATIVE = Duration.ofMillis(-5);

    @Test
    void theDefaults() {
        PoolConfig config =
                pools.adopt(TaskPool.builder(Pools.uniqueName()).build()).config();
        assertThat(config.minThreads()).isZero();
        assertThat(config.maxThreads()).isEqualTo(Math.max(256, 4 * CORES));
        assertThat(config.sizing()).isEqualTo(Sizing.adaptive());
        assertThat(config.keepAlive()).hasSeconds(60);
        assertThat(config.queueCapacity()).hasValue(65_536);
        assertThat(config.whenFull()).isEqualTo(Overflow.block(Duration.ofSeconds(60)));
        assertThat(config.aging()).hasMillis(100);
        assertThat(config.daemon()).isFalse();
        assertThat(config.sheddingTarget()).isEmpty();
        assertThat(Sizing.watermarks(1, 2).interval()).hasMillis(100);
    }

    @ParameterizedTest(name = "{1} is {2}")
    @MethodSource("badSettings")
    void aBadSettingNamesItselfItsValueAndWhatIsAllowed(
            Consumer<PoolBuilder> change, String setting, String value, String allowed) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> change.accept(TaskPool.builder("bad")))
                .withMessageContainingAll(setting, value, allowed);
    }

    static Stream<Arguments> badSettings() {
        return Stream.of(
                bad(b -> TaskPool.builder(" "), "name", "\" \"", "more than white space"),
                bad(b -> b.threads(0), "threads", "0", "from 1 to 32767"),
                bad(b -> b.threads(32_768), "threads", "32768", "from 1 to 32767"),
                bad(b -> b.threads(0, 0), "max", "0", "from 1"),
                bad(b -> b.threads(-1, 4), "min", "-1", "from 0"),
                bad(b -> b.threads(5, 4), "min", "5", "max (4)"),
                bad(b -> b.keepAlive(NEGATIVE), "keepAlive", "-5ms", "zero or more"),
                bad(b -> b.queueCapacity(-1), "queueCapacity", "-1", "zero or more"),
                bad(b -> b.aging(Duration.ZERO), "aging", "0ms", "more than zero"),
                bad(b -> Overflow.block(NEGATIVE), "timeout", "-5ms", "more than zero"),
                bad(b -> Sizing.watermarks(-1, 4), "low", "-1", "zero or more"),
                bad(b -> Sizing.watermarks(4, 4), "high", "4", "more than low"),
                bad(b -> Sizing.watermarks(1, 4, Duration.ZERO), "interval", "0ms", "more than zero"),
                bad(b -> Sizing.estimateThreads(NEGATIVE, FOREVER), "wait", "-5ms", "zero or more"),
                bad(b -> Sizing.estimateThreads(FOREVER, Duration.ZERO), "compute", "0ms", "more than zero"));
    }

    private static Arguments bad(Consumer<PoolBuilder> change, String setting, String value, String allowed) {
        return Arguments.of(change, setting, value, allowed);
    }

    @Test
    void nullsAreRefusedAtOnce() {
        PoolBuilder builder = TaskPool.builder("nulls");
        TaskPool pool = pools.create();
        List<ThrowingCallable> calls = List.of(
                () -> TaskPool.builder(null),
                () -> builder.keepAlive(null),
                () -> builder.sizing(null),
                () -> builder.whenFull(null),
                () -> builder.aging(null),
                () -> builder.threadFactory(null),
                () -> builder.onFailure(null),
                () -> Overflow.handler(null),
                () -> pool.withPriority(null),
                () -> pool.withName(null),
                () -> pool.tryExecute(null),
                () -> pool.fork((Runnable) null),
                () -> pool.withName("view").execute(null),
                () -> pool.reconfigure(null));
        calls.forEach(call -> assertThatNullPointerException().isThrownBy(call));
        assertThat(pool.stats().accepted()).isZero();
    }

    @Test
    void theMostExtremeValuesWork() {
        Duration longest = ChronoUnit.FOREVER.getDuration();
        TaskPool pool = pools.create(b -> b.threads(0, 32_767)
                .keepAlive(longest)
                .aging(longest)
                .queueCapacity(Integer.MAX_VALUE)
                .sizing(Sizing.watermarks(0, Integer.MAX_VALUE, longest)));
        repeat(100, () -> pool.withPriority(LOW).execute(NOTHING));
        awaitIdle(pool);
        stays(() -> assertThat(pool.stats().threads()).isPositive());
    }

    @Test
    void aBuilderCanBeReusedWithoutChangingItsPools() {
        PoolBuilder builder = TaskPool.builder(Pools.uniqueName()).threads(1);
        try (TaskPool first = builder.build();
                TaskPool second = builder.threads(2).build()) {
            assertThat(first.config().maxThreads()).isEqualTo(1);
            assertThat(second.config().maxThreads()).isEqualTo(2);
        }
    }

    @ParameterizedTest
    @CsvSource({"4, 0, 10, 4", "4, 90, 10, 40", "2, 1, 3, 3", "64, 86400000, 1, 32767"})
    void theClassicEstimate(int cores, long waitMillis, long computeMillis, int threads) {
        assertThat(Sizing.estimateThreads(cores, Duration.ofMillis(waitMillis), Duration.ofMillis(computeMillis)))
                .isEqualTo(threads);
        assertThat(Sizing.estimateThreads(FOREVER, FOREVER)).isEqualTo(2 * CORES);
    }
}
