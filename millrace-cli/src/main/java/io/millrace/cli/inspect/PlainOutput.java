package io.millrace.cli.inspect;

import com.google.gson.JsonPrimitive;
import io.millrace.cli.terminal.Text;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** One line of {@code name=value} pairs for each pool and interval, for a file or a pipe. */
final class PlainOutput implements Output {
    private final PrintWriter out;
    private boolean first = true;

    PlainOutput(PrintWriter out) {
        this.out = out;
    }

    @Override
    public boolean show(Collection<Track> tracks) {
        if (first) {
            first = false; // A rate takes two readings.
            return false;
        }
        tracks.forEach(track -> track.lastStep().ifPresent(step -> out.println(line(track.latest(), step))));
        return true;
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

    @Override
    public boolean pause(Duration interval) throws InterruptedException {
        if (out.checkError()) {
            return false; // Whatever read the pipe, such as head, has ended.
        }
        TimeUnit.NANOSECONDS.sleep(interval.toNanos());
        return true;
    }

    @Override
    public void close() {}
}
