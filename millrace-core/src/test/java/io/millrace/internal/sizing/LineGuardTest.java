package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.Moment.MILLI;
import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.internal.sizing.Line.Kind;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The limits that follow from lines which the test sets, none of whose waiters are harmless. */
class LineGuardTest {
    private final LineGuard guard = new LineGuard();
    private final Moment pool = new Moment();
    private int taskMillis;
    private double rate = 1;

    private static Line line(Kind kind, int length, long waitedMillis, long stillMillis) {
        return new Line(kind, length, waitedMillis * MILLI, stillMillis * MILLI);
    }

    private static Line atLock(int length) {
        return line(Kind.LOCK, length, 1, 0);
    }

    /** Shows these lines and so many other workers for so long, and gives the ceiling. */
    private int show(int millis, int elsewhere, Line... lines) {
        pool.lines = List.of(lines);
        pool.active = elsewhere + pool.sample().waits().linedUp();
        for (int i = 0; i < millis; i++) {
            guard.observe(pool.next(rate), taskMillis * MILLI, new HarmlessWaiters());
        }
        return guard.ceiling();
    }

    @Test
    void withNoLineThereIsNoLimit() {
        assertThat(show(200, 10)).isEqualTo(NO_LIMIT);
        assertThat(guard.growthLimit()).isEqualTo(NO_LIMIT);
        assertThat(guard.isEstablished()).isFalse();
        assertThat(guard.patienceNanos()).isZero();
    }

    @Test
    void aLineThatTurnsOutToBeABarrierLeavesNoLimit() {
        assertThat(show(20, 0, line(Kind.TIMED, 2, 1, 1))).isEqualTo(2);
        pool.meeting = 2;
        assertThat(show(1, 2)).isEqualTo(NO_LIMIT);
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 3", "1, 2, 3", "20, 4, 30", "20, 10, 30", "20, 15, 35"})
    void growthLeavesRoomForALineOfTwoOrOfHalfTheOthers(int elsewhere, int waiting, int limit) {
        show(1, elsewhere, atLock(waiting));
        assertThat(guard.growthLimit()).isEqualTo(limit);
    }

    @Test
    void theFirstWaiterOfEachFurtherLineIsNotCounted() {
        show(1, 20, atLock(2), atLock(1), atLock(3));
        assertThat(guard.growthLimit()).isEqualTo(26 + 10 - 4);
        assertThat(show(100, 4, atLock(2), atLock(1), atLock(3))).isEqualTo(4 + 2 + 2);
    }

    @Test
    void aLongLineIsCertainAtItsSecondSampleIfAWorkerMayHoldTheLock() {
        show(1, 20, atLock(10));
        assertThat(guard.persists()).isFalse();
        assertThat(guard.isCertain()).isFalse();
        show(1, 20, atLock(10));
        assertThat(guard.isCertain()).isTrue();
        show(1, 0, atLock(10));
        assertThat(guard.persists()).isTrue();
        assertThat(guard.isCertain()).isFalse();
        show(1, 20, atLock(9));
        assertThat(guard.persists()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"0, 0, 50", "200, 0, 200", "0, 150, 300", "5000, 0, 1000"})
    void itCapsThePoolOnceItHasLastedForAWholeTask(int task, int medianAge, int window) {
        taskMillis = task;
        pool.medianAgeMillis = medianAge;
        assertThat(show(window, 20, atLock(30))).isEqualTo(NO_LIMIT);
        assertThat(show(1, 20, atLock(30))).isEqualTo(30);
        assertThat(guard.isEstablished()).isTrue();
    }

    @Test
    void aBreakInTheLineOrInTheSamplesBeginsThatTimeAgain() {
        show(40, 20, atLock(30));
        show(1, 20);
        assertThat(show(40, 20, atLock(30))).isEqualTo(NO_LIMIT);
        pool.millis += 1_000;
        assertThat(show(40, 20, atLock(30))).isEqualTo(NO_LIMIT);
    }

    @Test
    void whileTheLineIsLongTheCapOnlyFalls() {
        show(51, 20, atLock(10));
        assertThat(show(51, 30, atLock(15))).isEqualTo(30);
        assertThat(show(51, 10, atLock(15))).isEqualTo(15);
    }

    @Test
    void itRisesWithTheWorkersElsewhereAndDoublesOnceTheLineIsGone() {
        show(51, 20, atLock(10));
        assertThat(show(51, 28, atLock(2))).isEqualTo(42);
        assertThat(show(51, 42)).isEqualTo(84);
    }

    @Test
    void butOnlyIfItHoldsWorkBack() {
        show(51, 20, atLock(10));
        assertThat(show(200, 29)).isEqualTo(30);
        pool.queued = 0;
        assertThat(show(200, 30)).isEqualTo(30);
    }

    @Test
    void itIsForgottenFiveSecondsAfterTheLastLongLine() {
        show(51, 20, atLock(10));
        assertThat(show(5_000, 5)).isEqualTo(30);
        assertThat(show(1, 5)).isEqualTo(NO_LIMIT);
    }

    @Test
    void twoWaitersThatCanTimeOutCapThePoolAtOnce() {
        assertThat(show(1, 20, line(Kind.TIMED, 1, 1, 1))).isEqualTo(NO_LIMIT);
        assertThat(show(1, 20, line(Kind.TIMED, 2, 1, 1))).isEqualTo(30);
    }

    @Test
    void withNoBacklogNoArrivalMayJoinThem() {
        pool.queued = 0;
        assertThat(show(1, 20, line(Kind.TIMED, 2, 1, 1))).isEqualTo(22);
    }

    @Test
    void onceTheyHaveWaitedATenthOfASecondTwoAreALongLineAndFiveAreCutAtOnce() {
        show(1, 20);
        assertThat(show(1, 20, line(Kind.TIMED, 5, 100, 1))).isEqualTo(30);
        assertThat(guard.growthLimit()).isEqualTo(30);
        assertThat(show(1, 20, line(Kind.TIMED, 4, 101, 1))).isEqualTo(30);
        assertThat(guard.growthLimit()).isEqualTo(24);
        assertThat(show(1, 20, line(Kind.TIMED, 5, 101, 1))).isEqualTo(22);
    }

    @ParameterizedTest
    @CsvSource({"20, 1, 5, 22", "19, 1, 5, 30", "20, 0, 5, 30", "20, 1, 4, 30"})
    void soIsALineThatNobodyHasLeftWhileTasksArriveAndNoneEnds(int quiet, int arrivals, int still, int ceiling) {
        pool.arrived = 1_000;
        show(1, 20);
        Line line = line(Kind.TIMED, 3, 5, still);
        show(1, 20, line);
        rate = 0;
        pool.arrived += arrivals;
        assertThat(show(quiet + 1, 20, line)).isEqualTo(ceiling);
    }

    @Test
    void aStandstillAtALenderIsNoReasonToGrowIfItsLoansAreOurs() {
        show(1, 10);
        show(1, 10, line(Kind.LOAN, 1, 1, 1));
        assertThat(guard.patienceNanos()).isEqualTo(ExactFit.PATIENCE_NANOS);
        show(1, 0, line(Kind.LOAN, 1, 1, 1));
        assertThat(guard.patienceNanos()).isZero();
        show(1, 10, atLock(1));
        assertThat(guard.patienceNanos()).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        // kind, holders, task time, for how long it has stood still, the waiters beyond a short line
        "LOAN, 0, 0, 9000, 0",
        "LOCK, 1, 0, 500, 0",
        "LOCK, 1, 0, 1500, 3",
        "LOCK, 1, 0, 9500, 9",
        "LOCK, 1, 1000, 3000, 3",
        "TIMED, 1, 0, 4500, 6",
        "LOCK, 0, 0, 500, 0",
        "LOCK, 0, 0, 750, 4",
        "LOCK, 0, 0, 1250, 16",
        "SIGNAL, 1, 0, 1000, 8",
        "SEMAPHORE, 0, 0, 1000, 8",
        "SEMAPHORE, 1, 0, 1500, 3",
        "SEMAPHORE, 1, 0, 4500, 10",
    })
    void aLineThatStandsStillMayGrowAtThePaceOfItsKind(Kind kind, int holders, int task, int still, int more) {
        taskMillis = task;
        Line line = line(kind, 50, still, still);
        assertThat(show(1_001, holders, line)).isEqualTo(holders + 2 + more);
    }
}
