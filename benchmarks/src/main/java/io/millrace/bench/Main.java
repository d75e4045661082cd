package io.millrace.bench;

import com.google.common.base.Throwables;
import io.millrace.bench.rows.Row;
import io.millrace.bench.rows.Rows;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.runner.RunnerException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The command behind {@code benchmarks/run}. */
@Command(
        name = "benchmarks/run",
        description = "Measures Millrace beside other pools, and prints a Markdown table.",
        sortOptions = false,
        footer = {
            "      --jdk=DIR             The JDK to measure on; by default JAVA_HOME.",
            "      --no-build            Use the last build, even if sources have changed."
        })
@SuppressWarnings("NullAway.Init")
public final class Main implements Callable<Integer> {
    private static final double MOST_STOLEN = 0.03;

    @Spec
    private CommandSpec spec;

    @Mixin
    private Selection selection;

    @Option(names = "--quick", description = "Shorter JVMs, and one for each pool.")
    private boolean quick;

    @Option(names = "--forks", paramLabel = "N", description = "JVMs for each pool: 3, or 1 with --quick.")
    private @Nullable Integer forks;

    @Option(
            names = "--attempts",
            paramLabel = "N",
            description = "The most times to run a JVM that loses CPU to the hypervisor: 4.")
    private int attempts = 4;

    @Option(names = "--jvm", paramLabel = "FLAG", description = "A flag for the measured JVMs; may be repeated.")
    private List<String> jvmFlags = new ArrayList<>();

    @Option(
            names = "--profile",
            arity = "0..1",
            fallbackValue = "cpu",
            paramLabel = "EVENT",
            description = "Print Millrace's hottest frames: cpu (default), wall, alloc, itimer.")
    private @Nullable String profileEvent;

    @Option(
            names = "--plot",
            paramLabel = "PNG",
            description = "Instead of rows, plot a load that switches between computing and blocking.")
    private @Nullable Path plot;

    @Option(names = "--list", description = "List the rows and their pools.")
    private boolean list;

    @Option(names = "--verbose", description = "Show the output of JMH and the JVMs.")
    private boolean verbose;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    @SuppressWarnings("UnusedVariable")
    private boolean help;

    private Main() {}

    /** Exits with 1 if a JVM failed, and 2 for a bad option. A missed target is not a failure. */
    public static void main(String[] args) {
        System.exit(commandLine().execute(args));
    }

    static CommandLine commandLine() {
        // JMH's own lock would refuse a run while the smoke test of another checkout is going.
        System.setProperty("jmh.ignoreLock", "true");
        return new CommandLine(new Main())
                .setOut(new PrintWriter(System.out, true, StandardCharsets.UTF_8))
                .setErr(new PrintWriter(System.err, true, StandardCharsets.UTF_8));
    }

    @Override
    public Integer call() throws IOException {
        PrintWriter out = spec.commandLine().getOut();
        if (list) {
            Rows.groups().forEach((group, rows) -> {
                out.println(group);
                rows.forEach(row -> out.printf("  %-18s%-23s%s%n", row.name(), row.unit(), row.pools()));
            });
            return 0;
        }
        if (plot != null) {
            SwitchingPlot.draw(Duration.ofMillis(quick ? 500 : 1_000), plot);
            return 0;
        }
        Launcher launcher = new Launcher(quick ? Launcher.Pace.QUICK : Launcher.Pace.FULL, verbose);
        int jvms = forks == null ? launcher.pace().forks() : forks;
        List<Row> rows = checkedRows(jvms);
        Report report = new Report(rows);
        boolean allRan = true;
        for (Row row : rows) {
            for (int fork = 0; fork < jvms; fork++) {
                for (Entrant entrant : selection.entrants(row)) {
                    allRan &= measure(launcher, row, entrant, report);
                }
            }
        }
        out.printf(
                "JDK %s, %s %s, %d cores, %s mode, JVMs a pool: %d%n%n%s",
                Runtime.version(),
                System.getProperty("os.name"),
                System.getProperty("os.arch"),
                Runtime.getRuntime().availableProcessors(),
                quick ? "quick" : "full",
                jvms,
                report.markdown());
        return allRan ? 0 : 1;
    }

    private List<Row> checkedRows(int jvms) {
        if (jvms < 1) {
            throw new ParameterException(spec.commandLine(), "--forks is " + jvms + ", but must be at least 1");
        }
        if (attempts < 1) {
            throw new ParameterException(spec.commandLine(), "--attempts is " + attempts + ", but must be at least 1");
        }
        try {
            return selection.rows();
        } catch (IllegalArgumentException e) {
            throw new ParameterException(spec.commandLine(), e.getMessage(), e);
        }
    }

    /** Chooses by what the hypervisor took, never by the figure. */
    private List<Double> measureUndisturbed(Launcher launcher, Row row, Entrant entrant, List<String> flags)
            throws IOException, RunnerException {
        List<Double> calmest = List.of();
        double leastStolen = Double.MAX_VALUE;
        for (int attempt = 0; attempt < attempts && leastStolen > MOST_STOLEN; attempt++) {
            StolenTime before = StolenTime.now();
            List<Double> iterations = launcher.measure(row, entrant, flags);
            double stolen = StolenTime.now().shareSince(before);
            if (stolen > MOST_STOLEN) {
                spec.commandLine()
                        .getErr()
                        .printf(
                                Locale.ROOT,
                                "%-16s %-17s lost %.0f%% of the CPU to the hypervisor%n",
                                row.name(),
                                entrant,
                                100 * stolen);
            }
            if (stolen < leastStolen) {
                leastStolen = stolen;
                calmest = iterations;
            }
        }
        return calmest;
    }

    private boolean measure(Launcher launcher, Row row, Entrant entrant, Report report) throws IOException {
        PrintWriter progress = spec.commandLine().getErr();
        List<String> flags = new ArrayList<>(jvmFlags);
        Path profile = null;
        if (profileEvent != null && entrant.pool().isMillrace()) {
            profile = Files.createTempDirectory("millrace-profile").resolve(row.name());
            flags.addAll(Profiler.flags(profileEvent, profile));
        }
        long start = System.nanoTime();
        try {
            List<Double> iterations = measureUndisturbed(launcher, row, entrant, flags);
            report.add(row, entrant, iterations);
            progress.printf(
                    Locale.ROOT,
                    "%-16s %-17s %4.1f s  %s%n",
                    row.name(),
                    entrant,
                    (System.nanoTime() - start) / 1e9,
                    iterations.stream().map(Report::number).collect(Collectors.joining("  ")));
        } catch (RunnerException e) {
            progress.printf(
                    "%s failed on %s (--verbose shows more): %s",
                    row.name(), entrant, Throwables.getStackTraceAsString(e));
            return false;
        }
        if (profile != null) {
            progress.println(Profiler.hottestFrames(profile));
        }
        return true;
    }
}
