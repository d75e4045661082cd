package io.millrace.internal.queue;

import static io.millrace.internal.queue.SpinCredit.LONGEST_SPIN_NANOS;
import static io.millrace.internal.queue.SpinCredit.PARK_NANOS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpinCreditTest {
    private static final int TASKS = 20_000;

    private final SpinCredit credit = new SpinCredit();
    private int parks;

    /** Gives the CPU time that a worker spends on a gap between two tasks. */
    private long await(long gapNanos) {
        long budget = credit.budget();
        if (gapNanos <= budget) {
            credit.foundWorkAfter(gapNanos);
            return gapNanos;
        }
        credit.parksAfter(budget);
        parks++;
        return budget + PARK_NANOS;
    }

    @ParameterizedTest
    @ValueSource(ints = {1_000, 5_000, 10_000, 25_000, 60_000, 10_000_000})
    void atAnyRateItCostsLittleMoreThanParkingEachTime(int longestGap) {
        Random random = new Random(longestGap);
        long spent = 0;
        for (int task = 0; task < TASKS; task++) {
            spent += await(1 + random.nextInt(longestGap));
        }
        assertThat(spent).isLessThanOrEqualTo(TASKS * PARK_NANOS * 105 / 100);
    }

    @Test
    void aQuickExchangeStopsParkingAndOutlastsAHiccup() {
        for (int task = 0; task < TASKS; task++) {
            // A caller that had to wait for a parked worker has parked too, and is slow to come back.
            await(credit.budget() == 0 ? LONGEST_SPIN_NANOS / 2 : 800);
        }
        assertThat(parks).isLessThan(TASKS / 50);

        await(1_000_000);
        assertThat(credit.budget()).isEqualTo(LONGEST_SPIN_NANOS);
    }

    @Test
    void aFloodStopsParking() {
        for (int run = 0; run < TASKS; run++) {
            credit.ran(100);
            await(10_000);
        }

        assertThat(parks).isLessThan(10);
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 16, 1_000})
    void burstsFarApartCostLittleMoreForEachTask(int burst) {
        long spent = 0;
        for (int run = 0; run < TASKS; run++) {
            credit.ran(burst);
            spent += await(1_000_000);
        }

        assertThat(spent / TASKS).isLessThanOrEqualTo(PARK_NANOS * 105 / 100 + 150L * burst);
    }

    @Test
    void timeWithoutACpuIsNoDebt() {
        while (credit.budget() == 0) {
            credit.parksAfter(0);
        }
        credit.foundWorkAfter(1_000_000_000);
        assertThat(credit.budget()).isEqualTo(PARK_NANOS);
    }
}
