package io.millrace;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;

/** A group's settings at one moment. Immutable; {@link GroupBuilder} says what each means. */
public final class GroupConfig {
    private final GroupBuilder settings;

    GroupConfig(GroupBuilder settings) {
        this.settings = new GroupBuilder(settings);
    }

    /**
     * Gives the settings that a group has until they are changed.
     *
     * @param name the group's name
     * @return the settings
     */
    public static GroupConfig defaults(String name) {
        return new GroupBuilder(name).toConfig();
    }

    /** {@return the name of the group} */
    public String name() {
        return settings.name;
    }

    /** {@return the limit, or the highest that an adaptive one may be; empty if there is none} */
    public OptionalInt limit() {
        return unlessZero(settings.maxLimit);
    }

    /** {@return the lowest that an adaptive limit may be; empty unless the limit is adaptive} */
    public OptionalInt adaptiveMinimum() {
        return unlessZero(settings.adaptive ? settings.minLimit : 0);
    }

    /** {@return the limit for each tenant; empty if there is none} */
    public OptionalInt limitPerTenant() {
        return unlessZero(settings.limitPerTenant);
    }

    /** {@return how many tasks may start in any {@link #ratePeriod()}; empty if there is no rate} */
    public OptionalInt rateStarts() {
        return unlessZero(settings.rateStarts);
    }

    /** {@return the span of the rate; empty if there is no rate} */
    public Optional<Duration> ratePeriod() {
        return settings.rateStarts == 0 ? Optional.empty() : Optional.of(settings.ratePeriod);
    }

    /** {@return the weight} */
    public int weight() {
        return settings.weight;
    }

    /** {@return how many tasks of each priority may wait; empty if that follows the pool's setting} */
    public OptionalInt queueCapacity() {
        return settings.queueCapacity == null ? OptionalInt.empty() : OptionalInt.of(settings.queueCapacity);
    }

    /** {@return the overflow policy; empty if that follows the pool's setting} */
    public Optional<Overflow> whenFull() {
        return Optional.ofNullable(settings.whenFull);
    }

    /** {@return whether virtual threads were chosen for this group; they may also be for its whole pool} */
    public boolean virtualThreads() {
        return settings.virtualThreads;
    }

    /** {@return a new builder that starts from these settings} */
    public GroupBuilder toBuilder() {
        return new GroupBuilder(settings);
    }

    private static OptionalInt unlessZero(int value) {
        return value == 0 ? OptionalInt.empty() : OptionalInt.of(value);
    }

    @Override
    public String toString() {
        String limit = settings.adaptive
                ? "adaptiveLimit " + settings.minLimit + ".." + settings.maxLimit
                : settings.maxLimit == 0 ? "no limit" : "limit " + settings.maxLimit;
        return "GroupConfig[" + name() + ": " + limit
                + (settings.limitPerTenant == 0 ? "" : ", limitPerTenant " + settings.limitPerTenant)
                + ratePeriod()
                        .map(per -> ", rate " + settings.rateStarts + " per " + Settings.describe(per))
                        .orElse("") + ", weight " + weight()
                + (settings.queueCapacity == null ? "" : ", queueCapacity " + settings.queueCapacity)
                + whenFull().map(policy -> ", whenFull " + policy).orElse("")
                + (virtualThreads() ? ", virtual threads]" : "]");
    }
}
