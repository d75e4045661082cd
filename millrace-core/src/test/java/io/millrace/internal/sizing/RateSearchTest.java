package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.Moment.MILLI;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.api.Test;

/** The sizes that the search tries, where the rate depends on the size alone and the pool follows at once. */
class RateSearchTest {
    private final RateSearch search = new RateSearch();
    private final Moment pool = new Moment();
    private final List<Long> stayedMillis = new ArrayList<>();

    /** The tasks that so many workers end in a millisecond. */
    private IntToDoubleFunction rate = workers -> 0;

    private int mostActive = Integer.MAX_VALUE;
    private boolean careful;

    private void begin(int workers, int helpful, double taskMillis) {
        serve(helpful, taskMillis);
        pool.active = workers;
        search.begin(pool.sample(), false);
    }

    private void serve(int helpful, double taskMillis) {
        rate = workers -> Math.min(workers, helpful) / taskMillis;
    }

    /** Runs for so long, and gives each new limit. */
    private List<Integer> run(int millis) {
        return run(millis, Integer.MAX_VALUE);
    }

    private List<Integer> nextLimits(int count) {
        return run(300_000, count);
    }

    private List<Integer> run(int millis, int mostChanges) {
        List<Integer> limits = new ArrayList<>();
        stayedMillis.clear();
        long changedAt = pool.millis;
        for (int i = 0; i < millis && limits.size() < mostChanges; i++) {
            int before = search.limit();
            pool.active = Math.min(before, mostActive);
            search.observe(pool.next(rate.applyAsDouble(pool.active)), careful);
            if (search.limit() != before) {
                limits.add(search.limit());
                stayedMillis.add(pool.millis - changedAt);
                changedAt = pool.millis;
            }
        }
        return limits;
    }

    @Test
    void whileEveryWorkerHelpsTheSizeGrowsFourfoldInATaskTimeOrTwo() {
        begin(16, 256, 10);
        assertThat(run(40)).containsExactly(64, 256);
        assertThat(search.isBinding()).isFalse();
    }

    @Test
    void aCarefulSearchOnlyDoubles() {
        careful = true;
        begin(16, 256, 10);
        assertThat(nextLimits(4)).containsExactly(32, 64, 128, 256);
    }

    @Test
    void slowTasksGetAShortFirstStepAndThenDoublings() {
        begin(20, 256, 512);
        assertThat(nextLimits(3)).containsExactly(30, 60, 120);
    }

    @Test
    void tasksAreExpectedToSlowByTheSquareOfAStepUntilALapHasShownOtherwise() {
        begin(16, 16, 8);
        assertThat(search.expectedTaskNanos()).isZero();
        nextLimits(1);
        assertThat(search.expectedTaskNanos()).isEqualTo(16 * 8 * MILLI);
        run(50);
        assertThat(search.expectedTaskNanos()).isEqualTo(32 * MILLI);
    }

    @Test
    void aStepThatGainsNothingIsTakenBackAndThenTheSearchBinds() {
        begin(20, 20, 10);
        assertThat(nextLimits(2)).containsExactly(80, 20);
        assertThat(search.isBinding()).isTrue();
    }

    @Test
    void atTheBestSizeItTriesBothWaysWithEveryOtherStepDownLonger() {
        begin(20, 20, 10);
        nextLimits(2);
        assertThat(nextLimits(10)).containsExactly(15, 20, 26, 20, 12, 20, 26, 20, 15, 20);
    }

    @Test
    void itHoldsThatSizeForTwiceAsLongEachTimeUpToFourSeconds() {
        begin(20, 20, 10);
        nextLimits(4);
        for (long hold : new long[] {250, 500, 1_000, 2_000, 4_000, 4_000}) {
            nextLimits(2);
            assertThat(stayedMillis.get(0)).isBetween(hold, hold + 220);
        }
    }

    @Test
    void orForThreeTaskTimesIfThatIsLonger() {
        begin(64, 64, 1_000);
        nextLimits(16);
        assertThat(stayedMillis.get(14)).isCloseTo(48_000, within(1_500L));
    }

    @Test
    void whileFewerDoAsWellItGoesDownInGrowingStepsToEight() {
        begin(64, 4, 1);
        assertThat(nextLimits(6)).containsExactly(256, 64, 49, 29, 15, 8);
        assertThat(run(5_000)).containsOnly(8, 11);
    }

    @Test
    void orToOneWorkerACore() {
        pool.base = 24;
        begin(32, 4, 1);
        assertThat(run(5_000)).contains(24).allMatch(limit -> limit >= 24);
    }

    @Test
    void atTheMaximumItWaitsBeforeItTriesFewer() {
        begin(240, 256, 10);
        assertThat(nextLimits(3)).containsExactly(256, 197, 256);
        assertThat(stayedMillis.get(1)).isBetween(250L, 320L);
        assertThat(search.isBinding()).isFalse();
    }

    @Test
    void aSizeThatThePoolNeverReachesIsNotHeldAgainstIt() {
        mostActive = 16;
        begin(16, 256, 10);
        assertThat(run(1_000)).containsExactly(64);
        assertThat(search.isBinding()).isFalse();
        assertThat(nextLimits(1)).containsExactly(12);
        assertThat(search.isBinding()).isTrue();
    }

    @Test
    void aStepDownIsNotJudgedUntilTheSurplusHasParked() {
        begin(20, 20, 10);
        assertThat(nextLimits(3)).endsWith(15);
        for (int i = 0; i < 2_000; i++) {
            search.observe(pool.next(2), false);
        }
        assertThat(search.limit()).isEqualTo(15);
    }

    @Test
    void aBacklogThatComesAndGoesIsNoReasonToTryFewer() {
        begin(256, 256, 10);
        for (int i = 0; i < 10; i++) {
            pool.queued = 10_000;
            assertThat(run(200)).isEmpty();
            pool.queued = 0;
            run(1);
        }
        pool.queued = 10_000;
        assertThat(run(350, 1)).containsExactly(197);
    }

    @Test
    void aStepUpIsNotJudgedWhileThreadsAreStillStarting() {
        begin(20, 20, 10);
        nextLimits(1);
        for (mostActive = 21; mostActive < 80; mostActive++) {
            assertThat(run(10)).isEmpty();
        }
        assertThat(nextLimits(1)).containsExactly(20);
    }

    @Test
    void withNoBacklogNothingIsTried() {
        pool.queued = 0;
        begin(16, 256, 10);
        assertThat(run(2_000)).isEmpty();
    }

    @Test
    void aStepUpThatClearsTheBacklogStaysThoughTheRateIsThatOfArrivals() {
        begin(20, 20, 10);
        nextLimits(1);
        mostActive = 30;
        pool.queued = 0;
        assertThat(run(2_000)).isEmpty();
        assertThat(search.isBinding()).isFalse();
    }

    @Test
    void butNotIfTheBacklogHasOnlyMovedIntoTheBackEnd() {
        begin(20, 20, 10);
        nextLimits(1);
        pool.queued = 0;
        assertThat(run(2_000)).containsExactly(20);
    }

    @Test
    void aBacklogThatComesBackIsMeasuredAfresh() {
        begin(20, 20, 10);
        nextLimits(1);
        mostActive = 10;
        pool.queued = 0;
        run(50);
        mostActive = 30;
        pool.queued = 10_000;
        assertThat(run(30)).containsExactly(120);
    }

    @Test
    void tasksThatTurnFarSlowerGetALongStepUpAtOnce() {
        begin(20, 20, 10);
        nextLimits(12);
        run(300);
        serve(256, 40);
        assertThat(run(130, 1)).containsExactly(80);
    }

    @Test
    void aLesserChangeEndsAHoldWithAShorterOne() {
        begin(20, 20, 10);
        nextLimits(14);
        run(300);
        serve(256, 5);
        assertThat(run(320, 1)).containsExactly(34);
    }

    @Test
    void afterAFreezeItHalvesFirstEvenWithNoBacklog() {
        begin(256, 16, 4);
        pool.queued = 0;
        search.resume(pool.sample(), true);
        assertThat(nextLimits(1)).containsExactly(128);
        pool.queued = 10_000;
        assertThat(nextLimits(5)).containsExactly(64, 32, 16, 8, 16);
    }

    @Test
    void andTriesThatTwiceBeforeItTurnsRound() {
        begin(64, 256, 10);
        search.resume(pool.sample(), true);
        assertThat(nextLimits(5)).containsExactly(32, 64, 32, 64, 84);
    }

    @Test
    void aStandstillWithNoProgressBeforeItWasNoFreeze() {
        begin(32, 256, 10);
        search.resume(pool.sample(), false);
        assertThat(nextLimits(1)).containsExactly(128);
    }
}
