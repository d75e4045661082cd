package io.millrace.cli.inspect;

import io.millrace.cli.scenario.BadValue;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.terminal.CommandException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Shows the pools of a JVM as they work. */
@Command(
        name = "top",
        description = "Watch the pools of a running JVM: threads, queues, throughput, waits and findings.",
        exitCodeOnExecutionException = 2)
public final class TopCommand implements Callable<Integer> {
    private static final Duration SHORTEST_INTERVAL = Duration.ofMillis(100);

    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Parameters(arity = "0..1", paramLabel = "PID", description = "Any JVM. Without it, list the JVMs.")
    private @Nullable String pid;

    @Option(
            names = {"-i", "--interval"},
            paramLabel = "TIME",
            description = "The time between readings. Default: 1s.")
    private String interval = "1s";

    @Option(
            names = {"-n", "--count"},
            paramLabel = "N",
            description = "Stop after this many updates.")
    private long count = Long.MAX_VALUE;

    @Option(names = "--pool", paramLabel = "NAME", description = "Show only the pools of this name.")
    private @Nullable String poolName;

    @Option(names = "--plain", description = "Print a line for each pool and interval, as when not on a terminal.")
    private boolean plain;

    @Option(names = "--threads", description = "Sample threads even if the JVM has monitored pools, to see its others.")
    private boolean threads;

    @Override
    public Integer call() throws InterruptedException {
        Duration pause = interval();
        if (count < 1) {
            throw CommandException.badInput("--count is " + count + ", but must be at least 1.");
        }
        PrintWriter out = spec.commandLine().getOut();
        if (pid == null) {
            JvmList.print(Jvm.among(ProcessHandle.allProcesses()), out);
            return 0;
        }
        Jvm jvm = Jvm.withPid(pid);
        Optional<Connection> monitor =
                Connection.open(jvm, threads, spec.commandLine().getErr());
        if (monitor.isEmpty()) {
            watch(jvm, new ThreadView(jvm, ThreadView.WINDOW, this::isShown), pause);
            return 0;
        }
        try (Connection connection = monitor.get()) {
            watch(jvm, new MonitorView(jvm, connection, this::isShown), pause);
        }
        return 0;
    }

    private void watch(Jvm jvm, View view, Duration pause) throws InterruptedException {
        view.refresh();
        List<String> names = view.poolNames();
        if (poolName != null && names.stream().noneMatch(this::isShown)) {
            throw CommandException.badInput("JVM " + jvm.pid() + " has no pool named '" + poolName + "'. It has: "
                    + (names.isEmpty() ? "none" : String.join(", ", names)) + ".");
        }
        Optional<Output> live = plain ? Optional.empty() : LiveOutput.open();
        if (live.isEmpty() && names.isEmpty()) {
            spec.commandLine().getErr().println("millrace: no pool of JVM " + jvm.pid() + " has a thread yet.");
        }
        try (Output output =
                live.orElseGet(() -> new PlainOutput(spec.commandLine().getOut()))) {
            long updates = output.show(view) ? 1 : 0;
            // The last update too is followed by a pause, in which it can be read on a terminal.
            while ((updates < count || live.isPresent()) && output.pause(pause) && updates < count) {
                view.refresh();
                updates += output.show(view) ? 1 : 0;
            }
        }
    }

    /** A sampled pool's name ends in {@code -*}, which need not be typed. */
    private boolean isShown(String name) {
        return poolName == null
                || poolName.strip().equalsIgnoreCase(name.strip())
                || (poolName.strip() + "-*").equalsIgnoreCase(name.strip());
    }

    private Duration interval() {
        try {
            Duration pause = Duration.ofNanos(Values.time(interval));
            if (pause.compareTo(SHORTEST_INTERVAL) < 0) {
                throw CommandException.badInput("--interval is " + interval + ", but must be at least 100ms.");
            }
            return pause;
        } catch (BadValue bad) {
            throw CommandException.badInput("--interval " + bad.getMessage());
        }
    }
}
