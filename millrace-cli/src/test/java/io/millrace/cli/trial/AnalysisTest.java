package io.millrace.cli.trial;

import static io.millrace.cli.scenario.Scenarios.workload;
import static io.millrace.cli.scenario.Values.MILLISECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.trial.Ledger.Outcome;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class AnalysisTest {
    private final Plan fiveAtOnce = new Plan(workload("wait: 10ms", "burst: 5, duration: 1s"));

    @Test
    void aBurstOnTwoThreadsGivesTheFiguresWorkedOutByHand() {
        Result result =
                Simulation.run("two", workload("cpu: 40ms", "burst: 100, duration: 1s"), 2, PoolSettings.DEFAULTS);
        Figures all = result.all();

        assertThat(all.throughput()).isEqualTo(50);
        assertThat(List.of(all.meanMillis(), all.p50Millis(), all.p99Millis(), all.meanQueueWaitMillis()))
                .containsExactly(1020.0, 1000.0, 2000.0, 980.0);
        assertThat(List.of(all.peakRunning(), all.peakQueued())).containsExactly(2, 98);
        assertThat(all.taskCpuCores()).isEqualTo(2);
        assertThat(result.timeline().get(0)).isEqualTo(new Result.Moment(0.05, 2000, 40, 96, 2));
    }

    @Test
    void everyTaskIsCountedAndOnlyARefusedOneHasNoLatency() {
        Ledger ledger = new Ledger(5);
        ledger.start(0, 0);
        ledger.settle(0, Outcome.COMPLETED, 10 * MILLISECOND, Float.NaN);
        ledger.start(1, 0);
        ledger.settle(1, Outcome.FAILED, 20 * MILLISECOND, Float.NaN);
        ledger.settle(2, Outcome.REFUSED, 0, Float.NaN);
        ledger.settle(3, Outcome.EXPIRED, 70 * MILLISECOND, Float.NaN);
        ledger.close(3000 * MILLISECOND);
        ledger.settle(4, Outcome.COMPLETED, 2999 * MILLISECOND, Float.NaN);

        Figures all = new Analysis(fiveAtOnce, ledger).all();

        assertThat(List.of(all.completed(), all.failed(), all.refused(), all.expired(), all.unfinished()))
                .containsOnly(1L);
        assertThat(all.meanMillis()).isEqualTo((10 + 20 + 70 + 3000) / 4.0);
        assertThat(all.p99Millis()).isEqualTo(3000);
    }

    @Test
    void stolenTimeIsAShareOfAllTimeBetweenTwoReadings() {
        MachineTicks before = MachineTicks.parse("cpu  100 0 50 800 0 0 0 50 7 0");
        assertThat(MachineTicks.parse("cpu  130 0 60 835 0 0 0 75 30 0").stolenShareSince(before))
                .isEqualTo(0.25);
    }

    @Test
    void percentilesAreByRank() {
        Sample sample = new Sample(LongStream.rangeClosed(1, 1000));
        assertThat(List.of(sample.percentile(50), sample.percentile(99.9), sample.percentile(100)))
                .containsExactly(500.0, 999.0, 1000.0);
    }

    @Test
    void aLateGeneratorIsReportedAndTheBlameLaidWhereTheTimeWent() {
        assertThat(generator(0, 0)).isEqualTo(new Result.Generator(true, false, 0, 0));
        assertThat(generator(50, 0)).matches(slowByItself -> !slowByItself.keptUp() && !slowByItself.heldUpByPool());
        assertThat(generator(0, 50)).matches(heldUp -> !heldUp.keptUp() && heldUp.heldUpByPool());
    }

    private Result.Generator generator(long millisBetweenSubmits, long millisInSubmit) {
        Ledger ledger = new Ledger(5);
        Lateness lateness = new Lateness();
        long now = 0;
        for (int task = 0; task < 5; task++) {
            now += millisBetweenSubmits * MILLISECOND;
            lateness.beforeSubmit(0, now);
            lateness.afterSubmit(millisInSubmit * MILLISECOND);
            now += millisInSubmit * MILLISECOND;
            ledger.settle(task, Outcome.COMPLETED, now, Float.NaN);
        }
        ledger.close(now);
        Analysis analysis = new Analysis(fiveAtOnce, ledger);
        return analysis.generator(lateness, analysis.all());
    }
}
