package io.millrace.internal.engine;

import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.Lane.Answer;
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
                job.held = false;
                unlink(job);
                job.keyQueue = null;
                retireIfUnused();
            }
        }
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
            job.view.backlog.lane.forceHold();
        } else {
            job.view.backlog.lane.force(job, job);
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
                job.view.backlog.lane.forceHold();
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
            unlink(job);
            if (job.held) {
                job.held = false;
                job.view.backlog.lane.release();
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

    /** Returns true if the job went where this worker will take it next, so that nobody need be woken. */
    private boolean release(RichJob<?> job, @Nullable Worker worker) {
        job.held = false;
        Backlog backlog = job.view.backlog;
        if (worker == null || worker.nesting > 0 || backlog != engine.queues.normal || !engine.limits.buffered) {
            backlog.lane.appendHeld(job, job);
            return false;
        }
        backlog.lane.release();
        if (worker.deque.push(job)) {
            worker.tally.countPushed();
            return worker.deque.size() == 1;
        }
        backlog.lane.force(job, job);
        return false;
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

    synchronized boolean isBehindCurrentThread(RichJob<?> job) {
        RichJob<?> holder = first;
        return holder != null && holder != job && job.linked && holder.runningThread() == Thread.currentThread();
    }

    synchronized @Nullable RichJob<?> find(Predicate<RichJob<?>> test) {
        RichJob<?> job = first;
        while (job != null && !test.test(job)) {
            job = job.nextOfKey;
        }
        return job;
    }

    private void link(RichJob<?> job) {
        job.keyQueue = this;
        job.linked = true;
        size++;
        job.previousOfKey = last;
        if (last == null) {
            first = job;
        } else {
            last.nextOfKey = job;
        }
        last = job;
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
