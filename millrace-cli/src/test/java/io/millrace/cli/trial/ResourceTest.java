package io.millrace.cli.trial;

import static io.millrace.cli.scenario.Values.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.cli.scenario.Scenarios;
import io.millrace.cli.scenario.Workload;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResourceTest {
    private static final Executor THREAD_FOR_EACH = task -> new Thread(task).start();

    @Test
    void aCallThatFindsNoConnectionInTimeFailsAndTheNextGetsTheOneThatIsFreed() throws Exception {
        BackEnd db = new BackEnd(workload("connections: 2, timeout: 1ms", "1ms", "burst: 1, duration: 1s")
                .resources()
                .get(0));
        db.connect();
        db.connect();
        assertThatThrownBy(db::connect)
                .isInstanceOf(TimeoutException.class)
                .hasMessage("none of the 2 connections of db was free within 1ms");
        db.disconnect();
        assertThat(db.connect()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"slows, 1.5, 2", "thrashes, 2.25, 4"})
    void aCrowdSlowsEveryCallPastTheCapacity(String how, double third, double fourth) throws Exception {
        BackEnd db = new BackEnd(workload("crowded-above: 2, when-crowded: " + how, "1ms", "burst: 1, duration: 1s")
                .resources()
                .get(0));
        assertThat(List.of(db.connect(), db.connect(), db.connect(), db.connect()))
                .containsExactly(1.0, 1.0, third, fourth);
    }

    @Test
    void tasksTakeTurnsAtTheConnections() {
        Figures all = play(workload("connections: 1", "20ms", "burst: 5, duration: 1ms"));
        assertThat(all.completed()).isEqualTo(5);
        assertThat(all.maxMillis()).isGreaterThanOrEqualTo(100);
    }

    @Test
    void aSlowPhaseLengthensTheCallsThatBeginInIt() {
        Workload workload = workload(
                "connections: 9", "1ms", "duration: 1s}, {burst: 1, duration: 1s, slow: {DB: 50x}}, {duration: 1s");
        assertThat(List.of(0L, SECOND - 1, SECOND, 2 * SECOND, 9 * SECOND))
                .extracting(time -> workload.slowdown(0, time))
                .containsExactly(1.0, 1.0, 50.0, 1.0, 1.0);
        assertThat(play(workload("connections: 9", "1ms", "burst: 1, duration: 1ms, slow: {db: 50x}"))
                        .meanRunMillis())
                .isGreaterThanOrEqualTo(50);
    }

    private static Workload workload(String resource, String wait, String phases) {
        return Scenarios.read("""
                version: 2
                drain: 60s
                resources: [{name: db, %s}]
                classes: [{name: query, wait: %s, uses: db}]
                phases: [{%s}]
                """.formatted(resource, wait, phases)).workload();
    }

    private static Figures play(Workload workload) {
        Run run = new Run(
                new Plan(workload), new Subject("test", type -> THREAD_FOR_EACH, () -> 1, 0), List.of(() -> ""), 1);
        run.ledger.close(run.play());
        return new Analysis(run.plan, run.ledger).all();
    }
}
