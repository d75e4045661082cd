package io.millrace.internal.gate;

import io.millrace.Priority;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.KeyBatch;
import io.millrace.internal.task.TaskStore;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One key's jobs, linked in submission order, and what can be read from them. Guarded by the lock of the {@link KeyQueue}
 * that extends it, which decides whose turn it is.
 */
public abstract sealed class KeyList extends KeyPlaces permits KeyQueue {
    volatile @Nullable KeyedJob<?> first;

    @Nullable
    KeyedJob<?> last;

    /** The jobs, and the tasks of their batches. */
    int size;

    final void link(KeyedJob<?> job) {
        linkAfter(last, job);
    }

    final void linkAfter(@Nullable KeyedJob<?> previous, KeyedJob<?> job) {
        KeyedJob<?> next = previous == null ? null : previous.nextOfKey;
        job.keyQueue = (KeyQueue) this;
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

    final void unlink(KeyedJob<?> job) {
        KeyedJob<?> previous = job.previousOfKey;
        KeyedJob<?> next = job.nextOfKey;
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

    /** How many tasks it has, the running one included. */
    public synchronized int size() {
        return size;
    }

    public boolean isIdle() {
        return first == null;
    }

    /** The first job, if it has not started. */
    @Nullable
    Job<?> nextToRun() {
        KeyedJob<?> job = first;
        return job != null && job.isUnstarted() ? job : null;
    }

    public synchronized @Nullable KeyedJob<?> find(Predicate<KeyedJob<?>> test) {
        KeyedJob<?> job = first;
        while (job != null && !test.test(job)) {
            job = job.nextOfKey;
        }
        return job;
    }

    /** Ages are counted from the first call that sees a task, so they are never too high. */
    synchronized long oldestWaitNanos(Priority priority, long now) {
        noteArrivals(now);
        long oldest = 0;
        for (KeyedJob<?> job = first; job != null; job = job.nextOfKey) {
            if (job.seenAt != 0 && job.isUnstarted() && job.level.priority == priority) {
                return Math.max(oldest, now - job.seenAt);
            }
            if (job.keyBatch != null && priority == Priority.NORMAL) {
                oldest = Math.max(oldest, now - job.keyBatch.allSeenSince(now));
            }
        }
        return oldest;
    }

    synchronized void forEachOlderThan(Priority priority, long age, long now, Consumer<Job<?>> action) {
        noteArrivals(now);
        for (KeyedJob<?> job = first;
                job != null && (job.seenAt == 0 || now - job.seenAt >= age);
                job = job.nextOfKey) {
            if (job.seenAt != 0 && job.level.priority == priority) {
                action.accept(job);
            }
        }
    }

    synchronized void forEachHeld(long now, Predicate<TaskStore.Waiting> visitor) {
        noteArrivals(now);
        for (KeyedJob<?> job = first; job != null; job = job.nextOfKey) {
            long waited = job.seenAt == 0 ? 0 : now - job.seenAt;
            KeyBatch behind = job.keyBatch;
            if ((job.held && !visitor.test(new TaskStore.Waiting(job, job.level.priority, waited)))
                    || (behind != null && !behind.forEachWaiting(now - behind.allSeenSince(now), visitor))) {
                return;
            }
        }
    }

    private void noteArrivals(long now) {
        for (KeyedJob<?> job = last; job != null && job.seenAt == 0; job = job.previousOfKey) {
            job.seenAt = now;
        }
    }
}
