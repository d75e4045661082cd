package io.millrace.cli.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.millrace.cli.Cli;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LoadCommandTest {
    private static final String TEST_CLASSES = System.getProperty("java.class.path");

    @TempDir
    Path folder;

    @Test
    void byDefaultEveryPoolIsMeasured() {
        List<JsonObject> results =
                results(load("--cpu 100us --wait 2ms --rate 200 --duration 200ms --warmup 50ms --drain 60s --json"));

        assertThat(results)
                .extracting(result -> result.get("pool").getAsString())
                .startsWith("millrace", "fixed", "cached", "forkjoin")
                .hasSize(Runtime.version().feature() >= 21 ? 5 : 4);
        assertThat(results).allSatisfy(result -> {
            assertThat(result.get("completed").getAsLong()).isEqualTo(40);
            assertThat(result.get("throughput").getAsDouble()).isPositive().isLessThanOrEqualTo(200);
            assertThat(result.get("p50Millis").getAsDouble())
                    .isBetween(2.0, result.get("p99Millis").getAsDouble());
            assertThat(result.get("peakThreads").getAsInt()).isPositive();
            assertThat(result.get("contextSwitches").isJsonNull()).isEqualTo(!OS.LINUX.isCurrentOs());
        });
    }

    @Test
    void aPriorityQueueIsMeasuredWhereClassesDifferInPriority() {
        assertThat(load("urgent --dry-run").out()).containsPattern("pools: millrace, .*, priority");
        List<JsonObject> results = results(load(
                "--pools priority --threads 1 --wait 1ms --rate 200 --duration 100ms --warmup 0 --drain 60s --json"));
        assertThat(results).singleElement().satisfies(result -> {
            assertThat(result.get("completed").getAsLong()).isEqualTo(20);
            assertThat(result.get("peakThreads").getAsInt()).isOne();
        });
    }

    @Test
    void flagsOverrideAScenariosPoolAndTheTableHasARowForEachClass() throws Exception {
        Path scenario = Files.writeString(folder.resolve("s.yaml"), """
                version: 1
                classes: [{name: "stuck\\e[31m", wait: 1h}, {name: idle, wait: 1ms, share: 0}]
                phases: [{burst: 20, duration: 100ms}]
                pool: {threads: 2, queue-capacity: 100, when-full: reject}
                """);
        Cli run = load("--pools Millrace --queue-capacity 3 --warmup 0 --drain 2s", scenario.toString());

        // Two run and three wait; the other fifteen are refused.
        assertThat(run.out())
                .containsPattern("(?m)^millrace .* 15 +0 +5 +0 +2 ")
                .containsPattern("(?m)^  stuck\\\\u001b\\[31m .* 15 +0 +5 +0 ")
                .containsPattern("(?m)^  idle +0.00 +- ")
                .contains("75% of tasks were refused")
                .containsSubsequence("5 tasks were unfinished", "tasks/s")
                .doesNotContain("\u001b");
    }

    @Test
    void theUsersCodeRunsAndWhatItPrintsOrThrowsSpoilsNothing() {
        Cli run = loadCode(FailsEveryOtherTime.class, "--drain 60s");
        JsonObject result = results(run).get(0);

        assertThat(result.get("completed").getAsLong()).isEqualTo(5);
        assertThat(result.get("failed").getAsLong()).isEqualTo(5);
        assertThat(result.get("firstFailure").getAsString()).isEqualTo("java.lang.AssertionError: odd");
        assertThat(run.err()).contains("noise");
    }

    @Test
    void codeThatNeverReturnsIsCountedAndLeftBehind() {
        assertThat(results(loadCode(Hangs.class, "--drain 100ms"))
                        .get(0)
                        .get("unfinished")
                        .getAsLong())
                .isEqualTo(10);
        assertThat(ProcessHandle.current().children()).isEmpty();
    }

    @Test
    void codeThatEndsItsJvmIsAnError() {
        Cli run = loadCode(Exits.class, "--drain 60s");
        assertThat(run.err()).contains("ended without a result");
        assertThat(run.status()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"TERM", "KILL"})
    @EnabledOnOs({OS.LINUX, OS.MAC})
    void noProcessOutlivesTheCommand(String signal) throws Exception {
        Process command = Cli.process(
                        "load", "--code", Hangs.class.getName(), "-cp", TEST_CLASSES, "--duration", "100s")
                .start();
        assertThat(command.errorReader().readLine()).isEqualTo("hanging");
        ProcessHandle measuring = command.children().findFirst().orElseThrow();
        try {
            // Ctrl-C takes the same path through the JVM as TERM, but a background job ignores it.
            assertThat(
                            signal.equals("TERM")
                                    ? command.toHandle().destroy()
                                    : command.toHandle().destroyForcibly())
                    .isTrue();
            command.waitFor();
            // An orphan that nobody reaps still counts as alive, but has no program.
            await().atMost(Duration.ofSeconds(60))
                    .until(() -> measuring.info().command().isEmpty());
        } finally {
            measuring.destroyForcibly();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --cpu 1                              | --cpu: '1' is not allowed; expected a time
            --cpu 1ms --rate 0                   | make 0 tasks
            --cpu 1ms --rate 1000k --duration 1m | expected from 1 to 5,000,000
            --rate 10000k --duration 1h          | expected from 1 to 5,000,000
            burst --cpu 1ms                      | give only one
            --deadline 1s                        | needs --cpu, --wait or --code
            missing.yaml                         | No such file or directory; expected a scenario file or one of web-
            --pools millrace,tomcat              | expected one of baseline, millrace, fixed, cached, forkjoin, virtual
            --threads 0                          | --threads: '0' is not allowed
            --min-threads 9 --max-threads 3      | at most max-threads
            --pools fixed --max-threads 3        | --max-threads applies to none of --pools; it is for millrace
            --pools cached --threads 3           | it is for millrace, fixed, forkjoin
            --max-p99 50                         | --max-p99: '50' is not allowed
            --html missing/out.html              | cannot write
            --code java.lang.Thread              | is not on --class-path
            --code a.B -cp missing.jar           | missing.jar: No such file or directory
            """)
    void badArgumentsAreNamedBeforeAnythingRuns(String arguments, String message) {
        Cli run = load(arguments);
        assertThat(run.err()).contains(message);
        assertThat(run.out()).isEmpty();
        assertThat(run.status()).isEqualTo(2);
    }

    @Test
    void aFileThatIsNoReportIsNeverOverwritten() throws Exception {
        Path scenario = Files.writeString(folder.resolve("shop.yaml"), "version: 1");
        Cli run = load("--wait 1ms --duration 100ms --pools millrace --html", scenario.toString());

        assertThat(run.status()).isEqualTo(2);
        assertThat(run.err()).contains("is not a report");
        assertThat(scenario).hasContent("version: 1");
    }

    @Test
    void aDryRunShowsWhatWasUnderstoodAndRunsNothing() throws Exception {
        Path scenario = Files.writeString(folder.resolve("s.yaml"), """
                version: 1
                classes: [{name: page, wait: exp 1.5 s, share: 3}, {name: mail, cpu: 1ms, priority: LOW}]
                phases: [{ramp: 0.2k, duration: 10m}, {burst: 7, class: mail, duration: 1s}]
                """);
        Cli run = load("--dry-run --pools fixed --threads 3", scenario.toString());

        assertThat(run.status()).isZero();
        assertThat(run.out().replaceAll(" +", " "))
                .contains("60,207 tasks", "page 75% normal", "exponential 1.5s", "mail 25% low")
                .contains("2 1s 200 200 7 mail 207", "pools: fixed", "settings: threads 3");
    }

    @Test
    void aRunOverAThresholdHasTheStatusThreeAndLostTasksCount() {
        Cli over = loadCode(FailsEveryOtherTime.class, "--drain 60s --max-p50 1ns --max-p99 1h");
        assertThat(over.status()).isEqualTo(3);
        assertThat(over.err())
                .contains("--max-p50 is 1ns", "5 tasks did not complete")
                .doesNotContain("--max-p99");
        assertThat(loadCode(FailsEveryOtherTime.class, "--drain 60s --max-p99 1h --max-lost 5")
                        .status())
                .isZero();
    }

    @Test
    void aClassThatIsNoTaskIsRefused() {
        assertThat(loadCode(LoadCommandTest.class, "--drain 0").err()).contains("Runnable or Callable");
    }

    private static Cli loadCode(Class<?> task, String arguments) {
        return load(
                "--pools millrace --rate 100 --duration 100ms --warmup 0 --json " + arguments,
                "--code",
                task.getName(),
                "--class-path",
                TEST_CLASSES);
    }

    private static Cli load(String words, String... more) {
        return Cli.run(Stream.concat(Stream.of(("load " + words).split(" ")), Stream.of(more))
                .toArray(String[]::new));
    }

    private static List<JsonObject> results(Cli run) {
        assertThat(run.status()).as(run.err()).isZero();
        return JsonParser.parseString(run.out()).getAsJsonObject().getAsJsonArray("results").asList().stream()
                .map(JsonElement::getAsJsonObject)
                .toList();
    }

    static final class FailsEveryOtherTime implements Runnable {
        private final AtomicInteger calls = new AtomicInteger();

        @Override
        public void run() {
            System.out.println("noise");
            if (calls.incrementAndGet() % 2 == 1) {
                throw new AssertionError("odd");
            }
        }
    }

    static final class Hangs implements Callable<Void> {
        @Override
        public Void call() throws InterruptedException {
            System.out.println("hanging");
            new CountDownLatch(1).await();
            return null;
        }
    }

    static final class Exits implements Runnable {
        @Override
        @SuppressWarnings("SystemExitOutsideMain")
        public void run() {
            System.exit(0);
        }
    }
}
