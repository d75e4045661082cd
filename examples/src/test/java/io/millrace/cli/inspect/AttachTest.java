package io.millrace.cli.inspect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.millrace.cli.Millrace;
import io.millrace.examples.ChildJvm;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code diagnose} and {@code top} against real JVMs. It is here because it needs the monitor, which the command lacks. */
class AttachTest {
    private static ChildJvm troubled;
    private static ChildJvm unmonitored;

    private record Result(int status, String out, String err) {}

    private static Result run(String... args) {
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
        troubled = ChildJvm.start(false);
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
        try (ChildJvm healthy = ChildJvm.start(true)) {
            await().atMost(Duration.ofSeconds(60)).untilAsserted(() -> {
                Result result = run("diagnose", healthy.pid());
                assertThat(result.out()).contains("Pool 'orders' is healthy");
                assertThat(result.status()).isZero();
            });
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

    /** Only this test's own JVMs are asked. */
    @Test
    void theListHasOnlyJvmsWithPools() {
        List<Jvm> own = Jvm.all().stream()
                .filter(jvm -> jvm.pid() == troubled.process().pid()
                        || jvm.pid() == unmonitored.process().pid())
                .toList();
        assertThat(own).hasSize(2);
        StringWriter text = new StringWriter();
        PrintWriter out = new PrintWriter(text);
        JvmList.print(JvmList.withPools(own, out), out);
        assertThat(text.toString())
                .hasLineCount(2)
                .contains(troubled.pid(), "MonitoredService", "orders, reports, mail");
    }

    @Test
    void aJvmWithoutTheMonitorGetsAdvice() {
        Result result = run("diagnose", unmonitored.pid());
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("millrace-monitor on its class path");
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
