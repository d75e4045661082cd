package io.millrace.cli.recording;

import static java.util.Comparator.comparingLong;

import io.millrace.cli.scenario.Distribution;
import io.millrace.cli.scenario.Distribution.Point;
import io.millrace.cli.scenario.Distribution.Shape;
import io.millrace.cli.scenario.Values;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.ToLongFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** The percentiles of some time, over tasks that each have a weight. */
final class Quantiles {
    private static final double TOLERANCE = 0.04;
    private static final int MOST_POINTS = 16;

    /** Every half a percent, and closer in the tail. */
    private static final double[] GRID = DoubleStream.concat(
                    IntStream.rangeClosed(0, 198).mapToDouble(half -> half / 2.0),
                    DoubleStream.of(99.3, 99.5, 99.7, 99.8, 99.9, 99.95, 99.99, 100))
            .toArray();

    private final long[] times;
    private final long[] weightUpTo;

    /** There must be a task. */
    Quantiles(List<SeenTask> tasks, ToLongFunction<SeenTask> time) {
        List<SeenTask> sorted = tasks.stream().sorted(comparingLong(time)).toList();
        times = sorted.stream().mapToLong(time).toArray();
        weightUpTo = sorted.stream().mapToLong(SeenTask::weight).toArray();
        Arrays.parallelPrefix(weightUpTo, Long::sum);
    }

    long at(double percentile) {
        long rank = (long) Math.ceil(percentile / 100 * weightUpTo[times.length - 1]);
        int found = Arrays.binarySearch(weightUpTo, rank);
        return Math.min(Values.MAX_TIME, times[found >= 0 ? found : -found - 1]);
    }

    /**
     * The fewest percentiles from which the others follow. A service's times often have two humps, such as a cache's
     * hits and misses, which no formula would fit.
     *
     * @param negligible an error in nanoseconds that is too small to matter
     */
    Distribution fit(double negligible) {
        if (at(100) - at(0) <= Math.max(negligible, TOLERANCE * at(50))) {
            return new Distribution(Shape.FIXED, at(50), 0);
        }
        NavigableSet<Double> chosen = new TreeSet<>(List.of(0.0, 100.0));
        while (chosen.size() < MOST_POINTS) {
            double worst = 0;
            double worstError = 1;
            for (double percentile : GRID) {
                double error = Math.abs(between(chosen, percentile) - at(percentile))
                        / Math.max(1, Math.max(negligible, TOLERANCE * at(percentile)));
                if (error > worstError) {
                    worst = percentile;
                    worstError = error;
                }
            }
            if (!chosen.add(worst)) {
                break;
            }
        }
        return Distribution.of(
                chosen.stream().map(point -> new Point(point, at(point))).toList());
    }

    private double between(NavigableSet<Double> chosen, double percentile) {
        double below = Objects.requireNonNull(chosen.floor(percentile));
        double above = Objects.requireNonNull(chosen.ceiling(percentile));
        double part = above > below ? (percentile - below) / (above - below) : 0;
        return at(below) + part * (at(above) - at(below));
    }
}
