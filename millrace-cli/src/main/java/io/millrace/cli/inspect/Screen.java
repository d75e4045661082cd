package io.millrace.cli.inspect;

import static io.millrace.cli.terminal.Text.format;
import static org.jline.utils.AttributedStyle.BOLD;
import static org.jline.utils.AttributedStyle.DEFAULT;

import io.millrace.cli.scenario.Values;
import io.millrace.cli.terminal.Text;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import org.jline.utils.AttributedString;
import org.jline.utils.AttributedStringBuilder;
import org.jline.utils.AttributedStyle;

/** Lays out one frame of {@code top}. It knows no terminal, only a size. */
record Screen(int columns, int rows) {
    private static final DateTimeFormatter CLOCK =
            DateTimeFormatter.ofPattern("HH:mm:ss").withZone(ZoneId.systemDefault());
    private static final String BLOCKS = "▁▂▃▄▅▆▇█";
    private static final AttributedStyle FAINT = DEFAULT.faint();
    private static final AttributedStyle GREEN = DEFAULT.foreground(AttributedStyle.GREEN);
    private static final AttributedStyle YELLOW = DEFAULT.foreground(AttributedStyle.YELLOW);
    private static final AttributedStyle RED = DEFAULT.foreground(AttributedStyle.RED);
    private static final AttributedStyle CYAN = DEFAULT.foreground(AttributedStyle.CYAN);
    private static final int LABEL_WIDTH = 12;
    private static final int FIGURES_WIDTH = 46;
    private static final int FINDINGS_SHOWN = 4;
    private static final int SUMMARY_LINES = 5;
    private static final int RESIZES_SHOWN = 3;

    /** Pools in trouble come first. Those for which there is no room in full get a line each. */
    List<AttributedString> draw(Jvm jvm, Instant now, Collection<Track> tracks) {
        List<AttributedString> lines = new ArrayList<>();
        lines.add(title(jvm, now));
        List<Track> sorted =
                tracks.stream().sorted(Comparator.comparingInt(Screen::rank)).toList();
        for (int i = 0; i < sorted.size(); i++) {
            int room = rows - lines.size();
            int left = sorted.size() - i;
            // Groups get the lines that are left once each later pool has one.
            List<AttributedString> block = block(sorted.get(i), room - (left - 1));
            if (block.size() + Math.min(left - 1, 1) <= room) {
                lines.addAll(block);
            } else if (room > 1 || left == 1) {
                if (room > left) {
                    lines.add(AttributedString.EMPTY);
                }
                lines.add(brief(sorted.get(i)));
            } else {
                lines.add(new AttributedString(left + " more pools; --pool picks one", FAINT));
                break;
            }
        }
        if (sorted.isEmpty()) {
            lines.add(new AttributedString("No pool is open."));
        }
        return fit(lines);
    }

    AttributedString title(Jvm jvm, Instant now) {
        String title = format(" JVM %d  %s  q quits  %s", jvm.pid(), CLOCK.format(now), Text.printable(jvm.command()));
        return new AttributedString(Text.padded(title, columns), DEFAULT.inverse());
    }

    List<AttributedString> fit(List<AttributedString> lines) {
        return lines.stream().limit(rows).map(this::cut).toList();
    }

    private AttributedString cut(AttributedString line) {
        return line.columnLength() <= columns ? line : line.columnSubSequence(0, columns);
    }

    private static int rank(Track track) {
        List<Reading.Finding> findings = track.latest().diagnosis().findings();
        return findings.isEmpty()
                ? 3
                : List.of("CRITICAL", "WARNING", "ADVICE")
                        .indexOf(findings.get(0).severity());
    }

    private static AttributedStringBuilder heading(Track track) {
        Reading.Diagnosis diagnosis = track.latest().diagnosis();
        int count = diagnosis.findings().size();
        return new AttributedStringBuilder()
                .styled(BOLD, Text.printable(diagnosis.pool()))
                .append("  " + (track.latest().paused() ? "paused" : words(diagnosis.state())) + ", ")
                .styled(
                        count == 0 ? GREEN : colour(diagnosis.findings().get(0)),
                        count == 0 ? "healthy" : count + (count == 1 ? " finding" : " findings"));
    }

    private static AttributedString brief(Track track) {
        Reading.Stats stats = track.latest().stats();
        return heading(track)
                .append(format(
                        "  %d busy, %d blocked, %,d queued", stats.running(), stats.blockedThreads(), stats.queued()))
                .append(track.lastStep()
                        .map(step -> ", " + rate(step.completed()))
                        .orElse(""))
                .toAttributedString();
    }

    private List<AttributedString> block(Track track, int room) {
        Reading pool = track.latest();
        Reading.Stats stats = pool.stats();
        List<AttributedStringBuilder> lines = new ArrayList<>();
        lines.add(new AttributedStringBuilder());
        lines.add(heading(track));
        lines.add(threads(pool));
        lines.add(row("queue")
                .append(format(
                        "high %,d  normal %,d  low %,d", stats.queuedHigh(), stats.queuedNormal(), stats.queuedLow()))
                .append(stats.queued() > 0 ? "  oldest " + Values.showTime((double) stats.oldestWaitNanos()) : "")
                .append(stats.pendingTimers() > 0 ? format("  timers %,d", stats.pendingTimers()) : ""));
        AttributedStringBuilder completed = sparkline("completed", track, Track.Step::completed);
        AttributedStringBuilder wait = sparkline("wait", track, Track.Step::meanWaitNanos);
        track.lastStep().ifPresent(step -> {
            completed
                    .append(rate(step.completed()))
                    .styled(step.failed() > 0 ? RED : FAINT, "  failed " + rate(step.failed()))
                    .styled(step.refused() > 0 ? RED : FAINT, "  refused " + rate(step.refused()));
            wait.append(Values.showTime(step.meanWaitNanos()));
        });
        lines.add(completed);
        lines.add(wait);
        if (pool.latency().tasks() > 0) {
            lines.add(row("last minute")
                    .append("wait " + percentiles(pool.latency().waiting()) + "   run "
                            + percentiles(pool.latency().running()))
                    .styled(FAINT, pool.latency().sampled() ? "  sampled" : ""));
        }
        lines.add(resizes(pool.resizes()));
        int beforeFindings = lines.size();
        pool.diagnosis().findings().stream().limit(FINDINGS_SHOWN).forEach(finding -> addFinding(finding, lines));
        List<String> groups = new GroupLines(track).table(columns - 2, room - lines.size());
        for (int i = 0; i < groups.size(); i++) {
            lines.add(
                    beforeFindings + i,
                    new AttributedStringBuilder().styled(i == 0 ? FAINT : DEFAULT, "  " + groups.get(i)));
        }
        return lines.stream().map(AttributedStringBuilder::toAttributedString).toList();
    }

    private static AttributedStringBuilder row(String label) {
        return new AttributedStringBuilder().styled(FAINT, format("  %-" + LABEL_WIDTH + "s", label));
    }

    private int graphWidth() {
        return Math.max(6, Math.min(100, columns - LABEL_WIDTH - FIGURES_WIDTH - 4));
    }

    private AttributedStringBuilder threads(Reading pool) {
        Reading.Stats stats = pool.stats();
        int width = graphWidth();
        int all = Math.max(1, Math.max(stats.threads(), stats.busyThreads()));
        int running = (int) Math.round((double) width * stats.running() / all);
        int busy = (int) Math.round((double) width * stats.busyThreads() / all);
        return row("threads")
                .styled(GREEN, "█".repeat(running))
                .styled(YELLOW, "▒".repeat(busy - running))
                .styled(FAINT, "·".repeat(width - busy))
                .styled(GREEN, "  " + stats.running() + " busy")
                .styled(YELLOW, "  " + stats.blockedThreads() + " blocked")
                .append("  " + stats.idle() + " idle")
                .styled(FAINT, "  max " + pool.maxThreads());
    }

    /** From zero to the highest value in view, newest on the right. */
    private AttributedStringBuilder sparkline(String label, Track track, ToDoubleFunction<Track.Step> figure) {
        List<Track.Step> steps = track.steps();
        List<Track.Step> shown = steps.subList(Math.max(0, steps.size() - graphWidth()), steps.size());
        double highest = shown.stream().mapToDouble(figure).max().orElse(0);
        StringBuilder line = new StringBuilder(" ".repeat(graphWidth() - shown.size()));
        for (Track.Step step : shown) {
            double share = highest > 0 ? Math.max(0, figure.applyAsDouble(step)) / highest : 0;
            line.append(BLOCKS.charAt((int) Math.round(share * (BLOCKS.length() - 1))));
        }
        return row(label).styled(CYAN, line).append("  ");
    }

    private AttributedStringBuilder resizes(List<Reading.Resize> all) {
        AttributedStringBuilder line = row("resizes");
        for (int i = all.size() - 1; i >= Math.max(0, all.size() - RESIZES_SHOWN); i--) {
            Reading.Resize resize = all.get(i);
            String time = CLOCK.format(Instant.parse(resize.time()));
            String change = " " + resize.before() + "→" + resize.after() + " " + words(resize.reason()) + "  ";
            if (i == all.size() - 1 || line.length() + time.length() + change.length() <= columns + 2) {
                line.styled(FAINT, time).append(change);
            }
        }
        return all.isEmpty() ? line.append("none") : line;
    }

    /** A summary that is too long loses its middle, since it often ends with a file and a line number. */
    void addFinding(Reading.Finding finding, List<AttributedStringBuilder> lines) {
        int room = Math.max(2, columns - LABEL_WIDTH - 2);
        List<String> summary = new ArrayList<>(Text.wrap(Text.printable(finding.summary()), room));
        if (summary.size() > SUMMARY_LINES) {
            summary.subList(2, summary.size() - 2).clear();
            summary.add(2, "…");
        }
        lines.add(new AttributedStringBuilder()
                .styled(colour(finding), format("  %-" + LABEL_WIDTH + "s", finding.severity()))
                .append(summary.get(0)));
        summary.stream().skip(1).forEach(line -> lines.add(row("").append(line)));
    }

    private static AttributedStyle colour(Reading.Finding finding) {
        return switch (finding.severity()) {
            case "CRITICAL" -> RED.bold();
            case "WARNING" -> YELLOW;
            default -> CYAN;
        };
    }

    private static String percentiles(Reading.Percentiles times) {
        return "p50 " + Values.showTime((double) times.p50Nanos()) + " p99 "
                + Values.showTime((double) times.p99Nanos());
    }

    private static String rate(double perSecond) {
        return format(perSecond > 0 && perSecond < 10 ? "%.1f/s" : "%,.0f/s", perSecond);
    }

    private static String words(String constant) {
        return Text.printable(constant).toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
