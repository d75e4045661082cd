package io.millrace.cli.inspect;

import static io.millrace.cli.inspect.AttachTest.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.Gson;
import io.millrace.cli.inspect.AttachTest.Result;
import io.millrace.cli.threads.PoolReport;
import io.millrace.cli.threads.SurveyText;
import io.millrace.examples.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code diagnose} and {@code top} against a JVM that uses no Millrace. */
@EnabledOnOs(OS.LINUX)
class AnyJvmTest {
    private static ChildJvm plain;
    private static List<PoolReport> pools;

    private static ChildJvm start(List<String> options, String... args) throws IOException {
        Process process = new ProcessBuilder(ChildJvm.java(options, PlainPools.class, args))
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(process.inputReader(UTF_8).lines().anyMatch("ready"::equals)).isTrue();
        return new ChildJvm(process, 0);
    }

    @BeforeAll
    static void diagnose() throws IOException {
        plain = start(List.of("-Xrs", "-XX:+PerfDisableSharedMem"));
        // The last threads to come to rest are those that begin their wait after the program is ready.
        await().atMost(Duration.ofSeconds(60))
                .until(() -> Jvm.withPid(plain.pid()).threadDump().contains("Found one Java-level deadlock"));
        Result result = run("diagnose", "--json", "--for", "2s", plain.pid());
        assertThat(result.status()).as(result.err()).isEqualTo(1);
        pools = new Gson()
                .fromJson(result.out(), DiagnoseCommand.SampledJvm.class)
                .pools();
    }

    @AfterAll
    static void stop() {
        plain.close();
    }

    private static PoolReport pool(String name) {
        return pools.stream()
                .filter(pool -> pool.name().equals(name + "-*"))
                .findAny()
                .orElseThrow();
    }

    private static String text(String name) {
        return String.join("\n", SurveyText.lines(List.of(pool(name)), List.of()));
    }

    @ParameterizedTest
    @CsvSource({
        "saturated, ThreadPoolExecutor, SATURATED, sleeping at, raise the pool's size",
        "blockedForks, ForkJoinPool, SATURATED, slowCall, executor of their own",
        "tomcatFull, Tomcat, SATURATED, slowCall, server.tomcat.threads.max",
        "jettyFull, Jetty, SATURATED, slowCall, server.jetty.threads.max",
        "monitor, ThreadPoolExecutor, QUEUEING, waiting for a lock, Do less while holding",
        "permits, ThreadPoolExecutor, QUEUEING, semaphore, limit how many",
        "database, Tomcat, QUEUEING, HikariPool.getConnection, limit how many",
        "sockets, ThreadPoolExecutor, STUCK, in I/O, timeout",
        "nested, ThreadPoolExecutor, STUCK, another task's result, same pool",
        "deadlock, ThreadPoolExecutor, DEADLOCK, lockInterruptibly, same order"
    })
    void aSickPoolGetsItsCauseItsStackAndARemedy(String name, String type, String kind, String cause, String remedy) {
        assertThat(text(name)).contains("(" + type + ")", kind + ":", cause, remedy, "(PlainPools.java:");
    }

    @ParameterizedTest
    @ValueSource(strings = {"longJobs", "consumers", "listeners", "signal", "roomy", "timers"})
    void aPoolThatOnlyLooksSickGetsNoFinding(String name) {
        assertThat(text(name)).contains("No trouble seen");
    }

    @ParameterizedTest
    @ValueSource(strings = {"idle", "idleForks", "tomcatIdle", "jettyIdle"})
    void anIdlePoolIsSeenToBeIdle(String name) {
        assertThat(text(name)).contains("0 busy, 0 blocked", "No trouble seen");
    }

    @Test
    void topShowsOnePoolByItsName() {
        Result result = run("top", plain.pid(), "--pool", "deadlock", "-i", "100ms", "-n", "1");
        assertThat(result.out()).hasLineCount(1).contains("pool=\"deadlock-*\"", "blocked=2 idle=0 findings=DEADLOCK");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-Xrs", "-XX:+DisableAttachMechanism"})
    void aJvmThatTheSignalWouldHarmIsLeftAlone(String option) throws Exception {
        try (ChildJvm fragile = start(List.of(option, "-XX:+PerfDisableSharedMem", "-Dkey=secret"), "secret")) {
            // As a cleaner of old files does.
            Files.deleteIfExists(Path.of("/tmp/.java_pid" + fragile.pid()));
            Result result = run("diagnose", fragile.pid());

            assertThat(result.status()).isEqualTo(2);
            assertThat(result.err()).contains(option).doesNotContain("secret");
            fragile.process().getOutputStream().close();
            assertThat(fragile.process().inputReader(UTF_8).lines()).isEmpty();
            assertThat(fragile.process().waitFor()).isZero();
        }
    }
}
