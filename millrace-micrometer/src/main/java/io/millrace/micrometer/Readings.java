package io.millrace.micrometer;

import io.millrace.Finding;
import io.millrace.PoolStats;
import io.millrace.Priority;
import io.millrace.TaskPool;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.DoubleSupplier;
import java.util.function.ToLongFunction;

/** The meters that are read from a pool when they are published, and so cost its tasks nothing. */
final class Readings {
    static final Map<String, ToLongFunction<PoolStats>> OUTCOMES = Map.of(
            "completed", PoolStats::completed,
            "failed", PoolStats::failed,
            "cancelled", PoolStats::cancelled,
            "expired", PoolStats::expired,
            "shed", PoolStats::shed,
            "dropped", PoolStats::dropped,
            "handed_back", PoolStats::handedBack);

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
                () -> pool.config().maxConcurrency());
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
        return Math.max(0, pool.config().queueCapacity().orElse(Integer.MAX_VALUE) - fullest(stats));
    }

    /** Zero for a queue that has no capacity or no bound. */
    static double usage(PoolStats stats, OptionalInt capacity) {
        return capacity.orElse(0) == 0 ? 0 : (double) fullest(stats) / capacity.getAsInt();
    }

    /** Each priority has a queue of its own, and a group's tasks take no room in the pool's. */
    private static long fullest(PoolStats stats) {
        long fullest = 0;
        for (Priority priority : Priority.values()) {
            long inGroups = stats.groups().values().stream()
                    .mapToLong(group -> group.queued(priority))
                    .sum();
            fullest = Math.max(fullest, stats.queued(priority) - inGroups);
        }
        return fullest;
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
        meters.gauge(
                "millrace.queue.usage",
                null,
                "How full the fullest queue is, where 1 is full",
                () -> usage(pool.stats(), pool.config().queueCapacity()));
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
        OUTCOMES.forEach((outcome, count) -> meters.total(
                "millrace.ended", TASKS, "Accepted tasks by how they ended", stat(count), "outcome", outcome));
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
