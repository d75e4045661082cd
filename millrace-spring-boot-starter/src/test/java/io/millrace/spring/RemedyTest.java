package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.hold;
import static io.millrace.spring.Apps.pool;
import static io.millrace.spring.Apps.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Finding;
import io.millrace.TaskPool;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A remedy names the properties to set, and setting them helps. */
class RemedyTest {
    private static final String POOL = "millrace.pools.application.";

    @Test
    void bootsEightThreadsAreLiftedByThePropertiesThatTheRemedyNames() {
        CompletableFuture<Void> release = new CompletableFuture<>();
        app(POOL + "log-stalls=false", POOL + "slow-task-threshold=100ms", POOL + "diagnosis-window=100ms")
                .run(context -> {
                    TaskPool pool = pool(context, "application");
                    hold(context, 12, release);
                    until(() -> pool.diagnose().findings().stream()
                            .anyMatch(finding -> finding.kind() == Finding.Kind.ALL_THREADS_BLOCKED));
                    assertThat(pool.diagnose().findings().get(0).remedy())
                            .contains(POOL + "max-threads")
                            .doesNotContain("threads(min");
                    release.complete(null);
                });
        CompletableFuture<Void> releaseMore = new CompletableFuture<>();
        app(POOL + "max-threads=12").run(context -> {
            hold(context, 12, releaseMore);
            until(() -> pool(context, "application").stats().busyThreads() == 12);
            releaseMore.complete(null);
        });
    }
}
