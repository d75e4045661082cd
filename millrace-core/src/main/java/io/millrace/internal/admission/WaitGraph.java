package io.millrace.internal.admission;

import io.millrace.internal.group.Group;
import io.millrace.internal.group.Groups;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.worker.Scheduler;
import io.millrace.internal.worker.Worker;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A wait-for graph. It follows one wait for room to everything that could end it, through any number of pools. Room in
 * a pool can come from any of its workers, and room behind a key from the worker that holds it. Those workers may be
 * waiting in turn: for room, for a future, or for a lock whose holder waits for room.
 *
 * <p>It takes no lock, so its answer may be out of date. At worst that lets one task too many into a queue.
 */
final class WaitGraph {
    /** The waits for room that were reached. The first wait is among them only if it depends on itself. */
    final List<RoomWait> roomWaits = new ArrayList<>();

    /** The waits whose threads, workers or not, hold a lock on which a worker is blocked. */
    final Set<RoomWait> lockHolders = new HashSet<>();

    /** A waiting worker that its pool could replace with a new thread, which would take a queued task. */
    @Nullable
    RoomWait replaceable;

    private final Set<Object> reached = new HashSet<>();
    private final ArrayDeque<Object> toVisit = new ArrayDeque<>();
    private final List<Worker> blockedElsewhere = new ArrayList<>();

    /** Whether it has reached a group in which room needs no worker to come back, as under a rate or a pause. */
    private boolean mayEndByItself;

    /** Whether a wait with a time limit leads to a wait for room. The sizing takes such waiters for slow calls. */
    private boolean hasTimedLink;

    private WaitGraph() {}

    /** Null if the wait may end by itself. */
    static @Nullable WaitGraph ifStuck(RoomWait wait) {
        WaitGraph graph = new WaitGraph();
        graph.follow(wait);
        for (Object node = graph.toVisit.poll(); node != null; node = graph.toVisit.poll()) {
            if (!(node instanceof Scheduler pool ? graph.isStuck(pool) : graph.isStuck((Worker) node))) {
                return null;
            }
        }
        return !graph.mayEndByItself
                        && graph.blockedElsewhere.stream().allMatch(worker -> worker.stall.isBlockedForLong())
                ? graph
                : null;
    }

    private void follow(RoomWait wait) {
        Worker holder = wait.keyHolder();
        Group group = wait.route.group();
        List<Worker> holders =
                holder != null ? List.of(holder) : group == null ? List.of() : Groups.workersThatMustMove(group);
        if (holders == null) {
            mayEndByItself = true;
        } else if (holders.isEmpty()) {
            reach(wait.route.scheduler());
        } else {
            holders.forEach(this::reach);
        }
    }

    private void reach(Object node) {
        if (reached.add(node)) {
            toVisit.add(node);
        }
    }

    private boolean isStuck(Scheduler pool) {
        if (pool.context.runState.isHalted()) {
            return false;
        }
        int busy = 0;
        RoomWait notReplaced = null;
        for (Worker worker : pool.workers.all()) {
            if (worker.state == Worker.PARKED) {
                continue;
            }
            if (!Groups.servesOnlyItsGroup(worker) && reached.add(worker) && !isStuck(worker)) {
                return false;
            }
            busy++;
            RoomWait wait = RoomWait.of(worker);
            notReplaced = wait != null && !worker.inDeclaredWait ? wait : notReplaced;
        }
        boolean threadLeft = busy < pool.workers.currentMaximum()
                && (busy < pool.workers.count() || !pool.workers.startsAreFailing());
        // A further thread would most likely block on the same lock.
        if (threadLeft && lockHolders.isEmpty() && pool.queues.couldUseAThread()) {
            replaceable = notReplaced != null ? notReplaced : replaceable;
            return notReplaced != null || (hasTimedLink && !pool.idle.hasThreadToOffer());
        }
        return true;
    }

    private boolean isStuck(Worker worker) {
        RoomWait room = RoomWait.of(worker);
        PoolFuture<?> awaited = worker.waits.future();
        if (room != null) {
            roomWaits.add(room);
            follow(room);
            return room.isStuck();
        }
        if (awaited != null) {
            Worker runner = awaited instanceof Job<?> job ? Worker.running(job) : null;
            Scheduler pool = Route.schedulerOf(awaited);
            if (runner == null && pool != worker.scheduler && isQuiet(pool)) {
                return !awaited.isDone() && noteBlockedElsewhere(worker);
            }
            reach(runner != null ? runner : pool);
            return !awaited.isDone();
        }
        if (!worker.holdsTask()) {
            return false;
        }
        RoomWait holder = LockHolders.behind(worker);
        if (holder != null) {
            lockHolders.add(holder);
            follow(holder);
            return holder.isStuck();
        }
        if (worker.longLived) {
            return true;
        }
        followTimedWait(worker);
        return (worker.stall.isParkedForLong() && followChildren(worker)) || noteBlockedElsewhere(worker);
    }

    /** Such a wait ends by itself, so it makes nothing certain. But a submitter that it leads to may need credit. */
    private void followTimedWait(Worker worker) {
        Thread thread = worker.thread;
        if (thread != null && LockSupport.getBlocker(thread) instanceof PoolFuture<?> awaited) {
            Scheduler pool = Route.schedulerOf(awaited);
            if (pool != worker.scheduler && waitsForRoom(pool)) {
                Worker runner = awaited instanceof Job<?> job ? Worker.running(job) : null;
                reach(runner != null ? runner : pool);
                hasTimedLink = true;
            }
        }
    }

    /** For a worker that waits on a latch or the like. Returns whether that may be tasks which it has submitted. */
    private boolean followChildren(Worker parent) {
        boolean childrenHere = parent.isWaitingParent();
        List<Scheduler> others = parent.otherPools.awaited();
        List<Scheduler> needed = others.stream().filter(WaitGraph::waitsForRoom).toList();
        if (needed.isEmpty() && !childrenHere) {
            needed = others.stream().filter(pool -> !isQuiet(pool)).toList();
        }
        needed.forEach(this::reach);
        return childrenHere || !needed.isEmpty();
    }

    private static boolean waitsForRoom(Scheduler pool) {
        return Arrays.stream(pool.workers.all()).anyMatch(worker -> worker.waits.room() != null);
    }

    /** Whether the pool has no task that anyone could be waiting for. */
    private static boolean isQuiet(Scheduler pool) {
        return !pool.queues.hasWork()
                && Arrays.stream(pool.workers.all())
                        .noneMatch(worker -> worker.holdsTask() && (!worker.longLived || worker.waits.room() != null));
    }

    private boolean noteBlockedElsewhere(Worker worker) {
        blockedElsewhere.add(worker);
        return worker.stall.hasLasted();
    }

    /**
     * False if the verdict depends on a worker that has long been blocked on something else, and may yet come back. Workers that
     * have all stood at one latch for seconds are taken to wait for the submitter, which opens it once it has queued them all.
     */
    boolean isCertain() {
        if (blockedElsewhere.isEmpty()) {
            return true;
        }
        Object latch = blockedElsewhere.get(0).stall.latchAwaitedForLong();
        return latch != null
                && blockedElsewhere.stream().allMatch(worker -> latch.equals(worker.stall.latchAwaitedForLong()));
    }
}
