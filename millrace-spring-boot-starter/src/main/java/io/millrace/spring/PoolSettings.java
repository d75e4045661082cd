package io.millrace.spring;

import static java.util.Objects.requireNonNullElse;

import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import io.millrace.PoolConfig;
import io.millrace.Sizing;
import io.millrace.spring.PoolProperties.WhenFull;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** Lays a pool's properties over a builder. The builder judges the values; this class names the property at fault. */
final class PoolSettings {
    static final String UNBOUNDED = "unbounded";

    private static final Duration DEFAULT_BLOCK_TIMEOUT = Duration.ofSeconds(60);

    private final PoolProperties given;
    private final PoolBuilder builder;
    private final PoolConfig before;

    private PoolSettings(PoolProperties given, PoolBuilder builder) {
        this.given = given;
        this.builder = builder;
        before = builder.toConfig();
    }

    /** Applies the settings that a live pool can change. Those not given stay as they are in the builder. */
    static PoolBuilder apply(PoolProperties given, PoolBuilder builder) {
        new PoolSettings(given, builder).applyChangeable();
        return builder;
    }

    /** Applies the settings that are fixed once the pool is built. */
    static void applyFixed(PoolProperties given, PoolBuilder builder) {
        PoolSettings settings = new PoolSettings(given, builder);
        settings.set("daemon", given.daemon(), builder::daemon);
        if (Boolean.TRUE.equals(given.virtualThreads())) {
            settings.require(Runtime.version().feature() >= 21, "virtual-threads", true, "needs Java 21 or later");
            String prefix = Pools.threadPrefix(settings.before.name());
            builder.threadFactory(new VirtualThreadTaskExecutor(prefix).getVirtualThreadFactory());
        }
    }

    /** Copies every setting that a live pool can change. */
    static void copy(PoolConfig from, PoolBuilder to) {
        to.threads(from.minThreads(), from.maxThreads())
                .keepAlive(from.keepAlive())
                .sizing(from.sizing())
                .whenFull(from.whenFull())
                .aging(from.aging())
                .slowTaskThreshold(from.slowTaskThreshold())
                .diagnosisWindow(from.diagnosisWindow())
                .logStalls(from.logStalls());
        from.queueCapacity().ifPresentOrElse(to::queueCapacity, to::unboundedQueue);
        from.sheddingTarget()
                .ifPresentOrElse(
                        target -> to.shedding(target, from.sheddingInterval().orElseThrow()), to::noShedding);
    }

    static InvalidConfigurationPropertyValueException invalid(
            String pool, String setting, @Nullable Object value, @Nullable String reason) {
        return new InvalidConfigurationPropertyValueException(
                MillraceProperties.POOLS + "." + pool + "." + setting, value, reason);
    }

    private void applyChangeable() {
        int max = requireNonNullElse(given.maxThreads(), before.maxThreads());
        int floor = given.minThreads() == null ? Math.max(0, Math.min(before.minThreads(), max)) : 0;
        set("max-threads", given.maxThreads(), value -> builder.threads(floor, max));
        set("min-threads", given.minThreads(), min -> builder.threads(min, max));
        set("keep-alive", given.keepAlive(), builder::keepAlive);
        set("queue-capacity", given.queueCapacity(), this::applyCapacity);
        set("aging", given.aging(), builder::aging);
        set("slow-task-threshold", given.slowTaskThreshold(), builder::slowTaskThreshold);
        set("diagnosis-window", given.diagnosisWindow(), builder::diagnosisWindow);
        set("log-stalls", given.logStalls(), builder::logStalls);
        applyOverflow();
        applySizing();
        applyShedding();
    }

    private void applyCapacity(String text) {
        String capacity = text.strip().toLowerCase(Locale.ROOT);
        if (capacity.equals(UNBOUNDED)) {
            builder.unboundedQueue();
        } else if (!capacity.isEmpty()) {
            try {
                builder.queueCapacity(Integer.parseInt(capacity));
            } catch (NumberFormatException notANumber) {
                throw new IllegalArgumentException("must be a whole number, or " + UNBOUNDED, notANumber);
            }
        }
    }

    private void applyOverflow() {
        set("when-full", given.whenFull(), policy -> builder.whenFull(overflow(policy)));
        set("block-timeout", given.blockTimeout(), timeout -> {
            boolean blocks = given.whenFull() == null || given.whenFull() == WhenFull.BLOCK;
            require(blocks, "block-timeout", timeout, "applies only under when-full=block");
            builder.whenFull(Overflow.block(timeout));
        });
    }

    private Overflow overflow(WhenFull policy) {
        return switch (policy) {
            case BLOCK -> Overflow.block(before.whenFull().timeout().orElse(DEFAULT_BLOCK_TIMEOUT));
            case REJECT -> Overflow.reject();
            case CALLER_RUNS -> Overflow.callerRuns();
            case DISCARD -> Overflow.discard();
            case DISCARD_OLDEST -> Overflow.discardOldest();
        };
    }

    private void applySizing() {
        Sizing.Kind kind = requireNonNullElse(given.sizing(), before.sizing().kind());
        switch (kind) {
            case ADAPTIVE -> builder.sizing(Sizing.adaptive());
            case EAGER -> builder.sizing(Sizing.eager());
            case WHEN_QUEUE_FULL ->
                builder.sizing(before.sizing().kind() == kind ? before.sizing() : Sizing.whenQueueFull());
            case WATERMARKS -> applyWatermarks();
        }
        if (kind != Sizing.Kind.WATERMARKS) {
            Consumer<Object> misplaced = value -> {
                throw new IllegalArgumentException("applies only under sizing=watermarks");
            };
            set("watermark-low", given.watermarkLow(), misplaced);
            set("watermark-high", given.watermarkHigh(), misplaced);
            set("watermark-interval", given.watermarkInterval(), misplaced);
        }
    }

    private void applyWatermarks() {
        Sizing old = before.sizing();
        boolean hadMarks = old.kind() == Sizing.Kind.WATERMARKS;
        require(hadMarks || given.watermarkHigh() != null, "watermark-high", null, "is needed by sizing=watermarks");
        int low = requireNonNullElse(given.watermarkLow(), old.low());
        int high = requireNonNullElse(given.watermarkHigh(), old.high());
        boolean lowAtFault = low < 0 || given.watermarkHigh() == null;
        set(
                lowAtFault ? "watermark-low" : "watermark-high",
                lowAtFault ? low : high,
                mark -> builder.sizing(
                        hadMarks ? Sizing.watermarks(low, high, old.interval()) : Sizing.watermarks(low, high)));
        set(
                "watermark-interval",
                given.watermarkInterval(),
                each -> builder.sizing(Sizing.watermarks(low, high, each)));
    }

    private void applyShedding() {
        Duration target = given.sheddingTarget() != null
                ? given.sheddingTarget()
                : before.sheddingTarget().orElse(null);
        Duration interval = given.sheddingInterval() != null
                ? given.sheddingInterval()
                : before.sheddingInterval().orElse(null);
        require(target == null || interval != null, "shedding-interval", null, "is needed by shedding-target");
        require(interval == null || target != null, "shedding-target", null, "is needed by shedding-interval");
        if (target != null && interval != null) {
            boolean targetAtFault = target.isNegative() || target.isZero();
            set(
                    targetAtFault ? "shedding-target" : "shedding-interval",
                    targetAtFault ? target : interval,
                    value -> builder.shedding(target, interval));
        }
    }

    private <T> void set(String setting, @Nullable T value, Consumer<? super T> setter) {
        if (value != null) {
            try {
                setter.accept(value);
            } catch (IllegalArgumentException refused) {
                throw invalid(before.name(), setting, value, refused.getMessage());
            }
        }
    }

    private void require(boolean condition, String setting, @Nullable Object value, String reason) {
        if (!condition) {
            throw invalid(before.name(), setting, value, "it " + reason);
        }
    }
}
