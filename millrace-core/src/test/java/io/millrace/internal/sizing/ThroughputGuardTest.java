package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.Moment.CORES;
import static io.millrace.internal.sizing.Moment.MILLI;
import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.internal.sizing.Line.Kind;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What is allowed where there is no rate to go by, and when rates are forgotten. */
class ThroughputGuardTest {
    private final ThroughputGuard guard = new ThroughputGuard(CORES);
    private final Moment pool = new Moment();
    private int taskMillis;
    private int recentBurst;
    private boolean steady;
    private boolean heldBack;

    /** Gives the ceiling after so long, with so many tasks ending each millisecond. The size stays as it is. */
    private int after(int millis, double rate) {
        int ceiling = 0;
        for (int i = 0; i < millis; i++) {
            ceiling = guard.ceiling(pool.next(rate), taskMillis * MILLI, recentBurst, steady, heldBack);
        }
        return ceiling;
    }

    private int now() {
        return after(1, 0);
    }

    /** Lets the search find that more than 40 workers end no more tasks. */
    private void findBestSize() {
        pool.active = 40;
        assertThat(after(15, 4)).isEqualTo(160);
        pool.active = 160;
        while (!guard.isProven() && pool.millis < 102_000) {
            after(1, 4);
        }
        pool.active = 40;
        assertThat(after(1, 4)).isEqualTo(40);
    }

    @Test
    void aNewLoadMayHave32WorkersOrFourACore() {
        pool.active = CORES;
        assertThat(now()).isEqualTo(32);
        assertThat(guard.isProven()).isFalse();
        assertThat(ThroughputGuard.initialLimit(16)).isEqualTo(64);
    }

    @Test
    void orAsManyAsTheLastBurst() {
        recentBurst = 50;
        assertThat(now()).isEqualTo(50);
    }

    @Test
    void workersThatWereAddedForAnotherReasonMayStay() {
        now();
        pool.active = 100;
        assertThat(now()).isEqualTo(100 - CORES);
    }

    @Test
    void aSmallBacklogGetsWorkersWithoutProof() {
        pool.active = 40;
        pool.queued = 32;
        assertThat(now()).isEqualTo(72);
        pool.queued = 33;
        assertThat(now()).isEqualTo(40);
    }

    @Test
    void underTrafficFourTimesAsManyTasksAreASmallBacklog() {
        steady = true;
        pool.active = 40;
        pool.queued = 128;
        assertThat(now()).isEqualTo(72);
        pool.queued = 129;
        assertThat(now()).isEqualTo(40);
    }

    @Test
    void workersThatMeetHaveNoLimitAndWhatWasFoundIsForgotten() {
        findBestSize();
        pool.meeting = 20;
        assertThat(now()).isEqualTo(NO_LIMIT);
        assertThat(guard.isProven()).isFalse();
    }

    @Test
    void manyParkedBesideAFewThatWorkMayBeALineForASecond() {
        taskMillis = 10_000;
        pool.active = 9;
        pool.alone = 3;
        assertThat(now()).isEqualTo(14);
        pool.alone = 2;
        assertThat(after(999, 0)).isEqualTo(16);
        assertThat(now()).isEqualTo(32);
    }

    @Test
    void butNotIfAllAreParked() {
        pool.active = 9;
        pool.alone = 9;
        assertThat(now()).isEqualTo(32);
    }

    @Test
    void thenASmallBacklogGetsItsWorkersOnlyWhileNoLineIsSeen() {
        pool.active = 10;
        pool.alone = 4;
        pool.queued = 10;
        assertThat(now()).isEqualTo(42);
        pool.meeting = 1;
        pool.lines = List.of(new Line(Kind.LOAN, 1, 0, 0));
        assertThat(now()).isEqualTo(10);
    }

    @Test
    void whileNothingEndsItAllowsOneMoreACoreAndThenDoublesFourTimesASecond() {
        pool.active = 32;
        assertThat(after(21, 0)).isEqualTo(32);
        assertThat(now()).isEqualTo(32 + CORES);
        assertThat(after(228, 0)).isEqualTo(32 + CORES);
        assertThat(now()).isEqualTo(64 + CORES);
        pool.active = 64;
        assertThat(after(249, 0)).isEqualTo(64 + CORES);
        assertThat(now()).isEqualTo(128 + CORES);
    }

    @Test
    void orEveryTwoTaskTimes() {
        taskMillis = 400;
        pool.active = 32;
        assertThat(after(801, 0)).isEqualTo(32);
        assertThat(now()).isEqualTo(64 + CORES);
    }

    @Test
    void orTwiceASecondIfThereMayBeALine() {
        pool.active = 20;
        pool.alone = 15;
        assertThat(after(500, 0)).isEqualTo(20 + CORES);
        assertThat(now()).isEqualTo(40 + CORES);
    }

    @Test
    void itDoublesAlsoWhileTheSizeIsHeldForFearOfMemory() {
        heldBack = true;
        pool.active = 8;
        assertThat(after(501, 0)).isEqualTo(128 + CORES);
    }

    @Test
    void aSizeThatWasDoubledIsNotProven() {
        findBestSize();
        assertThat(after(400, 0)).isEqualTo(80 + CORES);
        assertThat(guard.isProven()).isFalse();
    }

    @Test
    void whenTasksEndAgainAfterAFreezeFewerWorkersAreTriedFirst() {
        findBestSize();
        pool.active = after(400, 0) - CORES;
        now();
        assertThat(after(70, 4)).isEqualTo(40);
    }

    @Test
    void alsoIfNoWorkerWasBlockedJustBeforeIt() {
        findBestSize();
        pool.runnable = pool.active;
        now();
        pool.runnable = 0;
        pool.active = after(400, 0) - CORES;
        now();
        assertThat(after(70, 4)).isEqualTo(40);
    }

    @Test
    void butMoreIfThePoolHadNotGrown() {
        findBestSize();
        after(400, 0);
        assertThat(after(30, 4)).isEqualTo(160);
    }

    @Test
    void orIfNoTaskHadEverEnded() {
        pool.active = 32;
        pool.active = after(251, 0) - CORES;
        now();
        assertThat(after(30, 4)).isEqualTo(256);
    }

    @Test
    void whatWasFoundIsForgottenHalfASecondAfterTheBacklog() {
        findBestSize();
        pool.queued = 0;
        after(500, 4);
        assertThat(guard.isProven()).isTrue();
        after(1, 4);
        assertThat(guard.isProven()).isFalse();
    }

    @Test
    void aMomentsBacklogBelowTheCeilingDoesNotRenewIt() {
        findBestSize();
        pool.active = 30;
        for (int i = 0; i < 26; i++) {
            pool.queued = 0;
            after(19, 4);
            pool.queued = 1;
            after(1, 4);
        }
        assertThat(guard.isProven()).isFalse();
    }

    @Test
    void itIsAlsoForgottenAfterAPauseInTheSamples() {
        findBestSize();
        pool.millis += 500;
        assertThat(now()).isEqualTo(40);
        assertThat(guard.isProven()).isFalse();
    }

    @Test
    void andOnceTasksOnlyCompute() {
        findBestSize();
        pool.runnable = pool.active;
        after(20, 4);
        assertThat(guard.isProven()).isTrue();
        after(1, 4);
        assertThat(guard.isProven()).isFalse();
    }

    @Test
    void andOnRequest() {
        findBestSize();
        guard.forgetRates(pool.sample());
        assertThat(guard.isProven()).isFalse();
    }

    @Test
    void noStepIsTakenFromLapsThatAreSkipped() {
        pool.active = 40;
        for (int i = 0; i < 100; i++) {
            assertThat(after(1, 4)).isEqualTo(40);
            guard.skipLap(pool.sample());
        }
    }
}
