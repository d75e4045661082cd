package io.millrace.cluster;

import io.millrace.PoolState;
import io.millrace.TaskRejectedException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that were submitted and that the broker has not yet confirmed, in order. Submitters add, the current link's
 * {@link Sender} takes, and any thread may finish one. What a failed link had taken goes back to the front.
 */
final class Outbox {
    private static final int MAX_TASKS = 8_192;
    private static final long MAX_BYTES = 32 << 20;
    private static final int BATCH = 256;

    static final class Entry {
        final Envelope task;
        final String queue;

        /** Is told of the failure, or null, once. It must not block. */
        private final Consumer<@Nullable Exception> then;

        private final long addedAt = System.nanoTime();
        private boolean maybeStored;
        private boolean repeated;
        private boolean finished;

        Entry(Envelope task, String queue, Consumer<@Nullable Exception> then) {
            this.task = task;
            this.queue = queue;
            this.then = then;
        }

        /** For the sender that has taken it: whether an earlier link did too. */
        boolean isRepeated() {
            return repeated;
        }
    }

    private final NodeConfig config;
    private final Counters counters;
    private final long timeoutNanos;
    private final Log.Throttle refusals = new Log.Throttle();
    private final Deque<Entry> waiting = new ArrayDeque<>();
    private final Set<Entry> taken = new LinkedHashSet<>();
    private int size;
    private long bytes;
    private boolean closed;

    Outbox(NodeConfig config, Counters counters) {
        this.config = config;
        this.counters = counters;
        timeoutNanos = Check.nanos(config.storeTimeout());
    }

    synchronized void add(Entry entry) {
        try {
            while (!closed && (size >= MAX_TASKS || bytes >= MAX_BYTES)) {
                long left = timeoutNanos - (System.nanoTime() - entry.addedAt);
                if (left <= 0) {
                    throw refuse(TaskRejectedException.Reason.TIMED_OUT, overdue());
                }
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw refuse(TaskRejectedException.Reason.INTERRUPTED, "the submitter was interrupted as it waited");
        }
        if (closed) {
            throw refuse(TaskRejectedException.Reason.SHUT_DOWN, "this node is closed");
        }
        counters.submitted.increment();
        size++;
        bytes += entry.task.data().length;
        waiting.add(entry);
        if (waiting.size() == 1) {
            notifyAll();
        }
    }

    private TaskRejectedException refuse(TaskRejectedException.Reason reason, String why) {
        counters.submitted.increment();
        counters.refused.increment();
        return rejection(config, reason, why, null);
    }

    static TaskRejectedException rejection(
            NodeConfig config, TaskRejectedException.Reason reason, String why, @Nullable Throwable cause) {
        PoolState state = reason == TaskRejectedException.Reason.SHUT_DOWN ? PoolState.TERMINATED : PoolState.RUNNING;
        return new TaskRejectedException(
                config.subject() + " did not store a task: " + why, config.name(), state, reason, cause);
    }

    /**
     * Waits for the next tasks, which either all have ids of the user's or all have none. The first kind travels on
     * another connection, so it is given only when nothing is under way; and so is any kind with {@code drainFirst}.
     *
     * @return no tasks only if the link has failed
     */
    synchronized List<Entry> take(Link link, boolean drainFirst) throws InterruptedException {
        List<Entry> batch = new ArrayList<>();
        while (link.isLive() && batch.isEmpty()) {
            Entry first = waiting.peek();
            if (first == null || ((drainFirst || hasOwnId(first)) && !taken.isEmpty())) {
                wait();
                continue;
            }
            while (batch.size() < BATCH && !waiting.isEmpty() && hasOwnId(waiting.getFirst()) == hasOwnId(first)) {
                Entry next = waiting.remove();
                if (!next.finished) {
                    next.repeated = next.maybeStored;
                    next.maybeStored = true;
                    taken.add(next);
                    batch.add(next);
                }
            }
        }
        return batch;
    }

    static boolean hasOwnId(Entry entry) {
        return entry.task.ownId() != null;
    }

    /** Called once a link has failed, and before the next is opened. */
    synchronized void takeBack() {
        List<Entry> unconfirmed = new ArrayList<>(taken);
        taken.clear();
        for (int i = unconfirmed.size() - 1; i >= 0; i--) {
            waiting.addFirst(unconfirmed.get(i));
        }
        notifyAll();
    }

    void finish(Entry entry, @Nullable Exception failure) {
        synchronized (this) {
            if (entry.finished) {
                return;
            }
            entry.finished = true;
            taken.remove(entry);
        }
        boolean stored = failure == null || failure instanceof DuplicateTaskException;
        (stored ? counters.stored : counters.refused).increment();
        if (failure != null && !stored && !(failure instanceof CancellationException)) {
            // Nobody may be reading the future.
            refusals.warn(failure::toString, null);
        }
        entry.then.accept(failure);
        synchronized (this) {
            boolean wasFull = size >= MAX_TASKS || bytes >= MAX_BYTES;
            size--;
            bytes -= entry.task.data().length;
            if (wasFull || (taken.isEmpty() && !waiting.isEmpty())) {
                notifyAll();
            }
        }
    }

    /** Drops a task that has not left this node. */
    void cancel(Entry entry) {
        boolean unsent;
        synchronized (this) {
            unsent = !entry.maybeStored && waiting.removeLastOccurrence(entry);
        }
        if (unsent) {
            finish(entry, new CancellationException());
        }
    }

    /** Tasks that a live link has taken are left alone: either they are answered, or the link times out. */
    void giveUpOverdue() {
        List<Entry> late = new ArrayList<>();
        synchronized (this) {
            while (!waiting.isEmpty() && System.nanoTime() - waiting.getFirst().addedAt >= timeoutNanos) {
                late.add(waiting.remove());
            }
        }
        late.forEach(entry -> giveUp(entry, TaskRejectedException.Reason.TIMED_OUT, overdue()));
    }

    private String overdue() {
        return "the broker was away or behind for " + config.storeTimeout().toMillis() + " ms";
    }

    private void giveUp(Entry entry, TaskRejectedException.Reason reason, String why) {
        finish(
                entry,
                entry.maybeStored
                        ? new ClusterException(
                                config.subject() + " may or may not have stored task " + entry.task.id() + ": " + why,
                                null)
                        : rejection(config, reason, why, null));
    }

    void close(Deadline deadline) {
        synchronized (this) {
            closed = true;
            notifyAll();
        }
        deadline.await(() -> size() == 0);
        List<Entry> left;
        synchronized (this) {
            left = new ArrayList<>(taken);
            left.addAll(waiting);
            waiting.clear();
        }
        left.forEach(entry -> giveUp(entry, TaskRejectedException.Reason.SHUT_DOWN, "this node was closed"));
    }

    synchronized int size() {
        return size;
    }
}
