package io.millrace.internal.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An endless backlog of calls that may fail, on a simulated clock with a sample each millisecond. */
class RefusalsTest {
    private static final int CORES = 2;
    private static final int MAX = 256;
    private static final int CALL_MILLIS = 40;
    private static final long MILLI = 1_000_000;

    private record Call(long startedAt, long endsAt, boolean fails) {}

    private final AdaptiveSizing sizing = new AdaptiveSizing(CORES);
    private final SplittableRandom random = new SplittableRandom(1);
    private final List<Call> calls = new ArrayList<>();
    private long now = 100_000;
    private int target = CORES;
    private long finished;
    private long failed;
    private int accepted;

    private long queued = 10_000;
    private int capacity = MAX;
    private int callMillis = CALL_MILLIS;
    private int failureMillis = 2;
    private double failingAnyway;
    private int badRun;
    private long started;

    /** Every fourth run of tasks fails, whenever it starts. */
    private boolean isBad(long task) {
        return badRun > 0 && task / badRun % 4 == 1;
    }

    /** Gives the calls that succeeded, as a share of the most that could. */
    private double run(int millis) {
        long before = finished - failed;
        for (int i = 0; i < millis; i++) {
            now++;
            long longestEnded = endCalls();
            while (calls.size() < target) {
                boolean fails = accepted >= capacity || isBad(started++) || random.nextDouble() < failingAnyway;
                int lasts = fails ? failureMillis : random.nextInt(callMillis / 2, 3 * callMillis / 2);
                calls.add(new Call(now, now + lasts, fails));
                accepted += fails ? 0 : 1;
            }
            int active = calls.size();
            var waits =
                    new Waits(List.of(), 0, 0, (now - calls.get(active / 2).startedAt) * MILLI, longestEnded, 0, 0, 0);
            var sample = new LoadSample(
                    now * MILLI,
                    CORES,
                    MAX,
                    target,
                    active,
                    active,
                    0,
                    0,
                    queued,
                    0,
                    finished,
                    failed,
                    waits,
                    List.of());
            target = Math.max(CORES, Math.min(MAX, sizing.decide(sample).target()));
        }
        return (double) (finished - failed - before) * callMillis / capacity / millis;
    }

    private long endCalls() {
        long longest = 0;
        for (Call call : calls) {
            if (call.endsAt == now) {
                finished++;
                failed += call.fails ? 1 : 0;
                accepted -= call.fails ? 0 : 1;
                longest = Math.max(longest, (now - call.startedAt) * MILLI);
            }
        }
        calls.removeIf(call -> call.endsAt == now);
        return longest;
    }

    @ParameterizedTest
    @CsvSource({"3, 2", "10, 2", "10, 10", "10, 40", "20, 40", "25, 2", "50, 5", "100, 2", "200, 40"})
    void aBackEndThatRefusesCallsIsSoonSentFewTooMany(int callsAtOnce, int refusalMillis) {
        capacity = callsAtOnce;
        failureMillis = refusalMillis;
        run(3_000);
        assertThat(failed).isLessThan(150 + 4L * capacity);
        long before = failed;
        assertThat(run(10_000)).isGreaterThan(0.75);
        assertThat(failed - before).isLessThan(20 + capacity);
    }

    @Test
    void soIsOneThatLosesCapacity() {
        capacity = 60;
        run(3_000);
        capacity = 8;
        long before = failed;
        run(2_000);
        assertThat(run(3_000)).isGreaterThan(0.75);
        assertThat(failed - before).isLessThan(200);
    }

    @Test
    void aFalseAlarmDoesNotBlindThePoolToRefusals() {
        failingAnyway = 0.25;
        run(2_000);
        failingAnyway = 0;
        capacity = 10;
        run(1_000);
        long before = failed;
        run(3_000);
        assertThat(target).isLessThan(20);
        assertThat(failed - before).isLessThan(1_000);
    }

    @ParameterizedTest
    @CsvSource({"2, 1500", "10, 800", "40, 500"})
    void anOutageIsMetWithFewCalls(int millis, int mostFailures) {
        run(1_000);
        failingAnyway = 1;
        failureMillis = millis;
        run(1_000);
        assertThat(target).isEqualTo(CORES);
        assertThat(failed).isLessThan(mostFailures);
    }

    @Test
    void callsThatGoOnFailingAreHeldBackOnlyOnce() {
        failingAnyway = 1;
        failureMillis = 20;
        run(3_000);
        for (int i = 0; i < 20; i++) {
            run(100);
            assertThat(target).isGreaterThanOrEqualTo(MAX / 2);
        }
    }

    @Test
    void briefOutagesThatRecurAreSoonIgnored() {
        for (int i = 0; i < 40; i++) {
            failingAnyway = 1;
            run(4);
            failingAnyway = 0;
            run(100);
        }
        assertThat(target).isGreaterThanOrEqualTo(MAX / 2);
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 20, 50, 100, 300})
    void soAreRunsOfBadTasks(int length) {
        badRun = length;
        int millis = 0;
        while (finished < 6_000) {
            run(10);
            millis += 10;
        }
        assertThat(millis).isLessThan(5_000);
    }

    @Test
    void capacityThatItGainsIsUsed() {
        capacity = 10;
        run(3_000);
        capacity = MAX;
        run(7_000);
        assertThat(run(1_000)).isGreaterThan(0.75);
    }

    @Test
    void trafficThatOutrunsTheBackEndIsNotHeldBackForLong() {
        capacity = 4;
        run(500);
        assertThat(target).isLessThan(10);
        for (int i = 0; i < 25; i++) {
            queued += 10;
            run(100);
        }
        assertThat(target).isGreaterThan(16);
    }

    @Test
    void norIsASmallBacklog() {
        capacity = 4;
        queued = 20;
        run(500);
        assertThat(target).isGreaterThan(16);
    }

    @ParameterizedTest
    @CsvSource({"0.05, 2", "0.4, 2", "0.8, 2", "0.6, 40"})
    void failuresThatHaveAnotherCauseDoNotHoldThePoolBack(double share, int millis) {
        failingAnyway = share;
        failureMillis = millis;
        run(1_000);
        assertThat(target).isGreaterThan(MAX / 2);
    }

    @ParameterizedTest
    @CsvSource({"0.2, 1000", "0.2, 500", "0.5, 300", "0.7, 2000"})
    void norDoTheyAmongSlowCalls(double share, int millis) {
        failingAnyway = share;
        failureMillis = 1;
        callMillis = millis;
        int heldBack = 0;
        for (int i = 0; i < 5_000; i++) {
            run(1);
            heldBack += calls.size() < 24 ? 1 : 0;
        }
        assertThat(heldBack).isLessThan(Math.max(50, millis));
    }

    @Test
    void refusalsAmongSlowCallsStillDo() {
        capacity = 10;
        callMillis = 1_000;
        run(10_000);
        assertThat(failed).isLessThan(300);
    }

    @ParameterizedTest
    @ValueSource(ints = {500, 1_000})
    void quickFailuresAheadOfSlowCallsAreNotTakenForTheTimeBeforeAFreeze(int millis) {
        failingAnyway = 0.2;
        failureMillis = 1;
        callMillis = millis;
        run(5_000);
        assertThat(target).isGreaterThan(80);
    }

    @Test
    void callsThatTimeOutAreNotTakenForRefusals() {
        run(1_000);
        failingAnyway = 1;
        failureMillis = 200;
        for (int millis = 0; millis < 1_000; millis += 50) {
            run(50);
            assertThat(target).isGreaterThanOrEqualTo(MAX / 2);
        }
    }

    @ParameterizedTest
    @CsvSource({"5, 0", "20, 0", "50, 0", "500, 0", "10, 0.002", "10, 0.02", "20, 0.02", "20, 0.1"})
    void norDoesAnOutageThatIsOver(int millis, double share) {
        run(1_000);
        failingAnyway = 1;
        run(millis);
        failingAnyway = share;
        run(700);
        assertThat(run(500)).isGreaterThan(0.75);
    }
}
