package io.millrace.internal.diagnosis;

import static io.millrace.Finding.Kind.ALL_THREADS_BLOCKED;
import static io.millrace.Finding.Kind.SLOW_TASK;
import static io.millrace.Finding.Kind.TASKS_FAILING;
import static io.millrace.internal.diagnosis.MadeUpPool.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.internal.evidence.Activity;
import io.millrace.internal.evidence.RunTracker;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Findings over time: they neither flicker nor outstay the trouble. */
class SteadinessTest {
    private final MadeUpPool pool = new MadeUpPool();

    @Test
    void slowTasksInARowAreOneSteadyFindingThatEndsAfterTheLast() {
        for (int tick = 40; tick < 200; tick++) {
            pool.workers.clear();
            pool.worker(1, null, -1, tick % 48 * SECOND / 4);
            assertThat(pool.foundAt(tick)).as("tick %d", tick).containsExactly(SLOW_TASK);
        }
        pool.workers.clear();
        assertThat(pool.findingsAt(191 + 60).get(0).summary()).endsWith("That was 15.0 s ago.");
        assertThat(pool.foundAt(191 + 61)).isEmpty();
    }

    @Test
    void aWarningIsNotHeldOnceThePoolIsIdle() {
        pool.worker(1, null, -1, 10 * SECOND);
        pool.busy = tick -> tick <= 40 ? 1 : 0;
        assertThat(pool.foundAt(40)).containsExactly(SLOW_TASK);
        pool.workers.clear();
        assertThat(pool.foundAt(41)).containsExactly(SLOW_TASK);
        assertThat(pool.foundAt(49)).isEmpty();
    }

    @Test
    void aWarningIsNotHeldOnceTheSettingsHaveChanged() {
        pool.worker(1, null, -1, 10 * SECOND);
        assertThat(pool.foundAt(40)).containsExactly(SLOW_TASK);
        pool.workers.clear();
        pool.config = pool.config.toBuilder().threads(4).toConfig();
        assertThat(pool.foundAt(41)).isEmpty();
    }

    @Test
    void aShareOfFailuresThatHoversAtTheThresholdStaysReportedUntilItHalves() {
        pool.failed = tick ->
                11L * Math.min(tick, 40) + 8L * Math.max(0, Math.min(tick, 200) - 40) + 4L * Math.max(0, tick - 200);
        for (int tick = 40; tick <= 200; tick += 40) {
            assertThat(pool.foundAt(tick)).containsExactly(TASKS_FAILING);
        }
        assertThat(pool.foundAt(240)).isEmpty();
    }

    @Test
    void aPoolOfLongJobsIsCriticalOnlyUntilTheFirstEndsAndThenWhenOneTakesTwiceAsLong() {
        pool.worker(1, "Object@1", -1, 0);
        pool.worker(2, "Object@2", -1, 0);
        pool.queued = tick -> 5;
        pool.finished = tick -> Math.min(4, tick / 60);
        assertThat(pool.foundAt(39)).isEmpty();
        assertThat(pool.foundAt(40)).containsExactly(ALL_THREADS_BLOCKED);
        for (int tick = 60; tick < 240 + 120; tick++) {
            assertThat(pool.foundAt(tick)).as("tick %d", tick).isEmpty();
        }
        assertThat(pool.foundAt(240 + 120)).containsExactly(ALL_THREADS_BLOCKED);
    }

    @Test
    void aTaskThatBothComputesAndWaitsKeepsItsKind() {
        RunTracker<String> runs = new RunTracker<>();
        for (int tick = 0; tick < 40; tick++) {
            Activity activity = tick % 4 < 2 ? Activity.COMPUTING : Activity.IO_OR_SLEEP;
            runs.update(Map.of("worker", new RunTracker.Reading(0, activity, false)), 1, tick);
            assertThat(runs.runs().get("worker").mostlyBlocked()).isFalse();
        }
        for (int tick = 40; tick < 48; tick++) {
            runs.update(Map.of("worker", new RunTracker.Reading(0, Activity.IO_OR_SLEEP, false)), 1, tick);
        }
        assertThat(runs.runs().get("worker").mostlyBlocked()).isTrue();
    }

    @Test
    void aTaskIsRememberedToHaveWaitedUntilItHasRunForAsLong() {
        RunTracker<String> runs = new RunTracker<>();
        for (int tick = 0; tick < 20; tick++) {
            Activity activity = tick < 10 ? Activity.AT_SIGNAL : Activity.IO_OR_SLEEP;
            runs.update(Map.of("worker", new RunTracker.Reading(0, activity, false)), 1, tick);
            assertThat(runs.runs().get("worker").mostlyAtSignal()).isEqualTo(tick < 19);
        }
    }
}
