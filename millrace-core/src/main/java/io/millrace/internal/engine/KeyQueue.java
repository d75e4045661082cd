package io.millrace.internal.engine;

import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.Lane.Answer;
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
final class KeyQueue {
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
    synchronized @Nullable Answer offer(RichJob<?> job, long capacity) {
        if (retired) {
            return forget();
        }
        Lane lane = job.view.backlog.lane;
        RichJob<?> previous = last;
        job.held = mustHold();
        link(job);
        Answer answer = Answer.FULL;
        try {
            answer = job.held
                    ? lane.hold(capacity)
                    : lane.offer(job, job, capacity) ? Answer.ACCEPTED : lane.offerExactly(job, job, capacity);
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
        if (!followers.makeRoom() || view.backlog.lane.hold(capacity) != Answer.ACCEPTED) {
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
    synchronized boolean force(RichJob<?> job) {
        job.keyQueue = this;
        if (!job.isUnstarted()) {
            engine.counters.acceptedUnqueued.increment();
            return true;
        }
        if (retired) {
            forget();
            return false;
        }
        job.held = mustHold();
        link(job);
        if (job.held) {
            job.view.backlog.lane.forceHold(1);
            return true;
        }
        try {
            job.view.backlog.lane.force(job, job);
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
                job.view.backlog.lane.forceHold(1);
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
            promoteFollowers(job);
            unlink(job);
            if (job.held) {
                job.held = false;
                job.view.backlog.lane.release(1);
                engine.counters.acceptedUnqueued.increment();
            }
            RichJob<?> next = first;
            if (next != null && next.held && !engine.queues.has(RunQueues.STOPPED)) {
                released = next;
                signal = !release(next, worker);
            }
            retireIfUnused();
        }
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
            engine.queues.normal.lane.release(followers.size());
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
                engine.queues.normal.lane.forceHold(rest.size());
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
                engine.queues.normal.lane.release(followers.size());
                engine.counters.acceptedUnqueued.add(followers.size());
                followers.moveTo(entries);
            }
        }
    }

    /** Returns true if the job went where this worker will take it next, so that nobody need be woken. */
    private boolean release(RichJob<?> job, @Nullable Worker worker) {
        job.held = false;
        Backlog backlog = job.view.backlog;
        if (worker == null || worker.nesting > 0 || backlog != engine.queues.normal || !engine.limits.buffered) {
            try {
                backlog.lane.appendHeld(job, job);
            } catch (OutOfMemoryError exhausted) {
                append(job);
            }
            return false;
        }
        backlog.lane.release(1);
        if (worker.deque.push(job)) {
            worker.picker.countPushed(1);
            return worker.deque.size() == 1;
        }
        append(job);
        return false;
    }

    // With the heap full these three wait: a key that was passed on only half way would be jammed for good.

    private static void append(RichJob<?> job) {
        while (true) {
            try {
                job.view.backlog.lane.force(job, job);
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
