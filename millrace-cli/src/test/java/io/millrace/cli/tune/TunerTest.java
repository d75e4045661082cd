package io.millrace.cli.tune;

import static io.millrace.cli.scenario.Scenarios.workload;
import static io.millrace.cli.scenario.Values.MILLISECOND;
import static io.millrace.cli.scenario.Values.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cli.scenario.PoolSettings.Setting;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.trial.Result;
import io.millrace.cli.trial.Simulation;
import io.millrace.cli.tune.Advice.Verdict;
import io.millrace.cli.tune.Attempt.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Searches a simulated pool, whose right answers are known. */
class TunerTest {
    private static final int CORES = 2;
    private static final Workload LIGHT = workload("cpu: 1ms, wait: 9ms", "steady: 500, duration: 5s");

    private final List<Workload> runs = new ArrayList<>();
    private long clock;
    private long budget = 60 * SECOND;
    private int mostThreads = 2_000;
    private int connections = Integer.MAX_VALUE;
    private double stolenShare;
    private boolean unluckyConfirmation;

    @Test
    void itStartsFromTheTextbookSizeAndSaysWhenTheDefaultsAreAsGood() throws Exception {
        Advice advice = tune(LIGHT, 50);

        assertThat(advice.attempts().get(1).limits()).isEqualTo(Limits.threads(20, 20));
        assertThat(advice.verdict()).isEqualTo(Verdict.DEFAULTS_AS_GOOD);
        assertThat(advice.limits().minThreads()).isBetween(6, 15);
        assertThat(advice.limits().maxThreads()).isBetween(advice.limits().minThreads() * 3 / 2, 23);
        assertThat(advice.limits().queueCapacity()).isEqualTo(32);
        // A thread serves 100 tasks a second, and the cores 2,000.
        double most = Math.min(2000, 100 * advice.limits().maxThreads());
        assertThat(advice.rates().met()).isBetween(0.85 * most, most);
    }

    @Test
    void theWinnerIsConfirmedAtFullLengthOnOtherDraws() throws Exception {
        Advice advice = tune(LIGHT, 50);
        int confirming = advice.attempts().stream().map(Attempt::stage).toList().indexOf(Stage.CONFIRM);

        assertThat(advice.attempts().get(confirming).limits()).isEqualTo(advice.limits());
        assertThat(runs.get(confirming)).isEqualTo(LIGHT.withSeed(2));
        assertThat(runs.get(0).duration()).isLessThan(LIGHT.duration());
    }

    @Test
    void itFindsSettingsWhereTheDefaultsFail() throws Exception {
        // 400 tasks are in flight at once.
        Advice advice = tune(workload("cpu: 200us, wait: 100ms", "steady: 4000, duration: 2s"), 120);

        assertThat(advice.verdict()).isEqualTo(Verdict.TUNED);
        assertThat(advice.limits().maxThreads()).isGreaterThan(400);
        assertThat(new AdvicePrinter(advice, goal(120), "orders").lines())
                .contains(
                        "TaskPool pool = TaskPool.builder(\"orders\")",
                        "        .threads(%d, %d)"
                                .formatted(
                                        advice.limits().minThreads(),
                                        advice.limits().maxThreads()),
                        "millrace.pools.orders.min-threads=" + advice.limits().minThreads(),
                        "millrace.pools.orders.max-threads=" + advice.limits().maxThreads(),
                        "millrace.pools.orders.queue-capacity="
                                + advice.limits().queueCapacity());
    }

    @Test
    void itGrowsPastTheTextbookSizeForABurstAndMakesRoomForIt() throws Exception {
        Advice advice = tune(workload("cpu: 1ms, wait: 9ms", "burst: 200, duration: 1s"), 35);

        assertThat(advice.attempts())
                .filteredOn(attempt -> attempt.stage() == Stage.THREADS)
                .extracting(attempt -> attempt.limits().maxThreads() + " " + attempt.met())
                .startsWith("20 false", "40 false", "80 true");
        assertThat(advice.limits()).isNotNull();
    }

    @Test
    void aGoalBelowTheTasksOwnTimeIsRefusedWithoutASearch() throws Exception {
        Advice advice = tune(LIGHT, 5);

        assertThat(advice.verdict()).isEqualTo(Verdict.UNREACHABLE);
        assertThat(advice.explanation()).contains("the tasks themselves take 10ms");
        assertThat(advice.limits()).isNull();
        assertThat(runs).hasSize(1);
    }

    @Test
    void aLoadBeyondTheCoresGetsTheRateThatWouldDo() throws Exception {
        Advice advice = tune(workload("cpu: 10ms", "steady: 500, duration: 2s"), 50);

        assertThat(advice.verdict()).isEqualTo(Verdict.UNREACHABLE);
        assertThat(advice.explanation()).contains("needs 5 cores of computation, and there are 2");
        assertThat(advice.rates().met()).isBetween(100.0, 200.0);
    }

    @Test
    void aBurstThatNoSizeCanServeIsSaidToBeThat() throws Exception {
        Advice advice = tune(workload("wait: 40ms", "burst: 20k, duration: 1s"), 50);

        assertThat(advice.verdict()).isEqualTo(Verdict.UNREACHABLE);
        assertThat(advice.explanation()).contains("up to 2000 threads", "arrive faster");
        assertThat(advice.rates().met()).isLessThanOrEqualTo(2100);
    }

    @Test
    void settingsThatFailTheFreshRunAreNotRecommended() throws Exception {
        unluckyConfirmation = true;
        Advice advice = tune(LIGHT, 50);

        assertThat(advice.verdict()).isEqualTo(Verdict.UNCONFIRMED);
        assertThat(new AdvicePrinter(advice, goal(50), "app").lines()).noneMatch(line -> line.contains("builder"));
    }

    @Test
    void aMissOnADisturbedMachineIsNotBlamedOnTheGoal() throws Exception {
        unluckyConfirmation = true;
        stolenShare = 0.3;
        assertThat(String.join("\n", new AdvicePrinter(tune(LIGHT, 50), goal(50), "app").lines()))
                .contains("disturbed from outside", "not reliable")
                .doesNotContain("at the edge");
    }

    @ParameterizedTest
    @ValueSource(ints = {14, 20, 30, 60, 300})
    void theBudgetIsKept(int seconds) throws Exception {
        budget = seconds * SECOND;
        assertThat(Tuner.leastBudget(LIGHT, goal(50))).isLessThanOrEqualTo(budget);

        assertThat(tune(LIGHT, 50).limits()).isNotNull();
        assertThat(clock).isLessThanOrEqualTo(budget);
    }

    @Test
    void aRateThatTheConnectionsCannotServeIsNotMetByFailingTasks() throws Exception {
        connections = 8;
        Advice advice = tune(queries(800), 100);

        assertThat(advice.verdict()).isEqualTo(Verdict.UNREACHABLE);
        assertThat(advice.explanation()).contains("up to 8 threads", "tasks failed when 9 ran at once");
        assertThat(advice.rates().met()).isBetween(250.0, 400.0);
    }

    @ParameterizedTest
    @ValueSource(ints = {20, 60, 120, 200, 300})
    void noMoreThreadsAreAdvisedThanThereAreConnections(int rate) throws Exception {
        connections = 8;
        assertThat(tune(queries(rate), 100).limits().maxThreads()).isBetween(rate / 50 + 1, 8);
    }

    @Test
    void tasksThatAllFailMeetNoGoal() throws Exception {
        connections = 0;
        assertThat(tune(queries(100), 100).explanation()).contains("Nothing meets", "too many connections");
    }

    @ParameterizedTest
    @CsvSource({"4, UNREACHABLE, stated maximum", "6, TUNED, little headroom", "12, TUNED, held to 12 threads"})
    void aStatedMaximumIsNeverPassed(int most, Verdict verdict, String words) throws Exception {
        mostThreads = most;
        Advice advice = tune(LIGHT, 50);

        assertThat(advice.attempts()).allMatch(attempt -> attempt.limits().maxThreads() <= most);
        assertThat(advice.verdict()).isEqualTo(verdict);
        assertThat(advice.explanation()).contains(words);
    }

    @Test
    void theMaximumLeavesRoomForMoreLoad() throws Exception {
        Advice advice = tune(workload("cpu: 100us, wait: 100ms", "steady: 4000, duration: 2s"), 120);
        assertThat(advice.limits().maxThreads()).isBetween(600, 1_200);
        assertThat(advice.explanation()).doesNotContain("headroom");
    }

    private static Workload queries(int rate) {
        return workload("cpu: 50us, wait: 20ms, code: Query", "steady: " + rate + ", duration: 5s");
    }

    private static Goal goal(int p99Millis) {
        return new Goal(Goal.Measure.P99, p99Millis * MILLISECOND, OptionalInt.empty());
    }

    private Advice tune(Workload workload, int p99Millis) throws InterruptedException {
        Lab.Bench bench = (load, settings, stage) -> {
            runs.add(load);
            int threads = unluckyConfirmation && stage == Stage.CONFIRM
                    ? 1
                    : settings.number(Setting.MAX_THREADS).orElseThrow();
            Result result = Simulation.run("millrace", load, threads, settings, stolenShare, connections);
            clock += Lab.cost(load) + (result.all().unfinished() > 0 ? load.drain() : 0);
            return result;
        };
        return new Tuner(new Lab(goal(p99Millis), budget, bench, () -> clock), workload, List.of(), CORES, mostThreads)
                .tune();
    }
}
