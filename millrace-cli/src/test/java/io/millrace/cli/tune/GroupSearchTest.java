package io.millrace.cli.tune;

import static io.millrace.cli.scenario.Values.MILLISECOND;
import static io.millrace.cli.scenario.Values.SECOND;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cli.scenario.GroupSettings;
import io.millrace.cli.scenario.Scenario;
import io.millrace.cli.scenario.Scenarios;
import io.millrace.cli.trial.GroupSimulation;
import io.millrace.cli.tune.Advice.Verdict;
import java.io.IOException;
import java.io.StringReader;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Searches simulated services, whose right limits are known. */
class GroupSearchTest {
    private static final Goal GOAL = new Goal(Goal.Measure.P99, 150 * MILLISECOND, OptionalInt.empty());

    /** At 600 a second it keeps 6 calls at the database, and 9 at the partner. */
    private static final String SHOP = """
            resources:
              - {name: db, connections: 8}
              - {name: partner, crowded-above: 16, when-crowded: thrashes}
            classes:
              - {name: query, share: 2, wait: 20ms, uses: db}
              - {name: quote, wait: 60ms, uses: partner}
              - {name: page, wait: 10ms}
            """;

    private long clock;
    private long budget = 90 * SECOND;
    private int mostThreads = 2_000;

    @Test
    void eachResourceGetsAGroupWithItsLimitAndTheRestKeepsThreads() throws Exception {
        Advice advice = tune(SHOP, 600);

        assertThat(advice.verdict()).isEqualTo(Verdict.TUNED);
        assertThat(limits(advice)).isEqualTo(Map.of("db", 8, "partner", 16));
        assertThat(advice.limits().maxThreads()).isBetween(8 + 16 + 3, 256);
        assertThat(advice.rates().met()).isBetween(600.0, 800.0);
        AdvicePrinter printer = new AdvicePrinter(advice, GOAL, "app");
        assertThat(printer.lines())
                .contains(
                        "pool.group(\"db\", g -> g.limit(8));   // for \"query\"",
                        "millrace.pools.app.groups.partner.limit=16");
        assertThat(printer.json().replaceAll("\\s", ""))
                .contains("{\"name\":\"db\",\"limit\":8,\"classes\":[\"query\"]}");
    }

    @Test
    void aLoadThatAResourceCannotServeIsSaidToBeThat() throws Exception {
        Advice advice = tune(SHOP, 1_000);

        assertThat(advice.verdict()).isEqualTo(Verdict.UNREACHABLE);
        assertThat(advice.explanation()).contains("the group db needs 10 tasks at once", "past 8 calls");
        assertThat(advice.rates().met()).isBetween(500.0, 800.0);
    }

    @Test
    void aResourceThatIsNearlyFullIsSaidToLeaveLittleHeadroom() throws Exception {
        assertThat(tune(SHOP, 680).explanation()).contains("little headroom");
    }

    @Test
    void groupsThatShareAResourceDivideIt() throws Exception {
        Advice advice = tune("""
                resources: [{name: db, connections: 20}]
                groups: [{name: db, weight: 3}]
                classes:
                  - {name: read, share: 7, wait: 10ms, uses: db, group: db}
                  - {name: write, share: 3, wait: 10ms, uses: db}
                """, 1_000);

        assertThat(limits(advice)).containsOnlyKeys("db", "db-2");
        assertThat(limits(advice).get("db")).isBetween(13, 14);
        assertThat(limits(advice).get("db-2")).isBetween(5, 6);
        assertThat(advice.limits().groups().get(0).config().weight()).isEqualTo(3);
    }

    @Test
    void aGroupWithNothingKnownOfItsBackEndGetsRoomForHalfAsMuchAgain() throws Exception {
        Advice advice = tune("groups: [{name: mail}]\nclasses: [{name: send, wait: 100ms, group: mail}]", 400);

        assertThat(limits(advice).get("mail")).isBetween(60, 100);
        assertThat(advice.rates().met()).isGreaterThan(600);
        assertThat(advice.explanation()).doesNotContain("headroom");
    }

    @Test
    void aStatedLimitIsNeverPassedAndIsNamedIfItIsTheCause() throws Exception {
        Advice advice =
                tune("groups: [{name: mail, limit: 42}]\nclasses: [{name: send, wait: 100ms, group: mail}]", 410);

        assertThat(advice.attempts())
                .allMatch(attempt ->
                        attempt.limits().groups().get(0).config().limit().orElseThrow() == 42);
        assertThat(advice.verdict()).isEqualTo(Verdict.UNREACHABLE);
        assertThat(advice.explanation()).contains("the group mail", "the scenario states that limit");
    }

    @Test
    void anAdaptiveLimitIsLeftAlone() throws Exception {
        Advice advice =
                tune("groups: [{name: mail, limit: 2..99}]\nclasses: [{name: send, wait: 10ms, group: mail}]", 400);

        assertThat(advice.limits().groups()).singleElement().hasToString("mail (limit 2..99)");
    }

    @ParameterizedTest
    @ValueSource(ints = {200, 400, 600})
    void codeThatFailsInACrowdIsLimitedAloneAndNotWithTheWholePool(int rate) throws Exception {
        Advice advice = tune("""
                groups: [{name: db}]
                classes:
                  - {name: query, wait: 20ms, code: Query, group: db}
                  - {name: page, wait: 100ms}
                """, rate);

        assertThat(advice.verdict()).isEqualTo(Verdict.TUNED);
        assertThat(limits(advice).get("db")).isBetween(rate / 100 + 1, 8);
        assertThat(advice.limits().maxThreads()).isGreaterThan(8 + rate / 20);
    }

    @Test
    void codeThatFailsIsGivenAGroup() throws Exception {
        Advice advice = tune("classes: [{name: query, wait: 20ms, code: Query}, {name: page, wait: 100ms}]", 500);

        assertThat(limits(advice)).containsOnlyKeys("query");
        assertThat(limits(advice).get("query")).isBetween(6, 8);
    }

    @Test
    void aMaximumTooLowForTheGroupsIsKeptAndPointedOut() throws Exception {
        mostThreads = 24;
        Advice advice = tune(SHOP, 600);

        assertThat(advice.attempts()).allMatch(attempt -> attempt.limits().maxThreads() <= 24);
        assertThat(advice.explanation()).contains("can leave other work short");
    }

    @ParameterizedTest
    @ValueSource(ints = {20, 30, 60})
    void theBudgetIsKept(int seconds) throws Exception {
        budget = seconds * SECOND;

        assertThat(limits(tune(SHOP, 500))).containsEntry("db", 8);
        assertThat(clock).isLessThanOrEqualTo(budget);
    }

    @Test
    void aNameStaysTextInCodeAndInProperties() throws IOException {
        GroupSettings group =
                GroupSettings.of("A \"b\": c=\\d", List.of("x\ny")).withLimit(3);
        Limits limits = Limits.threads(1, 9).withGroups(List.of(group));
        Properties read = new Properties();

        read.load(new StringReader(String.join("\n", AdvicePrinter.springProperties("app", limits))));

        assertThat(read).containsEntry("millrace.pools.app.groups[" + group.name() + "].limit", "3");
        assertThat(AdvicePrinter.builderCode("app", limits))
                .contains("pool.group(\"A \\\"b\\\": c=\\\\d\", g -> g.limit(3));   // for \"x\\ny\"");
    }

    private static Map<String, Integer> limits(Advice advice) {
        assertThat(advice.limits()).as(advice.explanation()).isNotNull();
        return advice.limits().groups().stream()
                .collect(toMap(
                        GroupSettings::name, group -> group.config().limit().orElseThrow()));
    }

    private Advice tune(String yaml, int rate) throws InterruptedException {
        Scenario scenario = Scenarios.read(yaml + "\nversion: 2\nphases: [{steady: " + rate + ", duration: 5s}]");
        Lab.Bench bench = (load, settings, stage) -> {
            clock += Lab.cost(load);
            return GroupSimulation.run(load, settings, 8);
        };
        Lab lab = new Lab(GOAL, budget, bench, () -> clock);
        return new Tuner(lab, scenario.workload(), scenario.pool().groups(), 2, mostThreads).tune();
    }
}
