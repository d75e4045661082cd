package io.millrace.cli.load;

import static io.millrace.cli.scenario.Values.showTime;
import static io.millrace.cli.scenario.Values.word;

import io.millrace.cli.report.TextReport;
import io.millrace.cli.scenario.Phase;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.Scenario;
import io.millrace.cli.scenario.TaskClass;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.terminal.Table;
import io.millrace.cli.terminal.Text;
import io.millrace.cli.trial.PoolKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** How a scenario and its flags were understood, with the workload's defaults filled in. */
final class DryRun {
    private DryRun() {}

    static List<String> lines(Scenario scenario, PoolSettings settings, List<PoolKind> pools) {
        Workload workload = scenario.workload();
        List<String> lines = new ArrayList<>();
        lines.add(Text.format(
                "%s: %,d tasks in %s; %s arrivals, seed %d, warmup %s, drain %s",
                scenario.name(),
                workload.tasks(),
                showTime((double) workload.duration()),
                word(workload.arrivals()),
                workload.seed(),
                showTime((double) workload.warmup()),
                showTime((double) workload.drain())));
        for (Table table : List.of(classes(workload), phases(workload))) {
            lines.add("");
            lines.addAll(table.lines());
        }
        lines.add("");
        lines.add("pools: " + pools.stream().map(Values::word).collect(Collectors.joining(", ")));
        lines.add("settings: " + settings);
        return lines;
    }

    private static Table classes(Workload workload) {
        double shares =
                workload.classes().stream().mapToDouble(TaskClass::share).sum();
        Table table = new Table();
        table.add(List.of("class", "share", "priority", "deadline", "cpu", "wait", "code"));
        for (TaskClass type : workload.classes()) {
            table.add(List.of(
                    type.name(),
                    Values.threeFigures(100 * type.share() / shares) + "%",
                    word(type.priority()),
                    type.deadline() == 0 ? "-" : showTime((double) type.deadline()),
                    type.cpu().toString(),
                    type.waiting().toString(),
                    Objects.requireNonNullElse(type.code(), "-")));
        }
        return table;
    }

    private static Table phases(Workload workload) {
        Table table = new Table();
        table.add(List.of("phase", "duration", "from/s", "to/s", "burst", "tasks"));
        int number = 0;
        for (Phase phase : workload.phases()) {
            String burstClass = phase.burstClass() == Phase.MIXED
                    ? ""
                    : " " + workload.classes().get(phase.burstClass()).name();
            table.add(List.of(
                    String.valueOf(++number),
                    showTime((double) phase.duration()),
                    TextReport.figure(phase.fromRate()),
                    TextReport.figure(phase.toRate()),
                    phase.burst() == 0 ? "-" : Text.format("%,d%s", phase.burst(), burstClass),
                    Text.format("%,d", phase.burst() + phase.flow())));
        }
        return table;
    }
}
