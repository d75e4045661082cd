package io.millrace.bench;

import io.millrace.bench.rows.Contender;
import io.millrace.bench.rows.Method;
import io.millrace.bench.rows.Rows;
import io.millrace.bench.rows.Workload;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.infra.ThreadParams;
import org.openjdk.jmh.runner.IterationType;

/** The two JMH benchmarks, one for each {@link Method}. A JVM runs one row on one pool, so calls stay monomorphic. */
public class Harness {
    /** The row and pool of this JVM. */
    @State(Scope.Benchmark)
    @SuppressWarnings("NullAway.Init")
    public static class Entry {
        /** The row's name. */
        @Param("feed1")
        public String row;

        /** The pool. */
        @Param("MILLRACE")
        public Contender pool;

        private final Profiler profiler = new Profiler();
        private @Nullable Workload workload;
        private Method method;

        /** Starts the pool of a timed row. A probe starts its own. */
        @Setup
        public void start() {
            method = Rows.named(row).method();
            if (method instanceof Method.Timed timed) {
                workload = timed.workload().apply(pool);
            }
        }

        /** Keeps the warm-up out of the profile. */
        @Setup(Level.Iteration)
        public void beginIteration(IterationParams iteration) {
            if (iteration.getType() == IterationType.MEASUREMENT) {
                profiler.startIfAsked();
            }
        }

        /** Saves the profile and ends the pool. */
        @TearDown
        public void stop() throws IOException {
            profiler.saveIfStarted();
            if (workload != null) {
                workload.close();
            }
        }
    }

    /** Carries a probe's figure out of the JVM. */
    @State(Scope.Thread)
    @AuxCounters(AuxCounters.Type.EVENTS)
    public static class Observation {
        /** What the probe measured in this iteration. */
        public double figure;
    }

    /** One round of a timed row. */
    @Benchmark
    @BenchmarkMode(Mode.Throughput)
    @OutputTimeUnit(TimeUnit.NANOSECONDS)
    public void timed(Entry entry, ThreadParams thread) throws Exception {
        Objects.requireNonNull(entry.workload).round(thread.getThreadIndex());
    }

    /** One shot of a probe. */
    @Benchmark
    @BenchmarkMode(Mode.SingleShotTime)
    public void observed(Entry entry, Observation observation) throws Exception {
        observation.figure = ((Method.Observed) entry.method).probe().measure(entry.pool);
    }
}
