package io.millrace.cli.inspect;

import com.google.gson.JsonPrimitive;
import io.millrace.cli.terminal.Text;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jline.utils.AttributedString;

/** Millrace's pools, as their monitor reports them. */
final class MonitorView implements View {
    private final Jvm jvm;
    private final Connection connection;
    private final Predicate<String> shown;
    private Map<String, Track> tracks = Map.of();

    MonitorView(Jvm jvm, Connection connection, Predicate<String> shown) {
        this.jvm = jvm;
        this.connection = connection;
        this.shown = shown;
    }

    /** Drops the pools that have terminated. */
    @Override
    public void refresh() {
        Map<String, Track> next = new LinkedHashMap<>();
        for (Reading reading : Reading.ofEachPool(connection)) {
            Track track = tracks.get(reading.id());
            if (track != null) {
                track.add(reading);
            }
            next.put(reading.id(), track != null ? track : new Track(reading));
        }
        tracks = next;
    }

    @Override
    public List<String> poolNames() {
        return tracks.values().stream()
                .map(track -> track.latest().diagnosis().pool())
                .toList();
    }

    @Override
    public List<String> plainLines() {
        return shownTracks().stream()
                .flatMap(track -> Stream.concat(
                        track.lastStep().map(step -> line(track.latest(), step)).stream(),
                        new GroupLines(track).plain().stream()))
                .toList();
    }

    @Override
    public List<AttributedString> draw(Screen screen, Instant now) {
        return screen.draw(jvm, now, shownTracks());
    }

    private List<Track> shownTracks() {
        return tracks.values().stream()
                .filter(track -> shown.test(track.latest().diagnosis().pool()))
                .toList();
    }

    private static String line(Reading pool, Track.Step step) {
        Reading.Stats stats = pool.stats();
        List<Reading.Finding> findings = pool.diagnosis().findings();
        return Text.printable(Text.format(
                "%s pool=%s state=%s busy=%d blocked=%d idle=%d high=%d normal=%d low=%d completed/s=%.1f"
                        + " failed/s=%.1f refused/s=%.1f wait_ms=%.3f wait_p99_ms=%.3f run_p99_ms=%.3f sampled=%b findings=%s",
                Track.time(pool).truncatedTo(ChronoUnit.MILLIS),
                new JsonPrimitive(pool.diagnosis().pool()),
                pool.paused() ? "PAUSED" : pool.diagnosis().state(),
                stats.running(),
                stats.blockedThreads(),
                stats.idle(),
                stats.queuedHigh(),
                stats.queuedNormal(),
                stats.queuedLow(),
                step.completed(),
                step.failed(),
                step.refused(),
                step.meanWaitNanos() / 1e6,
                pool.latency().waiting().p99Nanos() / 1e6,
                pool.latency().running().p99Nanos() / 1e6,
                pool.latency().sampled(),
                findings.isEmpty()
                        ? "none"
                        : findings.stream()
                                .map(Reading.Finding::kind)
                                .distinct()
                                .collect(Collectors.joining(","))));
    }
}
