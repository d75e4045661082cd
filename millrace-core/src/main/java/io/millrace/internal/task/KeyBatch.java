package io.millrace.internal.task;

import io.millrace.Priority;
import io.millrace.internal.queue.Handles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Bare tasks that were submitted one after another behind a job of the same key. They need no job of their own: the
 * worker that ends that job runs them next, and a busy key pays for its lock once for many tasks.
 *
 * <p>Tasks are added under the key's lock, and never once a worker has begun to take them. Taking is a CAS, so that
 * {@code shutdownNow} can take those that have not started.
 */
public final class KeyBatch {
    public static final int MOST = 64;

    private static final VarHandle NEXT = Handles.field(MethodHandles.lookup(), "next", int.class);

    public final Origin origin;
    private @Nullable Object[] tasks;
    private int end;
    private volatile int next;

    private int seenEnd;
    private long seenAt;

    public KeyBatch(Origin origin) {
        this.origin = origin;
        this.tasks = new Object[8];
    }

    private KeyBatch(KeyBatch other) {
        origin = other.origin;
        tasks = other.tasks;
        end = other.end;
        next = (int) NEXT.getAndSet(other, end);
    }

    /** Returns false if there can be no more. Otherwise {@link #add} cannot fail. */
    public boolean makeRoom() {
        if (end == tasks.length && end < MOST) {
            tasks = Arrays.copyOf(tasks, MOST);
        }
        return end < MOST;
    }

    public void add(Runnable task) {
        tasks[end++] = task;
    }

    public @Nullable Runnable take() {
        int index = next;
        if (index >= end || !NEXT.compareAndSet(this, index, index + 1)) {
            return null;
        }
        Runnable task = (Runnable) tasks[index];
        tasks[index] = null;
        return task;
    }

    /** Takes all that are left, even from a worker that is running them. */
    public KeyBatch takeRest() {
        return new KeyBatch(this);
    }

    public void moveTo(List<Object> entries) {
        for (Runnable task = take(); task != null; task = take()) {
            entries.add(task);
        }
    }

    /** The time of the first call that saw the batch at its present length. Needs the key's lock. */
    public long allSeenSince(long now) {
        if (seenEnd != end) {
            seenEnd = end;
            seenAt = now;
        }
        return seenAt;
    }

    /** Shows its tasks as having waited so long, until the visitor returns false. Returns whether it never did. */
    public boolean forEachWaiting(long nanos, Predicate<TaskStore.Waiting> visitor) {
        for (int i = next; i < end; i++) {
            Object task = tasks[i];
            if (task != null && !visitor.test(new TaskStore.Waiting(task, Priority.NORMAL, nanos))) {
                return false;
            }
        }
        return true;
    }

    public int size() {
        return end - next;
    }
}
