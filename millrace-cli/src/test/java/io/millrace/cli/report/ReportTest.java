package io.millrace.cli.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cli.scenario.Scenario;
import io.millrace.cli.scenario.Scenarios;
import io.millrace.cli.trial.Simulation;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReportTest {
    private static final String NOTE = "millrace: only this pool keeps to the limits of the group db.";

    private static List<String> notes(String setting, String... pools) {
        Scenario scenario = Scenarios.read("""
                version: 2
                groups: [{name: db, %s}]
                classes: [{name: query, wait: 5ms, group: db}]
                phases: [{steady: 100, duration: 1s}]
                """.formatted(setting));
        return new Report(
                        scenario,
                        Stream.of(pools)
                                .map(pool -> Simulation.run(pool, scenario.workload(), 4, scenario.pool()))
                                .toList())
                .notes();
    }

    @Test
    void aComparisonSaysThatOnlyMillraceIsHeldToAGroupsLimits() {
        assertThat(notes("limit: 2", "baseline", "millrace")).anyMatch(note -> note.startsWith(NOTE));
        assertThat(notes("rate: 50", "millrace", "fixed")).anyMatch(note -> note.startsWith(NOTE));
        assertThat(notes("limit: 2", "millrace")).noneMatch(note -> note.startsWith(NOTE));
        assertThat(notes("weight: 2", "baseline", "millrace")).noneMatch(note -> note.startsWith(NOTE));
    }
}
