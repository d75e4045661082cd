package io.millrace.bench.rows;

import java.util.function.Function;

/** How a row gets its figure. */
public sealed interface Method {
    /**
     * JMH repeats rounds, and the figure is nanoseconds of wall time an operation.
     *
     * @param callers the threads that do rounds at the same time
     * @param operations the operations in one round
     * @param workload starts a pool and its workload
     */
    record Timed(int callers, int operations, Function<Contender, Workload> workload) implements Method {}

    /**
     * JMH calls a probe a few times, and the figure is what the probe observes.
     *
     * @param warmups the calls whose figures are thrown away
     * @param shots the calls that count in quick mode; full mode makes twice as many
     * @param probe the experiment
     */
    record Observed(int warmups, int shots, Probe probe) implements Method {}
}
