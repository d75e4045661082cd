package io.millrace.internal.admission;

import io.millrace.Overflow;
import io.millrace.Sizing;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.events.CallbackSites;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.gate.KeyQueue;
import io.millrace.internal.group.Group;
import io.millrace.internal.group.GroupJob;
import io.millrace.internal.group.Groups;
import io.millrace.internal.group.Permit;
import io.millrace.internal.limit.CallbackCredit;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Parking;
import io.millrace.internal.support.RoomWaiters;
import io.millrace.internal.support.RunState;
import io.millrace.internal.support.StackGuard;
import io.millrace.internal.support.Threads;
import io.millrace.internal.support.WaitLine;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.RichJob;
import io.millrace.internal.worker.Worker;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One submitter's wait for room. It sleeps until it is woken or its time is up. A worker, of any pool, waits like
 * anyone, unless {@link RoomDeadlocks} finds that nothing else could end its wait.
 */
final class RoomWait implements RoomWaiters.Waiter, Groups.OfPool {
    final Route route;
    final long began;

    /** The worker, of any pool, that waits. */
    final @Nullable Worker worker = Worker.current();

    final RoomDeadlocks deadlocks;
    private final PoolContext context;
    private final Placement placement;
    private final Object entry;
    private final long timeoutNanos;
    private final Thread thread = Thread.currentThread();
    private final @Nullable Permit permit = Permit.current();
    private final Runnable wake = this::wake;

    /** Whether something has happened since it last began to try. */
    private volatile boolean woken;

    private volatile boolean mayPass;
    private volatile boolean replacementRequested;
    private boolean replaced;
    private @Nullable Boolean inACallback;

    /** Its key, if only that key's own tasks can make room for it. */
    private volatile @Nullable KeyQueue onlyKey;

    private WaitLine.@Nullable Place inPoolsLine;
    private WaitLine.@Nullable Place inKeysLine;

    RoomWait(Placement placement, RoomDeadlocks deadlocks, Route route, Object entry, long began, long timeoutNanos) {
        this.context = route.context;
        this.placement = placement;
        this.deadlocks = deadlocks;
        this.route = route;
        this.entry = entry;
        this.began = began;
        this.timeoutNanos = timeoutNanos;
    }

    /**
     * Whether other work depends on this thread going on: a pool's helper, or the one thread on which the JDK keeps
     * the time of every CompletableFuture. The JDK has no way to ask for that one but its name.
     */
    static boolean mustNeverWait(Thread thread) {
        return Threads.isHelper(thread)
                || thread.getName().equals("CompletableFutureDelayScheduler")
                || thread.getClass().getName().equals("java.util.concurrent.DelayScheduler");
    }

    /**
     * Returns true once the task is accepted, and throws if it is refused.
     *
     * @param policy the policy that asked for the wait, or null to wait whatever the policy
     * @return false if the pool has been given another policy
     */
    boolean await(@Nullable Overflow policy) {
        if (mustNeverWait(thread)
                || (worker != null
                        && (worker.overdraft.passesUnchecked(worker.picker.finished())
                                || deadlocks.hasCredit(worker)))) {
            placement.placeBeyondCapacity(route, entry, false);
            return true;
        }
        if (tryPlace(growsWhenFull())) {
            return true;
        }
        StackGuard.requireHeadroom();
        RoomWait outer = worker == null ? null : of(worker); // A listener or a thread factory may submit.
        try {
            begin();
            while (true) {
                woken = false;
                if (route.isScopeClosed()) {
                    if (route.options.scope != null && route.options.scope.acceptToCancel((Job<?>) entry)) {
                        return true;
                    }
                    throw placement.refusals.refuse(route, entry, Reason.SHUT_DOWN, null);
                }
                renewWakeRequests();
                if (policy != null && !policy.equals(route.whenFull())) {
                    return false;
                }
                joinLines();
                // Its key may have been taken or freed while it tried, and then it is in the wrong wait line.
                if (tryPlace(growsWhenFull()) || (!joinLines() && sleepOrEnd())) {
                    return true;
                }
            }
        } finally {
            end(outer);
        }
    }

    private void begin() {
        route.level.waiters.add(this);
        LockHolders.add(this);
        if (permit != null) {
            permit.setRoomWait(this);
        }
        boolean unused = route.level.onQueued(false); // So that a group tells it of a free thread.

        if (worker != null) {
            worker.waits.setRoom(this);
            deadlocks.add(this);
        }
    }

    private void end(@Nullable RoomWait outer) {
        inPoolsLine = move(inPoolsLine, null);
        inKeysLine = move(inKeysLine, null);
        route.level.waiters.remove(this);
        if (permit != null) {
            permit.setRoomWait(null);
        }
        LockHolders.remove(this);
        if (worker != null) {
            deadlocks.remove(this);
            worker.waits.setRoom(outer);
            if (replaced) {
                worker.endBlocking();
            }
        }
    }

    /**
     * Joins the wait lines of whatever could make room for it: the pool, its key or both. Returns whether they changed.
     */
    private boolean joinLines() {
        KeyQueue key = route.key == null ? null : placement.keys.findTaken(route.key);
        boolean ownRoom = key != null && key.isSetAside();
        RoomWaiters waiters = route.level.waiters;
        WaitLine.Place oldInPools = inPoolsLine;
        WaitLine.Place oldInKeys = inKeysLine;
        inPoolsLine = move(inPoolsLine, ownRoom ? null : key != null ? waiters.behindKeys : waiters.unhindered);
        inKeysLine = move(inKeysLine, key == null ? null : key.waitLine(route.level));
        onlyKey = ownRoom || route.level.capacity() == 0 ? key : null;
        return inPoolsLine != oldInPools || inKeysLine != oldInKeys;
    }

    private WaitLine.@Nullable Place move(WaitLine.@Nullable Place place, @Nullable WaitLine line) {
        if (place != null && place.line() == line) {
            return place;
        }
        WaitLine.Place next = line == null ? null : line.join(wake);
        if (next != null) {
            next.askToBeWoken();
        }
        if (place != null) {
            place.leave();
        }
        return next;
    }

    private void renewWakeRequests() {
        if (inPoolsLine != null) {
            inPoolsLine.askToBeWoken();
        }
        if (inKeysLine != null) {
            inKeysLine.askToBeWoken();
        }
    }

    private boolean growsWhenFull() {
        return context.settings().config.sizing().kind() == Sizing.Kind.WHEN_QUEUE_FULL;
    }

    private boolean tryPlace(boolean grow) {
        return placement.placeWithThread(route, entry, grow);
    }

    /** Returns true if the task was accepted after all. */
    private boolean sleepOrEnd() {
        if (worker != null && replacementRequested && !replaced) {
            worker.beginBlocking();
            replaced = true;
            return false;
        }

        Group group = route.group();
        long waited = System.nanoTime() - began;
        boolean holdsUpCalls = group != null && group.followUps.hasAsyncCalls() && isInACallback();
        setWaitedForRoom(false);
        if (mayPass
                || (holdsUpCalls && group != null && group.callbackCredit.letsPass(waited, began + waited))
                || (permit != null && group != null && permit.mayPassCapacityOf(group))
                || (worker == null
                        ? deadlocks.letsOutsiderPass(this)
                        : deadlocks.hasCredit(worker) || deadlocks.letsPass(this, worker))) {
            placement.placeBeyondCapacity(route, entry, false);
            return true;
        }
        long queueTimeLeft = entry instanceof RichJob<?> job ? job.queueTimeLeft() : LiveSettings.FOREVER;
        if (queueTimeLeft <= 0 && entry instanceof RichJob<?> job) {
            route.counters.acceptedUnqueued.increment();
            job.run(null); // Too late to start, it expires.
            return true;
        }
        long left = timeoutNanos - waited;
        boolean interrupted = thread.isInterrupted();
        if (left <= 0 || interrupted) {
            if (!interrupted && tryPlace(true)) {
                return true;
            }
            if (!interrupted && worker != null && deadlocks.hasCreditAtLast(worker)) {
                placement.placeBeyondCapacity(route, entry, false);
                return true;
            }
            throw placement.refusals.refuse(route, entry, interrupted ? Reason.INTERRUPTED : Reason.TIMED_OUT, null);
        }
        route.scheduler().wakeups.supervise();
        setWaitedForRoom(true);
        long patience = holdsUpCalls ? CallbackCredit.PATIENCE_NANOS - waited : LiveSettings.FOREVER;
        sleep(Math.min(Math.min(left, queueTimeLeft), patience));
        return false;
    }

    /** Whether it may stand between a group's asynchronous calls and their ends. The first answer takes a stack trace. */
    private boolean isInACallback() {
        if (inACallback == null) {
            inACallback = CallbackSites.isInACallback();
        }
        return inACallback;
    }

    private void setWaitedForRoom(boolean waited) {
        if (entry instanceof GroupJob<?> job) {
            job.setWaitedForRoom(waited);
        }
    }

    /** Ignores spurious wake-ups: retrying after them could hide a lost wake-up from the tests. */
    private void sleep(long nanos) {
        long until = System.nanoTime() + nanos;
        for (long left = nanos; left > 0 && !woken && !thread.isInterrupted(); left = until - System.nanoTime()) {
            Parking.park(route.level, left, () -> woken);
        }
    }

    @Override
    public void wake() {
        woken = true;
        LockSupport.unpark(thread);
    }

    @Override
    public void letPass() {
        mayPass = true;
        wake();
    }

    @SuppressWarnings("deprecation") // threadId() needs JDK 19.
    long threadId() {
        return thread.getId();
    }

    @Override
    public boolean waitsIn(RunState pool) {
        return context.runState == pool;
    }

    @Override
    public Groups poolsGroups() {
        return placement.groups;
    }

    @Override
    public boolean isStuck() {
        return !woken;
    }

    /** Has its worker count as blocked from now on, so that another may start in its place. */
    void replace() {
        replacementRequested = true;
        wake();
    }

    @Nullable
    KeyQueue onlyKey() {
        return onlyKey;
    }

    /** The worker that alone can make room for it, because it runs a task of its key. */
    @Nullable
    Worker keyHolder() {
        KeyQueue key = onlyKey;
        return key == null ? null : placement.keys.holderOf(key);
    }

    /** The worker's wait for room, in any pool. */
    static @Nullable RoomWait of(Worker worker) {
        return (RoomWait) worker.waits.room();
    }
}
