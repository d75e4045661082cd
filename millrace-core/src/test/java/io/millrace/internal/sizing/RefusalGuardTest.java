package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.Moment.CORES;
import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** The guard's verdicts on failures that the test dictates. {@link RefusalsTest} has a back end that causes them. */
class RefusalGuardTest {
    private final RefusalGuard guard = new RefusalGuard();
    private final Moment pool = new Moment();
    private double taskMillis = 32;
    private int elapsed;

    /** Lets such a share of tasks fail, in a pool of 32, and gives the limit once it changes or the time is up. */
    private int failing(double share, int millis) {
        int before = guard.limit();
        pool.active = Math.min(32, before);
        for (elapsed = 0; elapsed < millis && guard.limit() == before; elapsed++) {
            double ended = pool.active / taskMillis;
            pool.failed += share * ended;
            guard.observe(pool.next(ended));
        }
        return guard.limit();
    }

    private int failing(double share) {
        return failing(share, 10_000);
    }

    @Test
    void aFewFailuresInAHundredAreIgnored() {
        assertThat(failing(0.08)).isEqualTo(NO_LIMIT);
        assertThat(failing(0.12)).isEqualTo(8);
    }

    @Test
    void soAreAnyBehindASmallBacklog() {
        pool.queued = 63;
        assertThat(failing(1)).isEqualTo(NO_LIMIT);
        pool.queued = 64;
        assertThat(failing(1)).isEqualTo(8);
        assertThat(elapsed).isBetween(12, 13);
    }

    @Test
    void andThoseOfTasksThatOnlyCompute() {
        pool.runnable = 32;
        assertThat(failing(1)).isEqualTo(NO_LIMIT);
    }

    @Test
    void andThoseThatTakeTwiceAsLongAsSuccesses() {
        pool.endedMillis = 100;
        failing(0, 100);
        pool.endedMillis = 201;
        assertThat(failing(1)).isEqualTo(NO_LIMIT);
        pool.endedMillis = 200;
        assertThat(failing(1)).isEqualTo(8);
    }

    @Test
    void aCutThatChangesNothingIsLiftedAndThatShareIsUsualForAMinute() {
        failing(0.3);
        assertThat(failing(0.3)).isEqualTo(NO_LIMIT);
        assertThat(failing(0.3, 59_000)).isEqualTo(NO_LIMIT);
        assertThat(failing(0.3, 2_000)).isEqualTo(8);
    }

    @Test
    void theNextAlarmThenTakesEightTimesAsManyFailures() {
        failing(0.3);
        failing(0.3);
        failing(0, 1_000);
        assertThat(failing(1)).isEqualTo(8);
        assertThat(elapsed).isBetween(72, 76);
    }

    @Test
    void aCutThatHalvesTheShareIsFollowedByAnother() {
        failing(0.45);
        assertThat(failing(0.18)).isEqualTo(CORES);
    }

    @Test
    void soIsOneThatMakesTasksFarQuicker() {
        failing(0.3);
        taskMillis = 12;
        assertThat(failing(0.3)).isEqualTo(CORES);
    }

    @Test
    void andAnyWhileMostTasksFail() {
        failing(0.7);
        assertThat(failing(0.7)).isEqualTo(CORES);
        assertThat(failing(0.7)).isEqualTo(NO_LIMIT);
    }

    @Test
    void anOutageIsWaitedOutForTwoSeconds() {
        failing(1);
        assertThat(failing(1)).isEqualTo(CORES);
        assertThat(failing(1, 1_750)).isEqualTo(CORES);
        assertThat(failing(1, 300)).isEqualTo(NO_LIMIT);
    }

    @Test
    void theLimitEndsSoonAfterIt() {
        failing(1);
        failing(1);
        failing(1, 500);
        assertThat(new int[] {failing(0), failing(0), failing(0)}).containsExactly(3, 4, NO_LIMIT);
    }

    @Test
    void aStepUpThatFailsIsTakenBackAndTheSizeThatFailedIsNotSoonTriedAgain() {
        failing(1);
        assertThat(failing(0)).isEqualTo(20);
        assertThat(failing(1)).isEqualTo(8);
        assertThat(new int[] {failing(0), failing(0)}).containsExactly(14, 17);
        assertThat(failing(0)).isEqualTo(20);
        assertThat(failing(1)).isEqualTo(17);
        assertThat(failing(0)).isEqualTo(20);
        assertThat(elapsed).isBetween(800, 900);
    }

    @Test
    void aSizeThatHadPassedAndFailsIsHalved() {
        failing(1);
        failing(0);
        assertThat(failing(1)).isEqualTo(8);
        failing(0, 40);
        assertThat(failing(0.4)).isEqualTo(4);
    }

    @Test
    void aLimitThatNoStepUpHasConfirmedGoesWithItsBacklog() {
        failing(1);
        pool.queued = 0;
        taskMillis = Double.POSITIVE_INFINITY;
        assertThat(failing(0)).isEqualTo(NO_LIMIT);
        assertThat(elapsed).isLessThanOrEqualTo(101);
    }

    /** Those tasks may be waiting for one in the backlog. */
    @Test
    void aLimitDoesNotOutlastTasksThatNeitherFailNorEnd() {
        failing(1);
        assertThat(failing(1)).isEqualTo(2);
        taskMillis = Double.POSITIVE_INFINITY;
        int millis = 0;
        while (guard.limit() != NO_LIMIT && millis < 10_000) {
            failing(0);
            millis += elapsed;
        }
        assertThat(millis).isLessThan(1_500);
    }
}
