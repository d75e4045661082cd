package io.millrace.cli.inspect;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.WorkloadOptions;
import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.Text;
import io.millrace.cli.threads.PoolReport;
import io.millrace.cli.threads.Survey;
import io.millrace.cli.threads.SurveyText;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Prints the findings of each pool of a JVM. */
@Command(
        name = "diagnose",
        description = "Say what is wrong with the pools of a running JVM, and what to do.",
        exitCodeOnExecutionException = 2,
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {"0:there is no finding", "1:there are findings", "2:an error"})
public final class DiagnoseCommand implements Callable<Integer> {
    private static final Duration SHORTEST_WINDOW = Duration.ofSeconds(1);
    private static final Gson GSON =
            new GsonBuilder().setPrettyPrinting().serializeNulls().create();

    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Parameters(arity = "0..1", paramLabel = "PID", description = "Any JVM. Without it, list the JVMs.")
    private @Nullable String pid;

    @Option(names = "--json", description = "Print JSON, with whole stacks.")
    private boolean json;

    @Option(names = "--for", paramLabel = "TIME", description = "How long to sample threads, if they are. Default: 3s.")
    private @Nullable String window;

    @Option(names = "--threads", description = "Sample threads even if the JVM has monitored pools, to see its others.")
    private boolean threads;

    @Override
    public Integer call() throws InterruptedException {
        Duration time = WorkloadOptions.flag("--for", window, text -> Duration.ofNanos(Values.positiveTime(text)))
                .orElse(ThreadView.WINDOW);
        if (time.compareTo(SHORTEST_WINDOW) < 0) {
            throw CommandException.badInput("--for is " + window + ", but must be at least 1s.");
        }
        PrintWriter out = spec.commandLine().getOut();
        if (pid == null) {
            List<Jvm> jvms = Jvm.among(ProcessHandle.allProcesses());
            if (json) {
                printJson(Map.of("jvms", jvms), out);
            } else {
                JvmList.print(jvms, out);
            }
            return 0;
        }
        Jvm jvm = Jvm.withPid(pid);
        Optional<Connection> monitor =
                Connection.open(jvm, threads, spec.commandLine().getErr());
        boolean healthy = monitor.isPresent() ? askMonitor(jvm, monitor.get(), out) : sampleThreads(jvm, time, out);
        return healthy ? 0 : 1;
    }

    private boolean sampleThreads(Jvm jvm, Duration time, PrintWriter out) throws InterruptedException {
        ThreadView view = new ThreadView(jvm, time, name -> true);
        view.refresh();
        long start = System.nanoTime();
        for (int taken = 1; !view.survey.isComplete(); taken++) {
            TimeUnit.NANOSECONDS.sleep(start + time.toNanos() * taken / (Survey.SAMPLES - 1) - System.nanoTime());
            view.refresh();
        }
        List<PoolReport> pools = view.survey.pools();
        boolean healthy = pools.stream().allMatch(pool -> pool.findings().isEmpty());
        if (json) {
            printJson(new SampledJvm(jvm.pid(), "threads", healthy, pools, view.survey.blindSpots()), out);
        } else {
            SurveyText.lines(pools, view.survey.blindSpots()).forEach(line -> out.println(Text.printable(line)));
        }
        return healthy;
    }

    record SampledJvm(long pid, String source, boolean healthy, List<PoolReport> pools, List<String> notes) {}

    private static void printJson(Object document, PrintWriter out) {
        out.println(Text.printableJson(GSON.toJson(document)));
    }

    private boolean askMonitor(Jvm jvm, Connection connection, PrintWriter out) {
        List<JsonObject> pools;
        try (connection) {
            pools = connection.read("Stats", "Config");
        }
        if (pools.isEmpty()) {
            throw CommandException.badInput("JVM " + jvm.pid() + " has no open pool any more.");
        }
        boolean healthy =
                pools.stream().allMatch(pool -> diagnosis(pool).get("healthy").getAsBoolean());
        if (json) {
            printJson(document(jvm, healthy, pools), out);
        } else {
            String gap = "";
            for (JsonObject pool : pools) {
                out.print(gap);
                diagnosis(pool)
                        .get("report")
                        .getAsString()
                        .lines()
                        .map(Text::printable)
                        .forEach(out::println);
                gap = System.lineSeparator();
            }
        }
        return healthy;
    }

    private static JsonObject diagnosis(JsonObject pool) {
        return pool.getAsJsonObject("diagnosis");
    }

    private static JsonObject document(Jvm jvm, boolean healthy, List<JsonObject> pools) {
        JsonArray all = new JsonArray();
        for (JsonObject pool : pools) {
            JsonObject flat = new JsonObject();
            flat.add("name", diagnosis(pool).get("pool"));
            List.of("time", "state", "healthy", "findings")
                    .forEach(key -> flat.add(key, diagnosis(pool).get(key)));
            List.of("config", "stats").forEach(key -> flat.add(key, pool.get(key)));
            all.add(flat);
        }
        JsonObject document = new JsonObject();
        document.addProperty("pid", jvm.pid());
        document.addProperty("source", "monitor");
        document.addProperty("healthy", healthy);
        document.add("pools", all);
        return document;
    }
}
