package io.millrace.monitor;

import io.millrace.Finding;
import io.millrace.ListedTask;
import io.millrace.PoolObserver;
import io.millrace.Resize;
import io.millrace.TaskInfo;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.TaskTiming;
import io.millrace.ThreadEvidence;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/** One pool's Flight Recorder events. Until something starts the recorder, not even their classes are loaded. */
final class FlightEvents implements PoolObserver {
    static final int REFUSALS_A_SECOND = 100;

    private static final int TASKS_LISTED = 256;
    private static final Duration QUIET_PERIOD = Duration.ofSeconds(5);

    private final TaskPool pool;
    private final String poolName;
    private long secondBeganAt = System.nanoTime();
    private int emittedThisSecond;
    private long uncounted;

    @Category("Millrace")
    @StackTrace(false)
    abstract static class PoolEvent extends Event {
        @Label("Pool")
        String pool = "";
    }

    @Name("io.millrace.Resize")
    @Label("Pool Resized")
    static final class ResizeEvent extends PoolEvent {
        @Label("Threads Before")
        int before;

        @Label("Threads After")
        int after;

        @Label("Reason")
        String reason = "";
    }

    @Name("io.millrace.Refusal")
    @Label("Task Refused")
    @StackTrace(true)
    static final class RefusalEvent extends PoolEvent {
        @Label("Task")
        String task = "";

        @Label("Group")
        @Nullable
        String group;

        @Label("Priority")
        String priority = "";

        @Label("Reason")
        String reason = "";

        @Label("Refusals")
        @Description("This one, and those since the last event that had none of their own")
        long count;
    }

    @Name("io.millrace.SlowTask")
    @Label("Slow Task")
    static final class SlowTaskEvent extends PoolEvent {
        @Label("Task")
        String task = "";

        @Label("Group")
        @Nullable
        String group;

        @Label("Worker")
        String worker = "";

        @Label("Running For")
        @Timespan
        long runningFor;

        @Label("Ended")
        boolean ended;

        @Label("Lock")
        @Nullable
        String lock;

        @Label("Lock Owner")
        @Nullable
        String lockOwner;

        @Label("Worker's Stack")
        @Nullable
        String workerStack;
    }

    @Name("io.millrace.Finding")
    @Label("Pool Finding")
    static final class FindingEvent extends PoolEvent {
        @Label("Kind")
        String kind = "";

        @Label("Severity")
        String severity = "";

        @Label("Summary")
        String summary = "";

        @Label("Remedy")
        String remedy = "";
    }

    private FlightEvents(TaskPool pool) {
        this.pool = pool;
        poolName = pool.config().name();
    }

    static void emitFor(TaskPool pool) {
        FlightEvents events = new FlightEvents(pool);
        pool.observe(events);
        pool.onFinding(QUIET_PERIOD, events::onFinding);
    }

    @Override
    public void onResize(Resize resize) {
        if (FlightRecorder.isInitialized()) {
            ResizeEvent event = new ResizeEvent();
            event.pool = poolName;
            event.before = resize.from();
            event.after = resize.to();
            event.reason = resize.reason().name();
            event.commit();
        }
    }

    @Override
    public void onRefused(TaskInfo task, Reason reason) {
        if (FlightRecorder.isInitialized()) {
            RefusalEvent event = new RefusalEvent();
            event.count = event.isEnabled() ? countRefusal() : 0;
            if (event.count > 0) {
                event.pool = poolName;
                event.task = task.taskName();
                event.group = task.groupName().orElse(null);
                event.priority = task.priority().name();
                event.reason = reason.name();
                event.commit();
            }
        }
    }

    /** Returns how many refusals an event for this one stands for; zero if a flood must not fill the recording. */
    private synchronized long countRefusal() {
        long now = System.nanoTime();
        if (now - secondBeganAt >= 1_000_000_000) {
            secondBeganAt = now;
            emittedThisSecond = 0;
        }
        uncounted++;
        if (emittedThisSecond == REFUSALS_A_SECOND) {
            return 0;
        }
        emittedThisSecond++;
        long count = uncounted;
        uncounted = 0;
        return count;
    }

    @Override
    public void onTiming(TaskTiming timing) {
        if (FlightRecorder.isInitialized()
                && Duration.ofNanos(timing.runNanos()).compareTo(pool.config().slowTaskThreshold()) >= 0) {
            SlowTaskEvent event = new SlowTaskEvent();
            event.pool = poolName;
            event.task = timing.taskName();
            event.group = timing.groupName().orElse(null);
            event.worker = Thread.currentThread().getName();
            event.runningFor = timing.runNanos();
            event.ended = true;
            event.commit();
        }
    }

    private void onFinding(Finding finding) {
        if (!FlightRecorder.isInitialized()) {
            return;
        }
        FindingEvent event = new FindingEvent();
        event.pool = poolName;
        event.kind = finding.kind().name();
        event.severity = finding.severity().name();
        event.summary = finding.summary();
        event.remedy = finding.remedy();
        event.commit();
        if (finding.involves(Finding.Kind.STUCK_TASK) || finding.involves(Finding.Kind.SLOW_TASK)) {
            Duration threshold = pool.config().slowTaskThreshold();
            Map<String, String> groups = groupsByThread();
            finding.threads().stream()
                    .filter(thread -> thread.runningFor().compareTo(threshold) >= 0)
                    .forEach(thread -> stillRunning(thread, groups.get(thread.threadName())));
        }
    }

    /** Of the tasks that have run the longest. */
    private Map<String, String> groupsByThread() {
        Map<String, String> groups = new HashMap<>();
        if (!pool.groups().isEmpty()) {
            for (ListedTask task : pool.listTasks(TASKS_LISTED)) {
                task.threadName().ifPresent(thread -> task.groupName().ifPresent(group -> groups.put(thread, group)));
            }
        }
        return groups;
    }

    private void stillRunning(ThreadEvidence thread, @Nullable String group) {
        SlowTaskEvent event = new SlowTaskEvent();
        event.pool = poolName;
        event.task = thread.taskName().orElse("");
        event.group = group;
        event.worker = thread.threadName();
        event.runningFor = thread.runningFor().toNanos();
        event.lock = thread.lock().orElse(null);
        event.lockOwner = thread.lockOwner().orElse(null);
        event.workerStack = thread.stack().stream().map(Object::toString).collect(Collectors.joining("\n"));
        event.commit();
    }
}
