package io.millrace.diagnosis;

import static io.millrace.Finding.Kind.LEAKED_POOLS;
import static io.millrace.Finding.Kind.PAUSED_WITH_WORK;
import static io.millrace.Finding.Kind.PERIODIC_TASK_DIED;
import static io.millrace.Finding.Kind.SHUTDOWN_STUCK;
import static io.millrace.Finding.Kind.TASKS_FAILING;
import static io.millrace.Finding.Kind.WORK_AFTER_SHUTDOWN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Finding;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Each finding about pausing and shutting down, caused for real, beside the case that looks like it and is not. */
class LifeFindingsTest extends DiagnosisTestBase {
    @Test
    void aPausedPoolIsHealthyUntilItIsGivenWork() {
        TaskPool pool = pool(b -> {});
        pool.pause();
        assertThat(pool.diagnose().findings()).isEmpty();
        pool.execute(() -> {});
        assertThat(pool.diagnose().findings()).extracting(Finding::kind).containsExactly(PAUSED_WITH_WORK);
        pool.resume();
        awaitHealthy(pool);
    }

    @Test
    void aClosedPoolIsHealthyUntilItIsGivenWork() {
        TaskPool pool = pool(b -> b.diagnosisWindow(Duration.ofMinutes(10)));
        pool.close();
        assertThat(pool.diagnose().findings()).isEmpty();
        assertThatThrownBy(() -> pool.execute(() -> {})).isInstanceOf(TaskRejectedException.class);
        assertThat(pool.diagnose().findings()).extracting(Finding::kind).containsExactly(WORK_AFTER_SHUTDOWN);
    }

    @Test
    void aShutdownThatDoesNotEndNamesTheTasksThatHoldItUp() {
        TaskPool pool = pool(b -> {});
        Gate gate = pools.gate();
        pool.asLongLived().withName("poller").execute(gate::runIgnoringInterrupts);
        gate.awaitArrivals(1);
        pool.shutdown();
        Finding draining = awaitFinding(pool, SHUTDOWN_STUCK);
        assertThat(draining.threads().get(0).taskName()).contains("poller");
        assertThat(draining.remedy()).contains("shutdownWithin");
        pool.shutdownNow();
        assertThat(awaitFinding(pool, SHUTDOWN_STUCK).remedy()).contains("ignore");
        gate.open();
        awaitHealthy(pool);
    }

    @Test
    void aSubscriberHearsOfATimerThatHoldsUpAShutdown() {
        TaskPool pool = pool(b -> {});
        CompletableFuture<Finding> told = new CompletableFuture<>();
        pool.onFinding(Duration.ZERO, told::complete);
        pool.schedule(() -> {}, Duration.ofHours(1));
        pool.shutdown();
        assertThat(Waits.result(told).summary()).contains("1 timer not yet due");
        assertThat(Waits.result(told).poolName()).isEqualTo(pool.config().name());
    }

    @Test
    void aDeadScheduleIsReportedUntilItIsScheduledAgainOrCancelled() {
        TaskPool pool = pool(b -> b.onFailure(expected -> {}));
        Submitter heartbeat = pool.withName("heartbeat");
        Runnable failing = () -> {
            throw new IllegalStateException("no\r\n  pulse\u001b");
        };
        Future<?> first = heartbeat.scheduleAtFixedRate(failing, Duration.ZERO, Duration.ofHours(1));
        assertThat(awaitFinding(pool, PERIODIC_TASK_DIED).summary()).contains("'heartbeat'", "no pulse\\u001b");
        Waits.stays(
                WINDOW.multipliedBy(2),
                () -> assertThat(pool.diagnose().isHealthy()).isFalse());
        first.cancel(false);
        awaitHealthy(pool);

        heartbeat.scheduleAtFixedRate(failing, Duration.ZERO, Duration.ofHours(1));
        awaitFinding(pool, PERIODIC_TASK_DIED);
        heartbeat.scheduleAtFixedRate(() -> {}, Duration.ofHours(1), Duration.ofHours(1));
        awaitHealthy(pool);
    }

    @Test
    void anExceptionWhoseMessageThrowsIsStillCounted() {
        TaskPool pool = pool(b -> b.onFailure(expected -> {}));
        Runnable failing = () -> {
            throw new IllegalStateException() {
                private static final long serialVersionUID = 1L;

                @Override
                public String getMessage() {
                    throw new UnsupportedOperationException();
                }
            };
        };
        assertThat(awaitFinding(pool, TASKS_FAILING, () -> pool.execute(failing))
                        .summary())
                .endsWith(" threw.");
    }

    @Test
    void poolsHaveLeakedOnlyWhileTheyAreOpen() {
        String name = Pools.uniqueName() + " of the leak";
        List<TaskPool> all =
                Stream.generate(() -> TaskPool.builder(name).build()).limit(20).toList();
        assertThat(awaitFinding(all.get(0), LEAKED_POOLS).summary()).contains("20 pools", "LifeFindingsTest");
        all.subList(1, 10).forEach(TaskPool::close);
        all.subList(10, 20).forEach(TaskPool::shutdownNow);
        assertThat(all.get(0).diagnose().findings()).isEmpty();
        all.forEach(TaskPool::close);
    }

    @Test
    void aDrainThatIsGettingOnIsHealthy() {
        TaskPool pool = pool(b -> b.threads(1).slowTaskThreshold(Duration.ofSeconds(30)));
        for (int i = 0; i < 20_000; i++) {
            pool.execute(sleeping(1));
        }
        pool.shutdown();
        neverFinds(pool, SHUTDOWN_STUCK);
        pool.shutdownNow();
    }
}
