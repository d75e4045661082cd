package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.pool;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.PoolConfig;
import io.millrace.Sizing;
import io.millrace.TaskPool;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

class PropertiesTest {
    private static ApplicationContextRunner reports(String settings) {
        return app(Stream.of(settings.split(";"))
                .map(setting -> "millrace.pools.reports." + setting.strip())
                .toArray(String[]::new));
    }

    private static ApplicationContextRunner withVariables(ApplicationContextRunner app, Map<String, Object> variables) {
        return app.withInitializer(context -> context.getEnvironment()
                .getPropertySources()
                .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", variables)));
    }

    @Test
    void everySettingReachesThePool() {
        reports("""
                        min-threads=1; max-threads=7; keep-alive=1500ms; queue-capacity=9; block-timeout=2s;
                        sizing=watermarks; watermark-low=2; watermark-high=5; watermark-interval=1s; aging=1m;
                        shedding-target=20ms; shedding-interval=3s; slow-task-threshold=4s; diagnosis-window=5s;
                        log-stalls=false; daemon=true; virtual-threads=false""").run(context -> {
            PoolConfig config = pool(context, "reports").config();
            assertThat(config.toString()).contains("threads 1..7", "keepAlive 1.5s", "aging 60s");
            assertThat(config.queueCapacity()).hasValue(9);
            assertThat(config.whenFull()).isEqualTo(Overflow.block(Duration.ofSeconds(2)));
            assertThat(config.sizing()).isEqualTo(Sizing.watermarks(2, 5, Duration.ofSeconds(1)));
            assertThat(config.sheddingTarget()).contains(Duration.ofMillis(20));
            assertThat(config.sheddingInterval()).contains(Duration.ofSeconds(3));
            assertThat(config.slowTaskThreshold()).hasSeconds(4);
            assertThat(config.diagnosisWindow()).hasSeconds(5);
            assertThat(config.logStalls()).isFalse();
            assertThat(config.daemon()).isTrue();
        });
    }

    @Test
    void namesAndValuesMayBeSpelledInAnyOfBootsWays() {
        reports("maxThreads=7; when_full=CallerRuns; sizing=WHEN_QUEUE_FULL; queue-capacity=Unbounded; aging=")
                .withPropertyValues("millrace.pools.bare=")
                .run(context -> {
                    assertThat(pool(context, "reports").config().toString())
                            .contains("0..7", "callerRuns()", "whenQueueFull()", "unbounded", "aging 100ms");
                    assertThat(context).hasBean("bareTaskPool");
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"1500ms", "1.5s", "1.5 S", "1500", "1500ms ", "PT1.5S", "0.025m", "+1.50s"})
    void aTimeMayBeWrittenAsPeopleDo(String time) {
        withVariables(app(), Map.of("MILLRACE_POOLS_MAIL_KEEPALIVE", time))
                .run(context ->
                        assertThat(pool(context, "mail").config().keepAlive()).hasMillis(1500));
    }

    @Test
    void theClustersSettingsAreLeftToIt() {
        app("millrace.cluster.name=orders").run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void environmentVariablesSetTheSamePool() {
        withVariables(
                        app("millrace.pools.bigReports.max-threads=1"),
                        Map.of(
                                "MILLRACE_POOLS_BIGREPORTS_MAXTHREADS", "7",
                                "MILLRACE_POOLS_MAIL_QUEUE_CAPACITY", "9",
                                "MILLRACE_OPTS", "not ours"))
                .run(context -> {
                    assertThat(context.getBeansOfType(TaskPool.class)).hasSize(4);
                    assertThat(pool(context, "bigReports").config().maxThreads())
                            .isEqualTo(7);
                    assertThat(pool(context, "mail").config().queueCapacity()).hasValue(9);
                });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            max-thread=4                             | max-thread
            max-threads=0                            | max-threads
            max-threads=many                         | max-threads
            min-threads=5; max-threads=4             | min-threads
            queue-capacity=-1                        | queue-capacity
            queue-capacity=1k                        | queue-capacity
            keep-alive=1,5s                          | keep-alive
            keep-alive=5 minutes                     | keep-alive
            when-full=explode                        | when-full
            when-full=reject; block-timeout=1s       | block-timeout
            sizing=watermarks                        | watermark-high
            sizing=watermarks; watermark-high=0      | watermark-high
            watermark-low=1                          | watermark-low
            shedding-target=1s                       | shedding-interval
            shedding-target=0s; shedding-interval=1s | shedding-target
            """)
    void aBadOrUnknownSettingStopsTheStartAndIsNamed(String settings, String named) {
        reports(settings)
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("pools.reports." + named));
    }

    @ParameterizedTest
    @CsvSource({
        "millrace.pool.reports.max-threads, 4",
        "millrace.pools.max-threads, 4",
        "millrace.shutdown-grace, -1s",
        "millrace.server.pool, application",
        "millrace.server.pool, Scheduling",
        "millrace.enabled, maybe"
    })
    void soDoesOneOutsideAPool(String property, String value) {
        app(property + "=" + value)
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining(property));
    }

    @Test
    void soDoesAMistypedEnvironmentVariable() {
        withVariables(app(), Map.of("MILLRACE_POOLS_MAIL_MAXTHREAD", "7"))
                .run(context -> assertThat(context).getFailure().hasMessageContaining("millrace.pools.mail.maxthread"));
    }

    @Test
    void virtualWorkersNeedJava21() {
        reports("virtual-threads=true").run(context -> {
            if (Runtime.version().feature() < 21) {
                assertThat(context).getFailure().hasStackTraceContaining("millrace.pools.reports.virtual-threads");
            } else {
                assertThat(pool(context, "reports")
                                .submit(() -> Thread.currentThread().toString())
                                .get())
                        .startsWith("VirtualThread");
            }
        });
    }

    @Test
    void propertiesWinOverACustomizer() {
        reports("max-threads=7")
                .withBean(TaskPoolCustomizer.class, () -> (name, builder) -> builder.threads(1, name.length() + 1))
                .run(context -> {
                    assertThat(pool(context, "reports").config().toString()).contains("threads 1..7");
                    assertThat(pool(context, "application").config().toString()).contains("threads 1..12");
                });
    }

    @Test
    void idesAreToldOfTheSettings() throws IOException {
        StringBuilder metadata = new StringBuilder();
        for (Resource file : new PathMatchingResourcePatternResolver()
                .getResources("classpath*:META-INF/spring-configuration-metadata.json")) {
            String text = file.getContentAsString(UTF_8);
            metadata.append(text.contains("io.millrace") ? text : "");
        }
        assertThat(metadata.toString())
                .contains("\"millrace.pools\"", "\"millrace.server.pool\"", "millrace.pools.application.max-threads")
                .contains("Most workers.", "millrace.pools.application.groups", "io.millrace.spring.GroupProperties");
    }
}
