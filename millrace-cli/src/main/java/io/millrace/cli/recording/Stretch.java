package io.millrace.cli.recording;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** A part of a recording with one rate, and how many tasks of each class arrived in it. */
final class Stretch {
    final long duration;
    final double[] counts;
    private int samples;

    Stretch(long duration, int classes) {
        this.duration = duration;
        counts = new double[classes];
    }

    /** {@code cuts} are the times at which stretches begin, and then the end. */
    static List<Stretch> between(List<Long> cuts, List<SeenClass> classes) {
        List<Stretch> stretches = new ArrayList<>();
        for (int i = 1; i < cuts.size(); i++) {
            stretches.add(new Stretch(cuts.get(i) - cuts.get(i - 1), classes.size()));
        }
        for (int type = 0; type < classes.size(); type++) {
            for (SeenTask task : classes.get(type).tasks()) {
                int found = Collections.binarySearch(cuts, task.submitted());
                Stretch stretch =
                        stretches.get(Math.max(0, Math.min(stretches.size() - 1, found >= 0 ? found : -found - 2)));
                stretch.counts[type] += task.weight();
                stretch.samples++;
            }
        }
        return stretches;
    }

    static Stretch sum(List<Stretch> stretches) {
        Stretch sum = new Stretch(0, stretches.get(0).counts.length);
        stretches.forEach(stretch -> Arrays.setAll(sum.counts, type -> sum.counts[type] + stretch.counts[type]));
        return sum;
    }

    double tasks() {
        return Arrays.stream(counts).sum();
    }

    double share(int type) {
        return counts[type] / tasks();
    }

    /** True if some class's share is further from its usual one than chance would put it. */
    boolean hasOtherMixThan(Stretch usual) {
        return IntStream.range(0, counts.length).anyMatch(type -> {
            double share = usual.share(type);
            return Math.abs(share(type) - share) * samples > 3 + 3 * Math.sqrt(samples * share * (1 - share));
        });
    }
}
