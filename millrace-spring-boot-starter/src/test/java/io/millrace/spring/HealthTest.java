package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.hold;
import static io.millrace.spring.Apps.pool;
import static io.millrace.spring.Apps.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.TaskPool;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

class HealthTest {
    private static final String INDICATOR = "millraceHealthIndicator";

    private static ApplicationContextRunner watchful(int threads) {
        return app(
                "millrace.shutdown-grace=0s",
                "millrace.pools.application.max-threads=" + threads,
                "millrace.pools.application.log-stalls=false",
                "millrace.pools.application.slow-task-threshold=10ms",
                "millrace.pools.application.diagnosis-window=1s");
    }

    /** As text, since the class differs between Boot 3 and 4. */
    private static String health(ApplicationContext context) throws ReflectiveOperationException {
        Object indicator = context.getBean(INDICATOR);
        return indicator.getClass().getMethod("health").invoke(indicator).toString();
    }

    @Test
    void aPoolWhoseThreadsAllWaitIsShownButUp() {
        CompletableFuture<Void> release = new CompletableFuture<>();
        watchful(2).run(context -> {
            assertThat(health(context)).startsWith("UP").contains("application={status=UP, findings=[]}");
            hold(context, 5, release);
            until(() -> health(context).contains("all-threads-blocked"));
            assertThat(health(context)).startsWith("UP").contains("Work.async");
            release.complete(null);
        });
    }

    @Test
    void aDeadlockIsDownOnlyOnceItHasEveryWorker() {
        ReentrantLock one = new ReentrantLock();
        ReentrantLock other = new ReentrantLock();
        Phaser both = new Phaser(2);
        watchful(3).run(context -> {
            TaskPool pool = pool(context, "application");
            pool.submit(() -> lock(one, both, other));
            pool.submit(() -> lock(other, both, one));
            until(() -> health(context).contains("deadlock"));
            assertThat(health(context)).startsWith("UP");

            pool.submit(() -> lock(new ReentrantLock(), new Phaser(1), one));
            until(() -> health(context).startsWith("DOWN"));
        });
    }

    private static void lock(ReentrantLock first, Phaser holding, ReentrantLock second) {
        first.lock();
        try {
            holding.arriveAndAwaitAdvance();
            second.lockInterruptibly();
            second.unlock();
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        } finally {
            first.unlock();
        }
    }

    @Test
    void aPoolThatWasShutDownIsDownOnlyIfItIsStillGivenWork() {
        watchful(1).run(context -> {
            TaskPool pool = pool(context, "application");
            pool.close();
            assertThat(health(context)).startsWith("UP");
            until(() -> {
                assertThatThrownBy(() -> pool.execute(() -> {})).isInstanceOf(RejectedExecutionException.class);
                return health(context).startsWith("DOWN");
            });
        });
    }

    @Test
    void itCanBeTurnedOff() {
        for (String property : new String[] {"millrace", "defaults"}) {
            app("management.health." + property + ".enabled=false")
                    .run(context -> assertThat(context).doesNotHaveBean(INDICATOR));
        }
    }
}
