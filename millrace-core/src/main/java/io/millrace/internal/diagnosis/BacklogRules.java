package io.millrace.internal.diagnosis;

import static io.millrace.internal.evidence.History.mean;
import static io.millrace.internal.evidence.History.mostly;
import static io.millrace.internal.evidence.History.perSecond;
import static io.millrace.internal.evidence.History.rise;
import static io.millrace.internal.evidence.Text.count;
import static io.millrace.internal.evidence.Text.number;
import static io.millrace.internal.evidence.Text.quote;
import static io.millrace.internal.evidence.Text.time;

import io.millrace.Finding.Kind;
import io.millrace.Priority;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.diagnosis.Draft.Role;
import io.millrace.internal.evidence.History;
import io.millrace.internal.evidence.Holdup;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Sample;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.function.ToLongFunction;

/** The rules about tasks that wait too long or are turned away. A batch, however deep its queue, trips none of them. */
record BacklogRules(PoolFacts pool, List<Draft> found) {
    /** A shorter backlog is noise, whatever its trend. */
    static final int NOTABLE_BACKLOG = 32;

    /** For a small pool, so many waiting tasks for each busy worker are notable too. */
    private static final int NOTABLE_PER_WORKER = 8;

    private static final int TREND_STEPS = 4;
    private static final int WINDOWS_TO_DRAIN = 3;

    /** With fewer arrivals than one for so many tasks that end, a backlog is a batch being worked off. */
    private static final int MAX_ENDS_PER_ARRIVAL = 10;

    void apply() {
        refusals();
        if (pool.lifecycle().paused() || pool.now().holdup() == Holdup.PAUSE) {
            return;
        }
        List<Sample> span = pool.history().covering(pool.times().trend());
        if (!span.isEmpty()) {
            blockedSubmitters(span);
            if (!growingBacklog(span)) {
                standingBacklog(span);
            }
            starved(span, Priority.NORMAL);
            starved(span, Priority.LOW);
        }
        hotKey();
    }

    private long refused(Reason reason) {
        return pool.lately(sample -> sample.refusals().getOrDefault(reason, 0L));
    }

    private void refusals() {
        long dropped = pool.lately(sample -> sample.stats().dropped());
        long shed = pool.lately(sample -> sample.stats().shed());
        long refused = 0;
        List<String> causes = new ArrayList<>();
        for (Reason reason : EnumSet.complementOf(EnumSet.of(Reason.SHUT_DOWN))) {
            refused += refused(reason);
            String why = reason.name().toLowerCase(Locale.ROOT).replace('_', ' ');
            addIfAny(causes, refused(reason), "refused (" + why + ")");
        }
        addIfAny(causes, dropped, "dropped");
        addIfAny(causes, shed, "shed");
        if (causes.isEmpty()) {
            return;
        }
        Draft draft = new Draft(
                        Kind.REFUSALS,
                        "Tasks were turned away " + pool.inTheWindow() + ": " + String.join(", ", causes) + ".")
                .figure("refused", refused)
                .figure("dropped", dropped)
                .figure("shed", shed)
                .figure("completed", pool.lately(sample -> sample.stats().completed()))
                .figure("queued", pool.stats().queued())
                .figure("threads", pool.now().supply().pool().live());
        if (refused + dropped + shed == refused(Reason.PROPAGATOR_FAILED)) {
            draft.remedy("A context propagator threw: see the exception from executeAll.");
        } else {
            adviseOnFullQueue(draft.role(Role.QUEUEING), shed > 0);
        }
        found.add(draft);
    }

    /** A longer queue cures bursts and only delays overload, so the advice depends on which it has been. */
    private void adviseOnFullQueue(Draft draft, boolean shedding) {
        List<Sample> span = sinceFirstRefusal();

        if (!shedding && rise(span, Sample::at) < pool.times().steady()) {
            draft.remedy(remedies -> "If this was a burst, raise " + remedies.queueSetting("queueCapacity")
                    + " to hold it. If it lasts, a longer queue will not help: ask again in a few seconds.");
        } else if (shedding
                || mostly(
                        span,
                        sample -> pool.hasQueue()
                                ? sample.workWaits()
                                : sample.stats().busyThreads() > 0)) {
            draft.showingBlockedWorkers().remedy(Remedies::moreThroughput);
        } else {
            draft.remedy(remedies -> "The load comes in bursts, with time to spare between them. Raise "
                    + remedies.queueSetting("queueCapacity") + " to hold a burst.");
        }
    }

    private List<Sample> sinceFirstRefusal() {
        ToLongFunction<Sample> turnedAway =
                sample -> sample.stats().rejected() + sample.stats().dropped();
        long before = turnedAway.applyAsLong(pool.now()) - pool.lately(turnedAway);
        List<Sample> span = pool.history().within(pool.times().window());
        int first = 0;
        while (first < span.size() - 1 && turnedAway.applyAsLong(span.get(first)) == before) {
            first++;
        }
        return span.subList(first, span.size());
    }

    private static void addIfAny(List<String> causes, long count, String what) {
        if (count > 0) {
            causes.add(number(count) + " " + what);
        }
    }

    /** One producer that is held to the pool's pace is back-pressure at work, unless each of its tasks waits long. */
    private void blockedSubmitters(List<Sample> span) {
        if (!mostly(span, sample -> sample.waitingSubmitters() > 0)) {
            return;
        }
        double waiting = mean(span, Sample::waitingSubmitters);
        long each = (long) (waiting * rise(span, Sample::at) / Math.max(1, rise(span, Sample::arrived)));
        if (!mostly(span, sample -> sample.waitingSubmitters() > 1)
                && each < pool.times().late()) {
            return;
        }
        found.add(new Draft(
                        Kind.SUBMITTERS_BLOCKED,
                        "The queue is full, and holds up " + count(Math.round(waiting), "submitting thread")
                                + " for about " + time(each) + " a task.")
                .role(Role.QUEUEING)
                .figure("waitingSubmitters", Math.round(waiting))
                .time("waitForRoom", each)
                .figure("queued", pool.stats().queued())
                .time("oldestWait", pool.stats().oldestWait().toNanos())
                .showingBlockedWorkers()
                .remedy(remedies -> remedies.moreThroughput() + " If submitters must not wait, change "
                        + remedies.queueSetting("whenFull") + " to reject."));
    }

    /** The lowest point of each step must be above that of the step before, which no burst that drains does. */
    private boolean growingBacklog(List<Sample> span) {
        long floor = -1;
        for (int step = 0; step < TREND_STEPS; step++) {
            long lowest =
                    span.subList(step * span.size() / TREND_STEPS, (step + 1) * span.size() / TREND_STEPS).stream()
                            .mapToLong(sample -> sample.stats().queued())
                            .min()
                            .orElse(0);
            if (lowest <= floor) {
                return false;
            }
            floor = lowest;
        }
        long before = span.get(0).stats().queued();
        long queued = pool.stats().queued();
        long left = rise(span, Sample::finished);
        // A queue that wobbles at its capacity, or that would be gone in a moment, is no trend.
        if (floor < NOTABLE_BACKLOG || queued - before < queued / 100 + 1 || queued - before < left / 50) {
            return false;
        }
        long leaving = perSecond(span, Sample::finished);
        long arriving =
                perSecond(span, sample -> sample.finished() + sample.stats().queued());
        found.add(overload(new Draft(
                        Kind.GROWING_BACKLOG,
                        "The backlog grew from " + number(before) + " to " + count(queued, "task") + " in "
                                + time(rise(span, Sample::at)) + ": " + number(arriving) + " arrive a second, and "
                                + number(leaving) + " end.")
                .figure("queuedBefore", before)
                .figure("queued", queued)
                .figure("arrivingPerSecond", arriving)
                .figure("endingPerSecond", leaving)
                .time("oldestWait", pool.stats().oldestWait().toNanos())));
        return true;
    }

    private static Draft overload(Draft draft) {
        return draft.role(Role.QUEUEING)
                .showingBlockedWorkers()
                .remedy(remedies -> remedies.moreThroughput() + " A longer queue only lengthens the wait; to fail late"
                        + " work early, use withQueueTimeout or " + remedies.shedding() + ".");
    }

    private void standingBacklog(List<Sample> span) {
        if (span.stream().anyMatch(sample -> sample.waitingSubmitters() > 0)) {
            return;
        }
        for (Priority priority : Priority.values()) {
            long queued = pool.stats().queued(priority);
            long drained = -rise(span, sample -> sample.stats().queued(priority));
            double toDrain =
                    drained <= 0 ? Double.POSITIVE_INFINITY : (double) queued * rise(span, Sample::at) / drained;
            if (toDrain > WINDOWS_TO_DRAIN * pool.times().window() && keepsNewTasksWaiting(span, priority)) {
                long waited = pool.now().queue(priority).oldestWaitNanos();
                String outlook = drained <= queued / 100
                        ? "the backlog is not shrinking."
                        : "the backlog will take " + time((long) toDrain) + " to drain.";
                found.add(overload(new Draft(
                                Kind.STANDING_BACKLOG,
                                count(queued, "task") + " wait, the oldest for " + time(waited)
                                        + ". More keep arriving, and " + outlook)
                        .figure("queued", queued)
                        .time("oldestWait", waited)
                        .figure("arrivingPerSecond", perSecond(span, arrivals(priority)))
                        .figure("endingPerSecond", perSecond(span, Sample::finished))));
                return;
            }
        }
    }

    /**
     * Counts new work. What the tasks of a batch submit in their turn is none, and is left out where that is possible:
     * tasks with a key reach the workers by several ways, and are counted only all together.
     */
    private ToLongFunction<Sample> arrivals(Priority priority) {
        return 2 * pool.now().queue(priority).behindKeys() > pool.stats().queued()
                ? Sample::arrived
                : sample -> sample.queue(priority).fromOutside();
    }

    private boolean keepsNewTasksWaiting(List<Sample> span, Priority priority) {
        long notable = Math.min(
                NOTABLE_BACKLOG,
                (long) NOTABLE_PER_WORKER * Math.max(1, pool.stats().busyThreads()));
        for (List<Sample> half : History.halves(span)) {
            long arrived = rise(half, arrivals(priority));
            long left = arrived - rise(half, sample -> sample.stats().queued(priority));
            // The count of arrivals is read from several places, and can be off by a task on the move.
            if (arrived < 2 || MAX_ENDS_PER_ARRIVAL * arrived < left) {
                return false;
            }
        }
        return span.stream()
                .allMatch(sample -> sample.stats().queued(priority) >= notable
                        && sample.queue(priority).oldestWaitNanos()
                                >= pool.times().late());
    }

    private void starved(List<Sample> span, Priority priority) {
        long waited = pool.now().queue(priority).oldestWaitNanos();
        List<Priority> higher = List.of(Priority.values()).subList(0, priority.ordinal());
        long served = rise(span, sample -> sample.queue(priority).taken());
        long all = rise(span, Sample::finished);
        if (waited < pool.times().trend()
                || 2 * served >= all
                || !mostly(
                        span,
                        sample ->
                                higher.stream().anyMatch(other -> sample.stats().queued(other) > 0))) {
            return;
        }
        boolean higherAreLate = higher.stream()
                .anyMatch(other -> pool.now().queue(other).oldestWaitNanos()
                        >= pool.times().late());
        found.add(new Draft(
                        Kind.STARVED_PRIORITY,
                        priority + " tasks have waited " + time(waited) + " behind higher priorities, and got "
                                + number(served) + " of the last " + count(all, "start") + ".")
                .role(higherAreLate ? Role.QUEUEING : Role.BOTTLENECK)
                .about(priority.name())
                .figure("queued", pool.stats().queued(priority))
                .time("oldestWait", waited)
                .figure("started", served)
                .figure("startedInAll", all)
                .remedy(remedies -> "Aging gives a lower priority at most one start in four. Submit less at the higher"
                        + " priority, shorten " + remedies.setting("aging") + " if it is long, or give this work a pool"
                        + " of its own."));
    }

    /** A key is hot if running its tasks one at a time takes clearly longer than the whole backlog otherwise would. */
    private void hotKey() {
        List<Sample> span = pool.history().covering(pool.times().steady());
        if (span.isEmpty() || span.stream().anyMatch(sample -> sample.behindKeys() < NOTABLE_BACKLOG)) {
            return;
        }
        int width = Math.min(
                Math.min(pool.maxThreads(), pool.now().supply().limit()),
                Math.max(pool.cores(), pool.now().supply().pool().live()));
        long queued = pool.stats().queued();
        PoolFacts.KeyBacklog key = pool.longestKey().get();
        if (key == null || key.waiting() < Math.max(NOTABLE_BACKLOG, queued * Math.min(0.75, 1.5 / width))) {
            return;
        }
        found.add(new Draft(
                        Kind.HOT_KEY,
                        "Key " + quote(key.key()) + " has " + number(key.waiting()) + " of the "
                                + number(Math.max(queued, key.waiting()))
                                + " waiting tasks, and they run one at a time.")
                .role(Role.BOTTLENECK)
                .about(key.key())
                .figure("waitingForKey", key.waiting())
                .figure("queued", queued)
                .figure("busyThreads", pool.stats().busyThreads())
                .accountingFor(pool.busyWorkers().stream()
                        .filter(worker -> 2 * worker.waitingBehindKey() > key.waiting())
                        .toList())
                .remedy("More threads will not help. Use a finer key, or merge this key's tasks."));
    }
}
