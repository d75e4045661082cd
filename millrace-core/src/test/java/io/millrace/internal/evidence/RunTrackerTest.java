package io.millrace.internal.evidence;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RunTrackerTest {
    private final RunTracker<String> tracker = new RunTracker<>();
    private long now;

    /** Takes a sample, one nanosecond after the last. */
    private void atLocks(String... tasks) {
        Map<String, RunTracker.Reading> busy = Stream.of(tasks)
                .collect(Collectors.toMap(task -> task, task -> new RunTracker.Reading(0, Activity.AT_LOCK, false)));
        tracker.update(busy, 1, ++now);
    }

    private long stood(String task) {
        return tracker.runs().get(task).stoodNanos();
    }

    @Test
    void aStandBeginsAgainWhenATaskThatCameNoLaterMovesOn() {
        atLocks("ahead", "behind");
        atLocks("ahead", "behind");
        assertThat(stood("behind")).isEqualTo(1);
        atLocks("behind");
        assertThat(stood("behind")).isZero();
    }

    @Test
    void laterTasksThatComeAndGoDoNotHideAStand() {
        atLocks("deadlocked");
        atLocks("deadlocked", "second");
        atLocks("deadlocked", "third");
        atLocks("deadlocked");
        assertThat(stood("deadlocked")).isEqualTo(3);
    }
}
