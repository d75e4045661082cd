package io.millrace.cli.inspect;

import static io.millrace.cli.inspect.AttachTest.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cli.inspect.AttachTest.Result;
import io.millrace.cli.inspect.LoadedService.Traffic;
import io.millrace.cli.scenario.Distribution;
import io.millrace.cli.scenario.Scenario;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code record} against a real JVM. {@link ReplayCheck} shows how true its figures are. */
class RecordTest {
    private static Process service;
    private static String pid;

    @TempDir
    Path folder;

    @BeforeAll
    static void start() throws IOException {
        service = LoadedService.start(Traffic.BATCHES);
        pid = String.valueOf(service.pid());
    }

    @AfterAll
    static void stop() throws InterruptedException {
        service.destroy();
        service.waitFor();
    }

    @Test
    void theScenarioHasTheServicesTasksAndSettings() {
        String file = folder.resolve("shop.yaml").toString();
        Result result = run("record", pid, "--for", "2s", "--pool", " Shop", "-o", file);
        assertThat(result.status()).as(result.err()).isZero();

        Scenario scenario = Scenario.open(file);
        assertThat(scenario.pool()).hasToString("min-threads 4, max-threads 4");
        assertThat(scenario.recorded().throughput()).isPositive();
        assertThat(scenario.workload().classes()).singleElement().satisfies(type -> {
            assertThat(type.name()).isEqualTo("consume");
            assertThat(type.cpu()).isNotEqualTo(Distribution.NONE);
            assertThat(type.waiting()).isNotEqualTo(Distribution.NONE);
        });
    }

    @Test
    void groupsAndTenantsReachTheScenarioAndTop() throws Exception {
        Process grouped = LoadedService.start(Traffic.GROUPS);
        try {
            String file = folder.resolve("groups.yaml").toString();
            Result result = run("record", "" + grouped.pid(), "--for", "1s", "-o", file);

            assertThat(result.status()).as(result.err()).isZero();
            Scenario scenario = Scenario.open(file);
            assertThat(scenario.pool().groups())
                    .map(String::valueOf)
                    .containsExactly(
                            "db (limit 4)",
                            "partner (limit 8, limit-per-tenant 2, queue-capacity 20, when-full reject)");
            assertThat(scenario.workload().classes())
                    .anyMatch(type -> type.tenants().count() > 1);
            assertThat(run("top", "" + grouped.pid(), "--plain", "--count", "1").out())
                    .containsPattern("pool=\"shop\" group=\"db\" state=RUNNING running=\\d limit=4 ");
        } finally {
            grouped.destroy();
            grouped.waitFor();
        }
    }

    @Test
    void aFileThatExistsIsLeftAlone() throws IOException {
        Path file = Files.writeString(folder.resolve("shop.yaml"), "mine");
        Result result = run("record", pid, "-o", file.toString());

        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("exists, so it is left alone");
        assertThat(file).hasContent("mine");
    }

    @Test
    void aWrongPoolOrTimeIsNamed() {
        assertThat(run("record", pid, "--pool", "mail").err()).contains("no pool named 'mail'. It has: shop.");
        assertThat(run("record", pid, "--for", "10").err()).contains("--for: '10' is not allowed");
        assertThat(run("record", pid, "--for", "1h").err()).contains("from 1s to 30m");
    }
}
