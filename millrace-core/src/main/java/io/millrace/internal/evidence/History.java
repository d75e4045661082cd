package io.millrace.internal.evidence;

import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** A pool's latest samples, oldest first, from a {@link Recorder}. An idle pool is not sampled, so there can be gaps. */
public final class History {
    /** Fewer samples say nothing of what lay between them. */
    private static final int MIN_SAMPLES = 4;

    /** How long work or a shutdown has waited with no run ending. */
    public final long stalledFor;

    /** Whether that is too long. */
    public final boolean stalled;

    public final Baseline.@Nullable Usual usual;

    /** All those of the last window and one before it, or else all since the pool began. */
    private final List<Sample> samples;

    /** The end of the last gap. */
    private final long watchedSince;

    History(List<Sample> samples, long watchedSince, long stalledFor, boolean stalled, Baseline.@Nullable Usual usual) {
        this.samples = samples;
        this.watchedSince = watchedSince;
        this.stalledFor = stalledFor;
        this.stalled = stalled;
        this.usual = usual;
    }

    /** The latest sample. */
    public Sample now() {
        return samples.get(samples.size() - 1);
    }

    /** Samples that cover at least the last {@code nanos} without a gap; empty if the pool was not watched so long. */
    public List<Sample> covering(long nanos) {
        int first = Math.min(lastOlderThan(nanos), samples.size() - MIN_SAMPLES);
        return first < 0 || samples.get(first).at() - watchedSince < 0
                ? List.of()
                : samples.subList(first, samples.size());
    }

    /** The samples of the last {@code nanos} and the one before them, gaps or not. */
    public List<Sample> within(long nanos) {
        return samples.subList(Math.max(0, lastOlderThan(nanos)), samples.size());
    }

    /** The samples of the last {@code nanos} alone. */
    public List<Sample> recent(long nanos) {
        return samples.subList(lastOlderThan(nanos) + 1, samples.size());
    }

    /** How much a counter that began at zero has risen in about the last {@code nanos}. */
    public long rise(long nanos, ToLongFunction<Sample> counter) {
        int before = lastOlderThan(nanos);
        return counter.applyAsLong(now()) - (before < 0 ? 0 : counter.applyAsLong(samples.get(before)));
    }

    /** How much a counter has risen from the first of some samples to the last. */
    public static long rise(List<Sample> span, ToLongFunction<Sample> counter) {
        return counter.applyAsLong(span.get(span.size() - 1)) - counter.applyAsLong(span.get(0));
    }

    public static long perSecond(List<Sample> span, ToLongFunction<Sample> counter) {
        return Math.round(rise(span, counter) * 1e9 / rise(span, Sample::at));
    }

    public static double mean(List<Sample> span, ToLongFunction<Sample> gauge) {
        return span.stream().mapToLong(gauge).average().orElse(0);
    }

    /** Whether there are samples, and four in five of them pass the test. */
    public static boolean mostly(List<Sample> span, Predicate<Sample> test) {
        return !span.isEmpty() && 5 * span.stream().filter(test).count() >= 4L * span.size();
    }

    /** The two halves of a span, which share its middle sample. */
    public static List<List<Sample>> halves(List<Sample> span) {
        int middle = span.size() / 2;
        return List.of(span.subList(0, middle + 1), span.subList(middle, span.size()));
    }

    private int lastOlderThan(long nanos) {
        int index = samples.size() - 1;
        while (index >= 0 && now().at() - samples.get(index).at() < nanos) {
            index--;
        }
        return index;
    }
}
