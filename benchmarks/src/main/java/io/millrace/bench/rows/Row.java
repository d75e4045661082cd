package io.millrace.bench.rows;

import java.util.List;

/**
 * One line of the table.
 *
 * @param name what {@code --rows} calls it
 * @param unit what its figure means
 * @param method how the figure is taken
 * @param pools who takes part
 * @param targets what Millrace must reach; none for a row that only informs
 * @param moreIsBetter whether a higher figure is the better one
 * @param heapMegabytes the fixed heap of each JVM
 * @param longIterations whether iterations last a second, for much code to be compiled or for each to have a scrape
 */
public record Row(
        String name,
        String unit,
        Method method,
        List<Contender> pools,
        List<Target> targets,
        boolean moreIsBetter,
        int heapMegabytes,
        boolean longIterations) {
    static final String PER_TASK = "ns a task";

    /** A row where less is better, with the usual heap. */
    public Row(String name, String unit, Method method, List<Contender> pools, Target... targets) {
        this(name, unit, method, pools, List.of(targets), false, 512, false);
    }

    Row whereMoreIsBetter() {
        return new Row(name, unit, method, pools, targets, true, heapMegabytes, longIterations);
    }

    Row withHeap(int megabytes) {
        return new Row(name, unit, method, pools, targets, moreIsBetter, megabytes, longIterations);
    }

    Row withLongIterations() {
        return new Row(name, unit, method, pools, targets, moreIsBetter, heapMegabytes, true);
    }
}
