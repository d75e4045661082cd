package io.millrace.internal.diagnosis;

import static io.millrace.internal.diagnosis.History.rise;
import static io.millrace.internal.diagnosis.Words.count;
import static io.millrace.internal.diagnosis.Words.number;
import static io.millrace.internal.diagnosis.Words.time;

import io.millrace.Finding.Kind;
import io.millrace.Priority;
import io.millrace.TaskRejectedException.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/** The rules about how the figures have moved. */
record LoadRules(Situation pool, Witnesses witnesses, List<Draft> found) {
    /** A shorter backlog is noise, whatever its trend. */
    private static final int NOTABLE_BACKLOG = 32;

    private static final int TREND_STEPS = 4;
    private static final long TINY_TASK_NANOS = 1_000;
    private static final int FEWEST_RUNS_TO_JUDGE = 20;
    private static final int FEWEST_IN_CHURN = 8;
    private static final int FEWEST_ROUNDS_OF_CHURN = 4;

    void apply() {
        refusals();
        startFailures();
        churn();
        if (!pool.life().paused()) {
            growingBacklog();
            starved(Priority.NORMAL);
            starved(Priority.LOW);
            hotKey();
            tinyTasks();
            busyWithoutResult();
        }
    }

    private long lately(ToLongFunction<Sample> counter) {
        return pool.history().rise(pool.times().window(), counter);
    }

    private void refusals() {
        long dropped = lately(sample -> sample.stats().dropped());
        long shed = lately(sample -> sample.stats().shed());
        long refused = 0;
        List<String> causes = new ArrayList<>();
        for (Reason reason : Reason.values()) {
            long count = reason == Reason.SHUT_DOWN
                    ? 0
                    : lately(sample -> sample.refusals().getOrDefault(reason, 0L));
            refused += count;
            addIfAny(
                    causes,
                    count,
                    "refused (" + reason.name().toLowerCase(Locale.ROOT).replace('_', ' ') + ")");
        }
        addIfAny(causes, dropped, "dropped");
        addIfAny(causes, shed, "shed");
        if (causes.isEmpty()) {
            return;
        }
        found.add(new Draft(
                        Kind.REFUSALS,
                        "Tasks were turned away in the last "
                                + time(pool.times().window()) + ": " + String.join(", ", causes) + ".")
                .figure("refused", refused)
                .figure("dropped", dropped)
                .figure("shed", shed)
                .figure("completed", lately(sample -> sample.stats().completed()))
                .figure("queued", pool.stats().queued())
                .figure("threads", pool.stats().threads())
                .remedy(remedyForRefusals(refused + dropped + shed)));
    }

    private String remedyForRefusals(long turnedAway) {
        if (turnedAway == lately(sample -> sample.refusals().getOrDefault(Reason.PROPAGATOR_FAILED, 0L))) {
            return "A context propagator threw: see the exception from executeAll.";
        }
        return pool.life().paused()
                ? "The pool is paused: call resume()."
                : "If the load comes in bursts, raise queueCapacity. If it lasts: " + moreThroughput();
    }

    private static void addIfAny(List<String> causes, long count, String what) {
        if (count > 0) {
            causes.add(number(count) + " " + what);
        }
    }

    private String moreThroughput() {
        boolean blocked = 2 * pool.stats().blockedThreads() > pool.stats().busyThreads();
        if (!blocked && pool.stats().busyThreads() >= pool.cores()) {
            return "the CPUs are in full use, so make the tasks cheaper, add cores, or submit less.";
        }
        return pool.stats().threads() >= pool.config().maxThreads()
                ? "the pool is at its maximum of threads, so raise that, speed up what the tasks wait for, or submit less."
                : "raise the minimum of threads, speed up what the tasks wait for, or submit less.";
    }

    private void startFailures() {
        long failures = lately(sample -> sample.stats().threadStartFailures());
        if (failures > 0) {
            found.add(new Draft(
                            Kind.CANNOT_START_THREADS,
                            count(failures, "attempt") + " to start a worker failed in the last "
                                    + time(pool.times().window()) + ".")
                    .figure("failures", failures)
                    .figure("threads", pool.stats().threads())
                    .remedy("The log has the cause. Check the thread factory, and the limits on processes and memory"
                            + " of the user or container."));
        }
    }

    private void churn() {
        List<Sample> span = pool.history().within(pool.times().window());
        long started = rise(span, sample -> sample.stats().threadsStarted());
        long retired = started - rise(span, sample -> sample.stats().threads());
        int most = 0;
        int rounds = 0;
        for (int i = 1; i < span.size(); i++) {
            most = Math.max(most, span.get(i).stats().threads());
            rounds += rise(span.subList(i - 1, i + 1), sample -> sample.stats().threadsStarted()) > 0 ? 1 : 0;
        }
        if (rounds >= FEWEST_ROUNDS_OF_CHURN && Math.min(started, retired) >= Math.max(FEWEST_IN_CHURN, 2L * most)) {
            found.add(new Draft(
                            Kind.THREAD_CHURN,
                            count(started, "worker") + " started and " + number(retired) + " retired in the last "
                                    + time(pool.times().window()) + ".")
                    .figure("started", started)
                    .figure("retired", retired)
                    .figure("keepAliveMillis", pool.config().keepAlive().toMillis())
                    .remedy("Raise keepAlive, or the interval of Sizing.watermarks, above the gap between bursts; or"
                            + " raise the minimum of threads."));
        }
    }

    /** The lowest point of each step must be above that of the step before, which no burst that drains does. */
    private void growingBacklog() {
        List<Sample> span = pool.history().covering(pool.times().trend());
        long floor = -1;
        for (int step = 0; step < TREND_STEPS && !span.isEmpty(); step++) {
            long lowest =
                    span.subList(step * span.size() / TREND_STEPS, (step + 1) * span.size() / TREND_STEPS).stream()
                            .mapToLong(sample -> sample.stats().queued())
                            .min()
                            .orElse(0);
            if (lowest <= floor) {
                return;
            }
            floor = lowest;
        }
        if (floor < NOTABLE_BACKLOG) {
            return;
        }
        long nanos = rise(span, Sample::at);
        long before = span.get(0).stats().queued();
        long queued = pool.stats().queued();
        long left = rise(span, Sample::finished);
        // A queue that wobbles at its capacity, or that would be gone in a moment, is no trend.
        if (queued - before < queued / 100 + 1 || queued - before < left / 50) {
            return;
        }
        long leaving = Math.round(left * 1e9 / nanos);
        long arriving = Math.round((left + queued - before) * 1e9 / nanos);
        found.add(new Draft(
                        Kind.GROWING_BACKLOG,
                        "The backlog grew from " + number(before) + " to " + count(queued, "task") + " in "
                                + time(nanos) + ": " + number(arriving) + " arrive a second, and " + number(leaving)
                                + " end.")
                .figure("queuedBefore", before)
                .figure("queued", queued)
                .figure("arrivingPerSecond", arriving)
                .figure("endingPerSecond", leaving)
                .time("oldestWait", pool.stats().oldestWait().toNanos())
                .remedy("A longer queue only lengthens the wait: " + moreThroughput()
                        + " To fail late work early, use withQueueTimeout or shedding."));
    }

    private void starved(Priority priority) {
        List<Sample> span = pool.history().covering(pool.times().trend());
        long waited = pool.now().queue(priority).oldestWaitNanos();
        if (span.isEmpty() || waited < pool.times().trend()) {
            return;
        }
        long served = rise(span, sample -> sample.queue(priority).taken());
        long all = rise(span, Sample::finished);
        Predicate<Sample> outranked = sample -> sample.stats().queued(Priority.HIGH) > 0
                || (priority == Priority.LOW && sample.stats().queued(Priority.NORMAL) > 0);
        if (mostly(span, outranked) && 2 * served < all) {
            found.add(new Draft(
                            Kind.STARVED_PRIORITY,
                            priority + " tasks have waited " + time(waited) + " behind higher priorities, and got "
                                    + number(served) + " of the last " + count(all, "start") + ".")
                    .about(priority.name())
                    .figure("queued", pool.stats().queued(priority))
                    .time("oldestWait", waited)
                    .figure("started", served)
                    .figure("startedInAll", all)
                    .remedy("Aging gives a lower priority at most one start in four. Submit less at the higher"
                            + " priority, shorten aging if it is long, or give this work a pool of its own."));
        }
    }

    private static boolean mostly(List<Sample> span, Predicate<Sample> test) {
        return 5 * span.stream().filter(test).count() >= 4L * span.size();
    }

    /** A key is hot if running its tasks one at a time takes clearly longer than the whole backlog otherwise would. */
    private void hotKey() {
        List<Sample> span = pool.history().covering(pool.times().steady());
        if (span.isEmpty() || span.stream().anyMatch(sample -> sample.behindKeys() < NOTABLE_BACKLOG)) {
            return;
        }
        int width = Math.min(
                pool.config().maxThreads(), Math.max(pool.cores(), pool.stats().threads()));
        long queued = pool.stats().queued();
        Situation.KeyBacklog key = pool.longestKey().get();
        if (key != null && key.waiting() >= Math.max(NOTABLE_BACKLOG, queued * Math.min(0.75, 1.5 / width))) {
            found.add(new Draft(
                            Kind.HOT_KEY,
                            "Key " + Words.quote(key.key()) + " has " + number(key.waiting()) + " of the "
                                    + number(Math.max(queued, key.waiting()))
                                    + " waiting tasks, and they run one at a time.")
                    .about(key.key())
                    .figure("waitingForKey", key.waiting())
                    .figure("queued", queued)
                    .figure("busyThreads", pool.stats().busyThreads())
                    .remedy("More threads will not help. Use a finer key, merge this key's tasks, or limit its share"
                            + " before it fills the queue for all keys."));
        }
    }

    private void tinyTasks() {
        List<Sample> span = pool.history().covering(pool.times().steady());
        long ran = span.isEmpty() ? 0 : rise(span, Sample::finished);
        if (ran == 0) {
            return;
        }
        // A sample can miss a worker between two tasks, so all that could have been on a CPU are counted.
        int workers = span.stream()
                .mapToInt(sample -> Math.max(
                        sample.stats().busyThreads(), Math.min(sample.stats().threads(), pool.cores())))
                .max()
                .orElse(0);
        long nanos = rise(span, Sample::at);
        long each = nanos * Math.max(1, workers) / ran;
        if (each < TINY_TASK_NANOS) {
            long perSecond = Math.round(ran * 1e9 / nanos);
            found.add(new Draft(
                            Kind.TINY_TASKS,
                            number(perSecond) + " tasks end a second. Each takes at most " + Math.max(1, each)
                                    + " ns of a worker, much of it for scheduling.")
                    .figure("tasksPerSecond", perSecond)
                    .figure("nanosPerTask", each)
                    .remedy("Work in batches: give each task many items, or use forEach, which sizes its own."));
        }
    }

    private void busyWithoutResult() {
        List<Sample> span = pool.history().covering(pool.times().window());
        int cpus = Math.min(pool.cores(), pool.config().maxThreads());
        List<ThreadFacts> computing =
                pool.busyWorkers().stream().filter(ThreadFacts::isComputing).toList();
        if (span.isEmpty() || computing.isEmpty() || !mostly(span, sample -> sample.computing() >= cpus)) {
            return;
        }
        long completed = rise(span, sample -> sample.stats().completed());
        long ran = rise(span, Sample::finished);
        boolean wasted = ran >= FEWEST_RUNS_TO_JUDGE && 10 * completed < ran;
        boolean spinning = pool.now().workWaits()
                && completed < FEWEST_RUNS_TO_JUDGE
                && computing.stream()
                                .filter(worker -> worker.isSlow(pool.times()))
                                .count()
                        >= cpus;
        if (wasted || spinning) {
            found.add(new Draft(
                            Kind.BUSY_WITHOUT_RESULT,
                            "Workers have been computing on " + count(cpus, "core") + " for "
                                    + time(rise(span, Sample::at)) + ", and " + count(completed, "task") + " completed"
                                    + (wasted ? " of " + number(ran) + " that ran." : " while work waited."))
                    .figure("completed", completed)
                    .figure("failed", rise(span, sample -> sample.stats().failed()))
                    .figure("ran", ran)
                    .figure("queued", pool.stats().queued())
                    .threads(witnesses.withOwners(computing))
                    .remedy(
                            wasted
                                    ? "Most runs fail, time out or are cancelled. Fix the cause, and pause between retries."
                                    : "Look in the stacks for a loop that spins or retries, and check the time spent in"
                                            + " garbage collection. More threads will not help."));
        }
    }
}
