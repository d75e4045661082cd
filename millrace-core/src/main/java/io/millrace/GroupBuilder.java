package io.millrace;

import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a new {@link TaskGroup}, or the changes to a live one. By default a group has no limit and no rate, a
 * weight of 1, and a queue of its own with the pool's capacity and overflow policy. A bad value throws
 * {@link IllegalArgumentException} at once, naming the setting, the value and what is allowed. A builder is not
 * thread-safe.
 */
public final class GroupBuilder {
    private static final int MOST_STARTS = 1 << 24;
    private static final int HIGHEST_WEIGHT = 1_000_000;

    final String name;

    // Zero stands for none.
    int minLimit;
    int maxLimit;
    int limitPerTenant;
    int rateStarts;

    boolean adaptive;
    Duration ratePeriod = Duration.ZERO;
    int weight = 1;

    @Nullable
    Integer queueCapacity;

    @Nullable
    Overflow whenFull;

    boolean virtualThreads;

    GroupBuilder(String name) {
        Objects.requireNonNull(name, "name");
        Settings.check(!name.isBlank(), "group name", '"' + name + '"', "more than white space");
        this.name = name;
    }

    GroupBuilder(GroupBuilder other) {
        name = other.name;
        minLimit = other.minLimit;
        maxLimit = other.maxLimit;
        limitPerTenant = other.limitPerTenant;
        rateStarts = other.rateStarts;
        adaptive = other.adaptive;
        ratePeriod = other.ratePeriod;
        weight = other.weight;
        queueCapacity = other.queueCapacity;
        whenFull = other.whenFull;
        virtualThreads = other.virtualThreads;
    }

    /**
     * Limits how many of the group's tasks run at once. The group gets that many threads as soon as it has the work,
     * whatever the pool's {@link Sizing}, as far as the pool's maximum allows.
     *
     * @param tasks one or more
     * @return this builder
     */
    public GroupBuilder limit(int tasks) {
        Settings.check(tasks >= 1, "limit", tasks, "one or more");
        minLimit = tasks;
        maxLimit = tasks;
        adaptive = false;
        return this;
    }

    /**
     * Like {@link #limit}, with a limit that follows what the back end can bear. It begins at {@code max}, falls when
     * more tasks at once only take longer, or fail, and rises while they get more done.
     *
     * @param min the lowest limit; one or more
     * @param max the highest limit; at least {@code min}
     * @return this builder
     */
    public GroupBuilder adaptiveLimit(int min, int max) {
        Settings.check(min >= 1, "adaptiveLimit min", min, "one or more");
        Settings.check(max >= min, "adaptiveLimit max", max, "at least min (" + min + ")");
        minLimit = min;
        maxLimit = max;
        adaptive = true;
        return this;
    }

    /**
     * Takes the limit away.
     *
     * @return this builder
     */
    public GroupBuilder noLimit() {
        minLimit = 0;
        maxLimit = 0;
        adaptive = false;
        return this;
    }

    /**
     * Limits how many tasks of any one {@linkplain Submitter#withTenant tenant} run at once. It does not apply to tasks
     * that have no tenant.
     *
     * @param tasks one or more
     * @return this builder
     */
    public GroupBuilder limitPerTenant(int tasks) {
        Settings.check(tasks >= 1, "limitPerTenant", tasks, "one or more");
        limitPerTenant = tasks;
        return this;
    }

    /**
     * Takes the limit for each tenant away.
     *
     * @return this builder
     */
    public GroupBuilder noLimitPerTenant() {
        limitPerTenant = 0;
        return this;
    }

    /**
     * Limits how many tasks start in any span of time. They may all start at once; to space them evenly, give one start
     * and a shorter span. Each attempt of a retried task is a start.
     *
     * @param starts from 1 to 16,777,216
     * @param per the span; more than zero
     * @return this builder
     */
    public GroupBuilder rate(int starts, Duration per) {
        Settings.check(starts >= 1 && starts <= MOST_STARTS, "rate starts", starts, "from 1 to " + MOST_STARTS);
        ratePeriod = Settings.positive("rate period", per);
        rateStarts = starts;
        return this;
    }

    /**
     * Takes the rate away.
     *
     * @return this builder
     */
    public GroupBuilder noRate() {
        rateStarts = 0;
        ratePeriod = Duration.ZERO;
        return this;
    }

    /**
     * Sets the group's share of the workers' time when threads are short. Tasks in no group have a weight of 1 together.
     *
     * @param weight from 1 to 1,000,000
     * @return this builder
     */
    public GroupBuilder weight(int weight) {
        Settings.check(weight >= 1 && weight <= HIGHEST_WEIGHT, "weight", weight, "from 1 to " + HIGHEST_WEIGHT);
        this.weight = weight;
        return this;
    }

    /**
     * Sets how many of the group's tasks of each priority may wait. Once one tenant has filled that, the others may have
     * as many places again between them.
     *
     * @param capacity zero or more; with zero, a task is accepted only if it can start now
     * @return this builder
     */
    public GroupBuilder queueCapacity(int capacity) {
        Settings.check(capacity >= 0, "queueCapacity", capacity, "zero or more");
        queueCapacity = capacity;
        return this;
    }

    /**
     * Sets what a submission does when the group's queue is full. Under {@link Overflow#callerRuns()} the caller runs
     * the task only if the limit and the rate allow it, and otherwise waits for room.
     *
     * @param policy the policy
     * @return this builder
     */
    public GroupBuilder whenFull(Overflow policy) {
        whenFull = Objects.requireNonNull(policy, "whenFull");
        return this;
    }

    /**
     * Runs each of the group's tasks on a new virtual thread, and not on a worker. With no limit, up to 100,000 run at
     * once. It cannot be changed later. Before Java 21 this throws {@link UnsupportedOperationException}.
     *
     * @return this builder
     */
    public GroupBuilder virtualThreads() {
        Settings.requireVirtualThreads();
        virtualThreads = true;
        return this;
    }

    /** {@return these settings, as a value} */
    public GroupConfig toConfig() {
        return new GroupConfig(this);
    }
}
