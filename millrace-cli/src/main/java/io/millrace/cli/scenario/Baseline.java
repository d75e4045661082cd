package io.millrace.cli.scenario;

import io.millrace.Overflow;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The pool that the user has today: a {@code ThreadPoolExecutor}'s arguments, or code that makes any executor.
 *
 * @param queueCapacity {@link #UNBOUNDED} for no limit
 * @param code a class, or {@code Class#method}; the other components then mean nothing
 */
public record Baseline(
        int coreThreads,
        int maxThreads,
        int queueCapacity,
        long keepAlive,
        String whenFull,
        @Nullable String code) {
    /** A queue with no limit. */
    public static final int UNBOUNDED = Integer.MAX_VALUE;

    private static final String EXAMPLE = "threads=200, or core-threads=8,max-threads=64,queue-capacity=100";

    enum Key {
        THREADS,
        CORE_THREADS,
        MAX_THREADS,
        QUEUE_CAPACITY,
        KEEP_ALIVE,
        WHEN_FULL,
        CODE
    }

    /** What the JDK and Spring call the same things. */
    private static final Map<Key, List<String>> OTHER_NAMES = Map.of(
            Key.CORE_THREADS, List.of("core", "core-size", "core-pool-size", "min-threads"),
            Key.MAX_THREADS, List.of("max", "max-size", "max-pool-size", "maximum-pool-size"),
            Key.QUEUE_CAPACITY, List.of("queue"),
            Key.KEEP_ALIVE, List.of("keep-alive-time"));

    /** Reads a flag's value: {@code key=value} pairs, a number of threads, or the name of the user's code. */
    public static Baseline parse(String text) {
        if (!text.contains("=")) {
            return of(Map.of(text.strip().matches("\\d.*") ? Key.THREADS : Key.CODE, text));
        }
        Map<Key, String> values = new EnumMap<>(Key.class);
        for (String pair : text.strip().replaceAll("\\h*=\\h*", "=").split("[,;\\h]+(?=[\\w-]+=)", -1)) {
            String[] sides = pair.split("=", -1);
            if (sides.length != 2) {
                throw BadValue.of(pair, "key=value, as in " + EXAMPLE);
            }
            Key key = key(sides[0]);
            if (values.put(key, sides[1]) != null) {
                throw new BadValue(Values.word(key) + " is given twice; expected it once");
            }
        }
        return of(values);
    }

    private static Key key(String written) {
        return OTHER_NAMES.entrySet().stream()
                .filter(names -> names.getValue().stream().anyMatch(name -> Values.sameWord(name, written)))
                .map(Map.Entry::getKey)
                .findAny()
                .orElseGet(() -> Values.choice(written, Key.class));
    }

    /** What is left out is as in the JDK's {@code Executors}. */
    static Baseline of(Map<Key, String> values) {
        String code = values.get(Key.CODE);
        if (code != null) {
            if (values.size() > 1 || code.isBlank()) {
                throw new BadValue("code makes the whole pool; expected a class or Class#method, and no other key");
            }
            return new Baseline(0, 0, 0, 0, "", code.strip().replace("::", "#"));
        }
        Optional<Integer> both = threads(values, Key.THREADS, 1);
        int core = threads(values, Key.CORE_THREADS, 0)
                .or(() -> both)
                .orElseThrow(() -> new BadValue("the pool has no size; expected " + EXAMPLE));
        int max = threads(values, Key.MAX_THREADS, Math.max(1, core))
                .or(() -> both)
                .orElse(core);
        if (max < Math.max(1, core)) {
            throw new BadValue(
                    "the pool may have " + max + " threads; expected a max-threads of at least " + Math.max(1, core));
        }
        String capacity = values.getOrDefault(Key.QUEUE_CAPACITY, "unbounded");
        return new Baseline(
                core,
                max,
                Values.sameWord(capacity, "unbounded") ? UNBOUNDED : Values.count(capacity, 0, UNBOUNDED),
                Values.time(values.getOrDefault(Key.KEEP_ALIVE, "60s")),
                PoolSettings.overflow(values.getOrDefault(Key.WHEN_FULL, "reject"))
                        .toString(),
                null);
    }

    /** Returns what a submission does when the queue is full. */
    public Overflow overflow() {
        return Overflow.parse(whenFull);
    }

    private static Optional<Integer> threads(Map<Key, String> values, Key key, int least) {
        try {
            return Optional.ofNullable(values.get(key))
                    .map(text -> Values.count(text, least, PoolSettings.MAX_THREADS));
        } catch (BadValue e) {
            throw new BadValue(Values.word(key) + ": " + e.getMessage());
        }
    }

    @Override
    public String toString() {
        if (code != null) {
            return code;
        }
        return "ThreadPoolExecutor, " + new Range(coreThreads, maxThreads) + " threads, "
                + (queueCapacity == UNBOUNDED
                        ? "unbounded queue"
                        : "queue of " + queueCapacity + ", when-full " + whenFull.replace("()", ""));
    }
}
