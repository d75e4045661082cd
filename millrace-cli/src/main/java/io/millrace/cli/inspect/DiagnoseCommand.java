package io.millrace.cli.inspect;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.Text;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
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
        exitCodeList = {"0:every pool is healthy", "1:there are findings", "2:an error"})
public final class DiagnoseCommand implements Callable<Integer> {
    private static final Gson GSON =
            new GsonBuilder().setPrettyPrinting().serializeNulls().create();

    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Parameters(
            arity = "0..1",
            paramLabel = "PID",
            description = "A JVM that has millrace-monitor on its class path. Without it, list such JVMs.")
    private @Nullable String pid;

    @Option(names = "--json", description = "Print JSON, with whole stacks.")
    private boolean json;

    @Override
    public Integer call() {
        PrintWriter out = spec.commandLine().getOut();
        if (pid == null) {
            List<Jvm.Pools> jvms =
                    JvmList.withPools(Jvm.all(), spec.commandLine().getErr());
            if (json) {
                out.println(GSON.toJson(Map.of("jvms", jvms)));
            } else {
                JvmList.print(jvms, out);
            }
            return 0;
        }
        Jvm jvm = Jvm.withPid(pid);
        List<JsonObject> pools;
        try (Connection connection = Connection.open(jvm)) {
            pools = connection.read("Stats", "Config");
        }
        if (pools.isEmpty()) {
            throw CommandException.badInput("JVM " + jvm.pid() + " has no open pool any more.");
        }
        boolean healthy =
                pools.stream().allMatch(pool -> diagnosis(pool).get("healthy").getAsBoolean());
        if (json) {
            out.println(GSON.toJson(document(jvm, healthy, pools)));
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
        return healthy ? 0 : 1;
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
        document.addProperty("healthy", healthy);
        document.add("pools", all);
        return document;
    }
}
