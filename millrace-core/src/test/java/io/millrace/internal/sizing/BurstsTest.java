package io.millrace.internal.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a burst of blocking tasks gets before any of them has ended, on a simulated clock. */
class BurstsTest {
    private static final int CORES = 2;
    private static final long MILLI = 1_000_000;
    private static final long MEGABYTE = 1 << 20;

    private final AdaptiveSizing sizing = new AdaptiveSizing(CORES);
    private long now = 100_000 * MILLI;
    private long freeHeap = 8_192 * MEGABYTE;
    private long usedHeap = MEGABYTE;
    private int target = CORES;
    private int tasks;
    private long finished;
    private long longestEnded;
    private boolean meeting;
    private boolean lined;

    /** Takes a sample a millisecond, in which every worker is blocked. Gives how many may run then. */
    private int block(int millis) {
        for (int i = 0; i < millis; i++) {
            now += MILLI;
            int active = Math.min(tasks, target);
            List<Line> lines = lined ? List.of(new Line(Line.Kind.SEMAPHORE, active - 1, MILLI, 0)) : List.of();
            var waits = new Waits(lines, meeting ? active : 0, 0, 0, longestEnded, 0, 0, 0);
            var heap = new Usage(Usage.Resource.HEAP, usedHeap, MEGABYTE + freeHeap, active);
            var sample = new LoadSample(
                    now,
                    CORES,
                    256,
                    target,
                    active,
                    active,
                    0,
                    0,
                    tasks - active,
                    tasks + finished,
                    finished,
                    0,
                    waits,
                    List.of(heap));
            target = Math.max(CORES, Math.min(256, sizing.decide(sample).target()));
            longestEnded = 0;
        }
        return Math.min(tasks, target);
    }

    private void end(int count) {
        tasks -= count;
        finished += count;
        longestEnded = 100 * MILLI;
    }

    private BurstsTest burstAfter(int seconds, int size) {
        finished += tasks;
        now += seconds * 1_000L * MILLI;
        target = CORES;
        tasks = size;
        return this;
    }

    @ParameterizedTest
    @CsvSource({"60, 60", "61, 15"})
    void aBatchStartsAtOnceIfEachTaskHas16MegabytesAndOtherwiseOneTaskForEach64(int size, int started) {
        freeHeap = 960 * MEGABYTE;
        assertThat(burstAfter(0, size).block(450)).isEqualTo(started);
    }

    @Test
    void andEightAtLeast() {
        freeHeap = 32 * MEGABYTE;
        assertThat(burstAfter(0, 64).block(450)).isEqualTo(8);
    }

    @Test
    void whileNoneEndsThatDoublesEachSecond() {
        freeHeap = 240 * MEGABYTE;
        assertThat(burstAfter(0, 200).block(990)).isLessThanOrEqualTo(16);
        assertThat(block(1_000)).isBetween(30, 32);
        assertThat(block(2_500)).isEqualTo(200);
    }

    @Test
    void tasksThatMustMeetAreNotHeldBack() {
        freeHeap = 240 * MEGABYTE;
        meeting = true;
        assertThat(burstAfter(0, 200).block(20)).isEqualTo(200);
    }

    @Test
    void norAreTasksThatKeepArriving() {
        freeHeap = 240 * MEGABYTE;
        for (int i = 0; i < 30; i++) {
            tasks += 3;
            block(5);
        }
        assertThat(block(1)).isEqualTo(90);
    }

    @Test
    void aTrickleBehindABatchIsNoSuchTraffic() {
        freeHeap = 240 * MEGABYTE;
        burstAfter(0, 64);
        for (int i = 0; i < 9; i++) {
            assertThat(block(50)).isEqualTo(8);
            tasks++;
        }
    }

    @ParameterizedTest
    @CsvSource({"0, 200", "2, 32", "10, 9"})
    void theRestStartAsFarAsWhatTheFirstTasksTookAllows(int megabytesEach, int started) {
        freeHeap = 128 * MEGABYTE;
        burstAfter(0, 208).block(900);
        usedHeap += 8L * megabytesEach * MEGABYTE;
        block(10);
        end(8);
        assertThat(block(50)).isBetween(started * 3 / 4, started);
    }

    @Test
    void tasksThatEndRaiseTheLimitForAMinute() {
        freeHeap = 160 * MEGABYTE;
        burstAfter(0, 40).block(200);
        end(8);
        block(30);
        assertThat(burstAfter(50, 40).block(200)).isEqualTo(16);
        assertThat(burstAfter(20, 40).block(200)).isEqualTo(8);
    }

    @Test
    void aBurstLikeTheLastGetsItsWorkersInOneStep() {
        assertThat(burstAfter(0, 40).block(1)).isEqualTo(CORES);
        assertThat(block(20)).isEqualTo(40);
        assertThat(burstAfter(50, 40).block(1)).isEqualTo(40);
        block(1);
        assertThat(burstAfter(50, 48).block(1)).isEqualTo(48);
    }

    @ParameterizedTest
    @CsvSource({"40, 15, 40", "40, 30, 2", "80, 55, 2"})
    void tasksThatEndedWhileThePoolGrewCountUpToAsManyAgain(int size, int endedEarly, int nextTime) {
        burstAfter(0, size).block(2);
        end(endedEarly);
        block(20);
        assertThat(burstAfter(1, 40).block(1)).isEqualTo(nextTime);
    }

    @Test
    void thePoolStaysReadyForItForAMinute() {
        burstAfter(0, 40).block(20);
        burstAfter(1, 0).block(1);
        assertThat(sizing.expectedBurst()).isEqualTo(40);
        burstAfter(61, 0).block(2);
        assertThat(sizing.expectedBurst()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"20, 100", "50, 40", "50, 100", "50, 300", "100, 100", "200, 100"})
    void burstsThatRecurAreNotTakenForABacklogThatThreadsDoNotHelp(int size, int gapMillis) {
        for (int round = 0; round < 200; round++) {
            int millis = runBurstOfCalls(size, 30);
            assertThat(round < 20 ? 0 : millis).as("round " + round).isLessThan(60);
            now += gapMillis * MILLI;
        }
    }

    /** Workers wake ten a millisecond, and samples stop once nothing has waited for 20. Gives how long the burst took. */
    private int runBurstOfCalls(int size, int callMillis) {
        Deque<Integer> ends = new ArrayDeque<>();
        int queued = size;
        int queuedAt = 0;
        int millis = 0;
        for (; queued > 0 || !ends.isEmpty(); millis++) {
            now += MILLI;
            for (; !ends.isEmpty() && ends.peek() <= millis; ends.remove()) {
                finished++;
                longestEnded = callMillis * MILLI;
            }
            for (int woken = 0; queued > 0 && ends.size() < target && woken < 10; woken++, queued--) {
                ends.add(millis + callMillis);
            }
            queuedAt = queued > 0 ? millis : queuedAt;
            if (millis - queuedAt <= 20) {
                int active = ends.size();
                var waits = new Waits(List.of(), 0, 0, 0, longestEnded, 0, 0, 0);
                long arrived = finished + active + queued;
                var sample = new LoadSample(
                        now, CORES, 256, target, active, active, 0, 0, queued, arrived, finished, 0, waits, List.of());
                target = Math.max(CORES, Math.min(256, sizing.decide(sample).target()));
                longestEnded = 0;
            }
        }
        return millis;
    }

    @ParameterizedTest
    @CsvSource({"0, 2", "3, 40"})
    void itsWorkersStandDownOnlyIfMoreTasksComputeThanThereAreCores(int searching, int left) {
        burstAfter(0, 40).block(20);
        for (int i = 0; i < 100; i++) {
            now += MILLI;
            var sample = new LoadSample(
                    now, CORES, 256, target, 5, 0, 0, searching, 0, finished, ++finished, 0, Waits.NONE, List.of());
            target = sizing.decide(sample).target();
        }
        assertThat(target).isEqualTo(left);
    }

    @Test
    void aLargerOneDoesNot() {
        burstAfter(0, 40).block(20);
        assertThat(burstAfter(1, 60).block(1)).isEqualTo(CORES);
    }

    @Test
    void norOneAMinuteLater() {
        burstAfter(0, 40).block(20);
        assertThat(burstAfter(61, 40).block(1)).isEqualTo(CORES);
    }

    @Test
    void norOneThatWouldBeLarge() {
        assertThat(burstAfter(0, 200).block(1_000)).isEqualTo(200);
        assertThat(burstAfter(1, 200).block(1)).isEqualTo(CORES);
    }

    @Test
    void norAnyWithinAMinuteOfALine() {
        burstAfter(0, 40).block(20);
        lined = true;
        burstAfter(1, 40).block(200);
        lined = false;
        burstAfter(10, 40).block(20);
        assertThat(burstAfter(1, 40).block(1)).isEqualTo(CORES);
        burstAfter(61, 40).block(20);
        assertThat(burstAfter(1, 40).block(1)).isEqualTo(40);
    }
}
