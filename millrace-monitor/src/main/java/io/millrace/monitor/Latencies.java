package io.millrace.monitor;

import io.millrace.Priority;
import io.millrace.TaskTiming;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;

/** One pool's recent times, by priority, by name and by group. Thread-safe. */
final class Latencies {
    static final int MOST_NAMES = 64;
    static final String OTHER = "(other)";

    private static final int LONGEST_NAME = 200;

    private final LongSupplier clock;
    private final long origin;
    private final Map<Priority, Window> byPriority = new EnumMap<>(Priority.class);
    private final Window timers = new Window();
    private final Window otherNames = new Window();

    private final Map<String, Window> byName = new HashMap<>();
    private final Map<String, Window> byGroup = new ConcurrentHashMap<>();
    private long sweptInSlot;

    /** Since the pool began. */
    record Totals(long tasks, long waitNanos) {
        static final Totals NONE = new Totals(0, 0);

        Totals plus(Totals other) {
            return new Totals(tasks + other.tasks, waitNanos + other.waitNanos);
        }
    }

    Latencies(LongSupplier clock) {
        this.clock = clock;
        origin = clock.getAsLong();
        for (Priority priority : Priority.values()) {
            byPriority.put(priority, new Window());
        }
    }

    void record(TaskTiming timing) {
        long slot = slotNumber();
        Objects.requireNonNull(byPriority.get(timing.priority())).record(timing, slot);
        windowOfName(timing, slot).record(timing, slot);
        timing.groupName().ifPresent(group -> windowOfGroup(group).record(timing, slot));
        if (timing.isTimer()) {
            timers.record(timing, slot);
        }
    }

    /** A name that has gone quiet gives up its place. */
    private synchronized Window windowOfName(TaskTiming timing, long slot) {
        if (slot > sweptInSlot) {
            sweptInSlot = slot;
            byName.values().removeIf(window -> window.isEmpty(slot));
        }
        String name = shortened(timing.taskName());
        return byName.size() < MOST_NAMES
                ? byName.computeIfAbsent(name, unused -> new Window())
                : byName.getOrDefault(name, otherNames);
    }

    static String shortened(String name) {
        return name.length() > LONGEST_NAME ? name.substring(0, LONGEST_NAME) : name;
    }

    private Window windowOfGroup(String group) {
        return byGroup.computeIfAbsent(group, unused -> new Window());
    }

    Totals totals() {
        return byPriority.values().stream().map(Window::totals).reduce(Totals.NONE, Totals::plus);
    }

    Totals totalsOf(String group) {
        return windowOfGroup(group).totals();
    }

    Latency ofGroup(String group) {
        return summarise(group, windowOfGroup(group));
    }

    Latency all() {
        return Window.summarise("all", byPriority.values(), slotNumber());
    }

    Latency timers() {
        return summarise("timers", timers);
    }

    List<Latency> byPriority() {
        return byPriority.entrySet().stream()
                .map(entry -> summarise(entry.getKey().name(), entry.getValue()))
                .toList();
    }

    List<Latency> byName() {
        Map<String, Window> named;
        synchronized (this) {
            named = Map.copyOf(byName);
        }
        List<Latency> all = new ArrayList<>(List.of(summarise(OTHER, otherNames)));
        named.forEach((name, window) -> all.add(summarise(name, window)));
        return all.stream()
                .filter(latency -> latency.tasks() > 0)
                .sorted(Comparator.comparingLong(Latency::tasks).reversed().thenComparing(Latency::group))
                .toList();
    }

    private Latency summarise(String group, Window window) {
        return Window.summarise(group, List.of(window), slotNumber());
    }

    private long slotNumber() {
        return (clock.getAsLong() - origin) / Window.SLOT_NANOS;
    }
}
