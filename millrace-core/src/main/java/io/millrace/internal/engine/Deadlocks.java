package io.millrace.internal.engine;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Breaks deadlock among futures: no thread can be added, and no worker will come free. One that waits without a time
 * limit is then told to run the task that it waits for, and stops counting as a waiter. That task may lie behind any
 * number of stages, and behind tasks of other pools that wait in their turn.
 *
 * <p>A worker will not come free if it waits for a task of this pool or for room in it, if its task is long-lived, or if
 * it has long been blocked on something else, as {@link Stall} has it.
 *
 * <p>The last worker to begin waiting checks at once. The supervisor checks too, for what changes later.
 */
final class Deadlocks {
    private final Engine engine;

    Deadlocks(Engine engine) {
        this.engine = engine;
    }

    /** Also checks the pool that the current thread waits for, and waits for room. */
    void breakIfCertain() {
        Worker current = Worker.current();
        PoolFuture<?> awaited = current == null ? null : current.awaited;
        if (awaited != null && awaited.view.engine != engine) {
            awaited.view.engine.deadlocks.breakHere();
        }
        breakHere();
    }

    private void breakHere() {
        WorkerSet workers = engine.workers;
        boolean noThreadLeft = workers.count() >= engine.limits.maxThreads || workers.startsAreFailing();
        if (!noThreadLeft || !rescueOne()) {
            engine.roomDeadlocks.review(engine);
        }
    }

    private synchronized boolean rescueOne() {
        Worker[] all = engine.workers.all();
        if (!isCertain(all)) {
            return false;
        }

        Map<PoolFuture<?>, Worker> needed = new HashMap<>();
        for (Worker worker : all) {
            PoolFuture<?> awaited = worker.awaited;
            Job<?> job = awaited == null ? null : findStartable(awaited, worker, needed);
            if (job != null) {
                return assign(worker, job);
            }
        }
        return !needed.isEmpty() && rescuePart(needed);
    }

    private static boolean assign(Worker worker, Job<?> job) {
        worker.rescue = job; // In this order, so that stopWaiting sees one of the two.
        worker.awaited = null;
        LockSupport.unpark(worker.thread);
        return true;
    }

    /** Under the lock, so that no worker is given a task after it has stopped waiting. */
    void stopWaiting(Worker worker) {
        if (worker.awaited != null || worker.rescue != null) {
            synchronized (this) {
                worker.awaited = null;
                worker.rescue = null;
            }
        }
    }

    private boolean isCertain(Worker[] all) {
        int taken = 0;
        boolean anyAwaits = false;
        List<Worker> doubtful = new ArrayList<>(0);
        for (Worker worker : all) {
            if (worker.state == Worker.PARKED) {
                continue;
            }
            taken++;
            PoolFuture<?> awaited = worker.awaited;
            RoomWait room = worker.roomWait;
            anyAwaits |= awaited != null;
            boolean waitsHere = awaited != null
                    ? awaited.view.engine == engine
                    : room != null && room.view.engine == engine && room.isStuck();
            if ((awaited != null && awaited.isDone()) || !worker.holdsTask() || worker.rescue != null) {
                return false;
            } else if (waitsHere || worker.longLived || worker.stall.isParkedForLong()) {
                continue;
            } else if (awaited == null && !worker.stall.hasLasted()) {
                return false;
            }
            doubtful.add(worker);
        }
        boolean noThreadLeft =
                taken >= engine.limits.maxThreads || (taken == all.length && engine.workers.startsAreFailing());
        return anyAwaits
                && noThreadLeft
                && !engine.queues.has(RunQueues.PAUSED | RunQueues.STOPPED)
                && doubtful.stream().allMatch(this::staysTaken);
    }

    /** The dearer tests: for a wait on another pool that leads back to this one, and for a wait on a socket. */
    private boolean staysTaken(Worker worker) {
        PoolFuture<?> awaited = worker.awaited;
        return awaited != null
                ? findStartable(awaited, worker, new HashMap<>()) != null
                : worker.stall.isBlockedForLong();
    }

    /** Walks back from a future to a task of this pool that could start now, and notes the futures on the way. */
    private @Nullable Job<?> findStartable(PoolFuture<?> awaited, Worker waiter, Map<PoolFuture<?>, Worker> needed) {
        ArrayDeque<PoolFuture<?>> open = new ArrayDeque<>(4);
        for (PoolFuture<?> future = awaited; future != null; future = open.poll()) {
            if (future.isDone() || needed.putIfAbsent(future, waiter) != null) {
                continue;
            }
            if (future instanceof Job<?> job && job.view.engine == engine) {
                Job<?> next = job.nextToRun();
                if (next != null) {
                    return next;
                }
            } else if (future instanceof Job<?> job) {
                Worker runner = Worker.running(job);
                PoolFuture<?> further = runner == null ? null : runner.awaited;
                if (further != null) {
                    open.push(further);
                }
            }
            future.forEachSource(open::push);
        }
        return null;
    }

    /** The parts of a future are not linked from it, since there can be millions; they are looked for instead. */
    private boolean rescuePart(Map<PoolFuture<?>, Worker> needed) {
        Object part = engine.queues.find(
                entry -> entry instanceof Job<?> job && job.isPartOfAny(needed.keySet()) && job.nextToRun() != null);
        if (part == null) {
            part = engine.keys.find(job -> job.isPartOfAny(needed.keySet()) && job.nextToRun() != null);
        }
        if (!(part instanceof Job<?> job)) {
            return false;
        }
        Job<?> next = job.nextToRun();
        return next != null
                && needed.entrySet().stream()
                        .filter(need -> job.isPartOfAny(Set.of(need.getKey())))
                        .findFirst()
                        .map(need -> assign(need.getValue(), next))
                        .orElse(false);
    }
}
