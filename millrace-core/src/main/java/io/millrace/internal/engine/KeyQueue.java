package io.millrace.internal.engine;

import io.millrace.Priority;
import io.millrace.internal.queue.Lane.Answer;
import io.millrace.internal.queue.Segment;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of one key, in submission order. Only the first may run. It is an ordinary entry of the run queues; those
 * behind it are <em>held</em>: each takes a place in its lane's capacity, but no slot, until its turn. Guarded by its
 * own lock, which is also what shows each task the writes of the one before.
 *
 * <p>A pool of one thread keeps strict order across keys, so there every task takes a slot at once, and is held only if
 * it reaches the front of its lane too soon.
 */
final class KeyQueue extends KeyPlaces {
    private final Engine engine;
    private final Key key;
    private volatile @Nullable RichJob<?> first;
    private @Nullable RichJob<?> last;
    /** The followers that a worker is running, which have left the lane's count; and that worker. */
    private @Nullable Followers running;

    private @Nullable Thread runner;
    private int size;
    private int pins;
    private boolean retired;

    KeyQueue(Engine engine, Key key) {
        this.engine = engine;
        this.key = key;
    }

    /** Gives the job a place, below {@code capacity}. Null if this queue has retired. The caller then signals. */
    synchronized @Nullable Answer offer(RichJob<?> job, @Nullable Outbox outbox, long capacity) {
        if (retired) {
            return forget();
        }
        Backlog backlog = job.view.backlog;
        RichJob<?> previous = last;
        job.fromWorker = outbox != null;
        job.held = mustHold();
        link(job);
        Answer answer = Answer.FULL;
        try {
            answer = job.held ? hold(backlog, capacity) : backlog.offer(outbox, job, capacity);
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
    synchronized boolean follow(View view, Runnable task, long capacity) {
        RichJob<?> leader = last;
        if (leader == null) {
            return false;
        }
        Followers followers = leader.followers != null ? leader.followers : new Followers(view);
        if (!followers.makeRoom() || hold(view.backlog, capacity) != Answer.ACCEPTED) {
            return false;
        }
        followers.add(task);
        if (leader.followers == null) {
            leader.followers = followers;
        }
        size++;
        return true;
    }

    /** Gives the job a place whatever the capacity, even after shutdown. False if this queue has retired. */
    synchronized boolean force(RichJob<?> job, @Nullable Outbox outbox) {
        job.keyQueue = this;
        if (!job.isUnstarted()) {
            engine.counters.acceptedUnqueued.increment();
            return true;
        }
        if (retired) {
            forget();
            return false;
        }
        job.fromWorker = outbox != null;
        job.held = mustHold();
        link(job);
        if (job.held) {
            forceHold(job.view.backlog, 1);
            return true;
        }
        try {
            enqueue(job, outbox);
        } catch (OutOfMemoryError exhausted) {
            unlink(job);
            throw exhausted;
        }
        return true;
    }

    /** Gives the key to a job that is about to run without being queued. Null if this queue has retired. */
    synchronized @Nullable Answer occupy(RichJob<?> job) {
        if (retired) {
            return forget();
        }
        if (first != null) {
            return Answer.FULL;
        }
        link(job);
        return Answer.ACCEPTED;
    }

    private boolean mustHold() {
        return first != null && engine.limits.maxThreads > 1;
    }

    /** Whether a job that was taken from a lane may run. If not, it is held until its turn. */
    boolean takeTurn(RichJob<?> job) {
        if (first == job) {
            return true;
        }
        synchronized (this) {
            if (first != job && job.linked && !job.held) {
                engine.counters.requeued.increment();
                job.held = true;
                forceHold(job.view.backlog, 1);
            }
            return first == job;
        }
    }

    /** Takes out a job that has returned or was withdrawn, and releases the next. */
    void leave(RichJob<?> job, @Nullable Worker worker) {
        boolean signal = false;
        RichJob<?> released = null;
        synchronized (this) {
            if (!job.linked) {
                return;
            }
            if (job == first) {
                moved();
            }
            promoteFollowers(job);
            unlink(job);
            if (job.held) {
                job.held = false;
                release(job.view.backlog, 1);
                engine.counters.acceptedUnqueued.increment();
            }
            RichJob<?> next = first;
            if (next != null && next.held && !engine.queues.has(RunQueues.STOPPED)) {
                released = next;
                signal = !passTo(next, worker);
            }
            retireIfUnused();
        }
        wakeWaiters();
        (released != null ? released : job).view.backlog.waiters.roomMayHaveOpened();
        if (worker == null) {
            job.vacateIfPlaced(); // Its turn may have come just after it was withdrawn.
            job.view.backlog.waiters.roomMayHaveOpened();
            engine.lifecycle.advance();
        }
        if (signal) {
            engine.idle.signalWithoutUserCode();
        }
    }

    /** Hands a job's followers to the worker that has just run it. */
    synchronized @Nullable Followers beginRunning(RichJob<?> leader, Worker worker) {
        Followers followers = leader.followers;
        if (followers != null) {
            leader.followers = null;
            running = followers;
            runner = Thread.currentThread();
            size -= followers.size();
            release(engine.queues.normal, followers.size());
            moved();
            wakeWaiters();
            worker.picker.countPushed(followers.size());
        }
        return followers;
    }

    /** Gives the first of a job's followers a held job of its own, which the rest then follow. */
    private void promoteFollowers(RichJob<?> leader) {
        promote(leader, leader.followers);
        leader.followers = null;
        if (running != null && leader == first) {
            Followers rest = takeRest(running);
            running = null;
            runner = null;
            if (rest.size() > 0) {
                engine.counters.requeued.add(rest.size());
                forceHold(engine.queues.normal, rest.size());
                size += rest.size();
                promote(leader, rest);
            }
        }
    }

    private void promote(RichJob<?> leader, @Nullable Followers followers) {
        Runnable task = followers == null ? null : followers.take();
        if (followers != null && task != null) {
            RichJob<?> job = jobFor(followers.view, task);
            job.held = true;
            job.followers = followers.size() > 0 ? followers : null;
            size--;
            linkAfter(leader, job);
        }
    }

    /** For a stop: lists the jobs in order, and between them their followers, which it takes out. */
    synchronized void takeForStop(List<Object> entries) {
        for (RichJob<?> job = first; job != null; job = job.nextOfKey) {
            entries.add(job);
            if (job == first && running != null) {
                running.takeRest().moveTo(entries);
            }
            Followers followers = job.followers;
            if (followers != null) {
                job.followers = null;
                size -= followers.size();
                release(engine.queues.normal, followers.size());
                engine.counters.acceptedUnqueued.add(followers.size());
                followers.moveTo(entries);
            }
        }
    }

    /** Returns true if the job went where this worker will take it next, so that nobody need be woken. */
    private boolean passTo(RichJob<?> job, @Nullable Worker worker) {
        Backlog backlog = job.view.backlog;

        if (worker != null && worker.nesting == 0 && backlog == engine.queues.normal && engine.limits.buffered) {
            releaseOnce(job);
            if (worker.deque.push(job)) {
                worker.picker.countPushed(1);
                return worker.deque.size() == 1;
            }
            append(job, worker);
            return false;
        }
        try {
            backlog.lane.exchangePlace(() -> {
                releaseOnce(job);
                enqueue(job, outboxFor(job, worker));
            });
        } catch (OutOfMemoryError exhausted) {
            releaseOnce(job);
            append(job, worker);
        }
        return false;
    }

    private void releaseOnce(RichJob<?> job) {
        if (job.held) {
            job.held = false;
            release(job.view.backlog, 1);
        }
    }

    /**
     * For a worker whose task has joined this key. If the key's first task is still in the main lane, it moves to that
     * worker's outbox, or the new task would wait behind all the outside work after all.
     */
    synchronized void pullForward(Worker worker) {
        RichJob<?> job = first;
        Segment segment = job == null || job.fromWorker || job.held ? null : job.segment();
        if (job == null
                || segment == null
                || segment.lane() != job.view.backlog.lane
                || engine.limits.maxThreads == 1) {
            return;
        }
        Stack.requireRoom();
        Backlog backlog = job.view.backlog;
        job.fromWorker = true;
        boolean[] owed = {false};
        try {
            backlog.lane.exchangePlace(() -> {
                if (backlog.remove(job, segment, job.slot)) {
                    owed[0] = true;
                    engine.counters.requeued.increment();
                    enqueue(job, outboxFor(job, worker));
                }
            });
        } catch (OutOfMemoryError exhausted) {
            if (owed[0]) {
                append(job, worker);
            }
        }
    }

    /** A worker's task, and those before it, stay ahead of outside work when another worker comes to queue them. */
    private @Nullable Outbox outboxFor(RichJob<?> job, @Nullable Worker worker) {
        RichJob<?> latest = last;
        return job.fromWorker || (latest != null && latest.fromWorker)
                ? engine.queues.outboxes.of(worker, job.view.backlog)
                : null;
    }

    private static void enqueue(RichJob<?> job, @Nullable Outbox outbox) {
        if (job.timed) {
            job.view.backlog.forceDue(job);
        } else {
            job.view.backlog.force(outbox, job);
        }
    }

    // With the heap full these three wait: a key that was passed on only half way would be jammed for good.

    private void append(RichJob<?> job, @Nullable Worker worker) {
        while (true) {
            try {
                enqueue(job, outboxFor(job, worker));
                return;
            } catch (OutOfMemoryError exhausted) {
                Heap.awaitRoom();
            }
        }
    }

    private static RichJob<?> jobFor(View view, Runnable task) {
        while (true) {
            try {
                return RichJob.detached(view, task, null);
            } catch (OutOfMemoryError exhausted) {
                Heap.awaitRoom();
            }
        }
    }

    private static Followers takeRest(Followers followers) {
        while (true) {
            try {
                return followers.takeRest();
            } catch (OutOfMemoryError exhausted) {
                Heap.awaitRoom();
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

    synchronized void unpin() {
        pins--;
        retireIfUnused();
    }

    /** Like {@link #unpin}, unless that would retire the queue, which calls the key's {@code equals}. */
    synchronized boolean unpinIfInUse() {
        if (first == null && pins == 1) {
            return false;
        }
        pins--;
        return true;
    }

    /** Returns whether it has just set its places aside. See {@link KeyPlaces}. */
    synchronized boolean setAsideIfStuck(long progress, long now) {
        long capacity = engine.limits.capacity;
        if (size <= 1
                || isSetAside()
                || !isStuck(progress, capacity, now)
                || !mayFitAside(engine.queues.all, size - 1, capacity)) {
            return false;
        }
        int[] places = new int[engine.queues.all.length];
        for (RichJob<?> job = first; job != null; job = job.nextOfKey) {
            places[job.view.backlog.priority.ordinal()] += job.held ? 1 : 0;
            places[Priority.NORMAL.ordinal()] += job.followers == null ? 0 : job.followers.size();
        }
        return setAside(engine.queues.all, places);
    }

    /** The first job, if it has not started. */
    @Nullable
    Job<?> nextToRun() {
        RichJob<?> job = first;
        return job != null && job.isUnstarted() ? job : null;
    }

    /** How many tasks it has, the running one included. */
    synchronized int size() {
        return size;
    }

    /** Runs the key's own {@code toString}. */
    String describeKey() {
        return key.toString();
    }

    boolean isIdle() {
        return first == null;
    }

    synchronized boolean isHeldByCurrentThread() {
        RichJob<?> holder = first;
        Thread current = Thread.currentThread();
        return holder != null && (runner == current || holder.runningThread() == current);
    }

    synchronized @Nullable RichJob<?> find(Predicate<RichJob<?>> test) {
        RichJob<?> job = first;
        while (job != null && !test.test(job)) {
            job = job.nextOfKey;
        }
        return job;
    }

    private void link(RichJob<?> job) {
        linkAfter(last, job);
    }

    private void linkAfter(@Nullable RichJob<?> previous, RichJob<?> job) {
        RichJob<?> next = previous == null ? null : previous.nextOfKey;
        job.keyQueue = this;
        job.linked = true;
        job.previousOfKey = previous;
        job.nextOfKey = next;
        if (previous == null) {
            first = job;
        } else {
            previous.nextOfKey = job;
        }
        if (next == null) {
            last = job;
        } else {
            next.previousOfKey = job;
        }
        size++;
    }

    private void unlink(RichJob<?> job) {
        RichJob<?> previous = job.previousOfKey;
        RichJob<?> next = job.nextOfKey;
        if (previous == null) {
            first = next;
        } else {
            previous.nextOfKey = next;
        }
        if (next == null) {
            last = previous;
        } else {
            next.previousOfKey = previous;
        }
        job.previousOfKey = null;
        job.nextOfKey = null;
        job.linked = false;
        size--;
    }

    private void retireIfUnused() {
        if (first == null && pins == 0) {
            retired = true;
            forget();
        }
    }

    private @Nullable Answer forget() {
        engine.keys.forget(key, this);
        return null;
    }
}
