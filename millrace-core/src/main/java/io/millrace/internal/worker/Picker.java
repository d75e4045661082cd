package io.millrace.internal.worker;

import io.millrace.Priority;
import io.millrace.internal.queue.WorkDeque;
import io.millrace.internal.support.Alerts;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Chooses one worker's next task. Only that worker calls it, except for {@link #nudge} and the getters. It extends the
 * worker's {@link WorkerCounters} so that all that is written for each task shares one padded object.
 *
 * <p>The highest priority goes first. Within one, the order is: due timers, its own deque, the batch that it has taken,
 * what workers have submitted, and outside work (from threads that are not workers). Each of those is served oldest
 * first, except for {@link TinyTasks} in its own deque.
 *
 * <p>Four rules keep that order from starving anything. Tasks that have aged get one pick in four. After a run of due
 * timers, every other pick passes them over. Outside work gets one in four of the picks that it shares with what
 * workers have submitted, unless one of those is waiting. And every few dozen picks, or when the supervisor nudges, the
 * worker takes a <em>fair turn</em>: it looks beyond its own deque.
 */
public class Picker extends WorkerCounters {
    public static final int NUDGE_TURN = 1;
    public static final int NUDGE_OVERDUE = 2;

    private static final Priority[] PRIORITIES = Priority.values();
    private static final int PICKS_PER_TURN = 61;
    private static final int PICKS_PER_AGED_TASK = 4;
    private static final int PICKS_PER_OUTSIDE_TASK = 4;
    private static final int TIMERS_IN_A_ROW = 16;
    private static final int SHALLOW = 24;
    private static final int MAX_DEPTH = 1 << 20;

    public final TinyTasks tiny = new TinyTasks();

    private final Predicate<Object> isTiny = tiny::includes;
    private final Worker worker;
    private final WorkDeque deque;
    private final Prefetch batch;
    private final RunQueues queues;
    private final Outboxes outboxes;
    private final Alerts alerts;
    private volatile int nudged;

    private int untilTurn = PICKS_PER_TURN;
    private int turns;
    private int sizeAtLastTurn;
    private int sharedPicks;
    private final int[] timersInARow = new int[PRIORITIES.length];

    // Other threads read these while this worker waits, long after they were written.
    private int lastPriority = Priority.NORMAL.ordinal();
    private int depth;
    private int batchDepth;
    private boolean rescuing;

    private long alertPicks = PICKS_PER_AGED_TASK;
    private long lastAgedPick;
    private final long[] lastServed = {0, PICKS_PER_AGED_TASK, 0};

    private Picker(Worker worker, RunQueues queues) {
        this.worker = worker;
        this.deque = worker.deque;
        this.batch = worker.batch;
        this.queues = queues;
        this.outboxes = queues.outboxes;
        this.alerts = queues.alerts;
    }

    static Picker create(Worker worker, RunQueues queues) {
        return new Spaced(worker, queues);
    }

    /** Takes the next task; null if there is none, or this worker may not start one. */
    final @Nullable Object next() {
        long alerts = this.alerts.get();
        lastPriority = Priority.NORMAL.ordinal();
        if (alerts != 0) {
            return nextUnderAlert(alerts);
        }
        Object entry = nextNormal();
        return entry != null || !queues.prioritiesInUse() ? entry : take(queues.low);
    }

    /** What {@link #next} would take, if that is a tiny task that this worker already has. Otherwise null. */
    final @Nullable Object nextIfPlain() {
        if (alerts.get() != 0 || untilTurn <= 1 || nudged != 0) {
            return null;
        }
        WorkDeque own = deque;
        Object newest = own.peek(0);
        Object entry = newest == null ? batch.next() : tiny.includes(newest) ? own.pop() : null;
        if (entry != null) {
            untilTurn--;
            lastPriority = Priority.NORMAL.ordinal();
            depth = newest == null ? batchDepth : Math.max(depth, 1);
        }
        return entry;
    }

    /**
     * Whether this worker may run its key's next task directly, because nothing else is due to go first.
     *
     * @param newRun whether it would begin a run of them, which is when a fair turn that has come due is taken
     */
    public final boolean mayStayOnKey(boolean newRun) {
        long alerts = this.alerts.get();
        if ((alerts & Alerts.GROUPS_IN_USE) != 0 && !queues.groupsHaveWork()) {
            alerts &= ~Alerts.GROUPS_IN_USE;
        }
        lastPriority = Priority.NORMAL.ordinal();
        untilTurn--;
        return (alerts == 0 || (alerts == Alerts.HIGH_IN_USE && !queues.high.looksReady()))
                && nudged == 0
                && (!newRun || untilTurn > 0);
    }

    private @Nullable Object nextUnderAlert(long alerts) {
        if ((alerts & Alerts.GROUPS_IN_USE) != 0) {
            queues.groups().endCharge(worker);
        }
        if ((alerts & Alerts.HALTED) != 0) {
            return (alerts & (Alerts.PAUSED | Alerts.STOPPED)) == 0 ? takeIfRescuing() : null;
        }
        // A surplus worker should park, and stays only for HIGH tasks. While it stays, aged tasks still get their
        // share.
        boolean surplus = (alerts & Alerts.SURPLUS) != 0;
        Object entry =
                (alerts & Alerts.AGED) != 0 && (!surplus || queues.high.looksReady() || groupsHaveWork(queues.high))
                        ? nextAged()
                        : null;
        if (entry == null) {
            entry = takeInTurn(queues.high);
        }
        if (entry == null) {
            entry = surplus ? takeAsSurplus() : takeDueNormal(alerts);
        }
        if (entry != null) {
            leaveOwnToOthers();
        } else if (!surplus) {
            entry = takeGroupTurn(queues.normal, true);
            entry = entry != null ? entry : nextNormal();
            entry = entry != null ? entry : takeGroupTurn(queues.normal, false);
            entry = entry != null || (alerts & Alerts.TIMER_DUE) == 0 ? entry : takeDue(queues.normal);
            entry = entry != null ? entry : takeInTurn(queues.low);
        }
        if (entry != null) {
            lastServed[lastPriority] = ++alertPicks;
        }
        return entry;
    }

    /** Takes a HIGH or a LOW task, of a group or of none. */
    private @Nullable Object takeInTurn(LevelQueue level) {
        Object entry = takeGroupTurn(level, true);
        entry = entry != null ? entry : take(level);
        return entry != null ? entry : takeGroupTurn(level, false);
    }

    /** Takes a group's task of that priority. If it is {@code shared} with ungrouped work, only when it is a group's turn. */
    private @Nullable Object takeGroupTurn(LevelQueue level, boolean shared) {
        if (!groupsHaveWork(level)) {
            return null;
        }
        boolean othersWait = shared
                && (level.looksReady()
                        || (level == queues.normal && (worker.hasLocalTasks() || queues.stalledOwner != null)));
        // The children of a waiting worker go first.
        Object turn = othersWait && outboxes.any() && outboxes.awaited(level) != null
                ? null
                : queues.groups().next(worker, level.priority, othersWait);
        if (turn != null) {
            lastPriority = level.priority.ordinal();
            leaveOwnToOthers();
        }
        return turn;
    }

    private boolean groupsHaveWork(LevelQueue level) {
        return queues.groupsInUse() && queues.groups().hasStartable(level.priority);
    }

    private @Nullable Object takeAsSurplus() {
        Object entry = takeIfRescuing();
        return entry != null || !queues.groupsInUse() ? entry : queues.groups().nextOutsideSizing();
    }

    /** Whether no task that is in no group has a claim on this worker. */
    public final boolean hasNothingElse() {
        return !queues.alerts.has(Alerts.SURPLUS | Alerts.EXCESS)
                && !queues.normal.looksReady()
                && !queues.high.looksReady()
                && !queues.low.looksReady()
                && !worker.hasLocalTasks()
                && queues.stalledOwner == null;
    }

    /**
     * A worker that {@code StrandedChildren} added keeps running awaited subtasks, although too many workers are awake.
     */
    private @Nullable Object takeIfRescuing() {
        Object entry = null;
        while (entry == null && rescuing) {
            Outbox source = outboxes.deepest(outbox -> true);
            rescuing = source != null;
            entry = takeFrom(source);
        }
        return entry;
    }

    private @Nullable Object nextAged() {
        if (alertPicks - lastAgedPick < PICKS_PER_AGED_TASK - 1) {
            return null;
        }
        boolean low = isOwedAPick(queues.low);
        boolean normal = isOwedAPick(queues.normal);
        Object entry = null;
        if (low && (!normal || lastServed(queues.low) < lastServed(queues.normal))) {
            entry = takeInTurn(queues.low);
        } else if (normal) {
            entry = takeDueInTurn(queues.normal);
            entry = entry != null ? entry : takeGroupTurn(queues.normal, true);
            entry = entry != null || deque.isEmpty() ? entry : fairTurn();
            entry = entry != null ? entry : nextNormal();
            entry = entry != null ? entry : takeDue(queues.normal);
        }
        if (entry != null) {
            lastAgedPick = alertPicks + 1;
        }
        return entry;
    }

    /** A priority that is being served anyway gets no extra pick, so urgent work never waits behind its aged tasks. */
    private boolean isOwedAPick(LevelQueue level) {
        return alertPicks - lastServed(level) >= PICKS_PER_AGED_TASK - 1 && queues.hasAgedTask(level);
    }

    private long lastServed(LevelQueue level) {
        return lastServed[level.priority.ordinal()];
    }

    private @Nullable Object nextNormal() {
        Object entry = --untilTurn <= 0 || nudged != 0 ? fairTurnIfSafe() : null;
        if (entry == null) {
            entry = takeOwn();
        }
        if (entry == null) {
            entry = takeBatched();
        }
        return entry != null ? entry : refill();
    }

    private @Nullable Object takeOwn() {
        Object newest = deque.peek(0);
        if (newest == null) {
            return null;
        }
        depth = Math.max(depth, 1);
        if (tiny.includes(newest)) {
            return deque.pop();
        }
        Object entry = deque.takeOldest();
        if (entry != null) {
            tiny.willRun(entry);
        }
        return entry;
    }

    private @Nullable Object takeBatched() {
        return fromBatch(batch.next(), batchDepth);
    }

    private @Nullable Object fromBatch(@Nullable Object entry, int taskDepth) {
        if (fromOutside(entry) != null) {
            depth = taskDepth;
        }
        return entry;
    }

    /**
     * A task taken out of turn may be the root of a tree, which then grows on top of the deque. Doing that at every
     * turn would walk trees breadth first and flood the lane; so once the deque lengthens, turns wait until they are
     * overdue.
     */
    private @Nullable Object fairTurnIfSafe() {
        tiny.endWindow(PICKS_PER_TURN - untilTurn);
        untilTurn = PICKS_PER_TURN;
        int nudge = nudged;
        if (nudge != 0) {
            nudged = 0;
        }
        Object entry = null;
        int size = deque.size();
        if (size > 0) {
            if (size <= Math.max(SHALLOW, sizeAtLastTurn) || nudge == NUDGE_OVERDUE) {
                sizeAtLastTurn = size;
                entry = fairTurn();
            }
        } else if (batchDepth == 0 && !batch.isEmpty()) {
            entry = takeAwaitedAheadOf(queues.normal);
        }
        if (entry != null) {
            leaveOwnToOthers();
        }
        return entry;
    }

    private @Nullable Object fairTurn() {
        // A later task of the same outbox might wait for one in the batch.
        Object entry = batchDepth > 0 ? takeBatched() : null;
        for (int tries = 0; tries < 3 && entry == null; tries++) {
            turns = (turns + 1) % 3;
            if (turns == 1) {
                entry = takeAwaitedAheadOf(queues.normal);
                entry = entry != null ? entry : takeBatched();
                entry = entry != null ? entry : fromOutside(queues.normal.pollOutside());
            } else if (turns == 2) {
                entry = deque.takeOldest();
            } else {
                entry = stealFromStalled();
                entry = entry != null ? entry : takeFrom(outboxes.anyReady(queues.normal, true));
            }
        }
        return entry;
    }

    /**
     * A key's next task is pushed with no wake-up, because this worker would take it next. If it takes another task
     * instead, it must signal.
     */
    private void leaveOwnToOthers() {
        if (worker.hasLocalTasks()) {
            worker.scheduler.idle.signal();
        }
    }

    private @Nullable Object refill() {
        batch.end(finished());
        deque.renewIfEmpty(completed());
        Object entry = outboxes.any() ? takeInside(queues.normal) : null;
        Worker stalled = queues.stalledOwner;
        if (entry == null && stalled != null) {
            // A listed outbox has had its turn, and may be refilled for ever.
            entry = stalled.outbox.listed ? stealBatched(stalled) : stealFrom(stalled);
        }
        if (entry == null) {
            if (batchDepth != 0) {
                batchDepth = 0;
                worker.outbox.setBatch(null);
            }
            entry = fromOutside(batch.begin());
        }
        return entry != null ? entry : stealFromAnyone();
    }

    /** Takes a HIGH or a LOW task, or one that is to go before outside work of that priority. */
    private @Nullable Object take(LevelQueue level) {
        Object entry = takeDueInTurn(level);
        if (entry != null || !level.looksReady()) {
            return entry;
        }
        entry = outboxes.any() ? takeInside(level) : null;
        if (entry == null) {
            entry = fromOutside(level.pollOutside());
            lastPriority = entry != null ? level.priority.ordinal() : lastPriority;
        }
        return entry != null ? entry : takeDue(level);
    }

    /** Takes what a worker has submitted. Null if there is nothing, or it is the turn of outside work. */
    private @Nullable Object takeInside(LevelQueue level) {
        Worker stalled = level == queues.normal ? queues.stalledOwner : null;
        boolean contested = level.lane.looksReady() || (stalled != null && !stalled.batch.isEmpty());
        boolean outsideTurn = contested && ++sharedPicks % PICKS_PER_OUTSIDE_TASK == 0;
        while (true) {
            Outbox source = outboxes.awaited(level);
            if (source == null && !outsideTurn) {
                source = outboxes.anyReady(level, false);
            }
            if (source == null) {
                return contested ? takeAwaitedAheadOf(level) : null;
            }
            Object entry = takeFrom(source);
            if (entry != null) {
                if (level == queues.normal && source.laneLooksReady() && tiny.includes(entry)) {
                    takeBatchFrom(source);
                }
                return entry;
            }
        }
    }

    private void takeBatchFrom(Outbox source) {
        if (worker.context.settings().buffered) {
            batch.beginBehind(source, source != worker.outbox, isTiny);
            batchDepth = depth;
            if (!batch.isEmpty()) {
                worker.outbox.setBatch(batch.tasks);
                worker.scheduler.idle.signal();
            }
        }
    }

    private @Nullable Object takeAwaitedAheadOf(LevelQueue outside) {
        while (outboxes.any()) {
            Outbox source = outboxes.awaitedAheadOf(outside);
            Object entry = takeFrom(source);
            if (source == null || entry != null) {
                return entry;
            }
        }
        return null;
    }

    private @Nullable Object takeFrom(@Nullable Outbox source) {
        Object entry = source == null ? null : source.poll();
        if (source != null && entry != null) {
            lastPriority = source.level.priority.ordinal();
            depth = source == worker.outbox ? Math.max(depth, 1) : source.childDepth();
            tiny.willRun(entry);
            if (source != worker.outbox && source.hasDeque()) {
                countSteal();
            }
        }
        return entry;
    }

    /**
     * The alert saves checking for due timers on every pick. It is cleared before the final check, so none is missed.
     */
    private @Nullable Object takeDueNormal(long alerts) {
        if ((alerts & Alerts.TIMER_DUE) == 0) {
            return null;
        }
        Object entry = takeDueInTurn(queues.normal);
        if (entry == null && queues.normal.due.isEmpty()) {
            queues.alerts.set(Alerts.TIMER_DUE, false);
            if (!queues.normal.due.isEmpty()) {
                queues.alerts.set(Alerts.TIMER_DUE, true);
            }
        }
        return entry;
    }

    private @Nullable Object takeDueInTurn(LevelQueue level) {
        int priority = level.priority.ordinal();
        if (!level.due.looksReady()) {
            timersInARow[priority] = 0;
            return null;
        }
        if (timersInARow[priority] == TIMERS_IN_A_ROW) {
            timersInARow[priority]--;
            return null;
        }
        timersInARow[priority]++;
        return takeDue(level);
    }

    private @Nullable Object takeDue(LevelQueue level) {
        Object entry = fromOutside(level.pollDue());
        lastPriority = entry != null ? level.priority.ordinal() : lastPriority;
        return entry;
    }

    private @Nullable Object fromOutside(@Nullable Object entry) {
        if (entry != null) {
            depth = 0;
            rescuing = false;
        }
        return entry;
    }

    private @Nullable Object stealFromStalled() {
        Worker victim = queues.stalledOwner;
        return victim == null || victim == worker ? null : stealFrom(victim);
    }

    private @Nullable Object stealFromAnyone() {
        Worker[] all = worker.scheduler.workers.all();
        int start = all.length > 2 ? ThreadLocalRandom.current().nextInt(all.length) : 0;
        for (int i = 0; i < all.length; i++) {
            Worker victim = all[start + i < all.length ? start + i : start + i - all.length];
            Object entry = victim == worker ? null : stealFrom(victim);
            if (entry != null) {
                return entry;
            }
        }
        // It was the turn of outside work, and another worker took that.
        return takeFrom(outboxes.anyReady(queues.normal, true));
    }

    private @Nullable Object stealFrom(Worker victim) {
        Object entry = victim.deque.steal();
        if (entry == null) {
            return stealBatched(victim);
        }
        depth = victim.picker.childDepth();
        countSteal();
        return entry;
    }

    private @Nullable Object stealBatched(Worker victim) {
        Object entry = fromBatch(victim.batch.poll(), victim.picker.batchDepth);
        if (entry != null) {
            countSteal();
        }
        return entry;
    }

    /** For a task that was handed to this worker: its priority, and its {@link #depth}. */
    public final void noteGiven(Priority priority, int taskDepth, boolean asRescuer) {
        lastPriority = priority.ordinal();
        depth = taskDepth;
        rescuing = asRescuer;
    }

    /** The priority of the last task taken, which a bare Runnable does not carry. */
    public final Priority lastPriority() {
        return PRIORITIES[lastPriority];
    }

    /** Zero if its task came from outside or from a timer. Otherwise roughly how many ancestors the task has. */
    public final int depth() {
        return depth;
    }

    public final int childDepth() {
        return Math.min(depth + 1, MAX_DEPTH);
    }

    public final boolean isRescuing() {
        return rescuing;
    }

    /** Makes the next pick a fair turn. */
    public final void nudge(int urgency) {
        if (nudged < urgency) {
            nudged = urgency;
        }
    }

    /** Trailing padding against false sharing. */
    @SuppressWarnings("unused")
    private static final class Spaced extends Picker {
        private long q0, q1, q2, q3, q4, q5, q6, q7;

        Spaced(Worker worker, RunQueues queues) {
            super(worker, queues);
        }
    }
}
