package io.millrace.cli.trial;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.cli.scenario.Scenario;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files of format 1 must draw the very tasks that they drew in 0.1.0. Never edit the samples or these sums. */
class FormatOneTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            shop      | 4700 | 20544664 | 1921868 | 280008438 | 2205055533 | threads 0..128, sizing adaptive(), keepAlive 60s, queueCapacity 1000, whenFull reject(), aging 100ms
            every-key | 2935 | 2858499  | 5546969 | 8485216   | 1500000000 | threads 4..16, sizing watermarks(1, 10, 100ms), keepAlive 60s, queueCapacity 10000, whenFull callerRuns(), aging 50ms
            """)
    void aSampleReadsAsItDid(
            String name, int tasks, long dueMillis, long cpuMicros, long waitMicros, long drain, String config) {
        Scenario scenario = Scenario.open("src/test/resources/format-1/" + name + ".yaml");
        Plan plan = new Plan(scenario.workload());

        assertThat(plan.size).isEqualTo(tasks);
        assertThat(Math.round(IntStream.range(0, tasks)
                                .mapToDouble(i -> (double) plan.due[i])
                                .sum()
                        / 1e6))
                .isEqualTo(dueMillis);
        assertThat(Math.round(
                        IntStream.range(0, tasks).mapToDouble(i -> plan.cpu[i]).sum() / 1e3))
                .isEqualTo(cpuMicros);
        assertThat(Math.round(IntStream.range(0, tasks)
                                .mapToDouble(i -> plan.waiting[i] * (1 + plan.classIndex[i]))
                                .sum()
                        / 1e3))
                .isEqualTo(waitMicros);
        assertThat(scenario.workload().drain()).isEqualTo(drain);
        assertThat(scenario.pool().applyTo(TaskPool.builder("test")).toConfig().toString())
                .contains(config);
    }
}
