package io.millrace.testing;

import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import io.millrace.PoolConfig;
import io.millrace.Sizing;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Named settings, to give to {@link Pools#create(Consumer)}. */
public record Config(String name, Consumer<PoolBuilder> settings) implements Consumer<PoolBuilder> {
    /** For {@code @MethodSource}: configurations under which a submitter waits for room, so every task runs. */
    public static final String LOSSLESS = "io.millrace.testing.Config#lossless";

    /** For {@code @MethodSource}: configurations that refuse, drop or run in the caller when they are full. */
    public static final String IMPATIENT = "io.millrace.testing.Config#impatient";

    /** For {@code @MethodSource}: both kinds. */
    public static final String ALL = "io.millrace.testing.Config#all";

    /** For {@code @MethodSource}: each {@link Sizing}. */
    public static final String SIZINGS = "io.millrace.testing.Config#sizings";

    /** For {@code @MethodSource}: each {@link Overflow}. */
    public static final String POLICIES = "io.millrace.testing.Config#policies";

    public static List<Config> lossless() {
        return withVirtual(
                List.of(
                        new Config("defaults", b -> {}),
                        new Config("1 thread", b -> b.threads(1)),
                        new Config("1 thread, capacity 1", b -> b.threads(1).queueCapacity(1)),
                        new Config("4 threads", b -> b.threads(4)),
                        new Config("3 threads, capacity 0", b -> b.threads(3).queueCapacity(0)),
                        new Config("2 threads, unbounded", b -> b.threads(2).unboundedQueue()),
                        new Config(
                                "capacity 1024, block()",
                                b -> b.queueCapacity(1024).whenFull(Overflow.block())),
                        new Config("no keep-alive", b -> b.threads(0, 4).keepAlive(Duration.ZERO)),
                        new Config("eager", b -> b.threads(0, 6).sizing(Sizing.eager())),
                        new Config(
                                "whenQueueFull, capacity 8",
                                b -> b.threads(1, 6).queueCapacity(8).sizing(Sizing.whenQueueFull())),
                        new Config(
                                "watermarks",
                                b -> b.threads(1, 6).sizing(Sizing.watermarks(2, 8, Duration.ofMillis(2)))),
                        new Config("thread factory", b -> {
                            String name = b.toConfig().name();
                            b.threads(0, 4).threadFactory(worker -> new Thread(worker, "custom-" + name));
                        })),
                new Config("virtual threads", PoolBuilder::virtualThreads),
                new Config(
                        "3 virtual threads, capacity 1",
                        b -> b.threads(3).queueCapacity(1).virtualThreads()));
    }

    public static List<Config> impatient() {
        return withVirtual(
                List.of(
                        full(1, 1, Overflow.reject()),
                        full(3, 0, Overflow.reject()),
                        full(2, 1024, Overflow.reject()),
                        full(2, 4, Overflow.callerRuns()),
                        full(2, 4, Overflow.discard()),
                        full(2, 4, Overflow.discardOldest()),
                        full(2, 0, Overflow.discardOldest()),
                        full(2, 4, runningHandler())),
                virtual(full(2, 0, Overflow.reject())),
                virtual(full(2, 4, Overflow.callerRuns())),
                virtual(full(2, 4, Overflow.discardOldest())));
    }

    private static List<Config> withVirtual(List<Config> onWorkers, Config... virtual) {
        return Runtime.version().feature() < 21
                ? onWorkers
                : Stream.concat(onWorkers.stream(), Stream.of(virtual)).toList();
    }

    private static Config virtual(Config config) {
        return new Config(config + ", virtual", config.andThen(PoolBuilder::virtualThreads));
    }

    public static List<Config> all() {
        return Stream.concat(lossless().stream(), impatient().stream()).toList();
    }

    public static List<Sizing> sizings() {
        return List.of(Sizing.adaptive(), Sizing.watermarks(100, 5000), Sizing.whenQueueFull(), Sizing.eager());
    }

    public static List<Overflow> policies() {
        return List.of(
                Overflow.block(),
                Overflow.block(Duration.ofMinutes(10)),
                Overflow.reject(),
                Overflow.callerRuns(),
                Overflow.discard(),
                Overflow.discardOldest(),
                runningHandler());
    }

    private static Overflow runningHandler() {
        return Overflow.handler((task, pool) -> {
            task.run();
            return true;
        });
    }

    private static Config full(int max, int capacity, Overflow policy) {
        return new Config(
                "up to " + max + " threads, capacity " + capacity + ", " + policy,
                b -> b.threads(0, max).queueCapacity(capacity).whenFull(policy));
    }

    public PoolConfig toConfig() {
        PoolBuilder builder = TaskPool.builder("config");
        accept(builder);
        return builder.toConfig();
    }

    public boolean hasQueue() {
        return toConfig().queueCapacity().orElse(1) > 0;
    }

    @Override
    public void accept(PoolBuilder builder) {
        settings.accept(builder);
    }

    @Override
    public String toString() {
        return name;
    }
}
