package io.millrace.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.ChildJvm;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What needs a JVM of its own: other numbers of cores, and whether a pool lets the JVM exit (guarantee 12). */
class ChildJvmTest extends ContractTest {
    private static List<String> run(ChildProgram.Scenario scenario, int cores) throws Exception {
        List<String> options = List.of("-XX:ActiveProcessorCount=" + cores, "-XX:+UseSerialGC", "-Xmx128m");
        return ChildJvm.run(0, options, ChildProgram.class, scenario.name())
                .lines()
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"1, 256", "64, 256", "100, 400"})
    void thePoolFollowsTheNumberOfCores(int cores, int max) throws Exception {
        assertThat(run(ChildProgram.Scenario.WORKOUT, cores))
                .containsSubsequence(
                        "max " + max,
                        "on demand " + cores,
                        "blocked " + (cores + 10),
                        "tasks 40000",
                        "nested 20",
                        "forked 987",
                        "adds up true");
    }

    @Test
    void workersKeepTheJvmAliveUntilTheirWorkIsDone() throws Exception {
        assertThat(run(ChildProgram.Scenario.TASK_OUTLIVES_MAIN, 2)).contains("task ran");
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void aVirtualTaskKeepsTheJvmAliveAndThenLetsItExit() throws Exception {
        assertThat(run(ChildProgram.Scenario.VIRTUAL_TASK_OUTLIVES_MAIN, 2)).contains("task ran");
    }

    @Test
    void aPendingTimerKeepsTheJvmAliveUntilItHasRun() throws Exception {
        assertThat(run(ChildProgram.Scenario.TIMER_OUTLIVES_MAIN, 2)).contains("timer ran");
    }

    @Test
    void helpersWithNoTimerPendingLetTheJvmExit() throws Exception {
        assertThat(run(ChildProgram.Scenario.ONLY_HELPERS_LEFT, 2)).contains("main ends");
    }

    @Test
    void aDaemonPoolLetsTheJvmExitWithWorkPending() throws Exception {
        assertThat(run(ChildProgram.Scenario.DAEMON, 2)).contains("main ends").doesNotContain("timer ran");
    }
}
