package io.millrace.internal.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 17 for tasks that compute, on a simulated clock. The running ones share two cores equally. */
class LongComputationsTest {
    private static final int CORES = 2;
    private static final long MILLI = 1_000_000;
    private static final double SHORT = 0.1;
    private static final double ENDLESS = 1e9;

    private static final class Task {
        double cpuMillis;
        int sleepMillis;
        int submittedAt;
        int startedAt;
    }

    private final AdaptiveSizing sizing = new AdaptiveSizing(CORES);
    private final ArrayDeque<Task> queue = new ArrayDeque<>();
    private final List<Task> running = new ArrayList<>();
    private int now;
    private int target = CORES;
    private int peak;
    private long finished;
    private int longestShortWait;
    private long heapATask;

    private void submit(int count, double cpuMillis, int sleepMillis) {
        for (int i = 0; i < count; i++) {
            Task task = new Task();
            task.cpuMillis = cpuMillis;
            task.sleepMillis = sleepMillis;
            task.submittedAt = now;
            queue.add(task);
        }
    }

    private void run(int millis) {
        for (int i = 0; i < millis; i++) {
            tick(1);
        }
    }

    /** Sends short requests at intervals, and gives the longest that one waited. */
    private int serve(int requests, int everyMillis, int sleepMillis) {
        longestShortWait = 0;
        for (int i = 0; i < requests; i++) {
            submit(1, SHORT, sleepMillis);
            run(everyMillis);
        }
        return queue.isEmpty() ? longestShortWait : Math.max(longestShortWait, now - queue.peek().submittedAt);
    }

    private boolean sleeps(Task task) {
        return now - task.startedAt < task.sleepMillis;
    }

    private void tick(int elapsedMillis) {
        now += elapsedMillis;
        List<Task> awake = running.stream().filter(task -> !sleeps(task)).toList();
        long longestEnded = 0;
        for (Task task : awake) {
            task.cpuMillis -= Math.min(1, (double) CORES / awake.size());
            if (task.cpuMillis <= 0) {
                running.remove(task);
                finished++;
                longestEnded = Math.max(longestEnded, (now - task.startedAt) * MILLI);
            }
        }
        while (running.size() < target && !queue.isEmpty()) {
            Task task = queue.remove();
            task.startedAt = now;
            running.add(task);
            longestShortWait = Math.max(longestShortWait, task.cpuMillis == SHORT ? now - task.submittedAt : 0);
        }
        int active = running.size();
        peak = Math.max(peak, active);
        int blocked = (int) running.stream().filter(this::sleeps).count();
        int longRunning = (int) running.stream()
                .filter(task -> (now - task.startedAt - task.sleepMillis) * MILLI >= AdaptiveSizing.LONG_TASK_NANOS)
                .count();
        var sample = new LoadSample(
                now * MILLI,
                CORES,
                256,
                target,
                active,
                blocked,
                longRunning,
                0,
                queue.size(),
                0,
                finished,
                0,
                new Waits(List.of(), 0, 0, 0, longestEnded, 0, 0, 0),
                List.of(new Usage(Usage.Resource.HEAP, active * heapATask, 1L << 30, active)));
        target = Math.max(CORES, sizing.decide(sample).target());
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3, 4, 7})
    void shortTasksGetPastLongOnesSoonAndThenDoNotWait(int computations) {
        submit(computations, 1_000, 0);
        assertThat(serve(10, 20, 0)).isLessThanOrEqualTo(30 * ((computations + 1) / CORES));
        assertThat(serve(150, 20, 0)).isLessThanOrEqualTo(1);
    }

    @Test
    void soDoShortTasksThatBlock() {
        submit(4, 2_000, 0);
        serve(100, 2, 30);
        assertThat(serve(500, 2, 30)).isLessThan(10);
    }

    @Test
    void aFloodThatPilesUpBehindThemIsNotTakenForABatch() {
        submit(2, 1_000, 0);
        serve(1, 1, 0);
        submit(500, SHORT, 0);
        run(30);
        assertThat(finished).isPositive();
    }

    @Test
    void behindALargeBacklogAWorkerIsAddedAfterAQuarterOfASecond() {
        submit(2, ENDLESS, 0);
        submit(5_000, SHORT, 0);
        run(260);
        assertThat(finished).isZero();
        run(30);
        assertThat(finished).isPositive();
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 25, 60, 200})
    void aBatchOfComputationsGetsOneWorkerACore(int millis) {
        submit(300, millis, 0);
        run(150 * millis + 100);
        assertThat(finished).isEqualTo(300);
        assertThat(peak).isEqualTo(CORES);
    }

    @Test
    void aBatchOfSlowerOnesComesBackToThat() {
        submit(100, 400, 0);
        run(10_000);
        peak = 0;
        run(5_000);
        assertThat(peak).isEqualTo(CORES);
    }

    @Test
    void aServiceOfLongTasksAloneKeepsTheirOrder() {
        for (int i = 0; i < 20; i++) {
            peak = 0;
            submit(6, 50, 0);
            run(200);
        }
        assertThat(peak).isEqualTo(CORES);
    }

    @Test
    void whatAnEarlierBatchShowedIsForgotten() {
        submit(300, 200, 0);
        run(30_100);
        tick(1_000);
        submit(2, 1_000, 0);
        assertThat(serve(10, 20, 0)).isLessThanOrEqualTo(30);
    }

    @Test
    void aPauseOfTheJvmMakesNoTaskLong() {
        submit(10, 4, 0);
        run(2);
        tick(200);
        run(30);
        assertThat(peak).isEqualTo(CORES);
    }

    @Test
    void eightAreAddedAtMostAndThenOneForEachStall() {
        submit(30, ENDLESS, 0);
        run(400);
        assertThat(peak).isEqualTo(CORES + 8);
        run(2_000);
        assertThat(peak).isEqualTo(CORES + 10);
    }

    @Test
    void theWorkerThatAStallAddedStaysForShortTasks() {
        submit(CORES + 8, ENDLESS, 0);
        serve(50, 20, 0);
        submit(300, SHORT, 0);
        run(400);
        assertThat(serve(20, 20, 0)).isLessThanOrEqualTo(1);
    }

    @Test
    void computationsThatHoldMuchMemoryGetFewerWorkers() {
        heapATask = 200L << 20;
        submit(10, 1_000, 0);
        run(400);
        assertThat(peak).isBetween(CORES + 1, 4);
    }
}
