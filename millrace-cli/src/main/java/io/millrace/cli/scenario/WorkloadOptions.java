package io.millrace.cli.scenario;

import io.millrace.Priority;
import io.millrace.cli.scenario.Workload.Arrivals;
import io.millrace.cli.terminal.CommandException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The arguments that describe a workload, which {@code load} and {@code tune} share. */
public final class WorkloadOptions {
    private static final double DEFAULT_RATE = 100;
    private static final long DEFAULT_DURATION = 5 * Values.SECOND;

    @Parameters(
            arity = "0..1",
            paramLabel = "SCENARIO",
            description = "A YAML file, or web-service (the default), burst, overload or urgent.")
    private @Nullable String source;

    @Option(names = "--cpu", paramLabel = "TIME", description = "Computation in each task, such as 1ms.")
    private @Nullable String cpu;

    @Option(
            names = "--wait",
            paramLabel = "TIME",
            description = "Blocking in each task. Like --cpu, it may also be exponential:MEAN, uniform:LEAST:MOST or"
                    + " lognormal:MEDIAN:P99.")
    private @Nullable String waiting;

    @Option(names = "--code", paramLabel = "CLASS", description = "Your Runnable or Callable, from --class-path.")
    private @Nullable String code;

    @Option(names = "--deadline", paramLabel = "TIME", description = "A task not started by then expires.")
    private @Nullable String deadline;

    @Option(
            names = "--rate",
            paramLabel = "N",
            description = "Tasks a second. Default: 100. Scales a scenario to this mean rate.")
    private @Nullable String rate;

    @Option(
            names = "--duration",
            paramLabel = "TIME",
            description = "How long tasks arrive. Default: 5s. Stretches a scenario's phases to this total.")
    private @Nullable String duration;

    @Option(names = "--arrivals", paramLabel = "KIND", description = "poisson (the default) or even.")
    private @Nullable String arrivals;

    @Option(names = "--warmup", paramLabel = "TIME", description = "Unmeasured load first. Default: 1s.")
    private @Nullable String warmup;

    @Option(
            names = "--drain",
            paramLabel = "TIME",
            description = "How long to wait for a backlog at the end. Default: 2s more than the slowest task.")
    private @Nullable String drain;

    @Option(names = "--seed", paramLabel = "N", description = "Chooses the random draws. Default: 1.")
    private @Nullable String seed;

    /** Returns the scenario that the arguments describe, or throws {@link CommandException}. */
    public Scenario scenario() {
        boolean describesTasks = Stream.of(cpu, waiting, code).anyMatch(Objects::nonNull);
        if (describesTasks ? source != null : deadline != null) {
            throw CommandException.badInput(
                    describesTasks
                            ? "--cpu, --wait and --code describe the tasks, and so does " + source + "; give only one"
                            : "--deadline needs --cpu, --wait or --code; in a scenario, give it to a class");
        }
        Scenario base = describesTasks
                ? fromFlags()
                : Scenario.open(Objects.requireNonNullElse(source, Scenario.BUILT_IN.get(0)));
        Workload given = base.workload();
        Workload workload = new Workload(
                given.classes(),
                given.resources(),
                describesTasks ? given.phases() : rescaled(given),
                flag("--arrivals", arrivals, text -> Values.choice(text, Arrivals.class))
                        .orElse(given.arrivals()),
                given.batch(),
                flag("--seed", seed, text -> (long) Values.count(text, 0, Integer.MAX_VALUE))
                        .orElse(given.seed()),
                flag("--warmup", warmup, Values::time).orElse(given.warmup()),
                flag("--drain", drain, Values::time).orElse(given.drain()));
        return new Scenario(
                base.name(),
                base.description(),
                blaming("--rate and --duration", workload::checked),
                base.pool(),
                base.baseline(),
                // At another rate it is no longer what the service did.
                rate == null ? base.recorded() : null);
    }

    private Scenario fromFlags() {
        TaskClass type = new TaskClass(
                "task",
                1,
                Priority.NORMAL,
                flag("--deadline", deadline, Values::positiveTime).orElse(0L),
                flag("--cpu", cpu, Distribution::parse).orElse(Distribution.NONE),
                flag("--wait", waiting, Distribution::parse).orElse(Distribution.NONE),
                code == null ? null : code.strip(),
                TaskClass.NO_RESOURCE,
                Tenants.NONE);
        List<TaskClass> classes = List.of(type);
        Phase phase = Phase.steady(duration().orElse(DEFAULT_DURATION), rate().orElse(DEFAULT_RATE));
        Workload workload = new Workload(
                classes,
                List.of(),
                List.of(phase),
                Arrivals.POISSON,
                Range.ONE,
                Workload.DEFAULT_SEED,
                Workload.DEFAULT_WARMUP,
                Workload.defaultDrain(classes, List.of(phase)));
        String name = type.code() != null ? type.code() : "cpu " + type.cpu() + ", wait " + type.waiting();
        return new Scenario(name, "", workload, PoolSettings.DEFAULTS, null, null);
    }

    private List<Phase> rescaled(Workload given) {
        double stretch =
                duration().map(total -> (double) total / given.duration()).orElse(1.0);
        List<Phase> stretched =
                given.phases().stream().map(phase -> phase.stretched(stretch)).toList();
        // Not from the count of tasks, which is rounded and may be 0 in a very short run.
        double tasks = stretched.stream()
                .mapToDouble(phase -> phase.burst() + phase.exactFlow())
                .sum();
        double seconds = stretch * given.duration() / Values.SECOND;
        double factor = rate().map(mean -> mean * seconds / tasks).orElse(1.0);
        return stretched.stream().map(phase -> phase.times(factor)).toList();
    }

    private Optional<Long> duration() {
        return flag("--duration", duration, Values::positiveTime);
    }

    private Optional<Double> rate() {
        return flag("--rate", rate, Values::rate);
    }

    /** Reads a flag's value if it was given, and names the flag if the value is bad. */
    public static <T> Optional<T> flag(String name, @Nullable String text, Function<String, T> parser) {
        return Optional.ofNullable(text).map(given -> blaming(name, () -> parser.apply(given)));
    }

    /** Runs a check, and lays a {@link BadValue} at these flags. */
    public static <T> T blaming(String flags, Supplier<T> check) {
        try {
            return check.get();
        } catch (BadValue e) {
            throw CommandException.badInput(flags + ": " + e.getMessage());
        }
    }
}
