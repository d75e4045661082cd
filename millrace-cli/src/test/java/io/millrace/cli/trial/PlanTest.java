package io.millrace.cli.trial;

import static io.millrace.cli.scenario.Scenarios.workload;
import static io.millrace.cli.scenario.Values.MILLISECOND;
import static io.millrace.cli.scenario.Values.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.millrace.cli.report.ErlangC;
import io.millrace.cli.scenario.Scenarios;
import io.millrace.cli.scenario.Workload;
import java.util.Arrays;
import java.util.Collections;
import java.util.OptionalInt;
import java.util.PriorityQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PlanTest {
    @Test
    void phasesHaveTheirShapesAndExactCounts() {
        Plan plan = new Plan(workload(
                "cpu: 1ms",
                "ramp: 20k, duration: 2s",
                "burst: 700, steady: 0, duration: 1s",
                "steady: 90, duration: 1s"));

        assertThat(plan.due).hasSize(20_000 + 700 + 90).isSorted();
        // A ramp from nothing brings a quarter of its tasks in its first half.
        assertThat(Arrays.stream(plan.due).filter(due -> due < SECOND).count()).isCloseTo(5000, withinPercentage(4));
        assertThat(Arrays.stream(plan.due).filter(due -> due == 2 * SECOND)).hasSize(700);
        assertThat(Arrays.stream(plan.due).filter(due -> due >= 3 * SECOND && due <= 4 * SECOND))
                .hasSize(90);
    }

    @Test
    void evenArrivalsKeepTimeAndSharesAreKept() {
        Plan plan = new Plan(Scenarios.read("""
                        version: 1
                        arrivals: even
                        classes: [{name: a, cpu: 1ms, share: 3}, {name: b, cpu: 1ms}, {name: c, cpu: 1ms, share: 0}]
                        phases: [{steady: 1000, duration: 20s}]
                        """).workload());

        assertThat(plan.due).startsWith(0, MILLISECOND, 2 * MILLISECOND);
        assertThat(IntStream.range(0, plan.size)
                        .filter(task -> plan.classIndex[task] == 1)
                        .count())
                .isCloseTo(5000, withinPercentage(4));
        assertThat(plan.classIndex).doesNotContain(2);
    }

    @Test
    void theSeedAloneDecidesTheDraws() {
        Workload workload = workload("wait: exponential 1ms", "steady: 100, duration: 1s");
        assertThat(new Plan(workload).due).isEqualTo(new Plan(workload).due);
        assertThat(new Plan(workload).due).isNotEqualTo(new Plan(workload.withSeed(2)).due);
    }

    @Test
    void distributionsHaveTheirStatedPercentilesAndMeans() {
        Workload lognormal = workload("wait: lognormal 5ms 40ms", "steady: 100k, duration: 1s");
        assertThat(Demand.ownTime(lognormal, OptionalInt.empty(), 50)).isCloseTo(5e6, withinPercentage(2));
        assertThat(Demand.ownTime(lognormal, OptionalInt.empty(), 99)).isCloseTo(40e6, withinPercentage(4));

        Demand demand = Demand.planned(workload("cpu: uniform 1ms 3ms, wait: exp 9ms", "steady: 100k, duration: 1s"));
        assertThat(demand.cpu()).isCloseTo(2e6, withinPercentage(1));
        assertThat(demand.waiting()).isCloseTo(9e6, withinPercentage(1));
    }

    @Test
    void servedByIdealThreadsAPlanWaitsAsErlangCSays() {
        Plan plan = new Plan(workload("wait: exponential 10ms", "steady: 280, duration: 1h"));
        PriorityQueue<Double> freeAt = new PriorityQueue<>(Collections.nCopies(4, 0.0));
        double waited = 0;
        for (int task = 0; task < plan.size; task++) {
            double start = Math.max((double) plan.due[task], freeAt.remove());
            waited += start - plan.due[task];
            freeAt.add(start + plan.waiting[task]);
        }
        assertThat(waited / plan.size / MILLISECOND).isCloseTo(ErlangC.meanWait(4, 0.28, 10), withinPercentage(4));
        // One server has the closed form load / (1 - load) service times.
        assertThat(ErlangC.meanWait(1, 0.075, 10)).isCloseTo(30, withinPercentage(1e-6));
    }
}
