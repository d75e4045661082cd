package io.millrace.internal.group;

import io.millrace.Priority;
import io.millrace.internal.limit.GroupLimit;
import io.millrace.internal.queue.PaddedLong;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.support.RunState;
import org.jspecify.annotations.Nullable;

/**
 * Hands out a group's tasks in turn, each with a {@link Permit}, and takes the permits back. It tells the rate, the tenants
 * and an adaptive limit of each start and end. Any thread may call it.
 */
final class PermitExchange {
    private final Group group;
    private final Object lock;
    private final GroupQueue queue;
    private final Permits permits;
    private final RateLimit rate;
    private final GroupLimit limit;
    private final RunState runState;

    /** Lets one holder at a time go to the lock for its next task. A thread parked on the lock itself would cost the others a wake-up with every task. */
    private final PaddedLong turnstile = PaddedLong.create();

    PermitExchange(Group group, GroupLimit limit) {
        this.group = group;
        this.limit = limit;
        lock = group.lock;
        queue = group.queue;
        permits = group.permits;
        rate = group.rate;
        runState = group.groups.context.runState;
    }

    /** Gives a permit back, from a thread that will not look for the group's next task itself. */
    void release(Permit permit) {
        if (group.isPlain() && permit.isPlain() && permits.tryGiveBack(permit)) {
            permit.endTask();
            group.loans.permitEnded(permit);
            group.offerRoom();
        } else {
            swap(permit, false, -1);
        }
        if ((queue.holdsTasks() || group.hasRoomWaiters()) && group.signal(false)) {
            group.groups.idle.signalWithoutUserCode();
        }
        group.groups.dispatcher.permitEnded(group);
    }

    /** Gives one permit back and takes the next task, either or both, in one step. */
    @Nullable
    Permit swap(@Nullable Permit ended, boolean takeNext, int priority) {
        Permit next = null;
        long rateWait = 0;
        boolean missed = false;
        boolean startGivenUp = false;
        synchronized (lock) {
            if (ended != null) {
                startGivenUp = ended.hasReservedStart;
                end(ended);
            }
            if (takeNext && group.mayStart() && !runState.isHalted()) {
                rateWait = rate.nanosUntilStart();
                next = rateWait == 0 ? take(priority) : null;
                missed = rateWait == 0 && next == null;
            }
        }
        if (startGivenUp && rate.isUsedUp()) {
            rate.endWait();
        }
        if (rateWait > 0 && queue.isReady()) {
            rate.waitForStart();
        }
        if (missed || (ended != null && next == null)) {
            group.offerRoom();
        }
        if (missed && group.virtual) {
            // The last task may have ended, and seen the permit that this thread held for a moment.
            runState.advanceWithoutUserCode();
        }
        return next;
    }

    private @Nullable Permit take(int priority) {
        int chosen = priority < 0 ? queue.nextPriority() : queue.atLeast(priority);
        Permit empty = null;
        try {
            if (!queue.isReady(chosen)) {
                return null;
            }
            Permit permit = new Permit(group);
            empty = permits.tryTake(permit, group.limit()) ? permit : null;
            if (empty == null || !queue.take(chosen, permit)) {
                return null;
            }
            permit.hasReservedStart = rate.reserveStart();
            empty = null;
            return permit;
        } catch (OutOfMemoryError exhausted) {
            return null; // No task has left the queue, and the supervisor tries again.
        } finally {
            // Also after an overflow: code that runs for the first time needs more stack than was checked for.
            if (empty != null) {
                permits.giveBack(empty);
            }
        }
    }

    /** Gives the holder of a permit, whose task has ended, its next task under the same permit. False if it must give that back. */
    boolean takeNext(Permit permit) {
        // It is the end of a permit that shows whether its loan has helped.
        if (!group.isPlain() || permit.hasLoan() || permit.borrowed || permit.isKept() || permit.guess != null) {
            return false;
        }
        if (permit.tenant != null || !queue.isPlain()) {
            return takeNextInTurn(permit);
        }
        Object entry = queue.pollPlain(permit);
        if (entry != null) {
            permit.endTask();
            permit.setEntry(entry);
            permit.priority = Priority.NORMAL;
        }
        return entry != null;
    }

    private boolean takeNextInTurn(Permit permit) {
        if (group.virtual) {
            // Hundreds of virtual threads that spin can keep the one they wait for from ever getting a carrier.
            synchronized (lock) {
                return takeNextLocked(permit);
            }
        }
        int round = 0;
        while (turnstile.get() != 0 || !turnstile.compareAndSet(0, 1)) {
            Spin.await(round++);
        }
        try {
            permit.collided = round > 0;
            synchronized (lock) {
                return takeNextLocked(permit);
            }
        } finally {
            turnstile.setRelease(0);
        }
    }

    private boolean takeNextLocked(Permit permit) {
        if (permit.hasLoan() || !group.mayReusePermits()) {
            return false;
        }
        try {
            permit.endTask();
            endTenantsTask(permit);
            queue.sorter.publish(); // The tenant's more urgent tasks may have waited for this place.
            return queue.take(queue.nextPriority(), permit);
        } catch (OutOfMemoryError exhausted) {
            return false; // No task has left the queue.
        } finally {
            queue.sorter.publish();
        }
    }

    /** Called on the permit's thread, once its task is sure to run there. Until then a reserved start can be given back. */
    void started(Permit permit) {
        if (permit.hasReservedStart) {
            synchronized (lock) {
                permit.startedAt = System.nanoTime();
                rate.log.started(permit.startedAt);
                permit.hasReservedStart = false;
            }
        } else if (!group.isPlain()) {
            permit.startedAt = System.nanoTime();
        }
    }

    private void end(Permit permit) {
        if (permit.hasReservedStart) {
            rate.log.cancelReservation();
        }
        if (limit.adapts() && permit.startedAt != 0) {
            limit.taskEnded(
                    permit.startedAt,
                    System.nanoTime(),
                    permit.hasFailed(),
                    group.running(),
                    queue.isReady() || group.hasRoomWaiters());
        }
        if (permit.tenant != null) {
            endTenantsTask(permit);
            queue.sorter.publish();
        }
        permit.endTask();
        group.loans.permitEnded(permit);
        permits.giveBack(permit);
    }

    void endTenantsTask(Permit permit) {
        if (permit.tenant != null) {
            queue.tenants.ended(permit.tenant);
            permit.tenant = null;
        }
    }
}
