package io.millrace.cli.load;

import io.millrace.cli.report.JsonReport;
import io.millrace.cli.report.Report;
import io.millrace.cli.report.TextReport;
import io.millrace.cli.scenario.Baseline;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.Scenario;
import io.millrace.cli.scenario.TaskClass;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.WorkloadOptions;
import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.StatusLine;
import io.millrace.cli.terminal.Text;
import io.millrace.cli.trial.JvmOptions;
import io.millrace.cli.trial.PoolKind;
import io.millrace.cli.trial.Result;
import io.millrace.cli.trial.Trials;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Runs one workload on each chosen pool in turn, and reports them side by side. */
@Command(
        name = "load",
        header = "Measure Millrace and the JDK's pools on one workload.",
        description = "Each pool runs in a fresh JVM. Give a scenario, or describe the tasks with flags.",
        abbreviateSynopsis = true,
        footer = {
            "%nExamples:",
            "  millrace load --cpu 1ms --wait 9ms --rate 500 --duration 3s",
            "  millrace load urgent --html urgent.html",
            "  millrace load shop.yaml --baseline core=8,max=64,queue=100",
            "  millrace load --code com.example.Task --class-path app.jar --pools millrace"
        })
public final class LoadCommand implements Callable<Integer> {
    private static final int OVER_THRESHOLD = 3;

    @Mixin
    private WorkloadOptions workloadOptions = new WorkloadOptions();

    @Option(
            names = "--pools",
            paramLabel = "NAME",
            split = ",",
            description =
                    "Of millrace, fixed, cached, forkjoin, virtual and priority. Default: all that the JDK has (priority if classes differ in it), or with a baseline, millrace.")
    private List<String> poolNames = new ArrayList<>();

    @Option(
            names = "--baseline",
            paramLabel = "POOL",
            description =
                    "The pool that you have today, to compare with: a ThreadPoolExecutor, as in core=8,max=64,queue=100; or CLASS#METHOD from --class-path, which returns any Executor.")
    private @Nullable String baselineText;

    @Mixin
    private PoolOptions poolOptions = new PoolOptions();

    @Mixin
    private JvmOptions jvmOptions = new JvmOptions();

    @Mixin
    private Thresholds thresholds = new Thresholds();

    @Option(names = "--dry-run", description = "Print how the scenario and flags were understood, and run nothing.")
    private boolean dryRun;

    @Option(names = "--json", description = "Print JSON instead of a table.")
    private boolean json;

    @Option(names = "--html", paramLabel = "FILE", description = "Also write a page with charts.")
    private @Nullable Path html;

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Override
    public Integer call() throws InterruptedException {
        Scenario scenario = workloadOptions.scenario();
        Baseline baseline = WorkloadOptions.flag("--baseline", baselineText, Baseline::parse)
                .orElse(scenario.baseline());
        List<PoolKind> pools = pools(scenario, baseline != null);
        PoolSettings settings = poolOptions.over(scenario.pool(), pools);
        List<Thresholds.Check> checks = thresholds.checks();
        if (html != null) {
            new ReportFile(html).check();
        }
        if (dryRun) {
            if (json) {
                throw CommandException.badInput("--dry-run prints text; leave out --json");
            }
            DryRun.lines(scenario, settings, baseline, pools)
                    .forEach(line -> spec.commandLine().getOut().println(Text.printable(line)));
            return ExitCode.OK;
        }

        StatusLine status = StatusLine.on(spec.commandLine().getErr());
        Trials trials = new Trials(scenario.workload(), baseline, jvmOptions, status);
        List<Result> results = new ArrayList<>();
        for (PoolKind pool : pools) {
            int before = pools.indexOf(pool);
            try {
                results.add(trials.run(
                        pool,
                        scenario.workload(),
                        settings,
                        done -> status.showBar((before + done) / pools.size(), Values.word(pool))));
            } catch (CommandException e) {
                // One pool running out of memory is no reason to lose the others' results.
                status.println("millrace: " + Text.printable(e.getMessage()));
            }
        }
        status.clear();
        if (!results.isEmpty()) {
            publish(new Report(scenario, results));
        }
        boolean passed = passes(
                // The pool that is to be replaced fails no build, unless it is the only one.
                results.stream()
                        .filter(result -> pools.size() == 1 || !result.isOf(PoolKind.BASELINE))
                        .toList(),
                checks,
                status);
        if (results.size() < pools.size()) {
            return ExitCode.SOFTWARE;
        }
        return passed ? ExitCode.OK : OVER_THRESHOLD;
    }

    /** A baseline is always measured, and first. */
    private List<PoolKind> pools(Scenario scenario, boolean hasBaseline) {
        if (poolNames.isEmpty()) {
            boolean ranked = scenario.workload().classes().stream()
                            .map(TaskClass::priority)
                            .distinct()
                            .count()
                    > 1;
            return hasBaseline
                    ? List.of(PoolKind.BASELINE, PoolKind.MILLRACE)
                    : Arrays.stream(PoolKind.values())
                            .filter(pool -> pool != PoolKind.BASELINE && pool.isAvailable())
                            .filter(pool -> pool != PoolKind.PRIORITY || ranked)
                            .toList();
        }
        List<PoolKind> pools = poolNames.stream()
                .map(name -> WorkloadOptions.blaming("--pools", () -> Values.choice(name, PoolKind.class)))
                .distinct()
                .toList();
        if (!pools.stream().allMatch(PoolKind::isAvailable)) {
            throw CommandException.badInput("--pools: virtual threads need JDK 21 or later, and this is "
                    + Runtime.version().feature() + "; set JAVA_HOME to a newer one");
        }
        if (!hasBaseline && pools.contains(PoolKind.BASELINE)) {
            throw CommandException.badInput("--pools: baseline needs --baseline, or a baseline in the scenario");
        }
        return hasBaseline
                ? Stream.concat(Stream.of(PoolKind.BASELINE), pools.stream())
                        .distinct()
                        .toList()
                : pools;
    }

    private static boolean passes(List<Result> results, List<Thresholds.Check> checks, StatusLine status) {
        List<String> breaches = results.stream()
                .flatMap(result -> checks.stream()
                        .flatMap(check -> check.apply(result.all()).stream())
                        .map(breach -> "millrace: the pool " + result.pool() + " is over a threshold: " + breach))
                .toList();
        breaches.forEach(breach -> status.println(Text.printable(breach)));
        return breaches.isEmpty();
    }

    private void publish(Report report) {
        if (json) {
            JsonReport.print(report, spec.commandLine().getOut());
        } else {
            TextReport.print(report, spec.commandLine().getOut());
        }
        if (html != null) {
            new ReportFile(html).write(report);
        }
    }
}
