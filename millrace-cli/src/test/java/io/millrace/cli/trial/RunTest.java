package io.millrace.cli.trial;

import static io.millrace.cli.scenario.Scenarios.workload;
import static io.millrace.cli.scenario.Values.MILLISECOND;
import static io.millrace.cli.scenario.Values.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Priority;
import io.millrace.cli.scenario.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;

class RunTest {
    private final List<Priority> prioritiesAskedFor = new ArrayList<>();

    @Test
    void aPoolThatNeverLetsGoCannotHideItsStallOrProlongTheRun() {
        Run run = play("cpu: 0", 100 * MILLISECOND, task -> {
            try {
                new CountDownLatch(1).await();
            } catch (InterruptedException e) {
                throw new RejectedExecutionException(e);
            }
        });
        Analysis analysis = new Analysis(run.plan, run.ledger);

        assertThat(analysis.all().unfinished()).isEqualTo(5);
        assertThat(analysis.all().p50Millis()).isEqualTo(110);
        assertThat(analysis.generator(run.lateness, analysis.all()).keptUp()).isFalse();
        assertThat(run.awaitEmpty(60 * SECOND)).isTrue();
    }

    @Test
    void latencyCountsFromWhenATaskWasDueNotFromWhenItWasSubmitted() {
        Run run = play("wait: 20ms, priority: low", 60 * SECOND, Runnable::run);
        Figures all = new Analysis(run.plan, run.ledger).all();

        assertThat(all.completed()).isEqualTo(5);
        assertThat(all.maxMillis()).isGreaterThanOrEqualTo(100);
        assertThat(prioritiesAskedFor).containsExactly(Priority.LOW);
    }

    @Test
    void aTaskPastItsDeadlineExpiresInsteadOfRunning() {
        Run run = play("wait: 20ms, deadline: 15ms", 60 * SECOND, Runnable::run);
        Figures all = new Analysis(run.plan, run.ledger).all();

        assertThat(all.expired()).isGreaterThanOrEqualTo(4);
        assertThat(all.expired() + all.completed()).isEqualTo(5);
    }

    @Test
    void whatIsStillRunningAtTheEndIsAbandoned() {
        Run run = play("cpu: 1h", 50 * MILLISECOND, Runnable::run);

        assertThat(new Analysis(run.plan, run.ledger).all().unfinished()).isEqualTo(5);
        assertThat(run.awaitEmpty(60 * SECOND)).isTrue();
    }

    private Run play(String taskClass, long drain, Executor executor) {
        Workload burst = workload(taskClass, "burst: 5, duration: 10ms");
        Plan plan = new Plan(
                new Workload(burst.classes(), List.of(), burst.phases(), burst.arrivals(), burst.batch(), 1, 0, drain));
        Subject pool = new Subject(
                "test",
                type -> {
                    prioritiesAskedFor.add(type.priority());
                    return executor;
                },
                () -> 1,
                0);
        Run run = new Run(plan, pool, List.of(() -> ""), 1);
        run.ledger.close(run.play());
        return run;
    }
}
