package io.millrace.bench;

import io.millrace.bench.rows.Method;
import io.millrace.bench.rows.Row;
import io.millrace.bench.rows.Work;
import java.io.File;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Has JMH measure one entrant in one row, in a new JVM.
 *
 * @param pace how long to measure
 * @param verbose whether to show the output of JMH and of the JVM
 */
record Launcher(Pace pace, boolean verbose) {
    private static final String CLASS_PATH = "java.class.path";

    /** The iterations of a timed row, and how many times over a probe's shots are taken. */
    record Pace(int warmups, int iterations, int iterationMillis, int shotFactor, int forks) {
        static final Pace QUICK = new Pace(5, 5, 125, 1, 1);
        static final Pace FULL = new Pace(6, 6, 250, 2, 3);

        Pace inSeconds() {
            return new Pace(warmups - 2, iterations / 2, 1_000, shotFactor, forks);
        }
    }

    /** Gives the figure of each measured iteration. */
    List<Double> measure(Row row, Entrant entrant, List<String> flags) throws RunnerException {
        ChainedOptionsBuilder options = new OptionsBuilder()
                .param("row", row.name())
                .param("pool", entrant.pool().name())
                .forks(1)
                .jvmArgs(jvmArgs(row, entrant, flags))
                .timeout(TimeValue.minutes(1))
                .shouldFailOnError(true)
                .verbosity(verbose ? VerboseMode.NORMAL : VerboseMode.SILENT);
        if (row.method() instanceof Method.Timed timed) {
            Pace pace = row.longIterations() ? this.pace.inSeconds() : this.pace;
            TimeValue iteration = TimeValue.milliseconds(pace.iterationMillis());
            options.include("Harness.timed$")
                    .threads(timed.callers())
                    .operationsPerInvocation(timed.operations())
                    // Lining up the callers costs extra rounds, which one caller does not need.
                    .syncIterations(timed.callers() > 1)
                    .warmupIterations(pace.warmups())
                    .warmupTime(iteration)
                    .measurementIterations(pace.iterations())
                    .measurementTime(iteration);
            return run(options, entrant)
                    .map(result -> 1 / result.getPrimaryResult().getScore())
                    .toList();
        }
        Method.Observed observed = (Method.Observed) row.method();
        options.include("Harness.observed$")
                .warmupIterations(observed.warmups())
                .measurementIterations(observed.shots() * (observed.cold() ? 1 : pace.shotFactor()));
        return run(options, entrant)
                .map(result -> Objects.requireNonNull(
                                result.getSecondaryResults().get("figure"))
                        .getScore())
                .toList();
    }

    private static Stream<IterationResult> run(ChainedOptionsBuilder options, Entrant entrant) throws RunnerException {
        // JMH has no option for the new JVM's class path: it copies this property.
        String classPath = System.getProperty(CLASS_PATH);
        if (entrant.core() != null) {
            System.setProperty(CLASS_PATH, entrant.core() + File.pathSeparator + classPath);
        }
        try {
            return new Runner(options.build())
                    .runSingle().getBenchmarkResults().stream().flatMap(jvm -> jvm.getIterationResults().stream());
        } finally {
            System.setProperty(CLASS_PATH, classPath);
        }
    }

    private static String[] jvmArgs(Row row, Entrant entrant, List<String> flags) {
        Stream<String> standard = Stream.of(
                "-Xms" + row.heapMegabytes() + "m",
                "-Xmx" + row.heapMegabytes() + "m",
                // Otherwise the pools that allocate most would pay for the heap's first page faults.
                "-XX:+AlwaysPreTouch",
                // A full collection then leaves only live objects, which the memory rows rely on.
                "-XX:MarkSweepDeadRatio=0",
                // JBoss clears its workers' thread-locals by reflection.
                "--add-opens=java.base/java.lang=ALL-UNNAMED",
                "-Dorg.jboss.logging.provider=slf4j",
                "-Djmh.shutdownTimeout=0",
                "-Dmillrace.monitor=" + entrant.pool().isMonitored(),
                "-D" + Work.RATE_PROPERTY + "=" + Work.stepsPerMicro());
        // JMH and some peers use Unsafe, of which newer JDKs warn at length.
        Stream<String> quiet =
                Runtime.version().feature() >= 24 ? Stream.of("--sun-misc-unsafe-memory-access=allow") : Stream.empty();
        return Stream.of(standard, quiet, flags.stream()).flatMap(part -> part).toArray(String[]::new);
    }
}
