package io.millrace.micrometer;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;

/** Registers one pool's meters, and remembers them so that they can be removed. */
final class Meters {
    private final MeterRegistry registry;
    private final Tags common;
    private final Deque<Registered> registered;

    /** A registry holds a meter's source weakly, so this is what keeps it for as long as the pool lives. */
    private record Registered(Meter meter, @Nullable DoubleSupplier source) {}

    Meters(MeterRegistry registry, Tags common) {
        this(registry, common, new ConcurrentLinkedDeque<>());
    }

    private Meters(MeterRegistry registry, Tags common, Deque<Registered> registered) {
        this.registry = registry;
        this.common = common;
        this.registered = registered;
    }

    /** For meters that have one more tag, and are removed with these. */
    Meters tagged(String key, String value) {
        return new Meters(registry, common.and(key, value), registered);
    }

    void gauge(String name, @Nullable String unit, String description, DoubleSupplier value, String... tags) {
        keep(
                Gauge.builder(name, value, DoubleSupplier::getAsDouble)
                        .baseUnit(unit)
                        .description(description)
                        .tags(common.and(tags))
                        .register(registry),
                value);
    }

    void timeGauge(String name, String description, DoubleSupplier nanos) {
        keep(
                TimeGauge.builder(name, nanos, TimeUnit.NANOSECONDS, DoubleSupplier::getAsDouble)
                        .description(description)
                        .tags(common)
                        .register(registry),
                nanos);
    }

    void total(String name, @Nullable String unit, String description, DoubleSupplier count, String... tags) {
        keep(
                FunctionCounter.builder(name, count, DoubleSupplier::getAsDouble)
                        .baseUnit(unit)
                        .description(description)
                        .tags(common.and(tags))
                        .register(registry),
                count);
    }

    Counter counter(String name, String unit, String description, String... tags) {
        return keep(
                Counter.builder(name)
                        .baseUnit(unit)
                        .description(description)
                        .tags(common.and(tags))
                        .register(registry),
                null);
    }

    Timer timer(String name, String description) {
        return keep(Timer.builder(name).description(description).tags(common).register(registry), null);
    }

    private <M extends Meter> M keep(M meter, @Nullable DoubleSupplier source) {
        registered.add(new Registered(meter, source));
        return meter;
    }

    /** Newest first: the oldest meter marks the name as taken, and a namesake must not be given the dying ones. */
    synchronized void removeAll() {
        for (Registered next = registered.pollLast(); next != null; next = registered.pollLast()) {
            registry.remove(next.meter());
        }
    }
}
