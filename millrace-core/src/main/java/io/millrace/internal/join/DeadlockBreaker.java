package io.millrace.internal.join;

import io.millrace.internal.admission.RoomDeadlocks;
import io.millrace.internal.admission.Route;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.group.Groups;
import io.millrace.internal.group.Needs;
import io.millrace.internal.support.RoomWaiters;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.task.TaskStore;
import io.millrace.internal.worker.Scheduler;
import io.millrace.internal.worker.Worker;
import io.millrace.internal.worker.WorkerSet;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Breaks deadlock among futures: no thread can be added, and no worker will come free. One that waits without a time
 * limit is then told to run the task that it waits for, and stops counting as a waiter. That task may lie behind any
 * number of stages, and behind tasks of other pools that are themselves waiting. As a last resort it is one that holds up
 * a worker of another such pool, in whose queue the awaited task lies.
 *
 * <p>A worker will not come free if it waits for a task of this pool or for room in it, if its task is long-lived, or
 * if it has long been blocked on something else, as judged by {@code StallClock}.
 *
 * <p>The last worker to begin waiting checks at once. The supervisor checks too, for what changes later.
 */
public final class DeadlockBreaker {
    private final PoolContext context;
    private final Scheduler scheduler;
    private final WorkerSet workers;
    private final TaskStore stores;
    private final RoomDeadlocks roomDeadlocks;

    /** A worker, and the future that it waits for. */
    private record Need(Worker waiter, PoolFuture<?> awaited) {}

    public DeadlockBreaker(
            PoolContext context,
            Scheduler scheduler,
            WorkerSet workers,
            TaskStore stores,
            RoomDeadlocks roomDeadlocks) {
        this.context = context;
        this.scheduler = scheduler;
        this.workers = workers;
        this.stores = stores;
        this.roomDeadlocks = roomDeadlocks;
    }

    /** Also looks for a deadlock of waits for room. */
    public void breakIfCertain() {
        boolean noThreadLeft = workers.count() >= workers.currentMaximum() || workers.startsAreFailing();
        if (!noThreadLeft || !rescueOne()) {
            roomDeadlocks.review(scheduler);
        }
    }

    private synchronized boolean rescueOne() {
        Worker[] all = workers.all();
        return isCertain(all) && (rescueOne(all, false) || rescueOne(all, true));
    }

    private boolean rescueOne(Worker[] all, boolean throughQueues) {
        Map<PoolFuture<?>, Need> needed = new HashMap<>();
        for (Worker worker : all) {
            PoolFuture<?> awaited = worker.waits.future();
            Job<?> job = awaited == null ? null : findStartable(new Need(worker, awaited), needed, throughQueues);
            if (awaited != null && job != null) {
                return assign(new Need(worker, awaited), job);
            }
        }
        return !needed.isEmpty() && rescuePart(needed);
    }

    private static boolean assign(Need need, Job<?> job) {
        boolean assigned = need.waiter().waits.assignRescue(need.awaited(), job);
        LockSupport.unpark(need.waiter().thread);
        return assigned;
    }

    private boolean isCertain(Worker[] all) {
        int occupied = 0;
        boolean anyAwaits = false;
        List<Worker> doubtful = new ArrayList<>(0);
        for (Worker worker : all) {
            if (worker.state == Worker.PARKED) {
                continue;
            }
            occupied++;
            PoolFuture<?> awaited = worker.waits.future();
            RoomWaiters.Waiter room = worker.waits.room();
            anyAwaits |= awaited != null;
            boolean waitsHere = awaited != null
                    ? awaited.origin.context == context
                    : room != null && room.waitsIn(context.runState) && room.isStuck();
            if ((awaited != null && awaited.isDone()) || !worker.holdsTask() || worker.waits.rescue() != null) {
                return false;
            } else if (waitsHere
                    || worker.longLived
                    || worker.stall.isParkedForLong()
                    || Groups.servesOnlyItsGroup(worker)) {
                continue;
            } else if (awaited == null && !worker.stall.hasLasted()) {
                return false;
            }
            doubtful.add(worker);
        }
        boolean noThreadLeft =
                occupied >= workers.currentMaximum() || (occupied == all.length && workers.startsAreFailing());
        return anyAwaits
                && noThreadLeft
                && !context.runState.isHalted()
                && doubtful.stream().allMatch(this::staysBlocked);
    }

    /** The costlier tests: for a wait on another pool that leads back to this one, and for a wait on a socket. */
    private boolean staysBlocked(Worker worker) {
        PoolFuture<?> awaited = worker.waits.future();
        return awaited != null
                ? findStartable(new Need(worker, awaited), new HashMap<>(), true) != null
                : worker.stall.isBlockedForLong();
    }

    /**
     * Walks back from a future to a task of this pool that could start now, and notes the futures on the way.
     *
     * @param throughQueues whether to go on from a task that another pool cannot start to what its workers wait for
     */
    private @Nullable Job<?> findStartable(Need need, Map<PoolFuture<?>, Need> needed, boolean throughQueues) {
        Set<Scheduler> asked = new HashSet<>();
        ArrayDeque<PoolFuture<?>> open = new ArrayDeque<>(4);
        for (PoolFuture<?> future = need.awaited(); future != null; future = open.poll()) {
            if (future.isDone() || needed.putIfAbsent(future, need) != null) {
                continue;
            }
            if (future instanceof Job<?> job && job.origin.context == context) {
                Job<?> next = job.nextToRun();
                if (next != null && next.couldRunOn(need.waiter())) {
                    return next;
                }
            } else if (future instanceof Job<?> job) {
                Worker runner = Worker.running(job);
                PoolFuture<?> further = runner == null ? null : runner.waits.future();
                if (further != null) {
                    open.push(further);
                } else if (throughQueues && job.nextToRun() != null && asked.add(Route.schedulerOf(job))) {
                    List<PoolFuture<?>> awaited = new ArrayList<>();
                    if (isStuck(Route.schedulerOf(job), new HashSet<>(), awaited)) {
                        open.addAll(awaited);
                    }
                }
            }
            Needs.forEachAwaitedOffWorkers(future, open::push);
            future.forEachSource(open::push);
        }
        return null;
    }

    /** Whether a pool has no thread left, and none will come free before one of this pool's does. Adds what they wait for. */
    private boolean isStuck(Scheduler pool, Set<Object> assumed, List<PoolFuture<?>> awaited) {
        if (pool == scheduler || !assumed.add(pool)) {
            return true;
        }
        Worker[] all = pool.workers.all();
        return (all.length >= pool.workers.currentMaximum() || pool.workers.startsAreFailing())
                && !pool.context.runState.isHalted()
                && Arrays.stream(all).allMatch(worker -> isStuck(worker, assumed, awaited));
    }

    private boolean isStuck(Worker worker, Set<Object> assumed, List<PoolFuture<?>> awaited) {
        if (!assumed.add(worker)) {
            return true;
        }
        PoolFuture<?> future = worker.waits.future();
        if (future == null) {
            return worker.holdsTask() && (worker.longLived || worker.stall.isParkedForLong());
        }
        awaited.add(future);
        Worker runner = future instanceof Job<?> job ? Worker.running(job) : null;
        return !future.isDone()
                && (runner != null
                        ? isStuck(runner, assumed, awaited)
                        : isStuck(Route.schedulerOf(future), assumed, awaited));
    }

    /** The parts of a future are not linked from it, since there can be millions; they are looked for instead. */
    private boolean rescuePart(Map<PoolFuture<?>, Need> needed) {
        Job<?> part = stores.findJob(each -> each.isPartOfAny(needed.keySet()) && findRescue(each, needed) != null);
        Map.Entry<Need, Job<?>> rescue = part == null ? null : findRescue(part, needed);
        return rescue != null && assign(rescue.getKey(), rescue.getValue());
    }

    /** A part may itself wait for a stage, for a permit, or for a key that another task keeps between its attempts. */
    private Map.@Nullable Entry<Need, Job<?>> findRescue(Job<?> part, Map<PoolFuture<?>, Need> needed) {
        for (Map.Entry<PoolFuture<?>, Need> whole : needed.entrySet()) {
            Job<?> next = part.isPartOfAny(Set.of(whole.getKey()))
                    ? findStartable(new Need(whole.getValue().waiter(), part), new HashMap<>(), false)
                    : null;
            if (next != null) {
                return Map.entry(whole.getValue(), next);
            }
        }
        return null;
    }
}
