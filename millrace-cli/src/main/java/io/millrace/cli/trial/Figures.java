package io.millrace.cli.trial;

import java.util.List;

/**
 * What became of one class of tasks, or of all. A figure with nothing to measure is NaN.
 *
 * <p>Latency and queue wait count from when a task was due, and cover every task that was not refused. One that expired
 * counts until it was dropped, and an unfinished one until the run ended.
 *
 * @param throughput tasks completed a second
 * @param meanRunMillis from start to end, of the tasks that completed
 * @param meanCpuMillis the processor time within that
 * @param peakRunning the most threads that ran these tasks at once
 * @param peakQueued the most tasks that were due and had not started
 * @param taskCpuCores the cores that the tasks themselves kept busy
 */
public record Figures(
        String name,
        long offered,
        long completed,
        long failed,
        long refused,
        long expired,
        long unfinished,
        double throughput,
        double meanMillis,
        double p50Millis,
        double p99Millis,
        double p999Millis,
        double maxMillis,
        double meanQueueWaitMillis,
        double p99QueueWaitMillis,
        double meanRunMillis,
        double meanCpuMillis,
        int peakRunning,
        int peakQueued,
        double taskCpuCores,
        List<Percentile> latencyByPercentile) {

    /** One point of the latency curve. */
    public record Percentile(double percentile, double millis) {}

    /** Returns how many tasks did not complete. */
    public long lost() {
        return offered - completed;
    }
}
