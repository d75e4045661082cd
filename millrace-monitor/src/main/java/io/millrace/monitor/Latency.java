package io.millrace.monitor;

/**
 * How long a set of tasks waited and ran, over the last 50 to 60 seconds.
 *
 * @param group a priority, a task's or a group's name, {@code all} or {@code timers}
 * @param tasks how many tasks ended; an estimate if {@code sampled}
 * @param samples how many of them were timed
 * @param sampled whether only a random part of the tasks was timed, so that the maximum may have been missed
 * @param waiting from submission to start
 * @param running from start to end
 */
public record Latency(
        String group, long tasks, long samples, boolean sampled, Percentiles waiting, Percentiles running) {}
