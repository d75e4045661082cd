package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.pool;
import static io.millrace.spring.Apps.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.GroupConfig;
import io.millrace.Overflow;
import io.millrace.Submitter;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

@ExtendWith(OutputCaptureExtension.class)
class GroupPropertiesTest {
    private static final String DB = "millrace.pools.application.groups.db.";

    private static ApplicationContextRunner db(String settings) {
        return app(Stream.of(settings.split(";"))
                .map(setting -> DB + setting.strip())
                .toArray(String[]::new));
    }

    @Test
    void everySettingReachesTheGroup() {
        db("adaptive-limit=2..6; limit-per-tenant=3; rate=50/1s; weight=4; queue-capacity=9; block-timeout=2s; virtual-threads=false")
                .run(context -> {
                    GroupConfig config =
                            pool(context, "application").group("db").config();
                    assertThat(config.toString())
                            .contains(
                                    "adaptiveLimit 2..6, limitPerTenant 3, rate 50 per 1s, weight 4, queueCapacity 9");
                    assertThat(config.whenFull()).contains(Overflow.block(Duration.ofSeconds(2)));
                });
    }

    @ParameterizedTest
    @CsvSource({
        "limit=None,no limit",
        "rate=600 / min,rate 600 per 60s",
        "rate=5 per 1.5s,rate 5 per 1.5s",
        "adaptiveLimit=2 - 6,adaptiveLimit 2..6",
        "when_full=Caller-Runs,callerRuns"
    })
    void settingsAsPeopleTypeThem(String typed, String shown) {
        db(typed)
                .run(context -> assertThat(pool(context, "application")
                                .group("db")
                                .config()
                                .toString())
                        .contains(shown));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "limit=0",
                "limit=many",
                "limits=8",
                "adaptive-limit=9..2",
                "adaptive-limit=1..2; limit=1",
                "limit-per-tenant=0",
                "rate=50",
                "rate=50/1",
                "rate=50/soon",
                "weight=0",
                "weight=heavy",
                "queue-capacity=-1",
                "when-full=panic",
                "block-timeout=1s; when-full=reject"
            })
    void aBadSettingStopsStartUpAndIsNamed(String bad) {
        db(bad).run(context ->
                assertThat(context).getFailure().hasStackTraceContaining(DB + bad.substring(0, bad.indexOf('='))));
    }

    @Test
    void aValueWhereASettingBelongsIsRefused() {
        app("millrace.pools.application.groups.db=8")
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("groups.<name>.<setting>"));
    }

    @Test
    void namesMayBeSpelledInAnyOfBootsWaysOrBeAnyText() {
        Map<String, Object> variables = Map.of("MILLRACE_POOLS_APPLICATION_GROUPS_SLOWPARTNER_LIMIT", "5");
        app(
                        "millrace.pools.application.groups.slowPartner.weight=2",
                        "millrace.pools.application.groups.plain=",
                        "millrace.pools.application.groups[a.b/c].limit=1")
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", variables)))
                .run(context -> {
                    TaskPool pool = pool(context, "application");
                    assertThat(pool.groups())
                            .extracting(TaskGroup::name)
                            .containsExactly("a.b/c", "plain", "slowPartner");
                    assertThat(pool.group("slowPartner").config().toString()).contains("limit 5, weight 2");
                    assertThat(pool.group("a.b/c").currentLimit()).hasValue(1);
                });
    }

    record Client(
            @Qualifier("db") TaskGroup db,
            @Qualifier("reports.pdf") Submitter pdf,
            Executor unqualified) {}

    @Test
    void aGroupIsInjectedOnlyByItsQualifier(CapturedOutput output) {
        Apps.withoutScheduling()
                .withPropertyValues(DB + "limit=2", "millrace.pools.reports.groups.pdf.limit=1")
                .withBean("db", String.class, () -> "a bean of the same name")
                .withBean(Client.class)
                .run(context -> {
                    Client client = context.getBean(Client.class);
                    assertThat(client.db())
                            .isSameAs(pool(context, "application").group("db"));
                    assertThat(client.pdf()).isSameAs(pool(context, "reports").group("pdf"));
                    assertThat(client.unqualified()).isSameAs(context.getBean("applicationTaskExecutor"));
                    assertThat(output).doesNotContain("WARN");
                });
    }

    @Test
    void aGroupsBacklogIsNotInTheQueueOfBootsExecutor() {
        db("limit=1").run(context -> {
            TaskGroup db = pool(context, "application").group("db");
            db.pause();
            db.execute(() -> {});
            assertThat(context.getBean("applicationTaskExecutor", ThreadPoolTaskExecutor.class)
                            .getQueueSize())
                    .isZero();
            db.resume();
        });
    }

    @Test
    void aGroupsLimitComesOnTopOfBootsEightThreads() {
        db("limit=20").run(context -> {
            var pool = pool(context, "application");
            var end = new CompletableFuture<Void>();
            try {
                for (int i = 0; i < 30; i++) {
                    pool.execute(end::join);
                    pool.group("db").execute(end::join);
                }
                until(() -> pool.group("db").running() == 20 && pool.stats().busyThreads() == 28);
                assertThat(pool.stats().queued()).isEqualTo(32);
            } finally {
                end.complete(null);
            }
        });
    }

    @Test
    void anExecutorOfTheApplicationsKeepsItsNameFromAGroup() {
        Executor own = Runnable::run;
        db("limit=2")
                .withBean("db", Executor.class, () -> own)
                .run(context -> assertThat(BeanFactoryAnnotationUtils.qualifiedBeanOfType(
                                context.getBeanFactory(), Executor.class, "db"))
                        .isSameAs(own));
    }

    @Test
    void aLimitThatTheChosenMaximumCannotGiveIsWarnedOf(CapturedOutput output) {
        db("limit=50")
                .withPropertyValues("millrace.pools.application.max-threads=8")
                .run(context -> assertThat(output)
                        .contains("groups.db has a limit of 50", "Raise millrace.pools.application.max-threads"));
    }

    @Test
    void aGroupOfVirtualThreadsNeedsJava21() {
        db("virtual-threads=true").run(context -> {
            if (Runtime.version().feature() < 21) {
                assertThat(context).getFailure().hasStackTraceContaining(DB + "virtual-threads");
            } else {
                assertThat(pool(context, "application")
                                .group("db")
                                .submit(() -> Thread.currentThread().toString())
                                .get())
                        .startsWith("VirtualThread");
            }
        });
    }
}
