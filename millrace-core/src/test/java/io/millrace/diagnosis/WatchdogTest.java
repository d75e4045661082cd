package io.millrace.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.millrace.Finding;
import io.millrace.Subscription;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.LogRecord;
import org.junit.jupiter.api.Test;

/** Findings that come unasked: the log of a stall, and subscriptions. */
class WatchdogTest extends DiagnosisTestBase {
    private List<String> stallLogs() {
        return pools.logs().stream()
                .map(LogRecord::getMessage)
                .filter(message -> message.contains("no progress"))
                .toList();
    }

    private Gate stall(TaskPool pool) {
        Gate gate = pools.occupy(pool, 1);
        pool.execute(() -> {});
        return gate;
    }

    @Test
    void aStallIsLoggedOnceAnEpisode() {
        TaskPool pool = pool(b -> b.threads(1));
        for (int episode = 1; episode <= 2; episode++) {
            int expected = episode;
            Gate gate = stall(pool);
            Waits.until("the log", () -> stallLogs().size() >= expected);
            Waits.stays(WINDOW.multipliedBy(2), () -> assertThat(stallLogs()).hasSize(expected));
            gate.open();
            Pools.awaitIdle(pool);
        }
        assertThat(stallLogs().get(0)).contains(pool.config().name(), "ALL_THREADS_BLOCKED", "Gate.run", "Remedy");
    }

    @Test
    void nothingIsLoggedIfNoWorkWaitsOrTheLogIsOff() {
        pools.occupy(pool(b -> b.threads(1)), 1);
        stall(pool(b -> b.threads(1).logStalls(false)));
        Waits.stays(WINDOW.multipliedBy(2), () -> assertThat(stallLogs()).isEmpty());
    }

    @Test
    void aForgottenPauseIsLogged() {
        TaskPool pool = pool(b -> {});
        pool.pause();
        pool.execute(() -> {});
        Waits.until("the log", () -> !stallLogs().isEmpty());
        assertThat(stallLogs().get(0)).contains("PAUSED_WITH_WORK");
    }

    @Test
    void theQuietPeriodHoldsBackRepeatsButNotOtherSubjects() {
        TaskPool pool = pool(b -> b.threads(2));
        List<Finding> quiet = new CopyOnWriteArrayList<>();
        AtomicInteger loud = new AtomicInteger();
        pool.onFinding(Duration.ofHours(1), quiet::add);
        Subscription subscription = pool.onFinding(Duration.ZERO, finding -> loud.incrementAndGet());
        pools.occupy(pool.withName("first"), 1);
        Waits.until("repeats", () -> loud.get() >= 3);
        subscription.close();
        int toldBeforeClose = loud.get();
        pools.occupy(pool.withName("second"), 1);
        Waits.until("the second subject", () -> quiet.size() >= 2);
        assertThat(quiet).extracting(Finding::subject).containsExactly("first", "second");
        assertThat(loud.get()).isLessThanOrEqualTo(toldBeforeClose + 1);
    }

    @Test
    void aSubscriberThatThrowsIsLoggedAndTheNextIsStillTold() {
        TaskPool pool = pool(b -> {});
        AtomicInteger told = new AtomicInteger();
        pool.onFinding(Duration.ofHours(1), finding -> {
            throw new IllegalStateException("pager is down");
        });
        pool.onFinding(Duration.ofHours(1), finding -> told.incrementAndGet());
        pools.occupy(pool, 1);
        Waits.until("the second subscriber", () -> told.get() == 1);
        assertThat(pools.logs()).anyMatch(log -> log.getThrown() instanceof IllegalStateException);
    }

    @Test
    void aSubscriberThatBlocksHoldsUpNeitherGrowthNorTimersNorDiagnose() {
        TaskPool pool = pool(b -> {});
        Gate subscriber = pools.gate();
        pool.onFinding(Duration.ZERO, finding -> subscriber.run());
        pools.occupy(pool, 1);
        subscriber.awaitArrivals(1);
        pools.occupy(pool, Pools.CORES + 2);
        Waits.result(pool.schedule(() -> {}, Duration.ofMillis(1)));
        assertThat(pool.diagnose().isHealthy()).isFalse();
    }

    @Test
    void aSubscriberMayStopAndCloseThePool() {
        TaskPool pool = pool(b -> {});
        pool.onFinding(Duration.ZERO, finding -> {
            pool.shutdownNow();
            pool.close();
        });
        pools.occupy(pool, 1);
        Waits.until("termination", pool::isTerminated);
    }

    @Test
    void anIdlePoolWithASubscriberKeepsNoThreadAndWatchesAgainWhenUsed() {
        TaskPool pool = pool(b -> b.keepAlive(Duration.ofMillis(1)));
        List<Finding> told = new CopyOnWriteArrayList<>();
        pool.onFinding(Duration.ZERO, told::add);
        Waits.result(pool.submit(() -> {}));
        Waits.until("no thread is left", () -> Pools.threadsOf(pool).isEmpty());
        pools.occupy(pool.withName("later"), 1);
        Waits.until(
                "a finding",
                () -> told.stream().anyMatch(finding -> finding.subject().equals("later")));
    }

    @Test
    void badSettingsAreNamed() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TaskPool.builder("x").diagnosisWindow(Duration.ofMillis(99)))
                .withMessage("diagnosisWindow is 99ms, but must be from 100ms to 600s");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TaskPool.builder("x").slowTaskThreshold(Duration.ZERO))
                .withMessageContaining("slowTaskThreshold");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pools.create().onFinding(Duration.ofSeconds(-1), finding -> {}))
                .withMessageContaining("quietPeriod");
    }
}
