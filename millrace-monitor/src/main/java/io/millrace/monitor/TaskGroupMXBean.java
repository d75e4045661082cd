package io.millrace.monitor;

/**
 * A {@link io.millrace.TaskGroup} in JMX, as {@code io.millrace:type=TaskGroup,pool=POOL,name=NAME}, with the {@code id}
 * of its pool's bean if that has one. It is unregistered with that bean. A bad setting throws
 * {@link IllegalArgumentException}, and changes nothing.
 */
public interface TaskGroupMXBean {
    /** {@return the name of the group} */
    String getName();

    /** {@return the name of its pool} */
    String getPoolName();

    /** {@return whether the group's own pause holds its tasks back} */
    boolean isPaused();

    /** {@return the settings, as text} */
    String getConfig();

    /** {@return all gauges and counters of the group's tasks, read together} */
    StatsData getStats();

    /** {@return the tasks that count against the limit} */
    int getRunning();

    /** {@return the tasks that wait to start} */
    long getQueued();

    /** {@return the tasks that ran and returned} */
    long getCompleted();

    /** {@return the submissions refused} */
    long getRejected();

    /** {@return how many tenants have tasks that wait or run} */
    int getActiveTenants();

    /** {@return the times of its tasks that ended in the last 50 to 60 seconds} */
    Latency getLatency();

    /** {@return the limit now in force, which changes by itself if it is adaptive; -1 if there is none} */
    int getLimit();

    /** Sets a fixed limit, also in place of an adaptive one; -1 for none. */
    void setLimit(int tasks);

    /** {@return the limit for each tenant; -1 if there is none} */
    int getLimitPerTenant();

    /** Sets the limit for each tenant; -1 for none. */
    void setLimitPerTenant(int tasks);

    /** {@return how many tasks may start in what time, such as {@code 50/1s}; or {@code none}} */
    String getRate();

    /** Sets the rate, in the form that {@link #getRate} gives. */
    void setRate(String rate);

    /** {@return its share of the workers' time when threads are short} */
    int getWeight();

    /** Sets the weight. */
    void setWeight(int weight);

    /** {@return how many of its tasks of each priority may wait; -1 if any number may} */
    int getQueueCapacity();

    /** Sets how many of its tasks of each priority may wait; -1 for any number. */
    void setQueueCapacity(int capacity);

    /**
     * Changes several settings in one step.
     *
     * @param settings such as {@code limit=8, rate=50/1s, weight=2}; also {@code adaptiveLimit=2..200},
     *     {@code limitPerTenant}, {@code queueCapacity} and {@code whenFull}. A limit or a rate may be {@code none}.
     * @return the new settings, as text
     */
    String reconfigure(String settings);

    /** Holds back the start of its tasks. */
    void pause();

    /** Lets its tasks start again. */
    void resume();

    /**
     * Cancels the tasks that wait to start, as {@link io.millrace.TaskGroup#cancelWaiting} does.
     *
     * @return how many were cancelled
     */
    int cancelWaiting();
}
