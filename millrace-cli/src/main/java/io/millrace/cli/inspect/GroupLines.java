package io.millrace.cli.inspect;

import static io.millrace.cli.terminal.Text.format;
import static java.util.Comparator.comparingLong;

import com.google.gson.JsonPrimitive;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.terminal.Table;
import io.millrace.cli.terminal.Text;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** One pool's groups as {@code top} shows them. */
record GroupLines(Track track) {
    /** About what the other columns take. */
    private static final int FIGURES_WIDTH = 67;

    private static final int LEAST_NAME_WIDTH = 10;

    /** A table of at most this many lines. If they are too few, the groups with the longest queues get them. */
    List<String> table(int columns, int mostLines) {
        List<Reading.Group> all = track.latest().groups();
        if (all.isEmpty() || mostLines < 1) {
            return List.of();
        }
        List<Reading.Group> shown = all.size() < mostLines
                ? all
                : all.stream()
                        .sorted(comparingLong(
                                        (Reading.Group group) -> -group.stats().queued())
                                .thenComparingLong(group -> -group.running()))
                        .limit(Math.max(0, mostLines - 2))
                        .toList();
        List<String> lines = new ArrayList<>();
        if (!shown.isEmpty()) {
            Table table = new Table();
            table.add(List.of("group", "running", "queued", "done/s", "failed", "refused", "wait", "run", "tenants"));
            shown.forEach(group -> table.add(row(group, Math.max(LEAST_NAME_WIDTH, columns - FIGURES_WIDTH))));
            lines.addAll(table.lines());
        }
        if (shown.size() < all.size()) {
            lines.add((all.size() - shown.size()) + (shown.isEmpty() ? "" : " more") + " groups; --plain shows all");
        }
        return lines;
    }

    private List<String> row(Reading.Group group, int nameWidth) {
        Optional<Track.Step> step = track.lastStepOf(group);
        String name = Text.printable(group.name());
        return List.of(
                Text.width(name) <= nameWidth
                        ? name
                        : Text.wrap(name, nameWidth - 1).get(0) + "…",
                group.paused()
                        ? "paused"
                        : group.running() + (group.limit() < 0 ? "" : (group.adaptive() ? "/~" : "/") + group.limit()),
                format("%,d", group.stats().queued()),
                step.map(rates -> rate(rates.completed())).orElse("-"),
                step.map(rates -> rate(rates.failed())).orElse("-"),
                step.map(rates -> rate(rates.refused())).orElse("-"),
                step.map(rates -> Values.showTime(rates.meanWaitNanos())).orElse("-"),
                group.latency().tasks() == 0
                        ? "-"
                        : Values.showTime((double) group.latency().running().p50Nanos()),
                group.activeTenants() == 0 ? "-" : format("%,d", group.activeTenants()));
    }

    private static String rate(double perSecond) {
        return format(perSecond > 0 && perSecond < 10 ? "%.1f" : "%,.0f", perSecond);
    }

    /** A line of {@code name=value} pairs for each group that has been read twice. */
    List<String> plain() {
        return track.latest().groups().stream()
                .flatMap(group -> track.lastStepOf(group).map(step -> plain(group, step)).stream())
                .toList();
    }

    private String plain(Reading.Group group, Track.Step step) {
        return Text.printable(format(
                "%s pool=%s group=%s state=%s running=%d limit=%s queued=%d tenants=%d completed/s=%.1f failed/s=%.1f"
                        + " refused/s=%.1f wait_ms=%.3f wait_p99_ms=%.3f run_p99_ms=%.3f",
                Track.time(track.latest()).truncatedTo(ChronoUnit.MILLIS),
                new JsonPrimitive(track.latest().diagnosis().pool()),
                new JsonPrimitive(group.name()),
                group.paused() ? "PAUSED" : track.latest().diagnosis().state(),
                group.running(),
                group.limit() < 0 ? "none" : String.valueOf(group.limit()),
                group.stats().queued(),
                group.activeTenants(),
                step.completed(),
                step.failed(),
                step.refused(),
                step.meanWaitNanos() / 1e6,
                group.latency().waiting().p99Nanos() / 1e6,
                group.latency().running().p99Nanos() / 1e6));
    }
}
