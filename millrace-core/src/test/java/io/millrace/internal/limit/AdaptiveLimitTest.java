package io.millrace.internal.limit;

import static io.millrace.testing.BackEnd.UNLIMITED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.millrace.internal.limit.LimitScenario.Result;
import io.millrace.testing.BackEnd;
import io.millrace.testing.BackEnd.Settings;
import io.millrace.testing.BackEnd.Spread;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** {@link AdaptiveLimit} against seeded back ends, on a simulated clock. */
class AdaptiveLimitTest {
    private static final int SEEDS = Integer.getInteger("millrace.test.seeds", 40);
    private static final Settings STEADY = Settings.taking(10, Spread.UNIFORM);

    private final SplittableRandom random = new SplittableRandom(1);
    private final AdaptiveLimit limit = new AdaptiveLimit(4, 100);

    private LimitedClient clientOf(BackEnd backEnd) {
        return new LimitedClient(backEnd, random, limit::limit, limit::taskEnded);
    }

    private LimitedClient clientOf(Settings settings) {
        return clientOf(new BackEnd(settings, random));
    }

    @ParameterizedTest
    @EnumSource
    void itGetsNineTenthsOfTheBestRateWithFewCallsToSpare(LimitScenario scenario) {
        Result result = scenario.play(SEEDS, LimitScenario::ours);
        assertThat(result.meanRate()).isGreaterThan(0.9);
        assertThat(result.meanSize()).isLessThan(2);
        assertThat(result.meanRefused()).isLessThan(0.02);
    }

    @Test
    void aBackEndThatTakesAnyLoadKeepsTheMaximum() {
        LimitedClient client = clientOf(STEADY);
        assertThat(limit.limit()).isEqualTo(100);
        client.run(600);
        client.run(5_000);
        assertThat(client.meanRunning).isBetween(95.0, 100.0);
    }

    @ParameterizedTest
    @CsvSource({"0.02, 100, 0.9", "0.002, 300, 0.9", "0.1, 10, 0.85", "0.3, 30, 0.7"})
    void oneWhoseCallsAreSometimesFarSlowerStaysNearIt(double share, int factor, double leastShare) {
        record Call(long startedAt, long endsAt) {}
        double meanLimit = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            AdaptiveLimit tested = new AdaptiveLimit(2, 64);
            PriorityQueue<Call> running = new PriorityQueue<>(Comparator.comparingLong(Call::endsAt));
            long end = 20_000_000_000L;
            for (long now = 0; now < end; ) {
                while (running.size() < tested.limit()) {
                    long nanos = random.nextLong(25_000_000, 35_000_000) * (random.nextDouble() < share ? factor : 1);
                    running.add(new Call(now, now + nanos));
                }
                Call call = running.remove();
                meanLimit += (double) tested.limit() * (call.endsAt() - now) / end / SEEDS;
                now = call.endsAt();
                tested.taskEnded(call.startedAt(), now, false, running.size() + 1, true);
            }
        }
        assertThat(meanLimit).isGreaterThan(leastShare * 64);
    }

    @Test
    void oneThatTakesLessThanTheMinimumGetsTheMinimum() {
        LimitedClient client = clientOf(STEADY.crowded(1, 4));
        client.run(400_000);
        client.run(20_000);
        assertThat(client.meanRunning).isBetween(4.0, 4.6);
    }

    @Test
    void aHealthyBackEndWithSlowCallsIsServedInFullFromTheStart() {
        LimitedClient client = clientOf(Settings.taking(1_000, Spread.UNIFORM));
        client.demand = 60;
        client.run(20_000);
        assertThat(client.meanRunning).isGreaterThan(59.9);
        assertThat(limit.limit()).isEqualTo(100);
    }

    @Test
    void aLowLimitLapsesWhenItHasHeldNothingBackForHalfAMinute() {
        LimitedClient client = clientOf(STEADY);
        client.businessFailures = 1;
        client.run(2_000);
        client.businessFailures = 0;
        client.demand = 2;
        client.run(29_000);
        assertThat(limit.limit()).isEqualTo(4);
        client.run(2_000);
        assertThat(limit.limit()).isEqualTo(100);
    }

    @Test
    void callsThatAllTimeOutBringItDownUntilTheyDoNot() {
        BackEnd backEnd = new BackEnd(STEADY, random);
        LimitedClient client = clientOf(backEnd);
        client.run(2_000);
        client.businessFailures = 1;
        client.run(2_000);
        assertThat(limit.limit()).isEqualTo(4);
        client.businessFailures = 0;
        client.run(3_000);
        assertThat(limit.limit()).isGreaterThan(80);
    }

    @Test
    void aFreezeDoesNoLastingHarm() {
        BackEnd backEnd = new BackEnd(STEADY.crowded(30, UNLIMITED), random);
        LimitedClient client = clientOf(backEnd);
        client.run(2_000);
        backEnd.freeze(3_000_000_000L);
        client.run(6_000);
        assertThat(client.run(2_000)).isGreaterThan(2_700);
    }

    @Test
    void equalBoundsFixIt() {
        AdaptiveLimit fixed = new AdaptiveLimit(5, 5);
        assertThat(new LimitedClient(new BackEnd(STEADY, random), random, fixed::limit, fixed::taskEnded).run(5_000))
                .isBetween(490.0, 510.0);
    }

    @Test
    void boundsMustMakeSense() {
        assertThatIllegalArgumentException().isThrownBy(() -> new AdaptiveLimit(0, 5));
        assertThatIllegalArgumentException().isThrownBy(() -> new AdaptiveLimit(6, 5));
        assertThat(new AdaptiveLimit(1, 1).limit()).isEqualTo(1);
    }
}
