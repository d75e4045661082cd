package io.millrace.cli.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.millrace.TaskPool;
import io.millrace.cli.Millrace;
import io.millrace.examples.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code diagnose} and {@code top} against real JVMs. It is here because it needs the monitor, which the command lacks. */
class AttachTest {
    private static ChildJvm troubled;
    private static ChildJvm unmonitored;

    record Result(int status, String out, String err) {}

    /** A pool that has done its work, and that no load on the machine can make late. */
    static final class Idle {
        public static void main(String[] args) throws IOException {
            try (TaskPool pool = TaskPool.builder("orders").build()) {
                System.out.println(pool.submit(() -> 42).join());
                System.in.transferTo(OutputStream.nullOutputStream());
            }
        }
    }

    static Result run(String... args) {
        return run(new StringWriter(), args);
    }

    private static Result run(StringWriter out, String... args) {
        StringWriter err = new StringWriter();
        int status = Millrace.commandLine()
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(args);
        return new Result(status, out.toString(), err.toString());
    }

    @BeforeAll
    static void start() throws IOException {
        // Without the command's classes, so that the agent must come from its own jar.
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !entry.contains("millrace-cli"))
                .collect(Collectors.joining(File.pathSeparator));
        troubled = ChildJvm.start(false, "-cp", classPath, "-XX:+PerfDisableSharedMem");
        unmonitored = ChildJvm.start(true, "-Dmillrace.monitor=false");
        await().atMost(Duration.ofSeconds(60))
                .pollInterval(Duration.ofMillis(500))
                .untilAsserted(
                        () -> assertThat(run("diagnose", troubled.pid()).out()).contains("ALL_THREADS_BLOCKED"));
    }

    @AfterAll
    static void stop() {
        troubled.close();
        unmonitored.close();
    }

    @Test
    void findingsArePrintedForEachPoolWithTheStatusOne() {
        Result result = run("diagnose", troubled.pid());
        assertThat(result.status()).isEqualTo(1);
        assertThat(result.out())
                .contains(
                        "Pool 'orders'",
                        "Pool 'reports' has",
                        "held by 'reports-worker-",
                        "MonitoredService.render",
                        "Remedy:");
    }

    @Test
    void jsonHasTheSameAsData() {
        Result result = run("diagnose", "--json", troubled.pid());
        JsonObject document = JsonParser.parseString(result.out()).getAsJsonObject();
        assertThat(result.status()).isEqualTo(1);
        assertThat(document.get("healthy").getAsBoolean()).isFalse();
        JsonObject finding = document.getAsJsonArray("pools").asList().stream()
                .map(JsonElement::getAsJsonObject)
                .filter(pool -> pool.get("name").getAsString().equals("reports"))
                .findAny()
                .orElseThrow()
                .getAsJsonArray("findings")
                .get(0)
                .getAsJsonObject();
        assertThat(finding.get("kind").getAsString()).isEqualTo("ALL_THREADS_BLOCKED");
        assertThat(finding.getAsJsonObject("evidence").get("maxThreads").getAsInt())
                .isEqualTo(3);
        assertThat(finding.getAsJsonArray("threads")).hasSize(3);
    }

    @Test
    void aHealthyJvmHasTheStatusZeroAndTopSaysWhenItIsGone() throws Exception {
        StringWriter lines = new StringWriter();
        CompletableFuture<Result> top = new CompletableFuture<>();
        Process process = new ProcessBuilder(ChildJvm.java(List.of(), Idle.class)).start();
        try (ChildJvm healthy = new ChildJvm(process, 0)) {
            assertThat(process.inputReader(UTF_8).readLine()).isEqualTo("42");
            Result result = run("diagnose", healthy.pid());
            assertThat(result.out()).contains("Pool 'orders' is healthy");
            assertThat(result.status()).isZero();

            new Thread(() -> top.complete(run(lines, "top", "--plain", "-i", "100ms", healthy.pid()))).start();
            await().atMost(Duration.ofSeconds(60)).until(() -> lines.toString().contains("orders"));
        }
        assertThat(top.get().status()).isEqualTo(2);
        assertThat(top.get().err()).startsWith("millrace: Lost JVM").hasLineCount(1);
    }

    @Test
    void topPrintsPlainLinesWhenNotOnATerminal() {
        Result result = run("top", troubled.pid(), "--pool", "Reports", "--interval", "0.1 s", "-n", "2");
        assertThat(result.status()).isZero();
        assertThat(result.out().lines())
                .hasSize(2)
                .allSatisfy(line -> assertThat(line)
                        .contains(
                                "pool=\"reports\"",
                                "busy=0 blocked=3 idle=0",
                                "completed/s=0.0",
                                "findings=ALL_THREADS_BLOCKED")
                        .doesNotContain("\u001b"));
        assertThat(run("top", troubled.pid(), "--pool", "typo").err()).contains("no pool named 'typo'", "reports");
    }

    /** Only this test's own JVMs are looked at. */
    @Test
    void theListNamesEachProgramWithoutItsArguments() {
        StringWriter text = new StringWriter();
        JvmList.print(
                Jvm.among(Stream.of(
                        troubled.process().toHandle(), unmonitored.process().toHandle())),
                new PrintWriter(text));
        assertThat(text.toString())
                .hasLineCount(3)
                .contains(troubled.pid(), unmonitored.pid(), "MonitoredService")
                .doesNotContain("--healthy");
    }

    @Test
    void aJvmWithoutTheMonitorGetsAdvice() {
        assertThat(run("diagnose", "--for", "1s", unmonitored.pid()).out())
                .contains("millrace-monitor on its class path");
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void lookingLeavesNoPortAndNoThreadBehind() throws IOException {
        assertThat(run("diagnose", troubled.pid()).out()).contains("Pool 'orders'");
        Path process = Path.of("/proc", troubled.pid());
        Set<String> open = new HashSet<>();
        for (Path descriptor : list(process.resolve("fd"))) {
            try {
                open.add(Files.readSymbolicLink(descriptor).toString());
            } catch (NoSuchFileException closed) {
                // It was not left behind.
            }
        }
        List<Integer> ports = new ArrayList<>();
        for (Path table : List.of(process.resolve("net/tcp"), process.resolve("net/tcp6"))) {
            for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
                String[] fields = line.strip().split(" +", -1);
                if (fields[3].equals("0A") && open.contains("socket:[" + fields[9] + "]")) {
                    ports.add(Integer.parseInt(fields[1].replaceAll(".*:", ""), 16));
                }
            }
        }
        assertThat(ports).containsExactly(troubled.port());
        await().atMost(Duration.ofSeconds(60))
                .until(() -> !Jvm.withPid(troubled.pid()).threadDump().contains("millrace-inspect"));
    }

    private static List<Path> list(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.toList();
        }
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void aProcessThatIsNotAJvmIsToldApartAndLeftAlive() throws Exception {
        Process other = new ProcessBuilder("sleep", "600").start();
        try {
            Result result = run("diagnose", String.valueOf(other.pid()));
            assertThat(result.status()).isEqualTo(2);
            assertThat(result.err()).contains("is not a JVM");
            assertThat(other.isAlive()).isTrue();
        } finally {
            other.destroy();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "diagnose orders, is not a process id",
        "diagnose 9999999999, There is no process 9999999999",
        "diagnose 9999999999 --for 10ms, at least 1s",
        "top 9999999999 -i 5, --interval '5' is not allowed",
        "top 9999999999 -i 1ms, at least 100ms",
        "top 9999999999 -n 0, at least 1"
    })
    void badInputIsNamed(String command, String message) {
        Result result = run(command.split(" "));
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains(message).hasLineCount(1);
    }
}
