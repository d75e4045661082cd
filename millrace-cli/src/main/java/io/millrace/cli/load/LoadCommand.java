package io.millrace.cli.load;

import io.millrace.cli.report.HtmlReport;
import io.millrace.cli.report.JsonReport;
import io.millrace.cli.report.Report;
import io.millrace.cli.report.TextReport;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.Scenario;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.WorkloadOptions;
import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.StatusLine;
import io.millrace.cli.terminal.Text;
import io.millrace.cli.trial.JvmOptions;
import io.millrace.cli.trial.PoolKind;
import io.millrace.cli.trial.Result;
import io.millrace.cli.trial.Trials;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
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
            "  millrace load --code com.example.Task --class-path app.jar --pools millrace"
        })
public final class LoadCommand implements Callable<Integer> {
    @Mixin
    private WorkloadOptions workloadOptions = new WorkloadOptions();

    @Option(
            names = "--pools",
            paramLabel = "NAME",
            split = ",",
            description = "Of millrace, fixed, cached, forkjoin and virtual. Default: all that the JDK has.")
    private List<String> poolNames = new ArrayList<>();

    @Mixin
    private PoolOptions poolOptions = new PoolOptions();

    @Mixin
    private JvmOptions jvmOptions = new JvmOptions();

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
        PoolSettings settings = poolOptions.over(scenario.pool());
        List<PoolKind> pools = pools();
        if (html != null) {
            checkWritable(html);
        }

        StatusLine status = StatusLine.on(spec.commandLine().getErr());
        Trials trials = new Trials(scenario.workload(), jvmOptions, status);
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
        return results.size() == pools.size() ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private List<PoolKind> pools() {
        if (poolNames.isEmpty()) {
            return Arrays.stream(PoolKind.values())
                    .filter(PoolKind::isAvailable)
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
        return pools;
    }

    /** Found out now, rather than after a long run. */
    private static void checkWritable(Path file) {
        Path folder = file.toAbsolutePath().getParent();
        boolean writable = Files.exists(file)
                ? Files.isWritable(file) && !Files.isDirectory(file)
                : folder != null && Files.isDirectory(folder) && Files.isWritable(folder);
        if (!writable) {
            throw CommandException.badInput(
                    "--html: cannot write " + file + "; expected a file in a folder that exists and is writable");
        }
    }

    private void publish(Report report) {
        if (json) {
            JsonReport.print(report, spec.commandLine().getOut());
        } else {
            TextReport.print(report, spec.commandLine().getOut());
        }
        if (html != null) {
            try {
                Files.writeString(html, HtmlReport.render(report));
            } catch (IOException e) {
                throw CommandException.failed("--html: " + html + ": " + Text.reason(e));
            }
        }
    }
}
