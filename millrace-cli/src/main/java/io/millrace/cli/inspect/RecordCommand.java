package io.millrace.cli.inspect;

import static io.millrace.cli.scenario.Values.SECOND;

import io.millrace.cli.recording.Recording;
import io.millrace.cli.recording.ScenarioDraft;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.WorkloadOptions;
import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.StatusLine;
import io.millrace.cli.terminal.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Watches a monitored pool, and writes the scenario that replays it. */
@Command(
        name = "record",
        header = "Watch a running service, and write its workload as a scenario for load and tune.",
        description = "The service needs millrace-monitor on its class path.",
        footer = {"%nExample:", "  millrace record 4242 --for 1m -o orders.yaml", "  millrace load orders.yaml"})
public final class RecordCommand implements Callable<Integer> {
    private static final long LONGEST = 30 * 60 * SECOND;

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Parameters(arity = "0..1", paramLabel = "PID", description = "The service's JVM. Without it, list the JVMs.")
    private @Nullable String pid;

    @Option(names = "--pool", paramLabel = "NAME", description = "The pool, if the service has several.")
    private @Nullable String poolName;

    @Option(names = "--for", paramLabel = "TIME", description = "How long to watch. Default: 30s.")
    private String window = "30s";

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "A new file to write. Default: standard output.")
    private @Nullable Path output;

    @Override
    public Integer call() throws InterruptedException {
        long time = WorkloadOptions.blaming("--for", () -> Values.positiveTime(window));
        if (time < SECOND || time > LONGEST) {
            throw CommandException.badInput("--for is " + window + ", but must be from 1s to 30m.");
        }
        if (pid == null) {
            JvmList.print(
                    Jvm.among(ProcessHandle.allProcesses()), spec.commandLine().getOut());
            return ExitCode.OK;
        }
        if (output != null) {
            checkIsNew(output);
        }
        StatusLine status = StatusLine.on(spec.commandLine().getErr());
        Recording recording;
        try (Connection connection = Connection.require(Jvm.withPid(pid))) {
            recording = new Recorder(connection, connection.onePool(poolName))
                    .watch(time, done -> status.showBar(done, done < 1 ? "recording" : "waiting for the last tasks"));
        } finally {
            status.clear();
        }
        if (recording.duration() < time) {
            status.println("Stopped after " + Values.showTime((double) recording.duration())
                    + ", with as many tasks as a scenario can replay.");
        }
        ScenarioDraft draft = new ScenarioDraft(recording);
        draft.warnings().forEach(status::println);
        write(draft.yaml(), status);
        return ExitCode.OK;
    }

    /** Even an earlier recording is kept, since a scenario is meant to be edited. */
    private static void checkIsNew(Path file) {
        Path folder = file.toAbsolutePath().getParent();
        if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            throw CommandException.badInput("--output: " + file + " exists, so it is left alone; expected a new file");
        } else if (folder == null || !Files.isDirectory(folder) || !Files.isWritable(folder)) {
            throw CommandException.badInput(
                    "--output: cannot write " + file + "; expected a file in a folder that exists and is writable");
        }
    }

    private void write(String yaml, StatusLine status) {
        if (output == null) {
            yaml.lines().forEach(spec.commandLine().getOut()::println);
            return;
        }
        try {
            Files.writeString(output, yaml, StandardOpenOption.CREATE_NEW);
            status.println(Text.printable("Wrote " + output + ". To replay it: millrace load " + output));
        } catch (IOException e) {
            yaml.lines().forEach(spec.commandLine().getOut()::println);
            throw CommandException.failed(
                    "--output: " + output + ": " + Text.reason(e) + "; the scenario is on standard output instead");
        }
    }
}
