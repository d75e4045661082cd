package io.millrace.cli.report;

import io.millrace.cli.terminal.Table;
import io.millrace.cli.terminal.Text;
import io.millrace.cli.trial.Figures;
import io.millrace.cli.trial.Result;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;

/** A report as a table for a terminal. */
public final class TextReport {
    static final List<String> COLUMNS = List.of(
            "pool",
            "tasks/s",
            "mean",
            "p50",
            "p99",
            "p99.9",
            "queued",
            "refused",
            "expired",
            "unfinished",
            "failed",
            "threads",
            "cpu",
            "switches");

    static final String LEGEND = "Times are ms from when a task was due; queued is the mean wait to start."
            + " Threads is the peak; cpu is in cores.";

    private TextReport() {}

    /** Prints the report. */
    public static void print(Report report, PrintWriter out) {
        List<String> lines = new ArrayList<>();
        lines.add(report.scenario().name() + ": " + report.summary());
        if (!report.scenario().description().isEmpty()) {
            lines.add(report.scenario().description());
        }
        if (!report.notes().isEmpty()) {
            lines.add("");
            lines.addAll(report.notes());
        }
        Table table = new Table();
        table.add(COLUMNS);
        rows(report).forEach(table::add);
        lines.add("");
        lines.addAll(table.lines());
        lines.addAll(List.of("", LEGEND));
        report.results().forEach(result -> lines.add("  " + result.pool() + " = " + result.description()));
        lines.forEach(line -> out.println(Text.printable(line)));
    }

    /** A row for each pool, and under it an indented one for each class if there are several. */
    static List<List<String>> rows(Report report) {
        List<List<String>> rows = new ArrayList<>();
        for (Result result : report.results()) {
            String switches = Double.isNaN(result.contextSwitches()) ? "-" : count((long) result.contextSwitches());
            rows.add(row(result.pool(), result.all(), result.peakThreads(), result.cpuCores(), switches));
            if (result.classes().size() > 1) {
                for (Figures type : result.classes()) {
                    rows.add(row("  " + type.name(), type, type.peakRunning(), type.taskCpuCores(), ""));
                }
            }
        }
        return rows;
    }

    private static List<String> row(String name, Figures figures, int threads, double cores, String switches) {
        return List.of(
                name,
                figure(figures.throughput()),
                figure(figures.meanMillis()),
                figure(figures.p50Millis()),
                figure(figures.p99Millis()),
                figure(figures.p999Millis()),
                figure(figures.meanQueueWaitMillis()),
                count(figures.refused()),
                count(figures.expired()),
                count(figures.unfinished()),
                count(figures.failed()),
                count(threads),
                figure(cores),
                switches);
    }

    /** Returns a measurement to about three figures, or a dash if there is none. */
    public static String figure(double value) {
        if (Double.isNaN(value)) {
            return "-";
        }
        return value >= 100 ? Text.format("%,.0f", value) : Text.format(value >= 10 ? "%.1f" : "%.2f", value);
    }

    private static String count(long value) {
        return Text.format("%,d", value);
    }
}
