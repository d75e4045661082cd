package io.millrace.cli.tune;

import static io.millrace.cli.report.TextReport.figure;
import static io.millrace.cli.trial.Json.RESULTS;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.terminal.Table;
import io.millrace.cli.terminal.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Writes the advice for a person, or as JSON. {@code poolName} is safe in both Java and a property's key. */
record AdvicePrinter(Advice advice, Goal goal, String poolName) {

    List<String> lines() {
        List<String> lines = new ArrayList<>(table().lines());
        lines.addAll(List.of("", advice.explanation()));
        if (advice.limits() != null) {
            lines.add("");
            lines.addAll(builderCode(advice.limits()));
            lines.add("");
            lines.addAll(springProperties(advice.limits()));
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
        json.add("settings", RESULTS.toJsonTree(advice.limits()));
        json.add("highestRate", RESULTS.toJsonTree(advice.rates()));
        JsonArray runs = new JsonArray();
        for (Attempt attempt : advice.attempts()) {
            JsonObject run = RESULTS.toJsonTree(attempt.limits()).getAsJsonObject();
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

    private Table table() {
        Table table = new Table();
        table.add(List.of("step", "threads", "capacity", "tasks/s", goal.measure().label + " ms", "lost", "goal"));
        for (Attempt attempt : advice.attempts()) {
            Limits limits = attempt.limits();
            table.add(List.of(
                    Values.word(attempt.stage()),
                    limits.minThreads() + ".." + limits.maxThreads(),
                    Text.format("%,d", limits.queueCapacity()),
                    figure(attempt.rate()),
                    figure(attempt.millis()),
                    Text.format("%,d", Goal.lost(attempt.result())),
                    attempt.met() ? "met" : "missed"));
        }
        return table;
    }

    private List<String> builderCode(Limits limits) {
        return List.of(
                "TaskPool pool = TaskPool.builder(\"" + poolName + "\")",
                "        .threads(" + limits.minThreads() + ", " + limits.maxThreads() + ")",
                "        .queueCapacity(" + limits.queueCapacity() + ")",
                "        .build();");
    }

    private List<String> springProperties(Limits limits) {
        String prefix = "millrace.pools." + poolName;
        return List.of(
                prefix + ".min-threads=" + limits.minThreads(),
                prefix + ".max-threads=" + limits.maxThreads(),
                prefix + ".queue-capacity=" + limits.queueCapacity());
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

    private List<String> notes() {
        List<String> notes = new ArrayList<>();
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
