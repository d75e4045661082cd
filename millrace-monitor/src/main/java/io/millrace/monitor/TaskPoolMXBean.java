package io.millrace.monitor;

import java.util.List;
import java.util.Map;

/**
 * A pool in JMX, as {@code io.millrace:type=TaskPool,name=NAME}. A pool whose name is taken has {@code ,id=N} too. The
 * bean is unregistered when the pool terminates. A bad setting throws {@link IllegalArgumentException}, and changes
 * nothing.
 */
public interface TaskPoolMXBean {
    /** {@return the name of the pool} */
    String getName();

    /** {@return the name of the pool's {@link io.millrace.PoolState}} */
    String getState();

    /** {@return whether starts are held back} */
    boolean isPaused();

    /** {@return whether a diagnosis has no finding} */
    boolean isHealthy();

    /** {@return the settings, as text} */
    String getConfig();

    /** {@return the settings that decide when tasks run, by the names and in the words that {@link #reconfigure} takes} */
    Map<String, String> getSettings();

    /** {@return all gauges and counters, read together} */
    StatsData getStats();

    /** {@return the number of workers; like the next four, it repeats a part of the stats for a console to chart} */
    int getThreads();

    /** {@return the workers that are in a task} */
    int getBusyThreads();

    /** {@return the tasks that wait to start} */
    long getQueued();

    /** {@return the tasks that ran and returned} */
    long getCompleted();

    /** {@return the submissions refused} */
    long getRejected();

    /** {@return its groups, in the order of declaration; each also has a {@link TaskGroupMXBean}} */
    List<GroupData> getGroups();

    /** {@return the latest changes in the number of workers, oldest first} */
    List<ResizeData> getResizes();

    /** {@return the times of all tasks that ended in the last 50 to 60 seconds} */
    Latency getLatency();

    /** {@return the same for each priority, highest first} */
    List<Latency> getLatencyByPriority();

    /** {@return the same for each of at most 64 task names, the busiest first; further names share {@code (other)}} */
    List<Latency> getLatencyByName();

    /** {@return the same for timers alone, whose wait is how late they started} */
    Latency getTimerLatency();

    /** {@return the fewest workers} */
    int getMinThreads();

    /** Sets the fewest workers. */
    void setMinThreads(int min);

    /** {@return the most workers} */
    int getMaxThreads();

    /** Sets the most workers. */
    void setMaxThreads(int max);

    /** {@return how many tasks of each priority may wait; -1 if any number may} */
    int getQueueCapacity();

    /** Sets how many tasks of each priority may wait; -1 for any number. */
    void setQueueCapacity(int capacity);

    /** {@return the findings, as data and as a report} */
    DiagnosisData diagnose();

    /**
     * Lists the running tasks, the longest-waiting ones and the timers, as {@link io.millrace.TaskPool#listTasks} does.
     *
     * @param limit the most of each, from 1 to 10,000
     * @return the tasks
     */
    List<TaskData> listTasks(int limit);

    /**
     * Cancels a listed task, and interrupts it if it runs, as {@link io.millrace.TaskPool#cancelTask} does.
     *
     * @param id its id in the list
     * @return false if no task has that id any more, or it cannot be cancelled
     */
    boolean cancelTask(long id);

    /**
     * Gives the tasks that have ended since the last call, as {@code millrace record} needs them. They are kept only while
     * someone calls this at least every 10 seconds, and at most 32,768 of them.
     *
     * @param cursor -1 to begin; then {@link TraceData#next()} of the last answer
     * @return the tasks, or above 8,000 a second a sample of them
     */
    TraceData trace(long cursor);

    /**
     * Changes several settings in one step.
     *
     * @param settings such as {@code threads=8..64, queueCapacity=10000, whenFull=block(5s)}; also {@code keepAlive},
     *     {@code sizing}, {@code aging}, {@code slowTaskThreshold} and {@code diagnosisWindow}
     * @return the new settings, as text
     */
    String reconfigure(String settings);

    /** Holds back the start of tasks. */
    void pause();

    /** Lets tasks start again. */
    void resume();
}
