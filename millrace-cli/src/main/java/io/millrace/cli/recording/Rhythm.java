package io.millrace.cli.recording;

import io.millrace.cli.scenario.Range;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload.Arrivals;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How arrivals are spaced, which decides how much they queue as surely as their rate does.
 *
 * @param clumping the variance of a count of tasks over its mean, if arrivals were independent
 */
record Rhythm(Arrivals arrivals, Range batch, double clumping) {
    /** Two gaps in a row differ by half of their sum on average if they are random, and not at all by the clock. */
    private static final double EVEN_BELOW = 0.25;

    /** Random arrivals put this part of tasks in threes or more: about 3%. */
    private static final double BATCHED_ABOVE = 0.2;

    /** Fewer batches than this are bursts, for which phases do better. */
    private static final int LEAST_BATCHES = 40;

    /** {@code tasks} are in the order of their arrival. */
    static Rhythm of(List<SeenTask> tasks, long duration) {
        if (tasks.stream().anyMatch(task -> task.weight() > 1)) {
            // A random sample does not show the gaps.
            return new Rhythm(
                    Arrivals.POISSON,
                    Range.ONE,
                    clumping(tasks.stream().mapToInt(SeenTask::weight).toArray()));
        }
        long together = Math.min(Values.MILLISECOND, duration / tasks.size() / 10);
        List<Integer> firsts = new ArrayList<>();
        for (int i = 0; i < tasks.size(); i++) {
            if (i == 0 || tasks.get(i).submitted() - tasks.get(i - 1).submitted() > together) {
                firsts.add(i);
            }
        }
        long[] times = firsts.stream().mapToLong(i -> tasks.get(i).submitted()).toArray();
        firsts.add(tasks.size());
        int[] sizes = withoutBursts(IntStream.range(0, times.length).map(i -> firsts.get(i + 1) - firsts.get(i)));
        Arrivals spacing = unevenness(times) < EVEN_BELOW ? Arrivals.EVEN : Arrivals.POISSON;
        return isBatched(sizes)
                ? new Rhythm(spacing, batchLike(sizes), clumping(sizes))
                : new Rhythm(spacing, Range.ONE, 1);
    }

    private static int[] withoutBursts(IntStream sizes) {
        int[] sorted = sizes.sorted().toArray();
        int most = Math.max(20, 4 * sorted[(sorted.length - 1) * 95 / 100]);
        return Arrays.stream(sorted).filter(size -> size <= most).toArray();
    }

    private static boolean isBatched(int[] sizes) {
        int[] crowds = Arrays.stream(sizes).filter(size -> size >= 3).toArray();
        long several = Arrays.stream(sizes).filter(size -> size >= 2).count();
        return (several >= LEAST_BATCHES && several > sizes.length / 2)
                || (crowds.length >= LEAST_BATCHES
                        && Arrays.stream(crowds).sum()
                                > BATCHED_ABOVE * Arrays.stream(sizes).sum());
    }

    /** The size of the batch that the mean task is in. */
    private static double clumping(int[] sizes) {
        return Arrays.stream(sizes).mapToDouble(size -> (double) size * size).sum()
                / Arrays.stream(sizes).asDoubleStream().sum();
    }

    /** A range in which the mean task has as much company. */
    private static Range batchLike(int[] sizes) {
        double clumping = clumping(sizes);
        // Seen from the tasks, since a batch that a pause cuts in two would count twice.
        double spread = Math.sqrt(Arrays.stream(sizes)
                        .mapToDouble(size -> size * Math.pow(size - clumping, 2))
                        .sum()
                / Arrays.stream(sizes).sum());
        double reach = Math.sqrt(3) * spread;
        double middle = clumping - spread * spread / clumping;
        return middle - reach >= 1
                ? new Range((int) Math.round(middle - reach), (int) Math.round(middle + reach))
                : new Range(1, (int) Math.round((3 * clumping - 1) / 2));
    }

    private static double unevenness(long[] times) {
        return IntStream.range(2, times.length)
                .mapToDouble(i ->
                        (double) Math.abs(times[i] - 2 * times[i - 1] + times[i - 2]) / (times[i] - times[i - 2]))
                .average()
                .orElse(1);
    }
}
