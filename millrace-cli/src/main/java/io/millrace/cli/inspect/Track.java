package io.millrace.cli.inspect;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;

/** One pool over time: its latest reading, and what happened between each reading and the next. */
final class Track {
    private static final int MOST_STEPS = 240;

    private final ArrayDeque<Step> steps = new ArrayDeque<>();
    private Reading latest;

    /** Rates are a second. */
    record Step(double completed, double failed, double refused, double meanWaitNanos) {}

    Track(Reading first) {
        latest = first;
    }

    void add(Reading next) {
        Reading.Stats before = latest.stats();
        Reading.Stats after = next.stats();
        double seconds = Duration.between(time(latest), time(next)).toNanos() / 1e9;
        latest = next;
        if (after.completed() < before.completed() || seconds <= 0) {
            steps.clear(); // A new pool has taken the name, or the clock was set back.
            return;
        }
        long timed = after.timedTasks() - before.timedTasks();
        steps.add(new Step(
                (after.completed() - before.completed()) / seconds,
                (after.failed() - before.failed()) / seconds,
                (after.rejected() - before.rejected()) / seconds,
                // While no task ends, the wait that matters is that of those still waiting.
                timed <= 0
                        ? (double) after.oldestWaitNanos()
                        : (double) (after.totalWaitNanos() - before.totalWaitNanos()) / timed));
        if (steps.size() > MOST_STEPS) {
            steps.remove();
        }
    }

    static Instant time(Reading reading) {
        return Instant.parse(reading.diagnosis().time());
    }

    Reading latest() {
        return latest;
    }

    List<Step> steps() {
        return List.copyOf(steps);
    }

    Optional<Step> lastStep() {
        return Optional.ofNullable(steps.peekLast());
    }
}
