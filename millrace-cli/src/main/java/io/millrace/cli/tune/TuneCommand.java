package io.millrace.cli.tune;

import static io.millrace.cli.scenario.WorkloadOptions.flag;

import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.PoolSettings.Setting;
import io.millrace.cli.scenario.Scenario;
import io.millrace.cli.scenario.TaskClass;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.scenario.WorkloadOptions;
import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.StatusLine;
import io.millrace.cli.terminal.Text;
import io.millrace.cli.trial.Demand;
import io.millrace.cli.trial.JvmOptions;
import io.millrace.cli.trial.PoolKind;
import io.millrace.cli.trial.Trials;
import io.millrace.cli.tune.Goal.Measure;
import java.io.PrintWriter;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Reads a workload and a goal, and prints what {@link Tuner} finds. */
@Command(
        name = "tune",
        header = "Find the pool settings that meet a latency goal on a workload.",
        description = "Give a goal, and a scenario or flags that describe the tasks.",
        abbreviateSynopsis = true,
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {"0:settings meet the goal", "1:none does", "2:bad arguments"},
        footer = {"%nExample:", "  millrace tune --cpu 1ms --wait 9ms --rate 500 --p99 50ms"})
public final class TuneCommand implements Callable<Integer> {
    private static final long DEFAULT_BUDGET = 60 * Values.SECOND;
    private static final int RUNS_IN_DEFAULT_BUDGET = 12;

    @Option(names = "--p99", paramLabel = "TIME", description = "The goal: 99%% of tasks end within this time.")
    private @Nullable String p99;

    @Option(names = "--p50", paramLabel = "TIME", description = "Or a goal for the median.")
    private @Nullable String p50;

    @Option(
            names = {"--p999", "--p99.9"},
            paramLabel = "TIME",
            description = "Or a goal for 99.9%% of tasks.")
    private @Nullable String p999;

    @Option(names = "--for", paramLabel = "CLASS", description = "Hold only this class of a scenario to the goal.")
    private @Nullable String forClass;

    @Option(
            names = "--budget",
            paramLabel = "TIME",
            description = "How long to search. Default: 60s, or the time of 12 runs (16 with groups) if that is more.")
    private @Nullable String budget;

    @Option(
            names = "--max-threads",
            paramLabel = "N",
            description = "Never try or advise more threads. Default: the scenario's maximum, or 2000.")
    private @Nullable String maxThreads;

    @Option(names = "--name", paramLabel = "NAME", description = "The pool's name in the output. Default: app.")
    private String poolName = "app";

    @Mixin
    private WorkloadOptions workloadOptions = new WorkloadOptions();

    @Mixin
    private JvmOptions jvmOptions = new JvmOptions();

    @Option(names = "--json", description = "Print JSON instead of text.")
    private boolean json;

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Override
    public Integer call() throws InterruptedException {
        Scenario scenario = workloadOptions.scenario();
        Goal goal = goal(scenario.workload());
        long time = budget(scenario, goal);
        if (!poolName.matches("[A-Za-z0-9][A-Za-z0-9-]*")) {
            throw CommandException.badInput("--name: '" + poolName
                    + "' is not allowed; expected letters, digits and hyphens, as in a Spring property's key");
        }
        StatusLine status = StatusLine.on(spec.commandLine().getErr());
        int mostThreads = flag("--max-threads", maxThreads, text -> Values.count(text, 1, PoolSettings.MAX_THREADS))
                .or(() -> scenario.pool().number(Setting.MAX_THREADS))
                .or(() -> scenario.pool().number(Setting.THREADS))
                .orElse(PoolSettings.MAX_THREADS);
        if (!scenario.pool().without(Setting.MAX_THREADS).values().isEmpty()) {
            status.println("Of the scenario's pool settings only the most threads are kept: tune looks for the rest.");
        }

        Advice advice = search(scenario, goal, time, mostThreads, status);

        AdvicePrinter printer = new AdvicePrinter(advice, goal, poolName);
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            out.println(Text.printableJson(printer.json()));
        } else {
            out.println(Text.printable(scenario.name() + ": " + goal + (forClass == null ? "" : " for " + forClass)));
            out.println();
            printer.lines().forEach(line -> out.println(Text.printable(line)));
        }
        return advice.limits() == null ? ExitCode.SOFTWARE : ExitCode.OK;
    }

    private Advice search(Scenario scenario, Goal goal, long time, int mostThreads, StatusLine status)
            throws InterruptedException {
        Workload workload = scenario.workload();
        long start = System.nanoTime();
        LongSupplier elapsed = () -> System.nanoTime() - start;
        Trials trials = new Trials(workload, null, jvmOptions, status);
        Lab.Bench bench = (load, settings, stage) -> trials.run(
                PoolKind.MILLRACE,
                load,
                settings,
                done -> status.showBar((double) elapsed.getAsLong() / time, Values.word(stage)));
        try {
            return new Tuner(
                            new Lab(goal, time, bench, elapsed),
                            workload,
                            scenario.pool().groups(),
                            Runtime.getRuntime().availableProcessors(),
                            mostThreads)
                    .tune();
        } finally {
            status.clear();
        }
    }

    private Goal goal(Workload workload) {
        OptionalInt onlyClass = flag(
                        "--for", forClass, name -> OptionalInt.of(TaskClass.indexOf(name, workload.classes())))
                .orElse(OptionalInt.empty());
        if (onlyClass.isPresent() && Double.isNaN(Demand.ownTime(workload, onlyClass, 100))) {
            throw CommandException.badInput("--for: no task of the class " + forClass + " arrives in this workload");
        }
        List<Goal> goals = Stream.of(
                        flag("--p50", p50, text -> new Goal(Measure.P50, Values.positiveTime(text), onlyClass)),
                        flag("--p99", p99, text -> new Goal(Measure.P99, Values.positiveTime(text), onlyClass)),
                        flag("--p999", p999, text -> new Goal(Measure.P999, Values.positiveTime(text), onlyClass)))
                .flatMap(Optional::stream)
                .toList();
        if (goals.size() != 1) {
            throw CommandException.badInput("expected one goal, such as --p99 50ms; --p50 and --p999 are the others");
        }
        return goals.get(0);
    }

    private long budget(Scenario scenario, Goal goal) {
        Workload workload = scenario.workload();
        boolean hasGroups =
                !scenario.pool().groups().isEmpty() || !workload.resources().isEmpty();
        int runs = RUNS_IN_DEFAULT_BUDGET + (hasGroups ? GroupSearch.MOST_RUNS : 0);
        long least = Tuner.leastBudget(workload, goal);
        long usual = runs * Lab.cost(Tuner.probe(workload, goal, DEFAULT_BUDGET));
        long time = flag("--budget", budget, Values::positiveTime)
                .orElse(Math.max(DEFAULT_BUDGET, Math.max(usual, 2 * least)));
        if (time < least) {
            throw CommandException.badInput("--budget: '" + budget + "' is too short for three runs of this workload;"
                    + " expected at least " + ((least - 1) / Values.SECOND + 1) + "s, or a shorter --duration");
        }
        return time;
    }
}
