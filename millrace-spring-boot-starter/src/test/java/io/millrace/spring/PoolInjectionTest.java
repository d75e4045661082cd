package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.pool;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Qualifier;

class PoolInjectionTest {
    record Content(
            Optional<ExecutorService> optional,
            ObjectProvider<ScheduledExecutorService> provider,
            List<ExecutorService> list,
            Map<String, Executor> map) {}

    static class ContentField {
        @Autowired(required = false)
        @Nullable
        ScheduledExecutorService timers;

        @Autowired
        Executor[] array = {};
    }

    record Asking(
            ExecutorService required,
            Optional<TaskPool> optional,
            ObjectProvider<TaskPool> provider,
            List<TaskPool> list,
            @Qualifier("reports") Optional<ExecutorService> named) {}

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whatCanDoWithoutAnExecutorGetsNoPool(boolean starter) {
        app("millrace.enabled=" + starter)
                .withBean(Content.class)
                .withBean(ContentField.class)
                .run(context -> {
                    Content content = context.getBean(Content.class);
                    assertThat(content.optional()).isEmpty();
                    assertThat(content.provider().getIfAvailable()).isNull();
                    assertThat(content.list()).isEmpty();
                    assertThat(content.map()).containsOnlyKeys("applicationTaskExecutor", "taskScheduler");
                    assertThat(context.getBean(ContentField.class).array).hasSize(2);
                    assertThat(context.getBean(ContentField.class).timers).isNull();
                });
    }

    @Test
    void whatAsksForAPoolOrNeedsOneGetsIt() {
        app("millrace.pools.reports.max-threads=1").withBean(Asking.class).run(context -> {
            Asking asking = context.getBean(Asking.class);
            TaskPool application = pool(context, "application");
            assertThat(asking.required()).isSameAs(application);
            assertThat(asking.optional()).containsSame(application);
            assertThat(asking.provider().getIfAvailable()).isSameAs(application);
            assertThat(asking.list()).contains(application);
            assertThat(asking.named()).containsSame(pool(context, "reports"));
        });
    }
}
