package io.millrace.cli.report;

import static io.millrace.cli.trial.Json.RESULTS;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.terminal.Text;
import io.millrace.cli.trial.Result;
import java.io.PrintWriter;

/** A report as one JSON object, which docs/load.md describes. */
public final class JsonReport {
    private JsonReport() {}

    /** Prints the report, without the series that only charts need. */
    public static void print(Report report, PrintWriter out) {
        JsonObject json = toJson(report);
        json.getAsJsonArray("results").forEach(element -> {
            JsonObject result = element.getAsJsonObject();
            result.remove("timeline");
            result.remove("latencyByPercentile");
            result.getAsJsonArray("classes")
                    .forEach(type -> type.getAsJsonObject().remove("latencyByPercentile"));
        });
        out.println(Text.printableJson(
                RESULTS.newBuilder().setPrettyPrinting().create().toJson(json)));
    }

    static JsonObject toJson(Report report) {
        Workload workload = report.scenario().workload();
        JsonObject json = new JsonObject();
        json.addProperty("scenario", report.scenario().name());
        json.addProperty("tasks", workload.tasks());
        json.addProperty("durationSeconds", (double) workload.duration() / Values.SECOND);
        json.addProperty("seed", workload.seed());
        json.addProperty("cores", Runtime.getRuntime().availableProcessors());
        json.addProperty("java", System.getProperty("java.version"));
        JsonArray results = new JsonArray();
        report.results().forEach(result -> results.add(flatten(result)));
        json.add("results", results);
        json.add("notes", RESULTS.toJsonTree(report.notes()));
        return json;
    }

    /** Lifts the figures for all tasks to the top, beside the pool's name. */
    private static JsonObject flatten(Result result) {
        JsonObject nested = RESULTS.toJsonTree(result).getAsJsonObject();
        JsonObject all = nested.remove("all").getAsJsonObject();
        all.remove("name");
        nested.remove("fixedSize");
        JsonObject flat = new JsonObject();
        flat.add("pool", nested.remove("pool"));
        all.asMap().forEach(flat::add);
        nested.asMap().forEach(flat::add);
        return flat;
    }
}
