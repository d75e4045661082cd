package io.millrace.micrometer;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.millrace.PoolObserver;
import io.millrace.Priority;
import io.millrace.Subscription;
import io.millrace.TaskGroup;
import io.millrace.TaskInfo;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.TaskTiming;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** One pool in one registry: the meters that its events feed, and the removal of them all. */
final class Binding implements PoolObserver {
    private final TaskPool pool;
    private final Meters meters;
    private final Timer run;
    private final Timer idle;
    private final Timer lateness;
    private final Map<Priority, Buckets> waits = new EnumMap<>(Priority.class);
    private final Map<Priority, Buckets> runs = new EnumMap<>(Priority.class);
    private final Map<Reason, Counter> refusals = new EnumMap<>(Reason.class);
    private final Map<String, GroupMeters> groups = new ConcurrentHashMap<>();
    private Subscription subscription = () -> {};
    private boolean removed;

    private Binding(TaskPool pool, Meters meters) {
        this.pool = pool;
        this.meters = meters;
        run = meters.timer("executor", "How long tasks ran");
        idle = meters.timer("executor.idle", "How long tasks waited to start");
        lateness = meters.timer("millrace.timer.lateness", "How long after their due time timers started");
        for (Priority priority : Priority.values()) {
            Meters own = meters.tagged("priority", Readings.tag(priority));
            waits.put(priority, new Buckets(own, "millrace.waited", "Tasks that waited at most so many seconds"));
            runs.put(priority, new Buckets(own, "millrace.ran", "Tasks that ran for at most so many seconds"));
        }
        for (Reason reason : Reason.values()) {
            refusals.put(
                    reason,
                    meters.counter("millrace.refused", "tasks", "Submissions refused", "reason", Readings.tag(reason)));
        }
    }

    static Binding start(TaskPool pool, MeterRegistry registry, Tags tags) {
        Meters meters = new Meters(registry, tags);
        Readings.register(pool, meters);
        Binding binding = new Binding(pool, meters);
        binding.subscription = pool.observe(binding);
        pool.groups().forEach(binding::onGroup);
        return binding;
    }

    @Override
    public void onTiming(TaskTiming timing) {
        run.record(timing.runNanos(), NANOSECONDS);
        idle.record(timing.waitNanos(), NANOSECONDS);
        if (timing.isTimer()) {
            lateness.record(timing.waitNanos(), NANOSECONDS);
        }
        requireNonNull(waits.get(timing.priority())).record(timing.waitNanos(), timing.weight());
        requireNonNull(runs.get(timing.priority())).record(timing.runNanos(), timing.weight());
        timing.groupName().map(groups::get).ifPresent(group -> group.record(timing));
    }

    @Override
    public synchronized void onGroup(TaskGroup group) {
        if (!removed) {
            groups.computeIfAbsent(group.name(), name -> new GroupMeters(pool, group, meters.tagged("group", name)));
        }
    }

    @Override
    public void onRefused(TaskInfo task, Reason reason) {
        requireNonNull(refusals.get(reason)).increment();
    }

    @Override
    public void onTerminated() {
        remove();
    }

    private synchronized void remove() {
        removed = true;
        meters.removeAll();
    }

    void close() {
        subscription.close();
        remove();
    }
}
