package io.millrace.cli.tune;

import static io.millrace.cli.report.TextReport.figure;
import static io.millrace.cli.trial.Json.RESULTS;
import static java.util.stream.Collectors.joining;

import com.google.gson.JsonArray;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import io.millrace.cli.scenario.GroupSettings;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.terminal.Table;
import io.millrace.cli.terminal.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Writes the advice for a person, or as JSON. {@code poolName} is safe in both Java and a property's key. */
record AdvicePrinter(Advice advice, Goal goal, String poolName) {
    private static final int FIRST_GROUP_COLUMN = 3;

    List<String> lines() {
        List<String> lines = new ArrayList<>(table().lines());
        lines.addAll(List.of("", advice.explanation()));
        if (advice.limits() != null) {
            lines.add("");
            lines.addAll(builderCode(poolName, advice.limits()));
            lines.add("");
            lines.addAll(springProperties(poolName, advice.limits()));
        }
        if (advice.rates() != null) {
            lines.addAll(List.of("", highestRate(advice.rates())));
        }
        lines.addAll(notes());
        return lines;
    }

    String json() {
        JsonObject json = new JsonObject();
        json.addProperty("goal", goal.toString());
        json.addProperty("verdict", Values.word(advice.verdict()));
        json.addProperty("explanation", advice.explanation());
        json.add("settings", advice.limits() == null ? JsonNull.INSTANCE : toJson(advice.limits()));
        json.add("highestRate", RESULTS.toJsonTree(advice.rates()));
        JsonArray runs = new JsonArray();
        for (Attempt attempt : advice.attempts()) {
            JsonObject run = toJson(attempt.limits());
            run.addProperty("step", Values.word(attempt.stage()));
            run.add("rate", RESULTS.toJsonTree(attempt.rate()));
            run.add("millis", RESULTS.toJsonTree(attempt.millis()));
            run.addProperty("lost", Goal.lost(attempt.result()));
            run.addProperty("met", attempt.met());
            runs.add(run);
        }
        json.add("runs", runs);
        json.add("notes", RESULTS.toJsonTree(notes()));
        return RESULTS.newBuilder()
                .setPrettyPrinting()
                .disableHtmlEscaping()
                .create()
                .toJson(json);
    }

    private static JsonObject toJson(Limits limits) {
        JsonObject json = RESULTS.toJsonTree(limits).getAsJsonObject();
        JsonArray groups = new JsonArray();
        for (GroupSettings group : limits.fixedGroups()) {
            JsonObject entry = new JsonObject();
            entry.addProperty("name", group.name());
            entry.addProperty("limit", limitOf(group));
            entry.add("classes", RESULTS.toJsonTree(group.classes()));
            groups.add(entry);
        }
        json.add("groups", groups);
        return json;
    }

    private static int limitOf(GroupSettings group) {
        return group.config().limit().orElseThrow();
    }

    /** Each group that has had a fixed limit gets a column. */
    private Table table() {
        List<String> groups = advice.attempts().stream()
                .flatMap(attempt -> attempt.limits().fixedGroups().stream())
                .map(GroupSettings::name)
                .distinct()
                .toList();
        Table table = new Table();
        List<String> heading = new ArrayList<>(
                List.of("step", "threads", "capacity", "tasks/s", goal.measure().label + " ms", "lost", "goal"));
        heading.addAll(FIRST_GROUP_COLUMN, groups);
        table.add(heading);
        for (Attempt attempt : advice.attempts()) {
            Limits limits = attempt.limits();
            List<String> row = new ArrayList<>(List.of(
                    Values.word(attempt.stage()),
                    limits.minThreads() + ".." + limits.maxThreads(),
                    Text.format("%,d", limits.queueCapacity()),
                    figure(attempt.rate()),
                    figure(attempt.millis()),
                    Text.format("%,d", Goal.lost(attempt.result())),
                    attempt.met() ? "met" : "missed"));
            row.addAll(
                    FIRST_GROUP_COLUMN,
                    groups.stream().map(name -> limitCell(limits, name)).toList());
            table.add(row);
        }
        return table;
    }

    private static String limitCell(Limits limits, String name) {
        return limits.fixedGroups().stream()
                .filter(group -> group.name().equals(name))
                .map(group -> String.valueOf(limitOf(group)))
                .findAny()
                .orElse("-");
    }

    static List<String> builderCode(String poolName, Limits limits) {
        List<String> lines = new ArrayList<>(List.of(
                "TaskPool pool = TaskPool.builder(\"" + poolName + "\")",
                "        .threads(" + limits.minThreads() + ", " + limits.maxThreads() + ")",
                "        .queueCapacity(" + limits.queueCapacity() + ")",
                "        .build();"));
        for (GroupSettings group : limits.fixedGroups()) {
            lines.add("pool.group(" + quoted(group.name()) + ", g -> g.limit(" + limitOf(group) + "));   // for "
                    + group.classes().stream().map(AdvicePrinter::quoted).collect(joining(", ")));
        }
        return lines;
    }

    /** A JSON string is also a Java one, and safe in a comment. */
    private static String quoted(String name) {
        return new JsonPrimitive(name).toString();
    }

    static List<String> springProperties(String poolName, Limits limits) {
        String prefix = "millrace.pools." + poolName;
        List<String> lines = new ArrayList<>(List.of(
                prefix + ".min-threads=" + limits.minThreads(),
                prefix + ".max-threads=" + limits.maxThreads(),
                prefix + ".queue-capacity=" + limits.queueCapacity()));
        limits.fixedGroups()
                .forEach(group -> lines.add(prefix + ".groups" + key(group.name()) + ".limit=" + limitOf(group)));
        return lines;
    }

    /** Spring keeps a map's key as it is only in brackets, and a properties file needs its separators escaped. */
    private static String key(String name) {
        return name.matches("[a-z0-9-]+") ? "." + name : "[" + name.replaceAll("[ :=\\\\]", "\\\\$0") + "]";
    }

    private String highestRate(RateSearch.Bracket rates) {
        if (Double.isNaN(rates.met())) {
            return "No rate that the budget allowed trying met the goal; the lowest was " + figure(rates.missed())
                    + " tasks a second.";
        }
        String bound = Double.isNaN(rates.missed())
                ? "none higher was seen to miss it, but there is no room past " + figure(rates.ceiling())
                : figure(rates.missed()) + " missed it";
        return "Highest rate that met the goal: " + figure(rates.met()) + " tasks a second (" + bound + ").";
    }

    private static boolean hasOtherSettings(GroupSettings group) {
        return group.config().adaptiveMinimum().isPresent()
                || !Set.of(GroupSettings.Key.LIMIT).containsAll(group.values().keySet());
    }

    private List<String> notes() {
        List<String> notes = new ArrayList<>();
        if (advice.limits() != null && advice.limits().groups().stream().anyMatch(AdvicePrinter::hasOtherSettings)) {
            notes.add("The groups' other settings were kept as the scenario has them, and are not repeated here.");
        }
        long disturbed = advice.attempts().stream()
                .filter(attempt -> attempt.result().wasDisturbed())
                .count();
        if (disturbed > 0) {
            notes.add("In " + disturbed
                    + " of the runs, this virtual machine's host took over a tenth of the processor time;"
                    + " the results are not reliable.");
        }
        long late = advice.attempts().stream()
                .filter(attempt ->
                        !attempt.met() && !attempt.result().generator().keptUp())
                .count();
        if (late > 0) {
            notes.add("In " + late + " of the runs that missed, the load generator could not keep up;"
                    + " it shares the cores with the pool.");
        }
        long tasks = goal.figures(advice.attempts().get(0).result()).offered();
        if (Math.round(tasks * (1 - goal.measure().percentile / 100)) < Tuner.TAIL_TASKS) {
            notes.add("A run had only " + tasks + " such tasks, too few for a steady " + goal.measure().label
                    + "; raise --duration.");
        }
        advice.attempts().stream()
                .map(attempt -> attempt.result().firstFailure())
                .filter(Objects::nonNull)
                .findFirst()
                .ifPresent(failure -> notes.add("Some tasks failed; the first threw " + failure));
        return notes;
    }
}
