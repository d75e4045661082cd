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

    /** Comes before all other settings, since it changes what a number of threads means. */
    static void chooseThreads(PoolProperties given, boolean virtualByDefault, PoolBuilder builder) {
        if (requireNonNullElse(given.virtualThreads(), virtualByDefault)) {
            set(builder.toConfig().name(), "virtual-threads", true, on -> builder.virtualThreads());
        }
    }

    /** Whether only the limit on all virtual threads applies, which any call of {@code threads} would lower. */
    static boolean isUnlimited(PoolConfig config) {
        return config.virtualThreads() && !config.maxThreadsChosen();
    }

    /** Copies every setting that a live pool can change. */
    static void copy(PoolConfig from, PoolBuilder to) {
        if (!isUnlimited(from)) {
            to.threads(from.minThreads(), from.maxThreads());
        } else if (!isUnlimited(to.toConfig())) {
            to.threads(0, BootLimits.MOST_THREADS);
        }
        to.keepAlive(from.keepAlive())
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
        if (!isUnlimited(builder.toConfig())) {
            set("min-threads", given.minThreads(), min -> builder.threads(min, max));
        }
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
            builder.queueCapacity(number(capacity, UNBOUNDED));
        }
    }

    static int number(String text, String otherwise) {
        try {
            return Integer.parseInt(text);
        } catch (NumberFormatException notANumber) {
            throw new IllegalArgumentException("must be a whole number, or " + otherwise, notANumber);
        }
    }

    private void applyOverflow() {
        set("when-full", given.whenFull(), policy -> builder.whenFull(overflow(policy, before.whenFull())));
        set("block-timeout", given.blockTimeout(), timeout -> builder.whenFull(block(given.whenFull(), timeout)));
    }

    static Overflow block(@Nullable WhenFull policy, Duration timeout) {
        if (policy != null && policy != WhenFull.BLOCK) {
            throw new IllegalArgumentException("it applies only under when-full=block");
        }
        return Overflow.block(timeout);
    }

    static Overflow overflow(WhenFull policy, Overflow before) {
        return switch (policy) {
            case BLOCK -> Overflow.block(before.timeout().orElse(DEFAULT_BLOCK_TIMEOUT));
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
        set(before.name(), setting, value, setter);
    }

    static <T> void set(String pool, String setting, @Nullable T value, Consumer<? super T> setter) {
        if (value != null) {
            try {
                setter.accept(value);
            } catch (IllegalArgumentException | UnsupportedOperationException refused) {
                throw invalid(pool, setting, value, refused.getMessage());
            }
        }
    }

    private void require(boolean condition, String setting, @Nullable Object value, String reason) {
        if (!condition) {
            throw invalid(before.name(), setting, value, "it " + reason);
        }
    }
}
