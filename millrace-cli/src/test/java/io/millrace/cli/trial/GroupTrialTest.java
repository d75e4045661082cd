package io.millrace.cli.trial;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import io.millrace.TaskPool;
import io.millrace.cli.scenario.Scenario;
import io.millrace.cli.scenario.Scenarios;
import io.millrace.cli.scenario.Workload;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GroupTrialTest {
    @Test
    void aRealPoolKeepsToTheLimitsOfGroupsAndTenants() {
        Scenario scenario = Scenarios.read("""
                version: 2
                drain: 60s
                groups: [{name: db, limit: 2}, {name: partner, limit: 8, limit-per-tenant: 1}]
                classes:
                  - {name: query, wait: 10ms, group: db, priority: high}
                  - {name: flood, wait: 10ms, group: partner, tenant: acme}
                  - {name: page, wait: 1ms}
                phases: [{burst: 45, duration: 1ms}]
                """);
        Gson gson = new Gson();
        Trial sent = new Trial(PoolKind.MILLRACE, scenario.workload(), scenario.pool(), null, 1, List.of());
        Trial trial = gson.fromJson(gson.toJson(sent), Trial.class);
        Plan plan = new Plan(trial.workload());
        Subject subject = Subject.start(trial, plan, new UserCode(List.of()));

        try (TaskPool unused =
                (TaskPool) subject.executors().apply(trial.workload().classes().get(2))) {
            Run run = new Run(plan, subject, List.of(() -> "", () -> "", () -> ""), 1);
            run.ledger.close(run.play());
            Analysis analysis = new Analysis(plan, run.ledger);

            assertThat(analysis.all().completed()).isEqualTo(45);
            assertThat(analysis.byClass().get(0).peakRunning()).isBetween(1, 2);
            assertThat(analysis.byClass().get(1).peakRunning()).isOne();
            assertThat(subject.description()).contains("group db (limit 2)");
        }
    }

    @Test
    void tenantsShareAClassEvenlyAndChangeNoTasksTime() {
        Workload workload = Scenarios.workload("wait: exponential 1ms, tenants: 5", "steady: 10k, duration: 1s");
        Plan plan = new Plan(workload);

        assertThat(IntStream.range(0, plan.size).boxed().collect(groupingBy(plan::tenantOf, counting())))
                .hasSize(5)
                .allSatisfy((tenant, tasks) -> assertThat(tasks).isBetween(1_850L, 2_150L));
        assertThat(plan.waiting)
                .isEqualTo(new Plan(Scenarios.workload("wait: exponential 1ms", "steady: 10k, duration: 1s")).waiting);
    }
}
