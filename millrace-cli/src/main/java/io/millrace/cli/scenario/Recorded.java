package io.millrace.cli.scenario;

/**
 * What a service itself did while its scenario was recorded, to set beside a replay.
 *
 * @param throughput tasks that ran, a second
 * @param p50 the median time from a task's submission to its end
 */
public record Recorded(double throughput, long p50, long p99) {}
