package io.millrace.internal.task;

import io.millrace.TaskFailure;
import io.millrace.TaskInfo;
import io.millrace.internal.events.CapturedContext;
import io.millrace.internal.events.Failures;
import io.millrace.internal.events.Hooks;
import io.millrace.internal.events.InheritingContext;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.events.Timing;
import io.millrace.internal.queue.Segment;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Log;
import io.millrace.internal.support.Outcome;
import java.lang.System.Logger.Level;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Delayed;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A job with more to it than a future: a name, timeouts, a context, listeners, an owner or a timer. All of that
 * wraps the run here, so the worker's loop and a plain job pay nothing for it.
 *
 * <p>A detached job is one whose future nobody holds, as from {@code execute}. Its failures go straight to
 * {@code onFailure}.
 */
public class RichJob<T extends @Nullable Object> extends Job<T> {
    // These never change. They are not final because that costs a fence, which the queue provides anyway.
    private boolean callable;
    private boolean detached;

    /** How many times its work has been handed on since the pool began to drain. Written before it is queued. */
    public byte handOvers;

    private @Nullable CapturedContext context;

    @Nullable
    Owner owner;

    /** The timer that it waits behind, until that is due. */
    public volatile @Nullable PendingTimer timer;

    /** Whether it came from a timer, and so was never subject to the capacity. */
    public boolean fromTimer;

    /** Its own field, because another thread may place this job while a third already runs it. */
    private @Nullable Segment segment;

    private @Nullable Deadline deadline;
    private @Nullable Timing timing;
    private @Nullable ScopedTask scoped;
    private @Nullable Attempts attempts;

    /** The stage that it waits for, from the end of its run until {@link #endOpen}. */
    private volatile @Nullable CompletionStage<?> openUntil;

    private boolean workBegan;
    private volatile boolean carriedByAggregate;

    /** A timer that has made its job before it is due. */
    public interface PendingTimer {
        /** Takes the timer out of the wheel, since its job will never start. False if it has just fired. */
        boolean removeForJob();
    }

    /** A task that is retried. It stands between each attempt and the owner and scope of the first. */
    public interface Attempts {
        PoolFuture<?> future();

        /** The attempt that waits or runs, or else the last. */
        RichJob<?> current();

        <R extends @Nullable Object> R call(RichJob<?> attempt, Callable<R> run) throws Exception;

        /** The current attempt has an outcome. It has not {@code begun} if it ended before its work was called. */
        void attemptEnded(Outcome outcome, @Nullable Throwable cause, boolean begun);

        void attemptCleanedUp();

        /** Starts no further attempt, so that the task ends with the outcome of its last. */
        void stop();
    }

    public RichJob(Origin origin, Object work, boolean callable, boolean detached, @Nullable CapturedContext context) {
        super(origin, work);
        this.callable = callable;
        this.detached = detached;
        this.context = context;
        this.owner = origin.options.aggregate;
        if (origin.options.hasTimeout() && !Tasks.hidesItsFuture(work)) {
            deadline = new Deadline(this);
        }
    }

    /** For a timer's job, before anyone else can reach it. */
    public final void waitBehind(PendingTimer pending, @Nullable Owner periodic) {
        fromTimer = true;
        timer = pending;
        owner = periodic != null ? periodic : owner;
    }

    /** The periodic task of which it is one run, if it is. */
    public final @Nullable PendingTimer schedule() {
        return owner instanceof PendingTimer periodic ? periodic : null;
    }

    /** Call once its timer is due, and it is queued or about to be. */
    public final void timerFired() {
        timer = null;
    }

    /** Creates its membership of a scope. The caller submits that before anyone else can reach the job. */
    public final ScopedTask placeIn(Scope scope) {
        ScopedTask place = new ScopedTask(scope, () -> this, null);
        scoped = place;
        return place;
    }

    /** For one run of a periodic task, whose runs all share one membership. */
    public final void sharePlace(@Nullable ScopedTask place) {
        scoped = place;
    }

    /** Call before it is queued, with what a {@code Sampler} drew. */
    public RichJob<T> timedBy(@Nullable Timing drawn) {
        timing = drawn;
        return this;
    }

    /** For a new job, before anyone else can reach it. */
    public final void attemptOf(Attempts task) {
        attempts = task;
    }

    /** For a new job, before anyone else can reach it. */
    public void laterAttemptOf(RichJob<?> first) {
        attempts = first.attempts;
        owner = first.owner;
        scoped = first.scoped;
        handOvers = first.handOvers;
    }

    public final void raiseHandOvers(byte count) {
        handOvers = count > handOvers ? count : handOvers;
    }

    /** This job, unless its task is retried and has come to a later attempt. */
    public final RichJob<?> currentAttempt() {
        return attempts == null ? this : attempts.current();
    }

    public final void stopRetrying() {
        if (attempts != null) {
            attempts.stop();
        }
    }

    @Override
    @SuppressWarnings("unchecked") // All attempts have the type of the task.
    public final PoolFuture<T> future() {
        return attempts == null ? this : (PoolFuture<T>) attempts.future();
    }

    /**
     * Keeps its key past the end of its run, until the result is run: once, by any thread, before or after that end. Only
     * the job's own thread may call this, during the run.
     */
    public Runnable keepKey() {
        return () -> {};
    }

    /** Like {@link #keepKey}, for the permit of its group, which waits for that stage. */
    public Runnable keepPermit(CompletionStage<?> stage) {
        return () -> {};
    }

    /** Says, before a kept permit is released, that the stage for which it was kept has failed. */
    public void noteAsyncFailure() {}

    /** For a {@link Remainder}: its run timeout goes on, and its owner and scope wait, until {@link #endOpen}. */
    public final void stayOpen(CompletionStage<?> stage) {
        openUntil = stage;
    }

    /** Ends a job that stayed open with what its stage gave. The caller must be holding off termination. */
    @SuppressWarnings("unchecked") // The stage has the type of the job.
    public void endOpen(@Nullable Object result, @Nullable Throwable failure) {
        openUntil = null;
        try {
            letGo(); // Before the callbacks, one of which may close its scope.
        } finally {
            completeOpen((T) result, failure == null ? null : unwrap(failure));
        }
    }

    @Override
    public void forEachSource(Consumer<PoolFuture<?>> action) {
        if (openUntil instanceof PoolFuture<?> stage) {
            action.accept(stage);
        }
    }

    @Override
    boolean isCallable() {
        return callable;
    }

    @Override
    public boolean isPlain() {
        return false;
    }

    @Override
    public void placedAt(Segment inLane, int index) {
        segment = inLane;
        slot = (short) index;
    }

    /** Call once the job is in a queue, or behind its key. */
    public void onQueued() {
        Deadline limit = deadline;
        if (limit != null) {
            limit.armForQueue();
        }
        removeIfStartPrevented();
    }

    /** Dequeues a job that was cancelled while it was being queued, when the canceller could not yet find it. */
    public void removeIfStartPrevented() {
        if (!isUnstarted() && segment != null) {
            removeFromQueue();
        }
    }

    /** How much longer it may wait to start. */
    public long queueTimeLeft() {
        Deadline limit = deadline;
        return limit == null ? LiveSettings.FOREVER : limit.queueTimeLeft();
    }

    /** For a timer's job, whose wait begins when it is due. */
    public void restartQueueTime() {
        Deadline limit = deadline;
        if (limit != null) {
            limit.restart();
        }
    }

    /** Removes the timeouts, which only the pool can enforce, before an overflow handler takes the job. */
    public void dropTimeouts() {
        deadline = null;
    }

    @Override
    public void run(@Nullable Runner runner) {
        if (!expireIfLate()) {
            super.run(runner);
        }
    }

    /** Returns whether its queue timeout has passed, in which case it has now ended. */
    protected final boolean expireIfLate() {
        Deadline limit = deadline;
        boolean late = limit != null && limit.queueTimeLeft() <= 0;
        if (limit != null && late) {
            limit.expireInQueue();
        }
        return late;
    }

    @Override
    protected T call(@Nullable Runner runner) throws Exception {
        segment = null;
        Deadline limit = deadline;
        if (limit != null) {
            limit.armForRun();
        }
        Attempts retried = attempts;
        if (retried != null && context instanceof InheritingContext inheriting) {
            inheriting.renew();
        }
        return retried == null ? callInScope(runner) : retried.call(this, () -> callInScope(runner));
    }

    private T callInScope(@Nullable Runner runner) throws Exception {
        ScopedTask place = scoped;
        return place == null ? callTimed(runner) : place.call(() -> callTimed(runner));
    }

    private T callTimed(@Nullable Runner runner) throws Exception {
        Timing clock = timing;
        if (clock == null) {
            return callLabelled(runner);
        }
        long startedAt = origin.beginTiming();
        try {
            return callLabelled(runner);
        } finally {
            origin.reportTiming(clock, work, startedAt);
        }
    }

    private T callLabelled(@Nullable Runner runner) throws Exception {
        if (runner == null || (origin.options.name == null && !origin.options.longLived)) {
            return callWithListeners(runner);
        }
        String outer = runner.taskName;
        boolean outerLongLived = runner.longLived;
        runner.taskName = origin.options.name;
        runner.longLived = origin.options.longLived;
        try {
            if (origin.options.longLived) {
                runner.beginBlocking(); // So that it does not count as a core in use.
            }
            return callWithListeners(runner);
        } finally {
            if (origin.options.longLived) {
                runner.endBlocking();
            }
            runner.longLived = outerLongLived;
            runner.taskName = outer;
        }
    }

    private T callWithListeners(@Nullable Runner runner) throws Exception {
        Hooks hooks = origin.context.hooks;
        if (!hooks.listening) {
            return callInContext(runner);
        }
        TaskInfo task = origin.describe(origin.nameOf(work));
        hooks.tell(listener -> listener.onStart(task));
        T result;
        try {
            result = callInContext(runner);
        } catch (Throwable failure) {
            hooks.tell(listener -> listener.onEnd(task, Failures.causeOf(failure)));
            throw failure;
        }
        hooks.tell(listener -> listener.onEnd(task, null));
        return result;
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // The context gives back the task's own result.
    private T callInContext(@Nullable Runner runner) throws Exception {
        CapturedContext captured = context;
        return captured == null ? callWork(runner) : (T) captured.call(() -> callWork(runner));
    }

    private T callWork(@Nullable Runner runner) throws Exception {
        workBegan = true;
        return super.call(runner);
    }

    /**
     * Ends the aggregate future first. Otherwise a part that returns early on its interrupt could complete it normally.
     */
    @Override
    void interrupt(Outcome outcome, Throwable cause) {
        if (attempts == null
                && owner instanceof Owner.Aggregate aggregate
                && !aggregate.future().isDone()) {
            aggregate.runFirstOnCompletion(this::interruptRunner);
            if (aggregate.taskEnded(outcome, cause)) {
                carriedByAggregate = true;
            }
        }
        interruptRunner();
    }

    @Override
    protected void onOutcome(Outcome outcome, @Nullable Throwable cause, @Nullable Object task, boolean passedOn) {
        if (attempts == null) {
            boolean unused = tellEnd(outcome, cause, task, passedOn);
        } else {
            attempts.attemptEnded(outcome, cause, workBegan || wasInterrupted());
        }
    }

    /** For the first attempt of a retried task that has ended. Returns whether another future carries the failure. */
    public final boolean taskEnded(Outcome outcome, @Nullable Throwable cause, @Nullable Object task) {
        return tellEnd(outcome, cause, task, !detached || outcome.cancels());
    }

    private boolean tellEnd(Outcome outcome, @Nullable Throwable cause, @Nullable Object task, boolean passedOn) {
        Owner told = owner;
        // To its owner, a task that failed before its work began, as when a propagator throws, never started.
        Outcome seen = outcome == Outcome.FAILED && !workBegan ? Outcome.EXPIRED : outcome;
        boolean taken = tell(told, seen, cause);
        // A stage replaces the view's aggregate as the owner, so the aggregate is told here. A periodic timer replaces
        // it too, but tells it itself.
        if (told != origin.options.aggregate && !fromTimer) {
            taken |= tell(origin.options.aggregate, seen, cause);
        }
        super.onOutcome(outcome, cause, task, passedOn || taken || carriedByAggregate);
        if (scoped != null) {
            scoped.jobEnded(future(), outcome, cause);
        }
        return taken;
    }

    /** An aggregate may be any future of the user's, and what it throws must not keep other tasks from being ended. */
    private boolean tell(@Nullable Owner told, Outcome outcome, @Nullable Throwable cause) {
        try {
            return told != null && told.taskEnded(outcome, cause);
        } catch (RuntimeException failure) {
            Log.write(Level.ERROR, origin.context.name, "could not end the future that a task is part of", failure);
            return false;
        }
    }

    @Override
    void reportFailure(Outcome outcome, Throwable cause, String taskName) {
        if (detached) {
            TaskFailure.Kind kind = outcome == Outcome.FAILED ? TaskFailure.Kind.THROWN : TaskFailure.Kind.EXPIRED;
            Owner told = owner;
            if (told != null) {
                told.report(origin.context.failures, origin.describe(taskName), kind, cause);
            } else {
                origin.context.failures.report(origin.describe(taskName), kind, cause);
            }
        } else {
            super.reportFailure(outcome, cause, taskName);
        }
    }

    @Override
    protected void cleanUp(@Nullable Runner runner) {
        context = null;
        if (scoped != null) {
            scoped.jobLeftThread();
        }
        if (openUntil == null) {
            letGo();
        }
    }

    private void letGo() {
        Deadline limit = deadline;
        if (limit != null) {
            limit.disarm();
        }
        if (attempts == null) {
            taskCleanedUp();
        } else {
            attempts.attemptCleanedUp();
        }
    }

    /** Tells its owner and its scope that nothing of the task runs any more, or ever will. */
    public final void taskCleanedUp() {
        Owner told = owner;
        if (told != null) {
            told.taskCleanedUp();
        }
        if (scoped != null) {
            scoped.jobCleanedUp(this);
        }
    }

    @Override
    void removeFromQueue() {
        PendingTimer pending = timer;
        if (pending != null && pending.removeForJob()) {
            timer = null;
            return;
        }
        Segment inLane = segment;
        segment = null;
        if (inLane != null || !isHeld()) {
            origin.unqueue(this, inLane);
        }
    }

    /** Whether it waits for its turn, with a place in the capacity but no slot in a queue. */
    public boolean isHeld() {
        return false;
    }

    @Override
    public @Nullable Segment segment() {
        return segment;
    }

    @Override
    public @Nullable Job<?> nextToRun() {
        return timer == null ? super.nextToRun() : null;
    }

    @Override
    public boolean mayBeDropped() {
        return super.mayBeDropped() && !fromTimer && !Tasks.hidesItsFuture(work);
    }

    @Override
    public boolean hasVisibleFuture() {
        return !detached || owner != null;
    }

    public final boolean isPeriodicRun() {
        return owner instanceof Delayed;
    }
}
