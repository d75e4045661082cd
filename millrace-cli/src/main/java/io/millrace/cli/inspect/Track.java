package io.millrace.cli.inspect;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** One pool over time: its latest reading, and what happened between each reading and the next. */
final class Track {
    private static final int MOST_STEPS = 240;

    private final ArrayDeque<Step> steps = new ArrayDeque<>();
    private final Map<String, Step> lastStepOfGroup = new HashMap<>();
    private Reading latest;

    /** Rates are a second. */
    record Step(double completed, double failed, double refused, double meanWaitNanos) {
        static Step between(Reading.Stats before, Reading.Stats after, double seconds) {
            long timed = after.timedTasks() - before.timedTasks();
            return new Step(
                    (after.completed() - before.completed()) / seconds,
                    (after.failed() - before.failed()) / seconds,
                    (after.rejected() - before.rejected()) / seconds,
                    // While no task ends, the wait that matters is that of those still waiting.
                    timed <= 0
                            ? (double) after.oldestWaitNanos()
                            : (double) (after.totalWaitNanos() - before.totalWaitNanos()) / timed);
        }
    }

    Track(Reading first) {
        latest = first;
    }

    void add(Reading next) {
        Reading before = latest;
        double seconds = Duration.between(time(before), time(next)).toNanos() / 1e9;
        latest = next;
        lastStepOfGroup.clear();
        if (next.stats().completed() < before.stats().completed() || seconds <= 0) {
            steps.clear(); // A new pool has taken the name, or the clock was set back.
            return;
        }
        steps.add(Step.between(before.stats(), next.stats(), seconds));
        if (steps.size() > MOST_STEPS) {
            steps.remove();
        }
        Map<String, Reading.Stats> earlier =
                before.groups().stream().collect(Collectors.toMap(Reading.Group::name, Reading.Group::stats));
        for (Reading.Group group : next.groups()) {
            Reading.Stats then = earlier.get(group.name());
            if (then != null) {
                lastStepOfGroup.put(group.name(), Step.between(then, group.stats(), seconds));
            }
        }
    }

    Optional<Step> lastStepOf(Reading.Group group) {
        return Optional.ofNullable(lastStepOfGroup.get(group.name()));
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
