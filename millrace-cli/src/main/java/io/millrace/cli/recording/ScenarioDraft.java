package io.millrace.cli.recording;

import static io.millrace.cli.scenario.Values.MILLISECOND;
import static io.millrace.cli.scenario.Values.SECOND;
import static io.millrace.cli.scenario.Values.showTime;
import static io.millrace.cli.scenario.Values.threeFigures;
import static io.millrace.cli.scenario.Values.word;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.joining;

import com.google.gson.JsonPrimitive;
import io.millrace.Priority;
import io.millrace.cli.scenario.Distribution;
import io.millrace.cli.scenario.Range;
import io.millrace.cli.scenario.Scenario;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.scenario.Workload.Arrivals;
import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.Text;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The scenario that describes a recording, as a file for a person to read and edit. */
public final class ScenarioDraft {
    /** A 99th percentile needs a few tasks beyond it. */
    private static final int FEW_TASKS = 300;

    private final Recording recording;
    private final List<SeenTask> tasks;
    private final List<SeenClass> classes;
    private final Rhythm rhythm;
    private final RecordedSettings settings;
    private final RecordedGroups groups;
    private final boolean arrivalsWereSeen;

    /** Throws {@link CommandException} if the pool ran nothing. */
    public ScenarioDraft(Recording recording) {
        this.recording = recording;
        List<SeenTask> arrivals = recording.arrivals();
        // Behind a long queue, the tasks that end are those that arrived before the recording.
        arrivalsWereSeen = recording.caughtUp() && arrivals.stream().anyMatch(SeenTask::ran);
        tasks = (arrivalsWereSeen ? arrivals : recording.tasks())
                .stream().sorted(comparingLong(SeenTask::submitted)).toList();
        if (tasks.stream().noneMatch(SeenTask::ran)) {
            throw CommandException.failed("no task of the pool '" + recording.pool() + "' ended in "
                    + showTime((double) recording.duration())
                    + ", so there is nothing to write. Record it under load, or for longer with --for.");
        }
        classes = SeenClass.sort(tasks);
        rhythm = arrivalsWereSeen ? Rhythm.of(tasks, recording.duration()) : new Rhythm(Arrivals.POISSON, Range.ONE, 1);
        settings = new RecordedSettings(recording.settings());
        groups = new RecordedGroups(recording.groups(), classes, recording.duration());
    }

    /** Returns the file. */
    public String yaml() {
        RateChanges changes = arrivalsWereSeen ? new RateChanges(tasks, recording.duration(), rhythm.clumping()) : null;
        // One phase is kept back for the lead-in.
        for (int phases = Workload.MAX_PHASES - 1; ; phases /= 2) {
            List<Long> cuts = changes == null ? List.of(0L, recording.duration()) : changes.into(phases);
            String text = yaml(Stretch.between(cuts, classes));
            if (text.getBytes(UTF_8).length <= Scenario.MAX_BYTES || phases == 1) {
                return text;
            }
        }
    }

    /** Returns where the scenario differs from the service, as far as is known. */
    public List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        Recording.Counts counts = recording.counts();
        if (!arrivalsWereSeen) {
            warnings.add("Tasks waited too long to be followed from their arrival, so the scenario has one mean rate."
                    + " A replay starts with an empty queue.");
        }
        if (tasks.size() < FEW_TASKS) {
            warnings.add("Only " + tasks.size() + " tasks were seen, too few for a steady p99. Record for longer.");
        }
        if (tasks.stream().noneMatch(SeenTask::isMetered)) {
            warnings.add("The service's threads have no CPU clock, as virtual threads have none, so all of a task's"
                    + " time is written as its wait.");
        }
        if (counts.failed() > 0) {
            warnings.add(Text.format("%,d tasks threw. In a replay they take as long, and complete.", counts.failed()));
        }
        if (counts.neverRan() > 0) {
            warnings.add(Text.format(
                    "%,d tasks expired, or were shed or dropped. The rates include them, and a replay runs them"
                            + " unless you give their class a deadline.",
                    counts.neverRan()));
        }
        warnings.addAll(settings.warnings);
        warnings.addAll(groups.warnings);
        return warnings;
    }

    private String yaml(List<Stretch> stretches) {
        Stretch whole = Stretch.sum(stretches);
        List<String> lines = new ArrayList<>();
        warnings().forEach(warning -> lines.add("# " + warning));
        lines.add("version: 2");
        lines.add("name: " + quoted(Names.label(recording.pool())));
        lines.add("description: Recorded from a running service.");
        lines.addAll(groups.lines);
        lines.addAll(List.of("", "classes:"));
        IntStream.range(0, classes.size()).forEach(type -> addClass(classes.get(type), whole.share(type), lines));
        lines.addAll(List.of("", "arrivals: " + word(rhythm.arrivals())));
        if (!rhythm.batch().equals(Range.ONE)) {
            lines.add("batch: " + rhythm.batch());
        }
        addPhases(stretches, whole, lines);
        lines.addAll(settings.lines);
        addRecorded(lines);
        return String.join("\n", lines) + "\n";
    }

    private void addClass(SeenClass type, double share, List<String> lines) {
        lines.add("  - name: " + quoted(type.name()));
        lines.add("    share: " + threeFigures(100 * share) + "%");
        if (type.kind().priority() != Priority.NORMAL) {
            lines.add("    priority: " + word(type.kind().priority()));
        }
        groups.of(type).ifPresent(group -> lines.add("    group: " + group));
        if (type.tenants().name() != null) {
            lines.add("    tenant: " + type.tenants().name());
        } else if (type.tenants().count() > 0) {
            lines.add("    tenants: " + type.tenants().count());
        }
        lines.add("    cpu: " + type.cpu(tasks));
        Distribution waiting = type.waiting(tasks);
        if (!waiting.equals(Distribution.NONE)) {
            lines.add("    wait: " + waiting);
        }
    }

    private void addPhases(List<Stretch> stretches, Stretch whole, List<String> lines) {
        double offered = Math.max(
                1,
                arrivalsWereSeen
                        ? whole.tasks() + recording.counts().neverRan()
                        : recording.counts().offered());
        double scale = Math.min(offered, 0.99 * Workload.MAX_TASKS) / whole.tasks();
        double meanRate = scale * whole.tasks() * SECOND / recording.duration();
        lines.add("phases:");
        for (Stretch stretch : stretches) {
            double rate = Math.min(Values.MAX_RATE, scale * stretch.tasks() * SECOND / stretch.duration);
            if (stretch.equals(stretches.get(0)) && stretch.duration < SECOND && rate > 2 * meanRate) {
                lines.add("  - {steady: " + rate(meanRate) + ", duration: 1us}  # the rate of the warm-up");
            }
            lines.add("  - {steady: " + rate(rate) + ", duration: " + duration(stretch.duration)
                    + (stretch.hasOtherMixThan(whole) ? ", shares: " + shares(stretch) : "") + "}");
        }
    }

    private String shares(Stretch stretch) {
        return IntStream.range(0, classes.size())
                .filter(type -> stretch.counts[type] > 0)
                .mapToObj(
                        type -> quoted(classes.get(type).name()) + ": " + threeFigures(100 * stretch.share(type)) + "%")
                .collect(joining(", ", "{", "}"));
    }

    private void addRecorded(List<String> lines) {
        List<SeenTask> ran = tasks.stream().filter(SeenTask::ran).toList();
        Quantiles latency = new Quantiles(ran, task -> Math.max(1, task.waiting() + task.running()));
        lines.add("");
        lines.add("recorded:  # what the service itself did");
        lines.add("  throughput: " + rate((double) recording.counts().ran() * SECOND / recording.duration()));
        lines.add("  p50: " + showTime((double) latency.at(50)));
        lines.add("  p99: " + showTime((double) latency.at(99)));
    }

    private static String rate(double perSecond) {
        return BigDecimal.valueOf(Math.min(Values.MAX_RATE, perSecond))
                .round(new MathContext(4))
                .stripTrailingZeros()
                .toPlainString();
    }

    private static String duration(long nanos) {
        return BigDecimal.valueOf(nanos / MILLISECOND, 3).stripTrailingZeros().toPlainString() + "s";
    }

    static String quoted(String name) {
        return name.matches("[A-Za-z][\\w$ .-]*") ? name : new JsonPrimitive(name).toString();
    }
}
