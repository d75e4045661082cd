package io.millrace.internal.engine;

import io.millrace.Priority;
import io.millrace.internal.queue.Handles;
import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.queue.WorkDeque;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Chooses one worker's next task. Only that worker calls it, but for {@link #nudge} and {@link #awaitTransfer}. It
 * extends the worker's {@link Tally} so that all that is written for each task shares one padded object.
 *
 * <p>The usual order is: the HIGH lane, its own deque newest first, the NORMAL lane, other deques, the LOW lane. Two
 * things override it. Tasks that have aged get one pick in four. And every few dozen picks, or when the supervisor
 * nudges, a fair turn serves what that order could starve: the lane, the old end of its own deque, or a stuck peer.
 */
class Picker extends Tally {
    static final int NUDGE_TURN = 1;
    static final int NUDGE_OVERDUE = 2;

    private static final VarHandle TRANSFERRING = Handles.field(MethodHandles.lookup(), "transferring", boolean.class);
    private static final int PICKS_A_TURN = 61;
    private static final int PICKS_AN_AGED_ONE = 4;
    private static final int SHALLOW = 24;
    private static final int MAX_BATCH = 64;
    private static final long LAG_NANOS = 2_000;
    private static final long QUICK_BATCH_NANOS = 20_000;

    private final Worker worker;
    private final WorkDeque deque;
    private final RunQueues queues;
    private final Lane normalLane;

    private volatile int nudged;

    @SuppressWarnings("UnusedVariable") // Read through TRANSFERRING.
    private boolean transferring;

    private int untilTurn = PICKS_A_TURN;
    private int turns;
    private int depthAtLastTurn;
    private int lastPriority = Priority.NORMAL.ordinal();

    private int batch = 1;
    private int shortBatches;
    private long lastRefillAt;
    private long pushedAtRefill;

    private long alertPicks = PICKS_AN_AGED_ONE;
    private long lastAgedPick;
    private final long[] lastServed = {0, PICKS_AN_AGED_ONE, 0};

    private Picker(Worker worker, RunQueues queues) {
        this.worker = worker;
        this.deque = worker.deque;
        this.queues = queues;
        this.normalLane = queues.normal.lane;
    }

    static Picker create(Worker worker, RunQueues queues) {
        return new Spaced(worker, queues);
    }

    /** Takes the next task; null if there is none, or this worker may not start one. */
    final @Nullable Object next() {
        long alerts = queues.alerts.get();
        lastPriority = Priority.NORMAL.ordinal();
        if (alerts != 0) {
            return nextUnderAlert(alerts);
        }
        Object entry = nextNormal();
        return entry != null ? entry : take(queues.low);
    }

    /**
     * Whether a key's next task may be run with no pick: nothing else has a claim on this worker.
     *
     * @param newRun whether it would begin a run of them, which is when a fair turn that has come due is taken
     */
    final boolean mayStayOnKey(boolean newRun) {
        long alerts = queues.alerts.get();
        lastPriority = Priority.NORMAL.ordinal();
        untilTurn--;
        return (alerts == 0 || (alerts == RunQueues.HIGH_IN_USE && !queues.high.lane.looksReady()))
                && nudged == 0
                && (!newRun || untilTurn > 0);
    }

    private @Nullable Object nextUnderAlert(long alerts) {
        if ((alerts & RunQueues.HALTED) != 0) {
            return null;
        }
        boolean surplus = (alerts & RunQueues.SURPLUS) != 0;
        Object entry = (alerts & RunQueues.AGED) != 0 && !surplus ? nextAged() : null;
        if (entry == null) {
            entry = take(queues.high);
        }
        if (entry != null) {
            leaveDequeToOthers();
        } else if (!surplus) {
            entry = nextNormal();
            entry = entry != null ? entry : take(queues.low);
        }
        if (entry != null) {
            lastServed[lastPriority] = ++alertPicks;
        }
        return entry;
    }

    private @Nullable Object nextAged() {
        if (alertPicks - lastAgedPick < PICKS_AN_AGED_ONE - 1) {
            return null;
        }
        boolean low = isOwedAPick(queues.low);
        boolean normal = isOwedAPick(queues.normal);
        Object entry = null;
        if (low && (!normal || lastServed(queues.low) < lastServed(queues.normal))) {
            entry = take(queues.low);
        } else if (normal) {
            entry = holdsOnlyABatch() ? null : fairTurn();
            entry = entry != null ? entry : nextNormal();
        }
        if (entry != null) {
            lastAgedPick = alertPicks + 1;
        }
        return entry;
    }

    /** A priority that is being served anyway gets no extra pick, so urgent work never waits behind its aged tasks. */
    private boolean isOwedAPick(Backlog backlog) {
        return alertPicks - lastServed(backlog) >= PICKS_AN_AGED_ONE - 1 && backlog.hasAgedTask();
    }

    private long lastServed(Backlog backlog) {
        return lastServed[backlog.priority.ordinal()];
    }

    private @Nullable Object nextNormal() {
        Object entry = --untilTurn <= 0 || nudged != 0 ? fairTurnIfSafe() : null;
        if (entry == null) {
            entry = deque.pop();
        }
        return entry != null ? entry : refill();
    }

    /**
     * A task taken out of turn may be the root of a tree, which then grows on top of the deque. Doing that at every
     * turn would walk trees breadth first and flood the lane; so once the deque deepens, turns wait until they are
     * overdue.
     */
    private @Nullable Object fairTurnIfSafe() {
        untilTurn = PICKS_A_TURN;
        int nudge = nudged;
        if (nudge != 0) {
            nudged = 0;
        }
        if (holdsOnlyABatch()) {
            return stealNeglected();
        }
        int depth = deque.size();
        if (depth == 0 || (depth > Math.max(SHALLOW, depthAtLastTurn) && nudge != NUDGE_OVERDUE)) {
            return null;
        }
        depthAtLastTurn = depth;
        Object entry = fairTurn();
        if (entry != null) {
            leaveDequeToOthers();
        }
        return entry;
    }

    /** A batch is finite and older than all that is in the lane, so to leave it would only disturb the order. */
    private boolean holdsOnlyABatch() {
        return pushed() == pushedAtRefill;
    }

    private @Nullable Object fairTurn() {
        Object entry = null;
        for (int tries = 0; tries < 3 && entry == null; tries++) {
            turns = (turns + 1) % 3;
            entry = turns == 1 ? queues.normal.poll() : turns == 2 ? deque.steal() : stealNeglected();
        }
        return entry;
    }

    /** A key's next task is pushed with no wake-up, on the promise that this worker takes it next. */
    private void leaveDequeToOthers() {
        if (!deque.isEmpty()) {
            worker.engine.idle.signal();
        }
    }

    private @Nullable Object refill() {
        deque.renewIfEmpty(completed());
        pushedAtRefill = pushed();
        Object entry = stealNeglected();

        if (entry == null && shortBatches >= 2) {
            // Right behind a producer, it would take each cache line from it as soon as that was first written.
            shortBatches = 1;
            Spin.pause(LAG_NANOS);
        }
        if (entry == null && normalLane.looksReady()) {
            entry = takeBatch();
        }
        return entry != null ? entry : stealFromAnyone();
    }

    private @Nullable Object takeBatch() {
        int extra = worker.engine.limits.buffered ? nextBatchSize() - 1 : 0;
        if (extra == 0) {
            return queues.normal.poll();
        }
        Object entry;
        transferring = true; // Published by the CAS that claims the batch.
        try {
            entry = normalLane.pollBatch(deque, extra);
        } finally {
            TRANSFERRING.setRelease(this, false); // Pairs with the read in awaitTransfer.
        }
        queues.normal.waiters.roomMayHaveOpened();
        int moved = deque.size();
        shortBatches = moved > 0 && moved < extra ? shortBatches + 1 : 0;
        leaveDequeToOthers();
        // Each job's cache line is still its submitter's. Plain stores fetch them all at once, and not one to each CAS.
        for (int i = 0; i < moved; i++) {
            if (deque.peek(i) instanceof Job<?> job) {
                job.leftLane();
            }
        }
        return entry;
    }

    /** Batches pay only for tiny tasks. Longer ones are taken singly, which keeps their order and spreads them. */
    private int nextBatchSize() {
        long now = System.nanoTime();
        batch = now - lastRefillAt < QUICK_BATCH_NANOS ? Math.min(MAX_BATCH, 2 * batch) : Math.max(1, batch / 4);
        lastRefillAt = now;
        return batch;
    }

    private @Nullable Object stealNeglected() {
        Worker victim = queues.neglected;
        return victim == null || victim == worker ? null : stealFrom(victim);
    }

    private @Nullable Object stealFromAnyone() {
        Worker[] all = worker.engine.workers.all();
        int start = all.length > 2 ? ThreadLocalRandom.current().nextInt(all.length) : 0;
        for (int i = 0; i < all.length; i++) {
            Worker victim = all[start + i < all.length ? start + i : start + i - all.length];
            Object entry = victim == worker ? null : stealFrom(victim);
            if (entry != null) {
                return entry;
            }
        }
        return null;
    }

    private @Nullable Object stealFrom(Worker victim) {
        Object entry = victim.deque.steal();
        if (entry != null) {
            countSteal();
        }
        return entry;
    }

    private @Nullable Object take(Backlog backlog) {
        Object entry = backlog.lane.looksReady() ? backlog.poll() : null;
        if (entry != null) {
            noteTakenFrom(backlog);
        }
        return entry;
    }

    final void noteTakenFrom(Backlog backlog) {
        lastPriority = backlog.priority.ordinal();
    }

    /** The priority of the last task taken, which a bare Runnable does not carry. */
    final Priority lastPriority() {
        return Priority.values()[lastPriority];
    }

    /** Makes the next pick a fair turn. */
    final void nudge(int urgency) {
        if (nudged < urgency) {
            nudged = urgency;
        }
    }

    /** Waits until a batch that has left the lane has reached the deque. */
    final void awaitTransfer() {
        for (int round = 0; (boolean) TRANSFERRING.getVolatile(this); round++) {
            Spin.await(round);
        }
    }

    @SuppressWarnings("unused")
    private static final class Spaced extends Picker {
        private long q0, q1, q2, q3, q4, q5, q6, q7;

        Spaced(Worker worker, RunQueues queues) {
            super(worker, queues);
        }
    }
}
