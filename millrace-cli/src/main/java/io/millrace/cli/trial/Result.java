package io.millrace.cli.trial;

import io.millrace.cli.scenario.Values;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One pool's run. A figure that the system does not give is NaN.
 *
 * @param fixedSize the number of threads that served one queue, or 0 if the pool is not of that shape
 * @param cpuCores the cores that the whole JVM kept busy, the generator included
 * @param stolenShare the part of all processor time that a virtual machine's host gave to others
 * @param firstFailure what the first task to fail threw
 * @param warmupLeftOver true if tasks of the warm-up were still in the pool when the run began
 */
public record Result(
        String pool,
        String description,
        int fixedSize,
        Figures all,
        List<Figures> classes,
        int peakThreads,
        double cpuCores,
        double contextSwitches,
        double stolenShare,
        Generator generator,
        @Nullable String firstFailure,
        boolean warmupLeftOver,
        List<Moment> timeline) {

    private static final double TOLERATED_STOLEN_SHARE = 0.1;

    /** Returns true if it is this pool's. */
    public boolean isOf(PoolKind kind) {
        return pool.equals(Values.word(kind));
    }

    /** Returns true if the host took enough processor time to distort the latencies. */
    public boolean wasDisturbed() {
        return stolenShare > TOLERATED_STOLEN_SHARE;
    }

    /**
     * How well the load generator kept to the plan.
     *
     * @param keptUp false if it was late enough to matter to the latencies
     * @param heldUpByPool true if it lost its time mostly inside the pool's {@code execute}
     * @param neverSubmitted tasks that it had not reached when the run ended; they count as unfinished
     */
    public record Generator(boolean keptUp, boolean heldUpByPool, double p99LateMillis, long neverSubmitted) {}

    /**
     * One slice of the run, ending at {@code seconds}.
     *
     * @param offered tasks that fell due, a second
     * @param throughput tasks completed, a second
     * @param queued tasks due and not started, at the slice's end
     * @param threads the pool's threads when last counted
     */
    public record Moment(double seconds, double offered, double throughput, long queued, int threads) {}
}
