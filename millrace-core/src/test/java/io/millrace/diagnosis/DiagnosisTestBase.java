package io.millrace.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Finding;
import io.millrace.PoolBuilder;
import io.millrace.TaskPool;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Pools whose diagnosis works on a short timescale, and ways to wait for what it finds. */
abstract class DiagnosisTestBase {
    static final Duration WINDOW = Duration.ofMillis(200);

    @RegisterExtension
    final Pools pools = new Pools();

    TaskPool pool(Consumer<PoolBuilder> settings) {
        return pools.create(b -> settings.accept(b.diagnosisWindow(WINDOW).slowTaskThreshold(WINDOW)));
    }

    static Finding awaitFinding(TaskPool pool, Finding.Kind kind) {
        return awaitFinding(pool, kind, () -> {});
    }

    /** Runs {@code meanwhile} before each look. */
    static Finding awaitFinding(TaskPool pool, Finding.Kind kind, Runnable meanwhile) {
        AtomicReference<Finding> found = new AtomicReference<>();
        Waits.until("a finding of " + kind, () -> {
            meanwhile.run();
            pool.diagnose().findings().stream()
                    .filter(finding -> finding.kind() == kind)
                    .findFirst()
                    .ifPresent(found::set);
            return found.get() != null;
        });
        Finding finding = found.get();
        assertThat(finding.remedy()).isNotBlank();
        assertThat(finding.evidence()).isNotEmpty();
        assertThat(finding.toString()).contains(finding.summary(), finding.remedy());
        return finding;
    }

    /** Looks for longer than any rule needs. */
    static void neverFinds(TaskPool pool, Finding.Kind kind, Runnable meanwhile) {
        Waits.stays(WINDOW.multipliedBy(3).dividedBy(2), () -> {
            meanwhile.run();
            assertThat(pool.diagnose().findings()).noneMatch(finding -> finding.kind() == kind);
        });
    }

    static void neverFinds(TaskPool pool, Finding.Kind kind) {
        neverFinds(pool, kind, () -> {});
    }

    static void staysHealthy(TaskPool pool) {
        Waits.stays(
                WINDOW.multipliedBy(3).dividedBy(2),
                () -> assertThat(pool.diagnose().findings()).isEmpty());
    }

    static void awaitHealthy(TaskPool pool) {
        Waits.until("a healthy pool", () -> pool.diagnose().isHealthy());
    }

    static Runnable sleeping(long millis) {
        return () -> LockSupport.parkNanos(millis * 1_000_000);
    }

    static void compute(long nanos) {
        for (long start = System.nanoTime(); System.nanoTime() - start < nanos; ) {
            Thread.onSpinWait();
        }
    }
}
