package io.millrace.cli.scenario;

import static java.util.Objects.requireNonNull;

import io.millrace.Overflow;
import io.millrace.Overflow.Kind;
import io.millrace.PoolBuilder;
import io.millrace.Sizing;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The settings that a scenario or flags give a pool, as the user wrote them. What is not given keeps its default. */
public record PoolSettings(Map<Setting, String> values, List<GroupSettings> groups) {
    /** No setting given. */
    public static final PoolSettings DEFAULTS = new PoolSettings(Map.of(), List.of());

    /** The most platform threads that any pool under test may have. */
    public static final int MAX_THREADS = 2_000;

    /** The settings. */
    public enum Setting {
        THREADS,
        MIN_THREADS,
        MAX_THREADS,
        FIXED_THREADS,
        QUEUE_CAPACITY,
        WHEN_FULL,
        SIZING,
        KEEP_ALIVE,
        AGING
    }

    /** Returns these settings and one more, or throws {@link BadValue} if the value is not allowed. */
    public PoolSettings with(Setting key, String value) {
        apply(key, value, TaskPool.builder("check"));
        Map<Setting, String> changed = new EnumMap<>(Setting.class);
        changed.putAll(values);
        if (key == Setting.THREADS) {
            // The later word on threads replaces the earlier, as on a builder.
            changed.keySet().removeAll(List.of(Setting.MIN_THREADS, Setting.MAX_THREADS));
        }
        changed.put(key, Values.tidy(value));
        return new PoolSettings(changed, groups);
    }

    /** Returns these settings with one back at its default. */
    public PoolSettings without(Setting key) {
        Map<Setting, String> changed = new EnumMap<>(Setting.class);
        changed.putAll(values);
        changed.remove(key);
        return new PoolSettings(changed, groups);
    }

    /** Returns these settings with other groups. */
    public PoolSettings withGroups(List<GroupSettings> others) {
        return new PoolSettings(values, others);
    }

    /** Returns these settings, or throws {@link BadValue} if they contradict each other. */
    public PoolSettings checked() {
        applyTo(TaskPool.builder("check"));
        return this;
    }

    /** Puts all but the groups on a builder, and returns it. */
    public PoolBuilder applyTo(PoolBuilder builder) {
        values.forEach((key, value) -> apply(key, value, builder));
        Optional<Integer> both = number(Setting.THREADS);
        Optional<Integer> givenMax = number(Setting.MAX_THREADS);
        Optional<Integer> givenMin = number(Setting.MIN_THREADS);
        int defaultMax = Math.min(MAX_THREADS, builder.toConfig().maxThreads());
        int max = givenMax.orElse(Math.max(both.orElse(defaultMax), givenMin.orElse(0)));
        int min = givenMin.orElse(Math.min(both.orElse(0), max));
        if (min > max) {
            throw new BadValue("min-threads is " + min + "; expected at most max-threads, which is " + max);
        }
        return builder.threads(min, max);
    }

    /** Returns a number of threads or the queue's capacity, if it was given. */
    public Optional<Integer> number(Setting key) {
        return Optional.ofNullable(values.get(key)).map(value -> parseNumber(key, value));
    }

    /** Returns what a submission does when the queue is full. */
    public Overflow whenFull() {
        return overflow(values.getOrDefault(Setting.WHEN_FULL, "block"));
    }

    private static void apply(Setting key, String value, PoolBuilder builder) {
        switch (key) {
            case THREADS, MIN_THREADS, MAX_THREADS, FIXED_THREADS -> parseNumber(key, value);
            case QUEUE_CAPACITY -> builder.queueCapacity(parseNumber(key, value));
            case WHEN_FULL -> builder.whenFull(overflow(value));
            case SIZING -> builder.sizing(sizing(value));
            case KEEP_ALIVE -> builder.keepAlive(Duration.ofNanos(Values.time(value)));
            case AGING -> builder.aging(Duration.ofNanos(Values.positiveTime(value)));
        }
    }

    private static int parseNumber(Setting key, String value) {
        return key == Setting.QUEUE_CAPACITY
                ? Values.count(value, 0, Workload.MAX_TASKS)
                : Values.count(value, key == Setting.MIN_THREADS ? 0 : 1, MAX_THREADS);
    }

    /** Only the policies whose outcome the submitter can see, and so count. */
    static Overflow overflow(String value) {
        return parsed(() -> Overflow.parse(Values.tidy(value)))
                .filter(policy ->
                        List.of(Kind.BLOCK, Kind.REJECT, Kind.CALLER_RUNS).contains(policy.kind()))
                .orElseThrow(() -> BadValue.of(value, "one of block, block(TIME), reject, caller-runs"));
    }

    private static Sizing sizing(String value) {
        // The marks are counts, which may be written as 10k.
        String[] words = Values.tidy(value).split("[:(), ]+", 4);
        if (words.length >= 3 && words[0].equals("watermarks")) {
            int low = Values.count(words[1], 0, Workload.MAX_TASKS - 1);
            String marks = low + " " + Values.count(words[2], low + 1, Workload.MAX_TASKS);
            String interval = words.length > 3 ? words[3].replace(")", "") : "";
            return sizing(value, ("watermarks " + marks + " " + interval).strip());
        }
        return sizing(value, Values.tidy(value));
    }

    private static Sizing sizing(String typed, String plain) {
        return parsed(() -> Sizing.parse(plain))
                .orElseThrow(() -> BadValue.of(typed, "adaptive, eager, when-queue-full or watermarks LOW HIGH"));
    }

    private static <T> Optional<T> parsed(Supplier<T> parser) {
        try {
            return Optional.of(parser.get());
        } catch (IllegalArgumentException refused) {
            return Optional.empty();
        }
    }

    @Override
    public String toString() {
        return values.isEmpty()
                ? "defaults"
                : Arrays.stream(Setting.values())
                        .filter(values::containsKey)
                        .map(key -> Values.word(key) + " " + requireNonNull(values.get(key)))
                        .collect(Collectors.joining(", "));
    }
}
