package io.millrace.graph;

import java.time.Duration;

/**
 * When a node ran, in a {@linkplain PreparedRun#timed() timed} run.
 *
 * @param start the time from the call of {@code run} to the node's start
 * @param duration how long the node ran
 */
public record NodeTiming(Duration start, Duration duration) {}
