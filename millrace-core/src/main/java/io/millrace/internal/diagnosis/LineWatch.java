package io.millrace.internal.diagnosis;

import io.millrace.internal.evidence.Sample;
import io.millrace.internal.evidence.Stacks;
import io.millrace.internal.evidence.ThreadSource;
import io.millrace.internal.evidence.Thresholds;
import java.util.Comparator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the line that a backlog last caused at a resource pool. Adaptive sizing takes threads out of such a line, so
 * it shows only now and then, as the pool tries more of them; a diagnosis in between would find no cause. Thread-safe.
 */
final class LineWatch {
    /** A line that was seen once may have been a hiccup. */
    private static final int SIGHTINGS_TO_BELIEVE = 2;

    private static final int WINDOWS_REMEMBERED = 30;

    private @Nullable ResourceLine line;
    private int sightings;
    private long seenAt;
    private boolean hasLooked;
    private long nextLookAt;
    private long pause;

    /** A line, and how long ago it was seen. */
    record Seen(ResourceLine line, long ago) {}

    /** Takes in a sample. If a line may have formed, it reads a few stacks, at most twice a window once it knows. */
    synchronized void watch(Sample sample, Thresholds times, Supplier<ThreadSource> threads) {
        if (!sample.workWaits()) {
            line = null;
            return;
        }
        if (sample.workers().mayBorrow() < 2 || (hasLooked && sample.at() - nextLookAt < 0)) {
            return;
        }
        ThreadSource source = threads.get();
        ResourceLine longest = ResourceLine.among(source.busyWorkers(), new Stacks(source)).stream()
                .max(Comparator.comparingInt(ResourceLine::length))
                .orElse(null);
        if (longest != null) {
            boolean same = line != null
                    && line.resource().name().equals(longest.resource().name());
            sightings = same ? Math.min(SIGHTINGS_TO_BELIEVE, sightings + 1) : 1;
            line = longest;
            seenAt = sample.at();
        }
        // A line may last only a moment, so the first looks, and the one after a first sighting, come quickly.
        long shortest = times.late() / 4;
        pause = longest == null
                ? Math.min(times.trend(), Math.max(shortest, 2 * pause))
                : sightings < SIGHTINGS_TO_BELIEVE ? shortest : times.trend();
        hasLooked = true;
        nextLookAt = sample.at() + pause;
    }

    /** Null unless work has waited ever since. */
    synchronized @Nullable Seen lastSeen(long now, Thresholds times) {
        long ago = Math.max(0, now - seenAt);
        return line == null || sightings < SIGHTINGS_TO_BELIEVE || ago > WINDOWS_REMEMBERED * times.window()
                ? null
                : new Seen(line, ago);
    }
}
