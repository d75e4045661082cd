package io.millrace.internal.gate;

import io.millrace.internal.events.PoolContext;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.queue.Lane.Answer;
import io.millrace.internal.support.HeapRetry;
import io.millrace.internal.task.KeyBatch;
import io.millrace.internal.task.Origin;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.Outbox;
import io.millrace.internal.worker.Worker;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of one key, in submission order. Only the first may run. It is an ordinary entry of the run queues; those
 * behind it are <em>held</em>: each takes a place in its lane's capacity, but no slot, until its turn. Guarded by its
 * own lock, which also makes each task happen-before the next.
 *
 * <p>A pool of one thread keeps strict order across keys, so there every task takes a slot at once, and is held only if
 * it reaches the front of its lane too soon.
 */
public final class KeyQueue extends KeyList {
    private final Keys keys;
    private final Key key;
    /** The batch that a worker is running, whose places have been freed. {@link #runner} is that worker's thread. */
    private @Nullable KeyBatch running;

    private @Nullable Thread runner;
    /** How many timers keep this queue from retiring. */
    private int pins;
    /** Whether it has become unused and left {@link Keys}. A later task of the key gets a new queue. */
    private boolean retired;

    /** Whether it is among the keys that no worker holds. */
    private boolean listed;
    /** How many tasks its holder had finished when it last submitted one to this key; otherwise -1. */
    private long fedByHolderAfter = -1;

    KeyQueue(Keys keys, Key key) {
        this.keys = keys;
        this.key = key;
    }

    /** Gives the job a place, below {@code capacity}. Null if this queue has retired. The caller then signals. */
    synchronized @Nullable Answer offer(KeyedJob<?> job, @Nullable Outbox outbox, long capacity) {
        if (retired) {
            return forget();
        }
        listIfHeldWithoutWorker();
        LevelQueue level = job.level;
        noteSubmitter();
        KeyedJob<?> previous = last;
        job.fromWorker = outbox != null;
        job.held = mustHold(job);
        link(job);
        Answer answer = Answer.FULL;
        try {
            answer = job.held ? hold(level, capacity) : level.offer(outbox, job, capacity);
            return answer;
        } finally {
            if (answer != Answer.ACCEPTED) {
                // Undone with no call: the stack may have overflowed, and a job left linked would jam its key.
                last = previous;
                if (previous == null) {
                    first = null;
                } else {
                    previous.nextOfKey = null;
                }
                size--;
                job.previousOfKey = null;
                job.linked = false;
                job.held = false;
                job.keyQueue = null;
                retireIfUnused();
            }
        }
    }

    /** Adds a bare task behind the last job, if there is one and there is room. Nobody need be signalled. */
    synchronized boolean follow(Origin origin, Runnable task, long capacity) {
        noteSubmitter();
        KeyedJob<?> batchOwner = last;
        if (batchOwner == null) {
            return false;
        }
        listIfHeldWithoutWorker();
        KeyBatch keyBatch = batchOwner.keyBatch != null ? batchOwner.keyBatch : new KeyBatch(origin);
        if (!keyBatch.makeRoom() || hold(keys.queues.normal, capacity) != Answer.ACCEPTED) {
            return false;
        }
        keyBatch.add(task);
        if (batchOwner.keyBatch == null) {
            batchOwner.keyBatch = keyBatch;
        }
        size++;
        return true;
    }

    /** Gives the job a place whatever the capacity, even after shutdown. False if this queue has retired. */
    public synchronized boolean force(KeyedJob<?> job, @Nullable Outbox outbox) {
        job.keyQueue = this;
        if (!job.isUnstarted()) {
            job.origin.counters.acceptedUnqueued.increment();
            return true;
        }
        if (retired) {
            forget();
            return false;
        }
        listIfHeldWithoutWorker();
        job.fromWorker = outbox != null;
        job.held = mustHold(job);
        link(job);
        if (job.held) {
            forceHold(job.level, 1);
            return true;
        }
        try {
            KeyHandOff.enqueue(job, outbox);
        } catch (OutOfMemoryError exhausted) {
            unlink(job);
            throw exhausted;
        }
        return true;
    }

    /** Gives the key to a job that is about to run without being queued. Null if this queue has retired. */
    synchronized @Nullable Answer occupy(KeyedJob<?> job) {
        if (retired) {
            return forget();
        }
        if (first != null) {
            return Answer.FULL;
        }
        link(job);
        return Answer.ACCEPTED;
    }

    private void noteSubmitter() {
        Worker worker = Worker.current();
        if (worker != null && heldBy(worker) == this) {
            fedByHolderAfter = worker.picker.finished();
        }
    }

    /** Whether the task that holds this key, begun after its worker had finished so many, has submitted to it. */
    public synchronized boolean wasFedByHolderAfter(long finished) {
        return fedByHolderAfter == finished;
    }

    /** See {@link KeyedJob#keepKey}. */
    synchronized Runnable keep(KeyedJob<?> job) {
        Runnable release = () -> releaseKept(job);
        job.keepers = job.keepers + 1;
        return release;
    }

    private void releaseKept(KeyedJob<?> job) {
        synchronized (this) {
            job.keepers = job.keepers - 1;
            if (job.keepers > 0 || !job.leftToKeepers) {
                return;
            }
            job.leftToKeepers = false;
        }
        leave(job, null);
    }

    /** Its first job, if that will hold the key beyond its run. */
    @Nullable
    KeyedJob<?> keeper() {
        KeyedJob<?> job = first;
        return job != null && job.keepers > 0 ? job : null;
    }

    /** For its first job, which is about to run on a virtual thread or on its submitter's. */
    synchronized void beginWithoutWorker(KeyedJob<?> job) {
        job.runsWithoutWorker = true;
        if (size > 1) {
            listIfHeldWithoutWorker();
        }
    }

    /** Stuck keys are otherwise found through the workers that hold them. Needs the lock. */
    private void listIfHeldWithoutWorker() {
        KeyedJob<?> job = first;
        if (job != null && (job.leftToKeepers || job.runsWithoutWorker) && !isSetAside() && !listed) {
            keys.heldWithoutWorker.add(this);
            listed = true;
        }
    }

    private void unlist() {
        if (listed) {
            listed = false;
            keys.heldWithoutWorker.remove(this);
        }
    }

    private boolean mustHold(KeyedJob<?> job) {
        return first != null && (job.level.isOfGroup() || keys.context.settings().maxThreads > 1);
    }

    /** Whether a job that was taken from a lane may run. If not, it is held until its turn. */
    boolean takeTurn(KeyedJob<?> job) {
        if (first == job) {
            return true;
        }
        synchronized (this) {
            if (first != job && job.linked && !job.held) {
                job.origin.counters.requeued.increment();
                job.held = true;
                forceHold(job.level, 1);
            }
            return first == job;
        }
    }

    /** Takes out a job that has returned or will never start, and releases the next. */
    void leave(KeyedJob<?> job, @Nullable Worker worker) {
        boolean signal = false;
        KeyedJob<?> released = null;
        synchronized (this) {
            if (!job.linked) {
                return;
            }
            if (job.keepers > 0) {
                job.leftToKeepers = true;
                if (size > 1) {
                    listIfHeldWithoutWorker();
                }
                return;
            }
            if (job == first) {
                fedByHolderAfter = -1;
                moved();
                unlist();
            }
            promoteBatch(job);
            unlink(job);
            if (job.held) {
                job.held = false;
                release(job.level, 1);
                job.origin.counters.acceptedUnqueued.increment();
            }
            KeyedJob<?> next = first;
            if (next != null && next.held && !keys.context.runState.isStopped()) {
                released = next;
                signal = !keys.handOff.passTo(this, next, worker);
            }
            retireIfUnused();
        }
        wakeWaiters();
        (released != null ? released : job).level.waiters.roomMayHaveOpened();
        if (worker == null) {
            job.removeIfStartPrevented(); // Its turn may have come just after it was cancelled.
            job.level.waiters.roomMayHaveOpened();
            keys.context.runState.advance();
        }
        if (signal && released != null && released.level.onQueued(false)) {
            keys.idle.signalWithoutUserCode();
        }
    }

    /** Hands a job's {@link KeyBatch} to the worker that has just run it. */
    synchronized @Nullable KeyBatch beginRunning(KeyedJob<?> batchOwner, Worker worker) {
        KeyBatch keyBatch = batchOwner.keyBatch;
        if (keyBatch != null) {
            batchOwner.keyBatch = null;
            running = keyBatch;
            runner = Thread.currentThread();
            size -= keyBatch.size();
            release(keys.queues.normal, keyBatch.size());
            moved();
            wakeWaiters();
            worker.picker.countPushed(keyBatch.size());
        }
        return keyBatch;
    }

    /** Turns the first task of a job's batch into a held job, and attaches the rest of the batch to that. */
    private void promoteBatch(KeyedJob<?> batchOwner) {
        promote(batchOwner, batchOwner.keyBatch);
        batchOwner.keyBatch = null;
        if (running != null && batchOwner == first) {
            KeyBatch rest = takeRest(running);
            running = null;
            runner = null;
            if (rest.size() > 0) {
                keys.context.counters.requeued.add(rest.size());
                forceHold(keys.queues.normal, rest.size());
                size += rest.size();
                promote(batchOwner, rest);
            }
        }
    }

    private void promote(KeyedJob<?> batchOwner, @Nullable KeyBatch keyBatch) {
        Runnable task = keyBatch == null ? null : keyBatch.take();
        if (keyBatch != null && task != null) {
            KeyedJob<?> job = jobFor(keyBatch.origin, task);
            job.held = true;
            job.keyBatch = keyBatch.size() > 0 ? keyBatch : null;
            size--;
            linkAfter(batchOwner, job);
        }
    }

    /** For a stop: lists the jobs in order, and between them the tasks of their batches, which it takes out. */
    synchronized void takeForStop(List<Object> entries) {
        for (KeyedJob<?> job = first; job != null; job = job.nextOfKey) {
            entries.add(job);
            if (job == first && running != null) {
                running.takeRest().moveTo(entries);
            }
            KeyBatch keyBatch = job.keyBatch;
            if (keyBatch != null) {
                job.keyBatch = null;
                size -= keyBatch.size();
                release(keys.queues.normal, keyBatch.size());
                keys.context.counters.acceptedUnqueued.add(keyBatch.size());
                keyBatch.moveTo(entries);
            }
        }
    }

    /** Gives back the place that a job held while it waited for its turn. Needs the lock. */
    void releaseOnce(KeyedJob<?> job) {
        if (job.held) {
            job.held = false;
            release(job.level, 1);
        }
    }

    /** For a worker whose task has joined this key, and should not wait behind all the outside work that the key does. */
    public synchronized void pullForward(Worker worker) {
        KeyedJob<?> job = first;
        if (job != null && !job.fromWorker && !job.held && !job.level.isOfGroup()) {
            keys.handOff.pullForward(this, job, worker);
        }
    }

    /** Whether a worker submitted its newest task. Needs the lock. */
    boolean endsWithWorkersTask() {
        KeyedJob<?> latest = last;
        return latest != null && latest.fromWorker;
    }

    @Override
    SetAsideRoom sharedRoom() {
        return keys.setAsideRoom;
    }

    /** The key of the innermost keyed task that the worker is running. */
    public static @Nullable KeyQueue heldBy(Worker worker) {
        return worker.keyedJob instanceof KeyedJob<?> job ? job.keyQueue : null;
    }

    /** For a wait by the task that holds a key, for a later task of that key. */
    public static IllegalStateException ownKeyRefusal(PoolContext pool) {
        return new IllegalStateException("A task of pool " + Text.quote(pool.name)
                + " waits for a later task of its own key, which cannot start until this one ends");
    }

    // With the heap full these two retry: a key that was only half passed on would be stuck for good.

    private KeyedJob<?> jobFor(Origin origin, Runnable task) {
        while (true) {
            try {
                return new KeyedJob<>(origin, keys.queues.normal, task, false, true, null);
            } catch (OutOfMemoryError exhausted) {
                HeapRetry.pause();
            }
        }
    }

    private static KeyBatch takeRest(KeyBatch keyBatch) {
        while (true) {
            try {
                return keyBatch.takeRest();
            } catch (OutOfMemoryError exhausted) {
                HeapRetry.pause();
            }
        }
    }

    synchronized boolean pin() {
        if (retired) {
            forget();
            return false;
        }
        pins++;
        return true;
    }

    public synchronized void unpin() {
        pins--;
        retireIfUnused();
    }

    /** Like {@link #unpin}, unless that would retire the queue, which calls the key's {@code equals}. */
    public synchronized boolean unpinIfInUse() {
        if (first == null && pins == 1) {
            return false;
        }
        pins--;
        return true;
    }

    /** Returns whether it has just set its places aside, for the sake of a queue of that capacity. See {@link KeyPlaces}. */
    synchronized boolean setAsideIfStuck(long progress, long capacity, long now) {
        if (size <= 1 || isSetAside() || !isStuck(progress, capacity, now)) {
            return false;
        }
        Map<LevelQueue, int[]> places = new HashMap<>(4);
        for (KeyedJob<?> job = first; job != null; job = job.nextOfKey) {
            if (job.held) {
                countAt(places, job.level)[0]++;
            }
            if (job.keyBatch != null) {
                countAt(places, keys.queues.normal)[0] += job.keyBatch.size();
            }
        }
        boolean any = setAside(places);
        if (any) {
            unlist();
        }
        return any;
    }

    /** Runs the key's own {@code toString}. */
    public String describeKey() {
        return key.toString();
    }

    public synchronized boolean isHeldByCurrentThread() {
        KeyedJob<?> holder = first;
        Thread current = Thread.currentThread();
        return holder != null && (runner == current || holder.currentAttempt().runningThread() == current);
    }

    private void retireIfUnused() {
        if (first == null && pins == 0) {
            retired = true;
            forget();
        }
    }

    private @Nullable Answer forget() {
        keys.forget(key, this);
        return null;
    }
}
