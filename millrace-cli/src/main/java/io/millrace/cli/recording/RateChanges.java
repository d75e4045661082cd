package io.millrace.cli.recording;

import static io.millrace.cli.scenario.Values.MILLISECOND;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * Finds where the rate of arrivals changed by more than chance. Of all the ways to cut the time into stretches at one
 * rate each, it takes the likeliest, less a price for every cut.
 */
final class RateChanges {
    /** The search takes time by the square of this. */
    private static final int MOST_CELLS = 2_000;

    /** In natural logarithms of likelihood. At this price, steady random arrivals are seldom cut. */
    private static final double PRICE = 10;

    private final List<Long> edges = new ArrayList<>(List.of(0L));
    private final List<Double> arrivedBefore = new ArrayList<>(List.of(0.0));

    /** {@code tasks} are in the order of their arrival. Cuts fall on whole milliseconds. */
    RateChanges(List<SeenTask> tasks, long duration, double clumping) {
        double arrived = 0;
        int inCell = 0;
        long previous = 0;
        for (SeenTask task : tasks) {
            long edge = task.submitted() / MILLISECOND * MILLISECOND;
            if (edge > previous && inCell > tasks.size() / MOST_CELLS) {
                cut(edge, arrived);
                inCell = 0;
            }
            arrived += task.weight() / clumping;
            inCell++;
            previous = edge;
        }
        // So that a silence at the end can be a stretch of its own.
        if (previous + MILLISECOND < duration) {
            cut(previous + MILLISECOND, arrived);
        }
        cut(duration, arrived);
    }

    private void cut(long time, double arrived) {
        edges.add(time);
        arrivedBefore.add(arrived);
    }

    /** Returns the times at which stretches begin, and then the end. */
    List<Long> into(int mostStretches) {
        for (double price = PRICE; ; price *= 1.5) {
            List<Long> cuts = cheapest(price);
            if (cuts.size() - 1 <= mostStretches) {
                return cuts;
            }
        }
    }

    private List<Long> cheapest(double price) {
        double[] best = new double[edges.size()];
        int[] lastCut = new int[edges.size()];
        for (int end = 1; end < edges.size(); end++) {
            best[end] = Double.NEGATIVE_INFINITY;
            for (int start = 0; start < end; start++) {
                double count = arrivedBefore.get(end) - arrivedBefore.get(start);
                double fit = count > 0 ? count * Math.log(count / (edges.get(end) - edges.get(start))) : 0;
                if (best[start] + fit - price > best[end]) {
                    best[end] = best[start] + fit - price;
                    lastCut[end] = start;
                }
            }
        }
        Deque<Long> cuts = new ArrayDeque<>();
        for (int end = edges.size() - 1; end > 0; end = lastCut[end]) {
            cuts.push(edges.get(end));
        }
        cuts.push(0L);
        return List.copyOf(cuts);
    }
}
