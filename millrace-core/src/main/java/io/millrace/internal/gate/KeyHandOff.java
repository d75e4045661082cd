package io.millrace.internal.gate;

import io.millrace.internal.events.PoolContext;
import io.millrace.internal.queue.Segment;
import io.millrace.internal.support.HeapRetry;
import io.millrace.internal.support.StackGuard;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.Outbox;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Worker;
import org.jspecify.annotations.Nullable;

/** Puts the job whose turn has come in the queue where it will be taken soonest. Callers hold the key's lock. */
final class KeyHandOff {
    private final PoolContext context;
    private final RunQueues queues;

    KeyHandOff(PoolContext context, RunQueues queues) {
        this.context = context;
        this.queues = queues;
    }

    /** Returns true if the job went where this worker will take it next, so that nobody need be woken. */
    boolean passTo(KeyQueue key, KeyedJob<?> job, @Nullable Worker worker) {
        LevelQueue level = job.level;

        if (worker != null && worker.nesting == 0 && level == queues.normal && context.settings().buffered) {
            key.releaseOnce(job);
            if (worker.deque.push(job)) {
                worker.picker.countPushed(1);
                return worker.deque.size() == 1;
            }
            append(key, job, worker);
            return false;
        }
        try {
            level.lane.exchangePlace(() -> {
                key.releaseOnce(job);
                enqueue(job, outboxFor(key, job, worker));
            });
        } catch (OutOfMemoryError exhausted) {
            key.releaseOnce(job);
            append(key, job, worker);
        }
        return false;
    }

    /**
     * A task that a worker submitted, and those before it in its key, go to an outbox, to stay ahead of outside work.
     */
    private @Nullable Outbox outboxFor(KeyQueue key, KeyedJob<?> job, @Nullable Worker worker) {
        return job.fromWorker || key.endsWithWorkersTask() ? queues.outboxes.of(worker, job.level) : null;
    }

    static void enqueue(KeyedJob<?> job, @Nullable Outbox outbox) {
        if (job.fromTimer) {
            job.level.forceDue(job);
        } else {
            job.level.force(outbox, job);
        }
    }

    private void append(KeyQueue key, KeyedJob<?> job, @Nullable Worker worker) {
        while (true) {
            try {
                enqueue(job, outboxFor(key, job, worker));
                return;
            } catch (OutOfMemoryError exhausted) {
                HeapRetry.pause();
            }
        }
    }

    /**
     * For a worker whose task has joined this key. If the key's first task is still in the main lane, it moves to that
     * worker's outbox, or the new task would wait behind all the outside work after all.
     */
    void pullForward(KeyQueue key, KeyedJob<?> job, Worker worker) {
        Segment segment = job.segment();
        if (segment == null || segment.lane() != job.level.lane || context.settings().maxThreads == 1) {
            return;
        }
        StackGuard.requireHeadroom();
        LevelQueue level = job.level;
        job.fromWorker = true;
        boolean[] removed = {false};
        try {
            level.lane.exchangePlace(() -> {
                if (level.remove(job, segment, job.slot)) {
                    removed[0] = true;
                    context.counters.requeued.increment();
                    enqueue(job, outboxFor(key, job, worker));
                }
            });
        } catch (OutOfMemoryError exhausted) {
            if (removed[0]) {
                append(key, job, worker);
            }
        }
    }
}
