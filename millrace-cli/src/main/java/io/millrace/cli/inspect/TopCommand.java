package io.millrace.cli.inspect;

import io.millrace.cli.scenario.BadValue;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.terminal.CommandException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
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

    @Parameters(
            arity = "0..1",
            paramLabel = "PID",
            description = "A JVM that has millrace-monitor on its class path. Without it, list such JVMs.")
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

    @Override
    public Integer call() throws InterruptedException {
        Duration pause = interval();
        if (count < 1) {
            throw CommandException.badInput("--count is " + count + ", but must be at least 1.");
        }
        PrintWriter out = spec.commandLine().getOut();
        if (pid == null) {
            JvmList.print(JvmList.withPools(Jvm.all(), spec.commandLine().getErr()), out);
            return 0;
        }
        Jvm jvm = Jvm.withPid(pid);
        try (Connection connection = Connection.open(jvm)) {
            List<Reading> first = Reading.ofEachPool(connection);
            Map<String, Track> tracks = follow(Map.of(), first);
            if (tracks.isEmpty() && poolName != null) {
                throw CommandException.badInput("JVM " + jvm.pid() + " has no pool named '" + poolName + "'. It has: "
                        + first.stream().map(pool -> pool.diagnosis().pool()).collect(Collectors.joining(", ")) + ".");
            }
            Optional<Output> live = plain ? Optional.empty() : LiveOutput.open(jvm);
            try (Output output = live.orElseGet(() -> new PlainOutput(out))) {
                long updates = output.show(tracks.values()) ? 1 : 0;
                // The last update too is followed by a pause, in which it can be read on a terminal.
                while ((updates < count || live.isPresent()) && output.pause(pause) && updates < count) {
                    tracks = follow(tracks, Reading.ofEachPool(connection));
                    updates += output.show(tracks.values()) ? 1 : 0;
                }
            }
        }
        return 0;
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

    /** Drops the pools that have terminated. */
    private Map<String, Track> follow(Map<String, Track> known, List<Reading> readings) {
        Map<String, Track> tracks = new LinkedHashMap<>();
        for (Reading reading : readings) {
            if (poolName == null
                    || poolName.strip()
                            .equalsIgnoreCase(reading.diagnosis().pool().strip())) {
                Track track = known.get(reading.id());
                if (track != null) {
                    track.add(reading);
                }
                tracks.put(reading.id(), track != null ? track : new Track(reading));
            }
        }
        return tracks;
    }
}
