package io.millrace.cli.recording;

import static io.millrace.cli.scenario.Values.MILLISECOND;
import static io.millrace.cli.scenario.Values.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.millrace.Priority;
import io.millrace.cli.recording.Recording.Counts;
import io.millrace.cli.recording.SeenTask.Kind;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.Range;
import io.millrace.cli.scenario.Scenario;
import io.millrace.cli.scenario.Scenarios;
import io.millrace.cli.scenario.TaskClass;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.trial.Figures;
import io.millrace.cli.trial.Simulation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Records simulated services, whose true workload is known. */
class ScenarioDraftTest {
    private static final String CLASSES = """
            version: 2
            seed: 99
            classes:
              - {name: page, share: 9, cpu: exponential 500us, wait: "p0 1ms, p70 2ms, p70.1 20ms, p100 30ms"}
              - {name: mail, share: 1, priority: low, wait: lognormal 20ms 80ms}
            """;

    private final Map<String, String> settings = new HashMap<>(Map.of(
            "threads", "0..8",
            "queueCapacity", "65536",
            "whenFull", "block(60s)",
            "sizing", "adaptive()",
            "keepAlive", "60000ms",
            "aging", "100ms"));

    private List<Recording.Group> groups = List.of();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            poisson | 1      | {steady: 500, duration: 30s}
            even    | 1      | {steady: 700, duration: 30s}
            even    | 40     | {steady: 500, duration: 30s}
            poisson | 5..15  | {steady: 300, duration: 120s}
            poisson | 1      | {steady: 300, duration: 10s}, {burst: 800, class: mail, duration: 10s}
            poisson | 1      | {burst: 2000, steady: 100, duration: 5s}, {steady: 0, duration: 5s}
            poisson | 1      | {steady: 300, duration: 9s}, {steady: 900, duration: 3s, shares: {page: 1, mail: 1}}, {steady: 100, duration: 9s}
            poisson | 1      | {ramp: 1600, duration: 20s}, {ramp: 0, duration: 20s}
            """)
    void aReplayQueuesAsTheServiceDid(String arrivals, String batch, String phases) {
        Workload service = Scenarios.read(
                        CLASSES + "arrivals: %s\nbatch: %s\nphases: [%s]".formatted(arrivals, batch, phases))
                .workload();
        Workload replay = record(Simulation.tasks(service), service.duration()).workload();

        Figures real = simulate(service);
        Figures replayed = simulate(replay);
        assertThat(replayed.throughput()).isCloseTo(real.throughput(), withinPercentage(5));
        assertThat(replayed.meanMillis()).isCloseTo(real.meanMillis(), withinPercentage(20));
        assertThat(replayed.p99Millis()).isCloseTo(real.p99Millis(), withinPercentage(20));
        assertThat(replay.arrivals()).isEqualTo(service.arrivals());
        assertThat(replay.batch().equals(Range.ONE)).isEqualTo(batch.equals("1"));
        assertThat(replay.phases()).hasSizeLessThan(20);
    }

    @Test
    void steadyTrafficIsOnePhaseAndASampleCountsByItsWeights() {
        Workload service = Scenarios.read(CLASSES + "phases: [{steady: 500, duration: 10s}]")
                .workload();
        List<SeenTask> sample = Simulation.tasks(service).stream()
                .map(task -> new SeenTask(task.kind(), 0, 16, task.submitted(), 0, task.running(), -1, -1))
                .toList();
        Workload replay = record(sample, service.duration()).workload();

        assertThat(replay.isSteady()).isTrue();
        assertThat(replay.meanRate()).isEqualTo(8_000);
        assertThat(replay.classes()).extracting(TaskClass::priority).containsExactly(Priority.NORMAL, Priority.LOW);
    }

    @Test
    void behindALongQueueTheRateIsWhatWasOfferedNotWhatRan() {
        List<SeenTask> old = IntStream.range(0, 100)
                .mapToObj(i -> task("slow", -60 * SECOND + i * MILLISECOND))
                .toList();
        ScenarioDraft draft = new ScenarioDraft(
                new Recording("app", settings, groups, 10 * SECOND, old, new Counts(100, 3, 50, 20, 130), false));

        assertThat(Scenarios.read(draft.yaml()).workload().meanRate()).isEqualTo(30);
        assertThat(String.join("\n", draft.warnings())).contains("one mean rate", "3 tasks threw", "20 tasks expired");
    }

    @Test
    void anyNamesAndAnyNumberOfThemMakeAFileThatReads() {
        List<String> names = new ArrayList<>(List.of(
                "com.example.Jobs$$Lambda",
                "a: b # c",
                "\u001b[31m\n\u202e",
                "",
                "null",
                "Page",
                "page",
                "\"'\\",
                "\ud83d",
                "- [{*x"));
        IntStream.range(0, 30).forEach(i -> names.add("😀".repeat(90) + i));
        Random random = new Random(3);
        List<SeenTask> tasks = new ArrayList<>();
        for (int burst = 0; burst < 30 * 5; burst++) {
            for (int i = 0; i < 150; i++) {
                int kind = i < 60 ? burst % 10 : random.nextInt(names.size());
                tasks.add(task(names.get(kind), burst * SECOND + i * 2L * MILLISECOND));
            }
        }
        String yaml = draft(tasks, 150 * SECOND).yaml();

        assertThat(yaml).doesNotContain("\u001b", "\u202e");
        assertThat(Scenarios.read(yaml).workload().classes())
                .extracting(TaskClass::name)
                .hasSize(16)
                .contains("Jobs$$Lambda", "a: b # c", "task", "null", "\"'\\", "- [{*x", "other");
    }

    @Test
    void settingsThatAScenarioCannotHaveGetTheNearestAndAWarning() {
        settings.putAll(Map.of(
                "threads",
                "4..9000",
                "queueCapacity",
                "unbounded",
                "whenFull",
                "discardOldest()",
                "sizing",
                "eager()"));
        ScenarioDraft draft = draft(List.of(task("only", 0)), SECOND);

        assertThat(Scenarios.read(draft.yaml()).pool())
                .hasToString("min-threads 4, max-threads 2000, queue-capacity 5000000, when-full reject, sizing eager");
        assertThat(draft.warnings()).anyMatch(warning -> warning.contains("when-full is discardOldest"));
    }

    @Test
    void groupsKeepTheirSettingsAndATenantThatFloodsGetsAClassOfItsOwn() {
        groups = List.of(
                new Recording.Group("idle", Map.of("limit", "1"), false),
                new Recording.Group(
                        "a: b",
                        Map.of("limit", "2..50", "rate", "5/7200s", "weight", "1", "whenFull", "discardOldest()"),
                        false));
        Kind quote = new Kind("quote", Priority.NORMAL, "a: b");
        List<SeenTask> tasks = IntStream.range(0, 1_000)
                .mapToObj(i -> new SeenTask(quote, i % 5 > 0 ? -7 : 1 + i % 200, 1, i * MILLISECOND, 0, 99, 99, 0))
                .toList();
        ScenarioDraft draft = draft(tasks, SECOND);
        Scenario scenario = Scenarios.read(draft.yaml());

        assertThat(scenario.pool().groups()).singleElement().satisfies(group -> {
            assertThat(group).hasToString("a: b (limit 2..50, when-full reject)");
            assertThat(group.classes()).containsExactly("quote", "quote 2");
        });
        assertThat(scenario.workload().classes())
                .extracting(type -> type.share() + " " + type.tenants())
                .containsExactly("0.8 the tenant tenant-1", "0.2 40 tenants");
        assertThat(String.join("\n", draft.warnings())).contains("rate of the group a: b", "is discardOldest");
    }

    @ParameterizedTest
    @CsvSource({"4, true", "5, false", "2..4, false"})
    void aGroupThatWasAlwaysFullIsWarnedOf(String limit, boolean warned) {
        groups = List.of(new Recording.Group("db", Map.of("limit", limit), false));
        Kind query = new Kind("query", Priority.NORMAL, "db");
        List<SeenTask> tasks = IntStream.range(0, 1_000)
                .mapToObj(i -> new SeenTask(query, 0, 1, i * MILLISECOND, 0, 4 * MILLISECOND, 0, 4 * MILLISECOND))
                .toList();

        assertThat(draft(tasks, SECOND).yaml().contains("# The group db was at its limit"))
                .isEqualTo(warned);
    }

    @Test
    void kindsThatAreMergedStayInTheirGroups() {
        groups = List.of(new Recording.Group("db", Map.of("limit", "8"), false));
        List<SeenTask> tasks = IntStream.range(0, 40)
                .mapToObj(i ->
                        new SeenTask(new Kind("k" + i, Priority.NORMAL, i % 2 == 0 ? "db" : ""), 0, 1, i, 0, 9, 9, 0))
                .toList();
        Scenario scenario = record(tasks, SECOND);

        assertThat(scenario.workload().classes().stream()
                        .filter(scenario.pool().groups().get(0)::holds)
                        .mapToDouble(TaskClass::share)
                        .sum())
                .isCloseTo(0.5, withinPercentage(1));
    }

    @Test
    void anIdlePoolGivesNoFile() {
        assertThatThrownBy(() -> draft(List.of(), SECOND)).hasMessageContaining("no task of the pool 'app' ended");
    }

    private static SeenTask task(String name, long submitted) {
        return new SeenTask(new Kind(name, Priority.NORMAL, ""), 0, 1, submitted, 0, MILLISECOND, MILLISECOND, 0);
    }

    private static Figures simulate(Workload workload) {
        return Simulation.run("millrace", workload, 12, PoolSettings.DEFAULTS).all();
    }

    private Scenario record(List<SeenTask> tasks, long duration) {
        return Scenarios.read(draft(tasks, duration).yaml());
    }

    private ScenarioDraft draft(List<SeenTask> tasks, long duration) {
        return new ScenarioDraft(
                new Recording("app", settings, groups, duration, tasks, new Counts(tasks.size(), 0, 0, 0, 0), true));
    }
}
