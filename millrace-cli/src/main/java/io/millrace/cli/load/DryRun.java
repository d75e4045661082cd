package io.millrace.cli.load;

import static io.millrace.cli.scenario.Values.showTime;
import static io.millrace.cli.scenario.Values.word;

import io.millrace.cli.report.TextReport;
import io.millrace.cli.scenario.Baseline;
import io.millrace.cli.scenario.Distribution;
import io.millrace.cli.scenario.Distribution.Shape;
import io.millrace.cli.scenario.Phase;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.Range;
import io.millrace.cli.scenario.Resource;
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
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How a scenario and its flags were understood, with the workload's defaults filled in. */
final class DryRun {
    private DryRun() {}

    static List<String> lines(
            Scenario scenario, PoolSettings settings, @Nullable Baseline baseline, List<PoolKind> pools) {
        Workload workload = scenario.workload();
        List<String> lines = new ArrayList<>();
        lines.add(Text.format(
                "%s: %,d tasks in %s; %s arrivals%s, seed %d, warmup %s, drain %s",
                scenario.name(),
                workload.tasks(),
                showTime((double) workload.duration()),
                word(workload.arrivals()),
                workload.batch().equals(Range.ONE) ? "" : " of " + workload.batch() + " tasks",
                workload.seed(),
                showTime((double) workload.warmup()),
                showTime((double) workload.drain())));
        for (Table table : List.of(classes(workload), phases(workload))) {
            lines.add("");
            lines.addAll(table.lines());
        }
        lines.add("");
        workload.classes().forEach(type -> addPercentiles(type, lines));
        for (int i = 0; i < workload.phases().size(); i++) {
            List<Double> shares = workload.phases().get(i).shares();
            if (!shares.isEmpty()) {
                lines.add("shares in phase " + (i + 1) + ": " + describe(shares, workload.classes()));
            }
        }
        workload.resources().forEach(resource -> lines.add(describe(resource)));
        settings.groups().forEach(group -> lines.add("group " + group + ": " + String.join(", ", group.classes())));
        workload.classes().stream()
                .filter(type -> type.tenants().count() > 0)
                .forEach(type -> lines.add("tasks of " + type.name() + " belong to " + type.tenants()));
        lines.add("pools: " + pools.stream().map(Values::word).collect(Collectors.joining(", ")));
        lines.add("settings: " + settings);
        if (baseline != null) {
            lines.add("baseline: " + baseline);
        }
        return lines;
    }

    /** They are too long for a column. */
    private static void addPercentiles(TaskClass type, List<String> lines) {
        if (type.cpu().shape() == Shape.PERCENTILES) {
            lines.add("cpu of " + type.name() + ": " + type.cpu());
        }
        if (type.waiting().shape() == Shape.PERCENTILES) {
            lines.add("wait of " + type.name() + ": " + type.waiting());
        }
    }

    private static String cell(Distribution time) {
        return time.shape() == Shape.PERCENTILES ? "below" : time.toString();
    }

    private static String describe(List<Double> shares, List<TaskClass> classes) {
        double total = shares.stream().mapToDouble(Double::doubleValue).sum();
        return IntStream.range(0, shares.size())
                .mapToObj(type ->
                        classes.get(type).name() + " " + Values.threeFigures(100 * shares.get(type) / total) + "%")
                .collect(Collectors.joining(", "));
    }

    private static String describe(Resource resource) {
        return "resource " + resource.name() + ": "
                + (resource.connections() == 0
                        ? "any number of connections"
                        : resource.connections() + " connections, timeout " + showTime((double) resource.timeout()))
                + (resource.crowdedAbove() == 0
                        ? ""
                        : "; " + word(resource.whenCrowded()) + " above " + resource.crowdedAbove() + " calls");
    }

    private static Table classes(Workload workload) {
        double shares =
                workload.classes().stream().mapToDouble(TaskClass::share).sum();
        Table table = new Table();
        table.add(List.of("class", "share", "priority", "deadline", "cpu", "wait", "uses", "code"));
        for (TaskClass type : workload.classes()) {
            table.add(List.of(
                    type.name(),
                    Values.threeFigures(100 * type.share() / shares) + "%",
                    word(type.priority()),
                    type.deadline() == 0 ? "-" : showTime((double) type.deadline()),
                    cell(type.cpu()),
                    cell(type.waiting()),
                    type.resource() == TaskClass.NO_RESOURCE
                            ? "-"
                            : workload.resources().get(type.resource()).name(),
                    Objects.requireNonNullElse(type.code(), "-")));
        }
        return table;
    }

    private static Table phases(Workload workload) {
        Table table = new Table();
        table.add(List.of("phase", "duration", "from/s", "to/s", "burst", "tasks", "slow"));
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
                    Text.format("%,d", phase.burst() + phase.flow()),
                    phase.slow().isEmpty()
                            ? "-"
                            : new TreeMap<>(phase.slow())
                                    .entrySet().stream()
                                            .map(slow -> workload.resources()
                                                            .get(slow.getKey())
                                                            .name() + " " + Values.threeFigures(slow.getValue()) + "x")
                                            .collect(Collectors.joining(", "))));
        }
        return table;
    }
}
