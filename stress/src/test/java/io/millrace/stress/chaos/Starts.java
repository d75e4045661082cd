package io.millrace.stress.chaos;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * The starts under one rate. A thread may be held up between a task's start and its look at the clock, so each start is
 * known only to lie in an interval, and counts against a span only if all of that does.
 */
final class Starts {
    private final int most;
    private final long period;
    private final Queue<Interval> starts = new ConcurrentLinkedQueue<>();

    private record Interval(long earliest, long latest) {}

    /** With zero starts there is no rate. */
    Starts(int most, Duration period) {
        this.most = most;
        this.period = period.toNanos();
    }

    void add(long earliest, long latest) {
        if (most > 0) {
            starts.add(new Interval(earliest, latest));
        }
    }

    Optional<String> findExcess() {
        List<Interval> inOrder = starts.stream()
                .sorted(Comparator.comparingLong(Interval::latest))
                .toList();
        for (Interval from : inOrder) {
            int count = 0;
            for (Interval start : inOrder) {
                long span = start.latest() - from.earliest();
                if (start.earliest() - from.earliest() >= 0 && ++count > most * (span / period + 1)) {
                    return Optional.of(
                            count + " tasks started in " + span + " ns, at a rate of " + most + " in " + period);
                }
            }
        }
        return Optional.empty();
    }
}
