package io.millrace.cli.inspect;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.WorkloadOptions;
import io.millrace.cli.terminal.Table;
import io.millrace.cli.terminal.Text;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Lists what each monitored pool of a JVM runs, and what waits there. */
@Command(
        name = "tasks",
        header = "List a service's running tasks, its longest-waiting ones and its timers.",
        description = "The service needs millrace-monitor on its class path. 'millrace cancel' takes the ids.",
        exitCodeOnExecutionException = 2)
public final class TasksCommand implements Callable<Integer> {
    private static final int MOST = 10_000;
    private static final Gson GSON =
            new GsonBuilder().setPrettyPrinting().serializeNulls().create();

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Parameters(arity = "0..1", paramLabel = "PID", description = "The service's JVM. Without it, list the JVMs.")
    private @Nullable String pid;

    @Option(names = "--pool", paramLabel = "NAME", description = "Show only the pools of this name.")
    private @Nullable String poolName;

    @Option(names = "--limit", paramLabel = "N", description = "The most of each of the three kinds. Default: 20.")
    private String limit = "20";

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    /** The names are those of the monitor's bean. */
    record Task(
            long id,
            String state,
            String name,
            @Nullable String group,
            String priority,
            long ageMillis,
            long dueInMillis,
            long periodMillis,
            @Nullable String thread,
            boolean cancellable) {}

    record PoolTasks(String name, List<Task> tasks) {}

    record Listing(long pid, List<PoolTasks> pools) {}

    @Override
    public Integer call() {
        int most = WorkloadOptions.blaming("--limit", () -> Values.count(limit, 1, MOST));
        PrintWriter out = spec.commandLine().getOut();
        if (pid == null) {
            JvmList.print(Jvm.among(ProcessHandle.allProcesses()), out);
            return ExitCode.OK;
        }
        Jvm jvm = Jvm.withPid(pid);
        List<PoolTasks> pools;
        try (Connection connection = Connection.require(jvm)) {
            pools = connection.pools(poolName).stream()
                    .map(pool -> new PoolTasks(pool.label(), list(connection, pool, most)))
                    .toList();
        }
        if (json) {
            out.println(Text.printableJson(GSON.toJson(new Listing(jvm.pid(), pools))));
            return ExitCode.OK;
        }
        String gap = "";
        for (PoolTasks pool : pools) {
            out.println(
                    gap + Text.printable("Pool '" + pool.name + "'" + (pool.tasks.isEmpty() ? " has no task." : "")));
            if (!pool.tasks.isEmpty()) {
                table(pool.tasks).lines().forEach(out::println);
            }
            gap = System.lineSeparator();
        }
        return ExitCode.OK;
    }

    static List<Task> list(Connection connection, Connection.Pool pool, int most) {
        return List.of(GSON.fromJson(connection.call(pool, "listTasks", most), Task[].class));
    }

    private static Table table(List<Task> tasks) {
        Table table = new Table();
        table.add(List.of("task", "id", "state", "time", "group", "priority", "thread"));
        for (Task task : tasks) {
            table.add(List.of(
                    task.name,
                    task.cancellable ? String.valueOf(task.id) : "-",
                    task.state.toLowerCase(Locale.ROOT),
                    time(task),
                    Objects.requireNonNullElse(task.group, "-"),
                    task.priority.toLowerCase(Locale.ROOT),
                    Objects.requireNonNullElse(task.thread, "-")));
        }
        return table;
    }

    private static String time(Task task) {
        String when =
                task.state.equals("SCHEDULED") ? "in " + millis(task.dueInMillis) : "for " + millis(task.ageMillis);
        return when + (task.periodMillis > 0 ? ", every " + millis(task.periodMillis) : "");
    }

    private static String millis(long millis) {
        return Values.showTime(Math.max(0, (double) millis * Values.MILLISECOND));
    }
}
