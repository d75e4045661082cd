package io.millrace.cli.scenario;

import static java.util.stream.Collectors.joining;

import io.millrace.GroupBuilder;
import io.millrace.GroupConfig;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * One group of the pool under test, with its settings as the user wrote them.
 *
 * @param classes the names of the classes whose tasks go to it
 */
public record GroupSettings(String name, Map<Key, String> values, List<String> classes) {
    /** The highest limit. A group on virtual threads may pass the most threads that a pool can have. */
    public static final int MAX_LIMIT = 100_000;

    /** The most groups in a scenario, since each needs a class. */
    static final int MAX_GROUPS = Workload.MAX_CLASSES;

    private static final int MAX_WEIGHT = 1_000_000;
    private static final int MAX_STARTS = 10_000_000;

    /** The settings. */
    public enum Key {
        LIMIT,
        LIMIT_PER_TENANT,
        RATE,
        WEIGHT,
        QUEUE_CAPACITY,
        WHEN_FULL,
        VIRTUAL_THREADS
    }

    /** Returns a group with no settings. */
    public static GroupSettings of(String name, List<String> classes) {
        return new GroupSettings(name, Map.of(), classes);
    }

    /** Returns these settings and one more, or throws {@link BadValue} if the value is not allowed. */
    public GroupSettings with(Key key, String value) {
        apply(key, value, builder());
        Map<Key, String> changed = new EnumMap<>(Key.class);
        changed.putAll(values);
        changed.put(key, Values.tidy(value));
        return new GroupSettings(name, changed, classes);
    }

    /** Returns these settings with a fixed limit. */
    public GroupSettings withLimit(int tasks) {
        return with(Key.LIMIT, String.valueOf(tasks));
    }

    GroupSettings withClasses(List<String> members) {
        return new GroupSettings(name, values, members);
    }

    /** Returns true if this class's tasks go to it. */
    public boolean holds(TaskClass type) {
        return classes.contains(type.name());
    }

    /** Puts the settings on a builder. */
    public void applyTo(GroupBuilder builder) {
        values.forEach((key, value) -> apply(key, value, builder));
    }

    /** Returns the settings as the pool understands them. */
    public GroupConfig config() {
        GroupBuilder builder = builder();
        applyTo(builder);
        return builder.toConfig();
    }

    private static GroupBuilder builder() {
        return GroupConfig.defaults("check").toBuilder();
    }

    private static void apply(Key key, String value, GroupBuilder builder) {
        switch (key) {
            case LIMIT -> applyLimit(Range.parse(value, 1, MAX_LIMIT), builder);
            case LIMIT_PER_TENANT -> builder.limitPerTenant(Values.count(value, 1, MAX_LIMIT));
            case RATE -> applyRate(value, builder);
            case WEIGHT -> builder.weight(Values.count(value, 1, MAX_WEIGHT));
            case QUEUE_CAPACITY -> builder.queueCapacity(Values.count(value, 0, Workload.MAX_TASKS));
            case WHEN_FULL -> builder.whenFull(PoolSettings.overflow(value));
            case VIRTUAL_THREADS -> applyVirtualThreads(Values.yesOrNo(value), builder);
        }
    }

    private static void applyLimit(Range limit, GroupBuilder builder) {
        if (limit.least() == limit.most()) {
            builder.limit(limit.most());
        } else {
            builder.adaptiveLimit(limit.least(), limit.most());
        }
    }

    /** Reads {@code 50}, which is in a second, {@code 600/min} or {@code 5 per 100ms}. */
    private static void applyRate(String value, GroupBuilder builder) {
        String[] parts = Values.tidy(value).split(" ?(/|\\bper\\b)(?! ?core) ?", 2);
        String span = parts.length == 1 ? "s" : parts[1];
        try {
            builder.rate(
                    Values.count(parts[0], 1, MAX_STARTS),
                    Duration.ofNanos(Values.positiveTime(span.matches("\\p{L}+") ? "1" + span : span)));
        } catch (BadValue e) {
            throw BadValue.of(value, "a whole number of starts in a time of up to 1h, such as 50/s or 5 per 100ms");
        }
    }

    private static void applyVirtualThreads(boolean wanted, GroupBuilder builder) {
        try {
            if (wanted) {
                builder.virtualThreads();
            }
        } catch (UnsupportedOperationException tooOld) {
            throw new BadValue("they need JDK 21 or later, and this is "
                    + Runtime.version().feature() + "; set JAVA_HOME to a newer one");
        }
    }

    @Override
    public String toString() {
        return name
                + new TreeMap<>(values)
                        .entrySet().stream()
                                .map(setting -> Values.word(setting.getKey()) + " " + setting.getValue())
                                .collect(joining(", ", values.isEmpty() ? "" : " (", values.isEmpty() ? "" : ")"));
    }
}
