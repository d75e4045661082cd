package io.millrace.internal.engine;

import io.millrace.Overflow;
import io.millrace.Sizing;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.queue.Lane;
import io.millrace.internal.unowned.StandIn;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One submitter's wait for room. A worker of the pool waits only while tasks keep leaving the lane: the room that it
 * waits for may depend on its own task ending.
 */
final class RoomWait {
    private static final long STALL_NANOS = 10_000_000;

    /** Waiters behind the first are not woken, yet one of them may fit where the first does not. */
    private static final long RETRY_NANOS = 100_000_000;

    private final Engine engine;
    private final Placement placement;
    private final View view;
    private final Object entry;
    private final long began;
    private final long patience;
    private final @Nullable Worker worker;

    private long lastHead;
    private long lastHeld;
    private long lastMovedAt;

    RoomWait(View view, Object entry, long began, long patience) {
        this.engine = view.engine;
        this.placement = engine.placement;
        this.view = view;
        this.entry = entry;
        this.began = began;
        this.patience = patience;
        this.worker = Worker.current(engine);
        lastHead = view.backlog.lane.headIndex();
        lastHeld = view.backlog.lane.heldCount();
        lastMovedAt = began;
    }

    /**
     * Returns true once the task is accepted, and throws if it is refused.
     *
     * @param policy the policy that asked for the wait, or null to wait whatever the policy
     * @return false if the pool has been given another policy
     */
    boolean await(@Nullable Overflow policy) {
        if (tryPlace(growsWhenFull())) {
            return true;
        }
        RoomWaiters waiters = view.backlog.waiters;
        waiters.join();
        excuse(true);
        try {
            while (policy == null || policy.equals(engine.limits.config.whenFull())) {
                waiters.askToBeWoken();
                if (tryPlace(growsWhenFull()) || sleepOrEnd()) {
                    return true;
                }
            }
            return false;
        } finally {
            excuse(false);
            waiters.leave();
        }
    }

    private boolean growsWhenFull() {
        return engine.limits.config.sizing().kind() == Sizing.Kind.WHEN_QUEUE_FULL;
    }

    private boolean tryPlace(boolean grow) {
        return placement.placeWithThread(view, entry, grow);
    }

    /** Returns true if the task was accepted after all. */
    private boolean sleepOrEnd() {
        if (entry instanceof Job<?> job && job.work instanceof StandIn lent) {
            lent.requireOpen();
        }
        long now = System.nanoTime();
        long left = patience - (now - began);
        if (worker != null && wouldWaitInVain(worker, now, left <= 0)) {
            placement.placeBeyondCapacity(view, entry, false);
            return true;
        }
        long queueTimeLeft = entry instanceof RichJob<?> job ? job.queueTimeLeft() : Limits.FOREVER;
        if (queueTimeLeft <= 0 && entry instanceof RichJob<?> job) {
            engine.counters.acceptedUnqueued.increment();
            job.run(null); // Too late to start, it expires.
            return true;
        }
        boolean interrupted = Thread.currentThread().isInterrupted();
        if (left <= 0 || interrupted) {
            if (!interrupted && tryPlace(true)) {
                return true;
            }
            throw engine.refusals.refuse(view, entry, interrupted ? Reason.INTERRUPTED : Reason.TIMED_OUT, null);
        }
        engine.supervisor.watch();
        long slice = worker != null ? STALL_NANOS / 4 : RETRY_NANOS;
        LockSupport.parkNanos(view.backlog, Math.min(slice, Math.min(left, queueTimeLeft)));
        return false;
    }

    private boolean wouldWaitInVain(Worker self, long now, boolean outOfTime) {
        Lane lane = view.backlog.lane;
        long head = lane.headIndex();
        long held = lane.heldCount();
        if (head != lastHead || held < lastHeld) {
            lastMovedAt = now;
        }
        lastHead = head;
        lastHeld = held;
        int priority = view.backlog.priority.ordinal();
        // Having seen the lane stand still once, it does not wait again for each further task.
        if (self.stalledAt[priority] == head
                || now - lastMovedAt >= STALL_NANOS
                || (outOfTime && lastMovedAt == began)) {
            self.stalledAt[priority] = head;
            return true;
        }
        for (Worker other : engine.workers.all()) {
            if (other.state != Worker.PARKED && !other.excused && !other.replaced) {
                return false;
            }
        }
        return true;
    }

    private void excuse(boolean excused) {
        if (worker != null) {
            worker.excused = excused;
        }
    }
}
