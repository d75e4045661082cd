package io.millrace.cli.scenario;

import static io.millrace.cli.scenario.Scenarios.read;
import static io.millrace.cli.scenario.Values.MILLISECOND;
import static io.millrace.cli.scenario.Values.SECOND;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.Overflow;
import io.millrace.PoolConfig;
import io.millrace.Priority;
import io.millrace.Sizing;
import io.millrace.TaskPool;
import io.millrace.cli.scenario.Distribution.Shape;
import io.millrace.cli.terminal.CommandException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScenarioReaderTest {
    private static final String CLEAN = """
            version: 1
            name: shop
            classes:
              - name: page
                share: 75%
                priority: high
                deadline: 1.5s
                cpu: 1ms
                wait: exponential 9ms
              - name: mail
                share: 25%
                wait: 50ms
            phases:
              - steady: 100
                duration: 1s
              - ramp: 300
                duration: 2s
              - burst: 50
                class: mail
                duration: 1s
            pool:
              min-threads: 2
              max-threads: 8
              queue-capacity: 64
              when-full: caller-runs
              sizing: watermarks 1 10
            """;

    @Test
    void everyKeyHasItsEffect() {
        Scenario scenario = read(CLEAN);

        assertThat(scenario.workload().classes().get(0))
                .isEqualTo(new TaskClass(
                        "page",
                        0.75,
                        Priority.HIGH,
                        1500 * MILLISECOND,
                        new Distribution(Shape.FIXED, MILLISECOND, 0),
                        new Distribution(Shape.EXPONENTIAL, 9 * MILLISECOND, 0),
                        null,
                        TaskClass.NO_RESOURCE,
                        Tenants.NONE));
        assertThat(scenario.workload().phases())
                .containsExactly(
                        Phase.steady(SECOND, 100),
                        new Phase(2 * SECOND, 100, 300, 0, Phase.MIXED),
                        new Phase(SECOND, 300, 300, 50, 1));
        assertThat(scenario.workload().tasks()).isEqualTo(100 + 400 + 350);
        PoolConfig config = scenario.pool().applyTo(TaskPool.builder("test")).toConfig();
        assertThat(List.of(config.minThreads(), config.maxThreads())).containsExactly(2, 8);
        assertThat(config.queueCapacity()).hasValue(64);
        assertThat(config.whenFull()).isEqualTo(Overflow.callerRuns());
        assertThat(config.sizing()).isEqualTo(Sizing.watermarks(1, 10));
    }

    @Test
    void savedOnWindowsOrTypedLooselyItReadsTheSame() {
        String windows = "\ufeff" + CLEAN.replace("\n", "\r\n");
        String loose = CLEAN.replace("priority: high", "Priority :  HIGH  # first")
                .replace("1.5s", "\"1500 ms\"")
                .replace("share: 75%", "share:\u00a075 %")
                .replace("queue-capacity", "queueCapacity")
                .replace("max-threads", "Max_Threads")
                .replace("class: mail", "class: Mail")
                .replace("version: 1", "---\n\nVERSION: 1.0");

        assertThat(List.of(read(windows.getBytes(UTF_8)), read(windows.getBytes(UTF_16LE)), read(loose.strip())))
                .containsOnly(read(CLEAN));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            version: 1      | version: 3         | 1  | expected 1 or 2, the versions
            name: shop      | nmae: shop         | 2  | unknown key 'nmae'; expected one of version, name,
            share: 75%      | share: 70%         | 3  | add up to 95%
            priority: high  | priority: top      | 6  | expected one of high, normal, low
            deadline: 1.5s  | deadline: 0        | 7  | more than 0
            deadline: 1.5s  | cpu: 2ms           | 8  | cpu is given twice
            cpu: 1ms        | cpu: 1 mz          | 8  | with a unit (ns, us, ms, s, m or h)
            cpu: 1ms        | cpu:               | 8  | with a unit
            cpu: 1ms        | cpu: [1ms]         | 8  | expected one value
            cpu: 1ms        | cpu: a: b          | 8  | not valid YAML
            cpu: 1ms        | cpu: *nowhere      | 8  | undefined alias
            cpu: 1ms        | cpu: !!java.io.File x | 8 | expected a plain value
            name: mail      | name: Page         | 10 | 'Page' is taken
            wait: 50ms      | priority: low      | 10 | expected cpu, wait or code
            steady: 100     | steady: -5         | 14 | from 0 to 10000000
            steady: 100     | steady: 9000k      | 13 | expected from 1 to 5,000,000
            duration: 2s    | duration: 1h       | 13 | expected at most 1h
            duration: 2s    | from: 10           | 16 | the key duration is missing
            duration: 2s    | class: mail        | 17 | only in a phase with burst
            class: mail     | class: post        | 19 | expected one of page, mail
            min-threads: 2  | min-threads: 9     | 22 | at most max-threads
            max-threads: 8  | max-threads: 2.5   | 23 | a whole number from 1 to 2000
            watermarks 1 10 | watermarks 10 1    | 26 | a whole number from 11
            """)
    void aMistakeIsReportedWithItsFileItsLineAndWhatIsAllowed(String right, String wrong, int line, String allowed) {
        assertThatThrownBy(() -> read(CLEAN.replace(right, wrong)))
                .isInstanceOf(CommandException.class)
                .hasMessageStartingWith("s.yaml:" + line + ": ")
                .hasMessageContaining(allowed);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            sizing    | When Queue Full           | sizing whenQueueFull()
            sizing    | when_queue_full           | sizing whenQueueFull()
            sizing    | Watermarks(1k, 10_000)    | sizing watermarks(1000, 10000, 100ms)
            sizing    | watermarks:+1:1e3         | sizing watermarks(1, 1000, 100ms)
            sizing    | watermarks(1, 10, 250 ms) | sizing watermarks(1, 10, 250ms)
            when-full | Caller Runs               | whenFull callerRuns()
            when-full | CALLER_RUNS               | whenFull callerRuns()
            when-full | block(1.5s)               | whenFull block(1.5s)
            """)
    void policiesAreReadAsPeopleTypeThem(String key, String typed, String meaning) {
        PoolSettings pool = PoolSettings.DEFAULTS.with(Values.choice(key, PoolSettings.Setting.class), typed);
        assertThat(pool.applyTo(TaskPool.builder("test")).toConfig().toString()).contains(meaning);
    }

    @Test
    void whatIsTooLargeOrTooDeepIsRefused() {
        assertThatThrownBy(() -> read(CLEAN + "#".repeat(YamlFile.MAX_BYTES))).hasMessageContaining("at most 64 KiB");
        assertThatThrownBy(() -> read("[".repeat(60_000))).hasMessageContaining("at most 8 levels");
        assertThatThrownBy(() -> read("version: 1\nclasses: &self [*self]")).isInstanceOf(CommandException.class);
    }

    @Test
    void whatIsNotTextIsRefused() {
        assertThatThrownBy(() -> read("")).hasMessageContaining("empty");
        assertThatThrownBy(() -> read("version: 1\nname: \0")).hasMessageStartingWith("s.yaml:2: ");
        assertThatThrownBy(() -> read(new byte[] {'a', ':', ' ', (byte) 0xb5, 's'}))
                .hasMessageContaining("UTF-8");
    }

    @Test
    void noDamageToAFileGivesAnythingButAMessage() {
        Random random = new Random(7);
        String letters = " \t\n:-[]{},#&*!|>'\"%@\\0.9ek_/";
        for (int round = 0; round < 1500; round++) {
            StringBuilder damaged = new StringBuilder(CLEAN);
            for (int edit = 0; edit <= round % 3; edit++) {
                damaged.setCharAt(random.nextInt(damaged.length()), letters.charAt(random.nextInt(letters.length())));
            }
            Throwable thrown = catchThrowable(() -> read(damaged.toString()));
            if (thrown != null) {
                assertThat(thrown).as(damaged.toString()).isInstanceOf(CommandException.class);
            }
        }
    }

    @Test
    void theBuiltInScenariosLoad() {
        assertThat(Scenario.BUILT_IN)
                .allSatisfy(name -> assertThat(Scenario.open(name).name()).isEqualTo(name));
    }

    @Test
    void theDocumentedScenariosLoad() throws Exception {
        String page = Files.readString(Path.of("../docs/scenarios.md"));
        assertThat(Pattern.compile("(?s)```yaml\n(.*?)```").matcher(page).results())
                .isNotEmpty()
                .allSatisfy(block ->
                        assertThat(read(block.group(1)).workload().tasks()).isPositive());
    }

    @ParameterizedTest
    @CsvSource({"FFFFFFFF", "80000000", "00110000"})
    void anEscapeThatNamesNoCharacterIsReportedWithItsLine(String digits) {
        assertThatThrownBy(() -> read("version: 1\nname: \"\\U" + digits + "\"\n"))
                .isInstanceOf(CommandException.class)
                .hasMessageStartingWith("s.yaml:2: ");
    }

    @Test
    void wideCharactersDoNotMoveTheLineOfAMistake() {
        assertThatThrownBy(() -> read(("# " + "😀注".repeat(100) + "\n").repeat(20) + "name: \u0001\n"))
                .hasMessageStartingWith("s.yaml:21: a control character");
    }

    @Test
    void aPhaseWithOnlyADurationKeepsTheRate() {
        assertThat(Scenarios.workload("wait: 1ms", "duration: 1s", "ramp: 100, duration: 1s", "duration: 2s")
                        .phases())
                .extracting(Phase::flow)
                .containsExactly(0L, 50L, 200L);
    }
}
