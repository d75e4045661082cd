package io.millrace.internal.engine;

import io.millrace.TaskFailure;
import io.millrace.TaskInfo;
import io.millrace.internal.queue.Segment;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/**
 * A job with more to it than a future: a name, a key, timeouts, a context, listeners, an owner or a timer. All of that
 * wraps the run here, so the worker's loop and a plain job pay nothing for it.
 *
 * <p>A detached job is one whose future nobody holds, as from {@code execute}. Its failures go straight to
 * {@code onFailure}.
 */
final class RichJob<T extends @Nullable Object> extends Job<T> {
    private final boolean callable;
    private final boolean detached;
    private @Nullable CapturedContext context;

    @Nullable
    Owner owner;

    /** The timer that it waits behind, until that is due. */
    volatile @Nullable Timer timer;

    /** Whether it came from a timer, and so was never subject to the capacity. */
    boolean timed;

    /** Its own field, because another thread may place this job while a third already runs it. */
    private @Nullable Segment segment;

    private @Nullable Deadline deadline;
    private @Nullable Timing timing;
    private boolean workBegan;
    private volatile boolean carriedByWhole;

    // Its place in its key's order. Guarded by the key's lock.
    volatile @Nullable KeyQueue keyQueue; // Volatile: a canceller reads it without the lock, to find the lock.

    @Nullable
    RichJob<?> previousOfKey;

    @Nullable
    RichJob<?> nextOfKey;

    @Nullable
    Followers followers;

    boolean linked;
    boolean held;

    /** Whether a worker submitted it. Guarded by the key's lock. */
    boolean fromWorker;

    RichJob(View view, Object work, boolean callable, boolean detached, @Nullable CapturedContext context) {
        super(view, work);
        this.callable = callable;
        this.detached = detached;
        this.context = context;
        this.owner = view.options.whole;
        if (view.options.hasTimeout() && !Tasks.hidesItsFuture(work)) {
            deadline = new Deadline(this);
        }
    }

    static RichJob<@Nullable Void> detached(View view, Runnable task, @Nullable CapturedContext context) {
        return new RichJob<>(view, task, false, true, context);
    }

    /** Call before it is queued, with what a {@link Sampler} drew. */
    RichJob<T> timedBy(@Nullable Timing drawn) {
        timing = drawn;
        return this;
    }

    @Override
    boolean isCallable() {
        return callable;
    }

    @Override
    boolean isPlain() {
        return false;
    }

    @Override
    public void placedAt(Segment inLane, int index) {
        segment = inLane;
        slot = (short) index;
    }

    /** Call once the job is in a queue, or behind its key. */
    void queued() {
        Deadline limit = deadline;
        if (limit != null) {
            limit.armForQueue();
        }
        vacateIfPlaced();
        Owner.Whole whole = view.options.whole;
        if (whole != null && keyQueue != null && whole.future() instanceof PoolFuture<?> future) {
            future.tellOfNeed(this);
        }
    }

    /** For a job that was withdrawn while it was being placed, by a thread that could not yet find it. */
    void vacateIfPlaced() {
        if (!isUnstarted() && segment != null) {
            vacate();
        }
    }

    /** How much longer it may wait to start. */
    long queueTimeLeft() {
        Deadline limit = deadline;
        return limit == null ? Limits.FOREVER : limit.queueTimeLeft();
    }

    /** For a timer's job, whose wait begins when it is due. */
    void restartQueueTime() {
        Deadline limit = deadline;
        if (limit != null) {
            limit.restart();
        }
    }

    /** Strips it of what only the pool could honour, for an overflow handler to run wherever it likes. */
    void disown() {
        deadline = null;
    }

    @Override
    void run(@Nullable Worker worker) {
        KeyQueue key = keyQueue;
        if (key != null && !key.takeTurn(this)) {
            return;
        }
        Deadline limit = deadline;
        if (limit != null && limit.queueTimeLeft() <= 0) {
            limit.expireInQueue();
        } else if (key != null && worker != null) {
            KeyTurn.take(worker, key, this);
        } else {
            super.run(worker);
        }
    }

    @Override
    T call(@Nullable Worker worker) throws Exception {
        segment = null;
        Deadline limit = deadline;
        if (limit != null) {
            limit.armForRun();
        }
        Timing clock = timing;
        if (clock == null) {
            return callLabelled(worker);
        }
        long startedAt = System.nanoTime();
        try {
            return callLabelled(worker);
        } finally {
            clock.report(view, work, startedAt);
        }
    }

    private T callLabelled(@Nullable Worker worker) throws Exception {
        if (worker == null || (view.options.name == null && !view.options.longLived)) {
            return callWithListeners(worker);
        }
        String outer = worker.taskName;
        boolean outerLongLived = worker.longLived;
        worker.taskName = view.options.name;
        worker.longLived = view.options.longLived;
        try {
            if (view.options.longLived) {
                worker.engine.idle.beginWait(worker); // So that it does not count as a core in use.
            }
            return callWithListeners(worker);
        } finally {
            if (view.options.longLived) {
                worker.engine.idle.endWait(worker);
            }
            worker.longLived = outerLongLived;
            worker.taskName = outer;
        }
    }

    private T callWithListeners(@Nullable Worker worker) throws Exception {
        Hooks hooks = view.engine.hooks;
        if (!hooks.listening) {
            return callInContext(worker);
        }
        TaskInfo task = view.describe(view.nameOf(work));
        hooks.tell(listener -> listener.onStart(task));
        T result;
        try {
            result = callInContext(worker);
        } catch (Throwable failure) {
            hooks.tell(listener -> listener.onEnd(task, Failures.causeOf(failure)));
            throw failure;
        }
        hooks.tell(listener -> listener.onEnd(task, null));
        return result;
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // The context gives back the task's own result.
    private T callInContext(@Nullable Worker worker) throws Exception {
        CapturedContext captured = context;
        return captured == null ? callWork(worker) : (T) captured.call(() -> callWork(worker));
    }

    private T callWork(@Nullable Worker worker) throws Exception {
        workBegan = true;
        return super.call(worker);
    }

    /** A part that returns early on its interrupt must find the whole already ended, or it could complete it. */
    @Override
    void interrupt(Outcome outcome, Throwable cause) {
        if (owner instanceof Owner.Whole whole && !whole.future().isDone()) {
            whole.runFirstOnCompletion(this::interruptRunner);
            if (whole.taskEnded(outcome, cause)) {
                carriedByWhole = true;
            }
        }
        interruptRunner();
    }

    @Override
    void ended(Outcome outcome, @Nullable Throwable cause, @Nullable Object task, boolean passedOn) {
        Owner told = owner;
        // To its owner, a task that failed before its work began, as when a propagator throws, never started.
        Outcome seen = outcome == Outcome.FAILED && !workBegan ? Outcome.EXPIRED : outcome;
        boolean taken = tell(told, seen, cause);
        // A stage owns its task in place of the view's whole. So does a periodic timer, but that tells the whole
        // itself.
        if (told != view.options.whole && !timed) {
            taken |= tell(view.options.whole, seen, cause);
        }
        super.ended(outcome, cause, task, passedOn || taken || carriedByWhole);
    }

    /** A whole may be any future of the user's, and what it throws must not keep other tasks from being ended. */
    private boolean tell(@Nullable Owner told, Outcome outcome, @Nullable Throwable cause) {
        try {
            return told != null && told.taskEnded(outcome, cause);
        } catch (RuntimeException failure) {
            Log.write(Level.ERROR, view.engine.name, "could not end the future that a task is part of", failure);
            return false;
        }
    }

    @Override
    void reportFailure(Outcome outcome, Throwable cause, String taskName) {
        if (detached) {
            TaskFailure.Kind kind = outcome == Outcome.FAILED ? TaskFailure.Kind.THROWN : TaskFailure.Kind.EXPIRED;
            Owner told = owner;
            if (told != null) {
                told.report(view.engine.failures, view.describe(taskName), kind, cause);
            } else {
                view.engine.failures.report(view.describe(taskName), kind, cause);
            }
        } else {
            super.reportFailure(outcome, cause, taskName);
        }
    }

    @Override
    void left(@Nullable Worker worker) {
        context = null;
        Deadline limit = deadline;
        if (limit != null) {
            limit.disarm();
        }
        Owner told = owner;
        if (told != null) {
            told.taskLeft();
        }
        KeyQueue key = keyQueue;
        if (key != null && worker == null) {
            key.leave(this, null); // A worker does so when its KeyTurn ends.
        }
    }

    @Override
    void vacate() {
        Timer pending = timer;
        if (pending != null && view.engine.timers.removeWithJob(pending)) {
            timer = null;
            return;
        }
        Segment inLane = segment;
        segment = null;
        if (inLane != null || !held) {
            vacate(inLane);
        }
    }

    @Override
    @Nullable
    Segment segment() {
        return segment;
    }

    @Override
    @Nullable
    Job<?> nextToRun() {
        if (!isUnstarted() || timer != null) {
            return null;
        }
        KeyQueue key = keyQueue;
        return key == null ? this : key.nextToRun();
    }

    @Override
    boolean isExpendable() {
        return super.isExpendable() && !timed && !Tasks.hidesItsFuture(work);
    }

    @Override
    boolean hasVisibleFuture() {
        return !detached || owner != null;
    }
}
