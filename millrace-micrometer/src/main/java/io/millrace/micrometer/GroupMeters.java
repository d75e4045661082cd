package io.millrace.micrometer;

import io.millrace.GroupConfig;
import io.millrace.PoolStats;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.TaskTiming;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.function.DoubleSupplier;
import java.util.function.ToLongFunction;

/**
 * One group's meters. They have names of their own, since the pool's include their figures and a sum must not count them
 * twice. Tenants are only counted, because there may be any number of them.
 */
final class GroupMeters {
    private static final String TASKS = "tasks";

    private final TaskPool pool;
    private final TaskGroup group;
    private final Buckets waits;
    private final Buckets runs;
    private final DoubleAdder secondsRun = new DoubleAdder();

    GroupMeters(TaskPool pool, TaskGroup group, Meters meters) {
        this.pool = pool;
        this.group = group;
        waits = new Buckets(meters, "millrace.group.waited", "A group's tasks that waited at most so many seconds");
        runs = new Buckets(meters, "millrace.group.ran", "A group's tasks that ran for at most so many seconds");
        meters.total("millrace.group.busy", "seconds", "The time that a group's tasks have run", secondsRun::sum);
        limits(meters);
        queue(meters);
        outcomes(meters);
    }

    void record(TaskTiming timing) {
        waits.record(timing.waitNanos(), timing.weight());
        runs.record(timing.runNanos(), timing.weight());
        secondsRun.add(timing.runNanos() / 1e9 * timing.weight());
    }

    private DoubleSupplier stat(ToLongFunction<PoolStats> figure) {
        return () -> (double) figure.applyAsLong(group.stats());
    }

    private void limits(Meters meters) {
        meters.gauge("millrace.group.running", TASKS, "Tasks that count against a group's limit", group::running);
        meters.gauge("millrace.group.limit", TASKS, "A group's limit now; NaN for none", this::limit);
        meters.gauge(
                "millrace.group.rate.limit", null, "The starts a second that a group allows; NaN for any", this::rate);
        meters.gauge(
                "millrace.group.weight",
                null,
                "A group's weight",
                () -> group.config().weight());
        meters.gauge("millrace.group.tenants", null, "Tenants with tasks that wait or run", group::activeTenants);
        meters.gauge("millrace.group.paused", null, "1 while a group is paused", () -> group.isPaused() ? 1 : 0);
    }

    private double limit() {
        OptionalInt limit = group.currentLimit();
        return limit.isPresent() ? limit.getAsInt() : Double.NaN;
    }

    private double rate() {
        GroupConfig config = group.config();
        return config.ratePeriod()
                .map(per -> config.rateStarts().orElseThrow() * 1e9 / TimeUnit.NANOSECONDS.convert(per))
                .orElse(Double.NaN);
    }

    private void queue(Meters meters) {
        meters.gauge("millrace.group.queued", TASKS, "A group's tasks that wait to start", stat(PoolStats::queued));
        meters.gauge("millrace.group.queue.usage", null, "How full a group's fullest queue is, where 1 is full", () -> {
            OptionalInt own = group.config().queueCapacity();
            return Readings.usage(
                    group.stats(), own.isPresent() ? own : pool.config().queueCapacity());
        });
        meters.timeGauge(
                "millrace.group.oldest.wait",
                "How long a group's oldest waiting task has waited",
                stat(stats -> stats.oldestWait().toNanos()));
    }

    private void outcomes(Meters meters) {
        meters.total("millrace.group.accepted", TASKS, "Submissions to a group not refused", stat(PoolStats::accepted));
        meters.total("millrace.group.refused", TASKS, "Submissions to a group refused", stat(PoolStats::rejected));
        Readings.OUTCOMES.forEach((outcome, count) -> meters.total(
                "millrace.group.ended", TASKS, "A group's tasks by how they ended", stat(count), "outcome", outcome));
    }
}
