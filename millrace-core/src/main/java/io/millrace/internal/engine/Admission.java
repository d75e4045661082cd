package io.millrace.internal.engine;

import io.millrace.TaskRejectedException.Reason;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Accepts each task or refuses it. An entry is a bare {@link Runnable} or a {@link Job}.
 *
 * <p>The fast path is one push or one CAS, then a look for an idle worker. Where that will not do, {@link Placement}
 * counts exactly. Only if that finds no room is the pool full, and {@link Overflows} decides.
 */
final class Admission {
    private final PoolContext context;
    private final WorkerSet workers;
    private final RunQueues queues;
    private final IdleWorkers idle;
    private final Refusals refusals;
    private final Placement placement;
    private final Overflows overflows;

    Admission(
            PoolContext context,
            WorkerSet workers,
            RunQueues queues,
            IdleWorkers idle,
            Refusals refusals,
            Placement placement,
            Overflows overflows) {
        this.context = context;
        this.workers = workers;
        this.queues = queues;
        this.idle = idle;
        this.refusals = refusals;
        this.placement = placement;
        this.overflows = overflows;
    }

    /** Whether the fast path may be used: the pool is running, and has a worker. */
    private boolean isOpen() {
        return workers.live() > 0 && context.runState.accepts(false);
    }

    /** Queues as many of a batch as there is plainly room for, a segment to each CAS. Returns the first task left. */
    int offerRun(Route view, Runnable[] tasks, int from) {
        if (from == tasks.length || !view.takesBareTasks() || !isOpen() || Worker.current() != null) {
            return from;
        }
        int next = view.backlog.lane.offerAll(tasks, from, context.settings().capacity);
        if (next > from) {
            placement.announce(view.backlog, true);
        }
        return next;
    }

    /** Queues a task behind others of its key with no job of its own, if it can. */
    boolean follow(Route view, Runnable task) {
        return view.key != null
                && view.mayGoBare()
                && view.backlog == queues.normal
                && placement.follow(view.key, view, task);
    }

    void execute(Route view, Runnable task) {
        if (!placeQuickly(view, task, null)) {
            admit(view, task, Limits.FOREVER);
        }
    }

    void submit(Route view, Job<?> job) {
        submit(view, job, Limits.FOREVER);
    }

    /** Waits for room for at most {@code maxWait}, even if the policy would wait longer. */
    void submit(Route view, Job<?> job, long maxWait) {
        Scope scope = view.options.scope;
        if (scope == null) {
            place(view, job, maxWait);
        } else {
            submitInScope(view, ((RichJob<?>) job).placeIn(scope), job, () -> place(view, job, maxWait));
        }
    }

    /** Gives a task its place in its scope, and then has it queued or set on a timer. Throws the refusal. */
    void submitInScope(Route view, ScopedTask task, Object entry, Runnable submit) {
        boolean unused = tryInScope(view, task, entry, () -> {
            submit.run();
            return true;
        });
    }

    private boolean tryInScope(Route view, ScopedTask task, Object entry, BooleanSupplier submit) {
        return task.submit(view.isContinuation(), submit, () -> refusals.refuse(view, entry, Reason.SHUT_DOWN, null));
    }

    private void place(Route view, Job<?> job, long maxWait) {
        if (placement.handToNewThread(view, job)) {
            return;
        }
        if (view.key != null || !placeQuickly(view, job, job)) {
            admit(view, job, maxWait);
        } else if (view.options.hasTimeout()) {
            ((RichJob<?>) job).queued();
        }
    }

    boolean tryAdmit(Route view, Object entry) {
        Scope scope = view.options.scope;
        return scope == null
                ? tryPlace(view, entry)
                : tryInScope(view, ((RichJob<?>) entry).placeIn(scope), entry, () -> tryPlace(view, entry));
    }

    private boolean tryPlace(Route view, Object entry) {
        if (entry instanceof Runnable && placeQuickly(view, entry, null)) {
            return true;
        }
        if (placement.handToNewThread(view, entry)
                || placeExactly(view, entry)
                || placement.placeWithThread(view, entry, true)) {
            return true;
        }
        refusals.count(view, entry, Reason.QUEUE_FULL);
        return false;
    }

    /** Queues a timer that is due at once, which like any timer is not subject to the capacity. */
    void submitDue(Route view, RichJob<?> job) {
        requireWorker(view, job, view.options.continuation);
        placement.placeBeyondCapacity(view, job, view.options.continuation);
    }

    private boolean placeQuickly(Route view, Object entry, @Nullable Job<?> job) {
        if (!isOpen()) {
            return false;
        }
        Limits limits = context.settings();
        Backlog backlog = view.backlog;
        Worker worker = Worker.current();
        if (worker != null && (limits.maxThreads > 1 || worker.context != context)) {
            return worker.outbox.backlog == backlog && limits.buffered && push(worker, view, entry);
        }
        if (!backlog.lane.offer(entry, job, limits.capacity)) {
            return false;
        }
        placement.announce(backlog, true);
        return true;
    }

    private boolean push(Worker worker, Route view, Object entry) {
        boolean overtakes = worker.outbox.isSpilling() && !view.options.fork && !worker.picker.tiny.includes(entry);
        if (overtakes || !worker.deque.push(entry)) {
            return false;
        }
        // A stop may have emptied this deque just before the push.
        if (queues.alerts.has(Alerts.STOPPED) && worker.deque.popIfNewest(entry)) {
            return false;
        }
        worker.picker.countPushed(1);
        worker.picker.noteSubmission();
        worker.outbox.pushed();
        worker.stack.wakeHelpers();
        idle.signal();
        return true;
    }

    private void admit(Route view, Object entry, long maxWait) {
        if (!placeExactly(view, entry)) {
            overflows.apply(view, entry, maxWait);
        }
    }

    /** Returns false if the lane is full. */
    private boolean placeExactly(Route view, Object entry) {
        boolean continuation = view.isContinuation();
        requireWorker(view, entry, continuation);
        if (continuation) {
            placement.placeBeyondCapacity(view, entry, true);
            return true;
        }
        return placement.place(view, entry, context.settings().capacity);
    }

    /** With no worker at all, a task is refused with the cause, and not left to wait for one that may never come. */
    private void requireWorker(Route view, Object entry, boolean continuation) {
        if (!isOpen()) {
            if (!context.runState.accepts(continuation)) {
                throw refusals.refuse(view, entry, Reason.SHUT_DOWN, null);
            }
            Throwable failure = idle.starter.ensureOne();
            if (failure != null) {
                throw refusals.refuse(view, entry, Reason.NO_THREAD, failure);
            }
        }
    }
}
