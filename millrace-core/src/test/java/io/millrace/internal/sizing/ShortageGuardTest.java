package io.millrace.internal.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A resource of 1,200 units, of which 200 are in use before the pool grows beyond its two workers. */
class ShortageGuardTest {
    private static final long MILLIS = 1_000_000;
    private static final long TASK_NANOS = 100 * MILLIS;

    private final ShortageGuard guard = new ShortageGuard();
    private long now = 1_000_000 * MILLIS;

    /** Returns how many workers the guard then allows. */
    private int see(long afterMillis, int workers, long used) {
        now += afterMillis * MILLIS;
        guard.observe(new Usage(Usage.Resource.HEAP, used, 1_200, workers), 2, TASK_NANOS, now);
        return guard.affordable();
    }

    @BeforeEach
    void begin() {
        see(0, 2, 200);
    }

    @Test
    void untilAWorkerIsAddedAllThatIsInUseIsPutDownToTheWorkers() {
        assertThat(guard.affordable()).isEqualTo(2 + 6);
        assertThat(guard.isMeasured()).isFalse();
        assertThat(see(1, 2, 1_190)).as("one more is risked").isEqualTo(3);
        assertThat(guard.isNearlyExhausted()).isFalse();
    }

    @Test
    void addedWorkersMayTakeThreeFifthsOfWhatWasFree() {
        assertThat(see(1, 6, 240)).isEqualTo(2 + 60);
        assertThat(guard.isMeasured()).isTrue();
        assertThat(see(1, 6, 400)).isEqualTo(2 + 12);
    }

    @Test
    void aLowEstimateIsPassedOnlyInSmallStepsUntilItIsOld() {
        assertThat(see(100, 10, 800)).isEqualTo(10);

        // Twice the workers hold no more, which may only be since they have yet to take their share.
        assertThat(see(1, 18, 800)).isEqualTo(10 + 2 + 1);
        assertThat(see(201, 26, 800)).isEqualTo(26);
    }

    @Test
    void whatIsHeldAfterACollectionBindsForManyTaskTimes() {
        see(1, 6, 900);
        assertThat(see(300, 6, 600)).isEqualTo(2 + 6);
        see(300, 6, 240);

        assertThat(see(300, 6, 240)).isEqualTo(2 + 6);
        assertThat(see(1_700, 6, 240)).isEqualTo(2 + 60);
    }

    @Test
    void workersAreTakenAwayOnlyIfTooMuchIsHeldAfterACollection() {
        see(1, 6, 1_150);
        assertThat(guard.isNearlyExhausted()).as("it may be garbage").isFalse();
        see(1, 6, 1_050);
        assertThat(guard.isNearlyExhausted()).isTrue();
        see(1, 6, 950);
        assertThat(guard.isNearlyExhausted()).isFalse();
    }

    @Test
    void useThatWasNotTheWorkersIsForgivenOnceMoreOfThemTakeNextToNothing() {
        assertThat(see(1, 6, 800)).isEqualTo(6);
        see(1, 8, 810);
        assertThat(guard.isMeasured()).as("too soon to tell").isTrue();

        see(100, 8, 810);

        assertThat(guard.isMeasured()).isFalse();
        assertThat(see(300, 10, 814)).isGreaterThan(100);
    }

    @Test
    void itIsNotForgivenIfTheyTakeTheirShare() {
        see(1, 6, 800);
        see(1, 8, 880);

        assertThat(see(300, 8, 880)).isLessThan(8);
        assertThat(guard.isMeasured()).isTrue();
    }

    @Test
    void aSizeThatHasLongBeenHarmlessIsTheNewStartingPoint() {
        see(1, 6, 400);
        see(9_000, 6, 400);
        assertThat(guard.isMeasured()).isTrue();

        see(1_001, 6, 400);

        assertThat(guard.isMeasured()).isFalse();
    }

    @Test
    void aSizeAtWhichItStoppedGrowthNeverIs() {
        for (int second = 0; second < 30; second++) {
            assertThat(see(1_000, 6, 800)).isEqualTo(6);
        }
    }
}
