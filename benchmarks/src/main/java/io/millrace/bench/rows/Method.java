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
     * @param cold whether only a JVM's first call counts, in full mode too
     */
    record Observed(int warmups, int shots, Probe probe, boolean cold) implements Method {
        Observed(int warmups, int shots, Probe probe) {
            this(warmups, shots, probe, false);
        }
    }

    /** {@return rounds on one calling thread} */
    static Method timed(int operations, Function<Contender, Workload> workload) {
        return new Timed(1, operations, workload);
    }

    /** {@return a probe that does its own warming up} */
    static Method once(Probe probe) {
        return new Observed(0, 1, probe);
    }

    /** {@return a probe that is the first thing its JVM does} */
    static Method inColdJvm(Probe probe) {
        return new Observed(0, 1, probe, true);
    }
}
