package io.millrace.internal.diagnosis;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;

/** A pool's latest samples, oldest first. An idle pool is not sampled, so there can be gaps. */
public final class History {
    /** Fewer samples say nothing of what lay between them. */
    private static final int FEWEST = 4;

    private final List<Sample> samples;
    private final long watchedSince;

    /**
     * Copies the samples.
     *
     * @param earlier all those of the last window and one before it, or else all since the pool began
     * @param watchedSince the end of the last gap
     */
    public History(List<Sample> earlier, Sample now, long watchedSince) {
        samples = new ArrayList<>(earlier);
        samples.add(now);
        this.watchedSince = watchedSince;
    }

    /** The latest sample. */
    public Sample now() {
        return samples.get(samples.size() - 1);
    }

    /** Samples that cover at least the last {@code nanos} without a gap; empty if the pool was not watched so long. */
    List<Sample> covering(long nanos) {
        int first = Math.min(lastOlderThan(nanos), samples.size() - FEWEST);
        return first < 0 || samples.get(first).at() - watchedSince < 0
                ? List.of()
                : samples.subList(first, samples.size());
    }

    /** The samples of the last {@code nanos} and the one before them, gaps or not. */
    List<Sample> within(long nanos) {
        return samples.subList(Math.max(0, lastOlderThan(nanos)), samples.size());
    }

    /** How much a counter that began at zero has risen in about the last {@code nanos}. */
    long rise(long nanos, ToLongFunction<Sample> counter) {
        int before = lastOlderThan(nanos);
        return counter.applyAsLong(now()) - (before < 0 ? 0 : counter.applyAsLong(samples.get(before)));
    }

    /** How much a counter has risen from the first of some samples to the last. */
    static long rise(List<Sample> span, ToLongFunction<Sample> counter) {
        return counter.applyAsLong(span.get(span.size() - 1)) - counter.applyAsLong(span.get(0));
    }

    private int lastOlderThan(long nanos) {
        int index = samples.size() - 1;
        while (index >= 0 && now().at() - samples.get(index).at() < nanos) {
            index--;
        }
        return index;
    }
}
