package io.millrace.internal.engine;

import io.millrace.TaskRejectedException.Reason;
import org.jspecify.annotations.Nullable;

/**
 * Accepts each task or refuses it. An entry is a bare {@link Runnable} or a {@link Job}.
 *
 * <p>The fast path is one push or one CAS, then a look for an idle worker. Where that will not do, {@link Placement}
 * counts exactly. Only if that finds no room is the pool full, and {@link Overflows} decides.
 */
final class Admission {
    private final Engine engine;
    private final RunQueues queues;
    private final IdleWorkers idle;
    private final Placement placement;
    private final Overflows overflows;

    /** Whether the fast path may be used: the pool is running, and has a worker. */
    private volatile boolean open;

    Admission(Engine engine) {
        this.engine = engine;
        queues = engine.queues;
        idle = engine.idle;
        placement = engine.placement;
        overflows = new Overflows(engine);
    }

    /** Needs the idle lock, so that the last writer has seen the last change. */
    void refreshGate() {
        open = engine.workers.live() > 0 && engine.lifecycle.accepts(false);
    }

    /** Whether the current thread may append to a main lane directly. */
    boolean isOpen() {
        return open && Worker.current() == null;
    }

    void execute(View view, Runnable task) {
        if (!placeQuickly(view, task, null)) {
            admit(view, task, Limits.FOREVER);
        }
    }

    void submit(View view, Job<?> job) {
        submit(view, job, Limits.FOREVER);
    }

    /** Waits for room for at most {@code maxWait}, even if the policy would wait longer. */
    void submit(View view, Job<?> job, long maxWait) {
        if (view.options.longLived && placement.handToNewThread(view, job)) {
            return;
        }
        if (view.key != null || !placeQuickly(view, job, job)) {
            admit(view, job, maxWait);
        } else if (view.options.hasTimeout()) {
            ((RichJob<?>) job).queued();
        }
    }

    boolean tryAdmit(View view, Object entry) {
        if (entry instanceof Runnable && placeQuickly(view, entry, null)) {
            return true;
        }
        if ((view.options.longLived && placement.handToNewThread(view, entry))
                || placeExactly(view, entry)
                || placement.placeWithThread(view, entry, true)) {
            return true;
        }
        engine.refusals.count(view, entry, Reason.QUEUE_FULL);
        return false;
    }

    /** Queues a timer that is due at once, which like any timer is not subject to the capacity. */
    void submitDue(View view, RichJob<?> job) {
        requireWorker(view, job, view.options.continuation);
        placement.placeBeyondCapacity(view, job, view.options.continuation);
    }

    private boolean placeQuickly(View view, Object entry, @Nullable Job<?> job) {
        if (!open) {
            return false;
        }
        Limits limits = engine.limits;
        Backlog backlog = view.backlog;
        Worker worker = Worker.current();
        if (worker != null && (limits.maxThreads > 1 || worker.engine != engine)) {
            return worker.outbox.backlog == backlog && limits.buffered && push(worker, view, entry);
        }
        if (!backlog.lane.offer(entry, job, limits.capacity)) {
            return false;
        }
        placement.announce(backlog, true);
        return true;
    }

    private boolean push(Worker worker, View view, Object entry) {
        boolean overtakes = worker.outbox.isSpilling() && !view.options.fork && !worker.picker.tiny.includes(entry);
        if (overtakes || !worker.deque.push(entry)) {
            return false;
        }
        // A stop may have emptied this deque just before the push.
        if (queues.has(RunQueues.STOPPED) && worker.deque.popIfNewest(entry)) {
            return false;
        }
        worker.picker.countPushed(1);
        worker.picker.noteSubmission();
        worker.outbox.pushed();
        worker.stack.wakeHelpers();
        idle.signal();
        return true;
    }

    private void admit(View view, Object entry, long maxWait) {
        if (!placeExactly(view, entry)) {
            overflows.apply(view, entry, maxWait);
        }
    }

    /** Returns false if the lane is full. */
    private boolean placeExactly(View view, Object entry) {
        boolean continuation = view.options.continuation || (view.options.fork && Worker.current(engine) != null);
        requireWorker(view, entry, continuation);
        if (continuation) {
            placement.placeBeyondCapacity(view, entry, true);
            return true;
        }
        return placement.place(view, entry, engine.limits.capacity);
    }

    /** With no worker at all, a task is refused with the cause, and not left to wait for one that may never come. */
    private void requireWorker(View view, Object entry, boolean continuation) {
        if (!open) {
            if (!engine.lifecycle.accepts(continuation)) {
                throw engine.refusals.refuse(view, entry, Reason.SHUT_DOWN, null);
            }
            Throwable failure = engine.starter.ensureOne();
            if (failure != null) {
                throw engine.refusals.refuse(view, entry, Reason.NO_THREAD, failure);
            }
        }
    }
}
