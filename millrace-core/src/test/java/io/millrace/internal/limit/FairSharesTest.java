package io.millrace.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Arrays;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The sharing of threads on a passed-in clock. The model is a fluid: each share gets its weight's part of the time. */
class FairSharesTest {
    private static final long MILLIS = 1_000_000;

    private record Run(int share, long start, long end) {}

    /** Threads that always choose among the first {@code asking} shares. */
    private static final class Simulation {
        final FairShares rule = new FairShares();
        final FairShares.Share[] shares;
        final long[] taskNanos;
        final long[] used;
        final long[] lastEnd;
        final long[] longestGap;
        final PriorityQueue<Run> runs = new PriorityQueue<>(Comparator.comparingLong(Run::end));
        final Random random;
        final int threads;
        long now;

        Simulation(int threads, int[] weights, long[] taskNanos, Random random) {
            this.threads = threads;
            this.taskNanos = taskNanos;
            this.random = random;
            shares = new FairShares.Share[weights.length];
            used = new long[weights.length];
            lastEnd = new long[weights.length];
            longestGap = new long[weights.length];
            for (int i = 0; i < weights.length; i++) {
                shares[i] = new FairShares.Share();
                shares[i].weight = weights[i];
            }
        }

        void run(long nanos, int asking) {
            Arrays.fill(used, 0);
            for (long until = now + nanos; now < until; ) {
                while (runs.size() < threads) {
                    int chosen = rule.choose(shares, asking, now);
                    rule.started(shares[chosen], now);
                    longestGap[chosen] = Math.max(longestGap[chosen], now - lastEnd[chosen]);
                    runs.add(new Run(chosen, now, now + (long) (taskNanos[chosen] * (0.5 + random.nextDouble()))));
                }
                Run ended = runs.remove();
                now = ended.end();
                rule.ended(shares[ended.share()], ended.start(), now);
                used[ended.share()] += now - ended.start();
                lastEnd[ended.share()] = now;
            }
        }

        double partOf(int share) {
            return (double) used[share] / Arrays.stream(used).sum();
        }
    }

    @Test
    void timeIsSharedByWeightHoweverLongTheTasksAre() {
        for (int seed = 0; seed < 150; seed++) {
            Random random = new Random(seed);
            int[] weights = random.ints(2 + random.nextInt(4), 1, 10).toArray();
            long scale = seed % 3 == 0 ? 100 : 1;
            long[] lengths = random.longs(weights.length, 1, 60)
                    .map(millis -> millis * MILLIS * scale)
                    .toArray();
            Simulation simulation = new Simulation(1 + random.nextInt(8), weights, lengths, random);

            simulation.run(20_000 * MILLIS * scale, weights.length);

            for (int i = 0; i < weights.length; i++) {
                assertThat(simulation.partOf(i))
                        .as("share %d with seed %d", i, seed)
                        .isCloseTo((double) weights[i] / Arrays.stream(weights).sum(), within(0.02));
            }
        }
    }

    @Test
    void anIdleShareSavesUpNoCredit() {
        Simulation simulation =
                new Simulation(2, new int[] {1, 1, 1}, new long[] {MILLIS, MILLIS, MILLIS}, new Random(1));
        simulation.run(60_000 * MILLIS, 2);

        simulation.run(200 * MILLIS, 3);

        assertThat(simulation.partOf(2)).isCloseTo(1.0 / 3, within(0.05));
    }

    @Test
    void aNewWeightAppliesAtOnceAndOwesNothingToTheOld() {
        Simulation simulation = new Simulation(2, new int[] {1, 9}, new long[] {MILLIS, MILLIS}, new Random(1));
        simulation.run(10_000 * MILLIS, 2);

        simulation.shares[0].weight = 27;
        simulation.run(200 * MILLIS, 2);

        assertThat(simulation.partOf(0)).isCloseTo(0.75, within(0.05));
    }

    @Test
    void aTaskThatNeverEndsStopsCostingItsShareOnceItIsWrittenOff() {
        Simulation simulation = new Simulation(1, new int[] {1, 1}, new long[] {MILLIS, MILLIS}, new Random(1));
        simulation.rule.started(simulation.shares[0], 0);
        simulation.run(5_000 * MILLIS, 2);
        assertThat(simulation.partOf(0)).isLessThan(0.05);

        simulation.rule.writeOff(simulation.shares[0], simulation.now);
        simulation.run(2_000 * MILLIS, 2);
        simulation.run(1_000 * MILLIS, 2);

        assertThat(simulation.partOf(0)).isCloseTo(0.5, within(0.05));
    }

    @Test
    void longTasksDoNotTakeEveryThreadFromShortOnesEvenAtFirst() {
        Simulation simulation = new Simulation(4, new int[] {1, 1}, new long[] {2_000 * MILLIS, MILLIS}, new Random(1));

        simulation.run(30_000 * MILLIS, 2);

        assertThat(simulation.longestGap[1]).isLessThan(100 * MILLIS);
    }
}
