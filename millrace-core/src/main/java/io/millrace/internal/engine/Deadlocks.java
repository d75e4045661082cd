package io.millrace.internal.engine;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Breaks certain deadlock: no thread can be added, and every worker waits without a time limit for one of this pool's
 * futures. One waiter is then told to run the task that it waits for, and stops counting as a waiter.
 *
 * <p>The last worker to begin waiting checks at once. The supervisor checks too, for tasks that become startable later.
 */
final class Deadlocks {
    private final Engine engine;

    Deadlocks(Engine engine) {
        this.engine = engine;
    }

    void breakIfCertain() {
        WorkerSet workers = engine.workers;
        if (workers.count() >= engine.limits.maxThreads || workers.startsAreFailing()) {
            rescueOne();
        }
    }

    private synchronized void rescueOne() {
        Worker[] all = engine.workers.all();
        if (!isCertain(all)) {
            return;
        }
        for (Worker worker : all) {
            PoolFuture<?> awaited = worker.awaited;
            Job<?> job = awaited == null ? null : findStartable(awaited);
            if (job != null) {
                worker.rescue = job; // In this order, so that stopWaiting sees one of the two.
                worker.awaited = null;
                LockSupport.unpark(worker.thread);
                return;
            }
        }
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
        int waiting = 0;
        for (Worker worker : all) {
            PoolFuture<?> awaited = worker.awaited;
            if (awaited != null && !awaited.isDone()) {
                waiting++;
            } else if (worker.state != Worker.PARKED) {
                return false;
            }
        }
        boolean noThreadLeft =
                waiting >= engine.limits.maxThreads || (waiting == all.length && engine.workers.startsAreFailing());
        return noThreadLeft && !engine.queues.has(RunQueues.PAUSED | RunQueues.STOPPED);
    }

    /** Walks back from a future, through any number of stages, to a task that could start now. */
    private @Nullable Job<?> findStartable(PoolFuture<?> awaited) {
        if (awaited instanceof Job<?> job && job.nextToRun() == job) {
            return job;
        }
        Set<PoolFuture<?>> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        ArrayDeque<PoolFuture<?>> open = new ArrayDeque<>();
        open.add(awaited);
        while (!open.isEmpty()) {
            PoolFuture<?> future = open.pop();
            if (future.isDone() || !seen.add(future)) {
                continue;
            }
            Job<?> next = future instanceof Job<?> job && job.view.engine == engine ? job.nextToRun() : null;
            if (next != null) {
                return next;
            }
            future.forEachSource(open::push);
        }
        // The parts of a future are not linked from it, since there can be millions; they are looked for instead.
        Object part = engine.queues.find(
                entry -> entry instanceof Job<?> job && job.isPartOfAny(seen) && job.nextToRun() != null);
        if (part == null) {
            part = engine.keys.find(job -> job.isPartOfAny(seen) && job.nextToRun() != null);
        }
        return part instanceof Job<?> job ? job.nextToRun() : null;
    }
}
