package io.millrace.cli.inspect;

import static io.millrace.cli.scenario.Values.MILLISECOND;
import static io.millrace.cli.scenario.Values.SECOND;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import io.millrace.cli.recording.Recording;
import io.millrace.cli.recording.SeenTask;
import io.millrace.cli.recording.SeenTask.Kind;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.terminal.CommandException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleConsumer;

/** Follows the trace of one monitored pool. Times are on the service's clock, from the start of the recording. */
final class Recorder {
    private static final long INTERVAL = 250 * MILLISECOND;

    /** Attaching, and compiling the code that records, take processor time from the service. */
    private static final long LEAD_IN = 2 * SECOND;

    /** How long after the end the tasks that arrived before it are waited for. */
    private static final long LONGEST_DRAIN = 10 * SECOND;

    /** The monitor forgets a reader that is silent for this long. */
    private static final long LEASE = 10 * SECOND;

    /** Bounds this JVM's memory. */
    private static final int MOST_SAMPLES = 1_000_000;

    // The names in these three are those of the monitor's bean.
    @SuppressWarnings("ArrayRecordComponent")
    record Trace(
            long next,
            long missed,
            long now,
            List<Kind> kinds,
            int[] kind,
            int[] tenant,
            int[] weight,
            long[] submitted,
            long[] waiting,
            long[] running,
            long[] computing,
            long[] blocked) {}

    record State(Map<String, String> settings, Stats stats) {}

    record Stats(
            long queuedHigh,
            long queuedNormal,
            long queuedLow,
            long oldestWaitNanos,
            long completed,
            long failed,
            long rejected,
            long expired,
            long shed,
            long dropped) {

        long queued() {
            return queuedHigh + queuedNormal + queuedLow;
        }

        long neverRan() {
            return expired + shed + dropped;
        }

        Recording.Counts since(Stats start) {
            return new Recording.Counts(
                    completed + failed - start.completed - start.failed,
                    failed - start.failed,
                    rejected - start.rejected,
                    neverRan() - start.neverRan(),
                    queued() - start.queued());
        }
    }

    private final Gson gson = new Gson();
    private final Connection connection;
    private final Connection.Pool pool;
    private final List<SeenTask> tasks = new ArrayList<>();
    private long cursor = -1;
    private long origin;
    private long elapsed;
    private long tasksStoodFor;
    private long longestRun;

    Recorder(Connection connection, Connection.Pool pool) {
        this.connection = connection;
        this.pool = pool;
    }

    /** Ends early once it has as many tasks as a scenario can hold. {@code progress} is told the fraction done. */
    Recording watch(long time, DoubleConsumer progress) throws InterruptedException {
        settle();
        State start = state();
        while (elapsed < time && tasks.size() < MOST_SAMPLES && tasksStoodFor < Workload.MAX_TASKS / 2) {
            TimeUnit.NANOSECONDS.sleep(Math.min(INTERVAL, time - elapsed));
            poll();
            progress.accept((double) elapsed / time);
        }
        long duration = elapsed / MILLISECOND * MILLISECOND;
        Recording.Counts counts = state().stats.since(start.stats);
        // Read last, since a group may be declared when it is first needed.
        List<Recording.Group> groups =
                List.of(gson.fromJson(connection.attributes(pool, "Groups").get("groups"), Recording.Group[].class));
        boolean caughtUp = drain(duration);
        return new Recording(pool.name(), start.settings, groups, duration, tasks, counts, caughtUp);
    }

    private void settle() throws InterruptedException {
        for (poll(); elapsed < LEAD_IN; poll()) {
            state();
            TimeUnit.NANOSECONDS.sleep(INTERVAL);
        }
        origin += elapsed;
        elapsed = 0;
        tasksStoodFor = 0;
        tasks.clear();
    }

    /** A task is seen only when it ends, so stopping at once would lose the last arrivals, and the slowest most. */
    private boolean drain(long end) throws InterruptedException {
        boolean started = false;
        long startedBy = 0;
        while (elapsed < end + LONGEST_DRAIN && !(started && elapsed > startedBy + longestRun)) {
            TimeUnit.NANOSECONDS.sleep(INTERVAL);
            poll();
            if (!started) {
                started = state().stats.oldestWaitNanos < elapsed - end;
                startedBy = elapsed;
            }
        }
        return started;
    }

    private State state() {
        JsonObject attributes = connection.attributes(pool, "Settings", "Stats");
        return gson.fromJson(attributes, State.class);
    }

    private void poll() {
        Trace trace = gson.fromJson(connection.call(pool, "trace", cursor), Trace.class);
        origin = cursor < 0 ? trace.now : origin;
        if (trace.missed > 0 || trace.now - origin - elapsed > LEASE) {
            throw CommandException.failed("this command fell behind the service, and missed some of its tasks."
                    + " Try again when the machine is less busy.");
        }
        cursor = trace.next;
        elapsed = trace.now - origin;
        for (int i = 0; i < trace.kind.length; i++) {
            tasks.add(new SeenTask(
                    trace.kinds.get(trace.kind[i]),
                    trace.tenant[i],
                    trace.weight[i],
                    trace.submitted[i] - origin,
                    trace.waiting[i],
                    trace.running[i],
                    trace.computing[i],
                    trace.blocked[i]));
            tasksStoodFor += trace.weight[i];
            longestRun = Math.max(longestRun, trace.running[i]);
        }
    }
}
