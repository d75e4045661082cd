package io.millrace.micrometer;

import io.millrace.Finding;
import io.millrace.PoolStats;
import io.millrace.Priority;
import io.millrace.TaskPool;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.function.DoubleSupplier;
import java.util.function.ToLongFunction;

/** The meters that are read from a pool when they are published, and so cost its tasks nothing. */
final class Readings {
    /** Long enough for one diagnosis to serve all the gauges of one scrape. */
    private static final long DIAGNOSIS_FRESH_NANOS = 500_000_000;

    private static final String TASKS = "tasks";
    private static final String THREADS = "threads";

    private final TaskPool pool;
    private final Meters meters;
    private List<Finding.Kind> found = List.of();
    private long diagnosedAt = System.nanoTime() - DIAGNOSIS_FRESH_NANOS;

    private Readings(TaskPool pool, Meters meters) {
        this.pool = pool;
        this.meters = meters;
    }

    static void register(TaskPool pool, Meters meters) {
        Readings readings = new Readings(pool, meters);
        readings.standard();
        readings.threadsAndQueues();
        readings.outcomes();
        readings.findings();
    }

    static String tag(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }

    private DoubleSupplier stat(ToLongFunction<PoolStats> figure) {
        return () -> (double) figure.applyAsLong(pool.stats());
    }

    private void standard() {
        // First of all, because TaskPoolMetrics tells from this meter whether a name is taken.
        meters.gauge("executor.active", THREADS, "Workers that are in a task", stat(PoolStats::busyThreads));
        meters.gauge("executor.pool.size", THREADS, "Workers", stat(PoolStats::threads));
        meters.gauge(
                "executor.pool.core",
                THREADS,
                "The fewest workers",
                () -> pool.config().minThreads());
        meters.gauge(
                "executor.pool.max",
                THREADS,
                "The most workers",
                () -> pool.config().maxThreads());
        meters.gauge("executor.queued", TASKS, "Tasks that wait to start", stat(PoolStats::queued));
        meters.gauge("executor.queue.remaining", TASKS, "Room left in the fullest queue", stat(this::roomLeft));
        // As the JDK's pools do, it counts a task that threw.
        meters.total(
                "executor.completed",
                TASKS,
                "Tasks that ran to their end",
                stat(stats -> stats.completed() + stats.failed()));
        meters.total("executor.steals", null, "Tasks that one worker took from another", stat(PoolStats::steals));
    }

    private long roomLeft(PoolStats stats) {
        OptionalInt capacity = pool.config().queueCapacity();
        long fullest =
                Arrays.stream(Priority.values()).mapToLong(stats::queued).max().orElse(0);
        return Math.max(0, capacity.orElse(Integer.MAX_VALUE) - fullest);
    }

    private void threadsAndQueues() {
        meters.gauge(
                "millrace.blocked", THREADS, "Busy workers that are not computing", stat(PoolStats::blockedThreads));
        meters.total("millrace.started", THREADS, "Workers ever started", stat(PoolStats::threadsStarted));
        for (Priority priority : Priority.values()) {
            meters.gauge(
                    "millrace.queued",
                    TASKS,
                    "Tasks of one priority that wait to start",
                    stat(stats -> stats.queued(priority)),
                    "priority",
                    tag(priority));
        }
        meters.timeGauge(
                "millrace.oldest.wait",
                "How long the oldest waiting task has waited",
                stat(stats -> stats.oldestWait().toNanos()));
        meters.gauge("millrace.timers.pending", null, "Timers not yet due", stat(PoolStats::pendingTimers));
        meters.gauge("millrace.paused", null, "1 while the pool is paused", () -> pool.isPaused() ? 1 : 0);
    }

    private void outcomes() {
        meters.total("millrace.accepted", TASKS, "Submissions not refused", stat(PoolStats::accepted));
        meters.total("millrace.ran.in.caller", TASKS, "Tasks that their submitter ran", stat(PoolStats::ranInCaller));
        outcome("completed", PoolStats::completed);
        outcome("failed", PoolStats::failed);
        outcome("cancelled", PoolStats::cancelled);
        outcome("expired", PoolStats::expired);
        outcome("shed", PoolStats::shed);
        outcome("dropped", PoolStats::dropped);
        outcome("handed_back", PoolStats::handedBack);
    }

    private void outcome(String outcome, ToLongFunction<PoolStats> count) {
        meters.total("millrace.ended", TASKS, "Accepted tasks by how they ended", stat(count), "outcome", outcome);
    }

    private void findings() {
        for (Finding.Kind kind : Finding.Kind.values()) {
            meters.gauge(
                    "millrace.findings",
                    null,
                    "What the pool's diagnosis finds now",
                    () -> count(kind),
                    "kind",
                    tag(kind),
                    "severity",
                    tag(kind.severity()));
        }
    }

    private synchronized double count(Finding.Kind kind) {
        if (System.nanoTime() - diagnosedAt >= DIAGNOSIS_FRESH_NANOS) {
            found = pool.diagnose().findings().stream().map(Finding::kind).toList();
            diagnosedAt = System.nanoTime();
        }
        return (double) found.stream().filter(kind::equals).count();
    }
}
