package io.millrace.internal.task;

import io.millrace.ReportedException;
import io.millrace.TaskFailure;
import io.millrace.internal.events.RecentFailures;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.queue.Handles;
import io.millrace.internal.queue.Segment;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.queue.Ticket;
import io.millrace.internal.queue.WorkDeque;
import io.millrace.internal.support.HeapRetry;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.support.StackGuard;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A submitted task: the queue entry and the future in one object. Any thread may call any method.
 *
 * <p>Two separate races decide what happens to it. The CAS on {@code state} decides whether it runs, so its place in
 * the queue is freed exactly once. The race to complete the future decides its {@link Outcome}, and the winner counts
 * that.
 *
 * <pre>
 * UNSTARTED    -&gt; RUNNING | RUNNING_ALONE   a thread runs it
 * UNSTARTED    -&gt; OVER                      it will never run: cancelled, evicted, expired or handed back
 * RUNNING*     -&gt; OVER                      its run has returned, and someone else had completed its future
 * RUNNING*     -&gt; INTERRUPTING -&gt; INTERRUPTED   whoever completed its future interrupts it
 * </pre>
 *
 * A runner that completes the future knows that no interrupt will come. One that loses waits out INTERRUPTING and
 * clears the interrupt, so it never reaches a later task. The {@link TaskStack} keeps it from tasks on the same stack.
 *
 * <p>A job that is ended early can be out of every queue before its future is complete and its outcome counted. Whoever
 * ends it therefore holds off termination ({@code RunState.hold}) throughout.
 */
public class Job<T extends @Nullable Object> extends StagedFuture<T> implements Ticket, WorkDeque.Claimable<Runner> {
    private static final byte UNSTARTED = 0;
    private static final byte RUNNING = 1;

    /** A fork that began on an empty deque: while it runs, all that is in that deque descends from it. */
    private static final byte RUNNING_ALONE = 2;

    private static final byte INTERRUPTING = 3;
    private static final byte INTERRUPTED = 4;
    private static final byte OVER = 5;

    private static final VarHandle STATE = Handles.field(MethodHandles.lookup(), "state", byte.class);
    private static final VarHandle PLACE = Handles.field(MethodHandles.lookup(), "place", Object.class);
    private static final VarHandle WORK = Handles.field(MethodHandles.lookup(), "work", Object.class);

    /** The user's Callable or Runnable. A runner clears it when the task returns, before it completes the future. */
    public @Nullable Object work;

    /** Its lane segment while it waits; its frame of a {@link TaskStack} while it runs. */
    private @Nullable Object place;

    /** Its index in that segment. */
    public short slot;

    private volatile byte state;

    /** A job whose work is a Runnable. A class, because a Job has no room for a flag. */
    public static final class OfRunnable extends Job<@Nullable Void> {
        public OfRunnable(Origin origin, Runnable task) {
            super(origin, task);
        }

        @Override
        boolean isCallable() {
            return false;
        }
    }

    /** What a task returns in place of a result if it goes on without its thread, until {@link RichJob#endOpen}. */
    public abstract static class Remainder {
        /** Called as the last step of the run. Gives what the same thread is to do once the job has left it. */
        protected abstract Runnable keep(Job<?> job);
    }

    public Job(Origin origin, Object work) {
        super(origin);
        this.work = work;
    }

    /** The user's task in a queue entry, which is a job or else that task itself. */
    public static @Nullable Object workOf(Object entry) {
        return entry instanceof Job<?> job ? job.work : entry;
    }

    /** The future that the user gets: this one, unless the task is retried. */
    public PoolFuture<T> future() {
        return this;
    }

    boolean isCallable() {
        return true;
    }

    /** Whether running it is no more than a {@link #claim} and {@link #runClaimed}, with none of the user's code after. */
    public boolean isPlain() {
        return true;
    }

    @Override
    public void placedAt(Segment segment, int index) {
        place = segment;
        slot = (short) index;
    }

    /** Forgets a slot that no longer holds it. A canceller that races with this finds that out either way. */
    public final void forgetSlot() {
        slot = 0;
    }

    /**
     * Runs the task unless someone else has, or has prevented its start. The runner is null unless this is a worker of
     * its pool.
     */
    public void run(@Nullable Runner runner) {
        if (runner == null) {
            TaskStack.runAsCaller(this);
        } else if (claim(runner)) {
            runClaimed(runner);
        }
    }

    /** Runs it on a thread that is not a worker of its pool. */
    public final void runInFrame(TaskStack.Frame frame) {
        if (claim(null)) {
            runClaimed(null, frame);
        }
    }

    /** Takes the right to run it. Returns false if it has already started, or never will. */
    @Override
    public final boolean claim(@Nullable Runner runner) {
        byte running = runner != null && origin.options.fork && !runner.hasQueuedChildren() ? RUNNING_ALONE : RUNNING;
        return STATE.compareAndSet(this, UNSTARTED, running);
    }

    public final void runClaimed(Runner runner) {
        runClaimed(runner, runner.stack.top());
    }

    final void runClaimed(@Nullable Runner runner, TaskStack.Frame frame) {
        // Opaque is enough: whoever needs the frame waits to see it, and it was made before the claim.
        PLACE.setOpaque(this, frame);
        T result = null;
        Throwable failure = null;
        try {
            result = call(runner);
        } catch (Throwable thrown) {
            failure = thrown;
        }
        if (result instanceof Remainder remainder) {
            leaveOpen(runner, remainder);
            return;
        }
        Object task = work;
        WORK.setOpaque(this, null); // The CAS that completes the future publishes it at the latest.
        try {
            boolean unobserved = failure == null && isUnobserved();
            if (unobserved && runner != null && isPlain()) {
                frame.uncoverBelow();
            }
            countRun(runner, task, completeFromRun(task, result, failure, unobserved), failure);
        } finally {
            place = null;
            cleanUp(runner); // Its key must move on even if its end could not be recorded.
        }
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // The work is there until the job is over.
    protected T call(@Nullable Runner runner) throws Exception {
        if (isCallable()) {
            return ((Callable<T>) work).call();
        }
        ((Runnable) work).run();
        return null;
    }

    /** Returns whether this run completed the future. With the heap full it retries until that is decided. */
    @SuppressWarnings("NullAway") // A null result is the task's own.
    private boolean completeFromRun(
            @Nullable Object task, @Nullable T result, @Nullable Throwable failure, boolean unobserved) {
        while (true) {
            try {
                if (failure != null) {
                    return tryFail(Outcome.FAILED, asThrown(failure), failure, task);
                }
                return unobserved ? completeUnobserved(result) : completeAndWake(result);
            } catch (OutOfMemoryError exhausted) {
                HeapRetry.pause();
            }
        }
    }

    private void leaveOpen(@Nullable Runner runner, Remainder remainder) {
        Runnable afterRun;
        try {
            afterRun = keep(remainder);
        } finally {
            absorbInterrupt();
            place = null;
            if (runner != null) {
                runner.countOtherRun();
            }
            cleanUp(runner);
        }
        afterRun.run();
    }

    /** With the heap full it waits, rather than leave the future open. */
    private Runnable keep(Remainder remainder) {
        while (true) {
            try {
                return remainder.keep(this);
            } catch (OutOfMemoryError exhausted) {
                HeapRetry.pause();
            }
        }
    }

    /** Completes a job that was left open, unless someone else has. */
    final void completeOpen(@Nullable T result, @Nullable Throwable failure) {
        Object task = work;
        work = null;
        if (completeFromRun(task, result, failure, false) && failure == null) {
            origin.counters.count(Outcome.COMPLETED);
            onOutcome(Outcome.COMPLETED, null, task, true);
        }
    }

    /** Whether its run was interrupted by whoever completed its future. */
    public final boolean wasInterrupted() {
        return state == INTERRUPTED;
    }

    private void countRun(@Nullable Runner runner, @Nullable Object task, boolean won, @Nullable Throwable failure) {
        if (!won) {
            absorbInterrupt();
        }
        if (won && failure == null) {
            countCompleted(runner);
            onOutcome(Outcome.COMPLETED, null, task, true);
        } else if (runner != null) {
            runner.countOtherRun();
        }
    }

    @Override
    public final boolean isCompleting() {
        byte seen = state;
        return super.isCompleting() || ((seen == RUNNING || seen == RUNNING_ALONE) && WORK.getVolatile(this) == null);
    }

    /**
     * For a runner that lost the race to complete the future: waits for the winner's interrupt, if any, and clears it.
     */
    private void absorbInterrupt() {
        VarHandle.fullFence(); // A failed CAS need not be a fence, and TaskStack relies on one here.
        for (int round = 0; ; round++) {
            byte seen = state;
            if (seen == INTERRUPTED) {
                Thread.interrupted();
                if (origin.context.runState.isInterrupting() && isOnOwnThread()) {
                    Thread.currentThread().interrupt();
                }
                return;
            }
            if (seen != INTERRUPTING && STATE.compareAndSet(this, seen, OVER)) {
                return;
            }
            Spin.await(round);
        }
    }

    private boolean isOnOwnThread() {
        Runner current = Runner.ofCurrentThread();
        return current != null && current.context == origin.context;
    }

    /** Called, perhaps twice, by whoever has completed its future and wants its run to stop. */
    void interrupt(Outcome outcome, Throwable cause) {
        interruptRunner();
    }

    final void interruptRunner() {
        byte seen = state;
        if ((seen == RUNNING || seen == RUNNING_ALONE) && STATE.compareAndSet(this, seen, INTERRUPTING)) {
            try {
                TaskStack.Frame frame = frame();
                for (int round = 0; frame == null; round++) {
                    Spin.await(round);
                    frame = frame();
                }
                frame.interrupt();
            } finally {
                state = INTERRUPTED;
            }
        }
    }

    private TaskStack.@Nullable Frame frame() {
        return PLACE.getAcquire(this) instanceof TaskStack.Frame frame ? frame : null;
    }

    /** The thread that runs it; null if none does, or one is only just beginning to. */
    public final @Nullable Thread runningThread() {
        TaskStack.Frame frame = frame();
        return frame == null ? null : frame.thread();
    }

    /** The worker, of any pool, that runs it, if one does. */
    public final @Nullable Runner runner() {
        TaskStack.Frame frame = frame();
        return frame == null ? null : frame.runner();
    }

    /** The worker whose deque holds only descendants of this fork, if there is one. */
    public final @Nullable Runner soleRunner() {
        return state == RUNNING_ALONE ? runner() : null;
    }

    public final boolean isUnstarted() {
        return state == UNSTARTED;
    }

    /**
     * Makes sure that it never runs, and frees its place. The caller must be holding off termination, and must then
     * complete the future, as {@link #failUnstarted} does.
     */
    public final boolean preventStart() {
        if (!STATE.compareAndSet(this, UNSTARTED, OVER)) {
            return false;
        }
        try {
            removeFromQueue();
        } finally {
            cleanUp(null); // Its key must move on even if its slot could not be freed.
        }
        return true;
    }

    /** Fails the future after {@link #preventStart}. Returns false if someone else completed its future first. */
    final boolean failUnstarted(Outcome outcome, Throwable cause) {
        Object task = work;
        work = null;
        return tryFail(outcome, cause, cause, task);
    }

    /** Ends it if it has not started. */
    public final boolean endIfUnstarted(Outcome outcome, Throwable cause) {
        origin.context.runState.hold();
        try {
            return preventStart() && failUnstarted(outcome, cause);
        } finally {
            origin.context.runState.release();
        }
    }

    /** Ends it whether or not it has started. */
    public final boolean endEarly(Outcome outcome, Throwable cause, boolean interrupt) {
        StackGuard.requireHeadroom();
        origin.context.runState.hold();
        try {
            return preventStart() ? failUnstarted(outcome, cause) : endWhileRunning(outcome, cause, interrupt);
        } finally {
            origin.context.runState.release();
        }
    }

    private boolean endWhileRunning(Outcome outcome, Throwable cause, boolean interrupt) {
        if (isDone()) {
            return false;
        }
        Object task = work;
        boolean hasDependents = hasUsersDependents();
        if (interrupt && hasDependents) {
            // As the first callback, it neither waits for the user's callbacks nor fires if another completer wins.
            onCompletion((value, failure) -> {
                if (failure == cause) {
                    interrupt(outcome, cause);
                    interruptParts(task);
                }
            });
        }
        boolean won = failAndWake(cause);
        if (won) {
            if (interrupt) {
                interrupt(outcome, cause);
                interruptParts(task);
            }
            recordOutcome(outcome, cause, task, hasDependents, true);
        }
        return won;
    }

    private static void interruptParts(@Nullable Object task) {
        if (task instanceof Tasks.Wrapper wrapper) {
            wrapper.interruptParts();
        }
    }

    /** For a task that still runs after someone else has completed its future, as {@code orTimeout} does. */
    public final void interruptIfOutlived() {
        // Read after the future was seen done: if the work is still there, its runner is sure to lose.
        Object task = isDone() ? WORK.getVolatile(this) : null;
        if (task != null) {
            interruptRunner();
            interruptParts(task);
        }
    }

    private boolean tryFail(Outcome outcome, Throwable stored, Throwable cause, @Nullable Object task) {
        boolean hasDependents = hasUsersDependents();
        boolean won = failAndWake(stored);
        if (won) {
            recordOutcome(outcome, cause, task, hasDependents, outcome == Outcome.FAILED);
        }
        return won;
    }

    /**
     * A future with dependents passes its failure on to them. They are counted, since allOf adds one without calling
     * any method that can be overridden.
     */
    private void recordOutcome(
            Outcome outcome, Throwable cause, @Nullable Object task, boolean hasDependents, boolean started) {
        origin.counters.count(outcome);
        onOutcome(outcome, cause, task, hasDependents);
        RecentFailures.Way way = origin.recentFailures().wayOf(outcome, cause, started);
        if (way != null && way.count()) {
            way.describe(origin.nameOf(task), cause);
        }
    }

    /** Called once, by whoever decided the outcome. */
    protected void onOutcome(Outcome outcome, @Nullable Throwable cause, @Nullable Object task, boolean passedOn) {
        if (cause == null) {
            return;
        }
        if (outcome == Outcome.DROPPED || outcome == Outcome.EXPIRED || outcome == Outcome.SHED) {
            Tasks.cancelIfFuture(origin.context.name, task);
        }
        boolean reportedByTask = outcome == Outcome.FAILED && cause instanceof ReportedException;
        if (reportedByTask || (!passedOn && !isCancelled())) {
            reportFailure(outcome, cause, origin.nameOf(task));
        }
    }

    void reportFailure(Outcome outcome, Throwable cause, String taskName) {
        if (outcome == Outcome.FAILED && cause instanceof ReportedException) {
            origin.context.failures.report(origin.describe(taskName), TaskFailure.Kind.THROWN, cause);
        } else {
            trackUnread(taskName, cause);
        }
    }

    /** Called once, when its run has returned or its start has been prevented. */
    protected void cleanUp(@Nullable Runner runner) {}

    /** Takes a job that will not be picked out of whatever queue it is in. */
    void removeFromQueue() {
        Object segment = place;
        place = null;
        origin.unqueue(this, segment instanceof Segment inLane ? inLane : null);
    }

    /** The lane segment that it was put in, for a thread that is about to run it out of turn. */
    public @Nullable Segment segment() {
        return place instanceof Segment segment ? segment : null;
    }

    /** The job that could be run right now to bring this one nearer its end: itself, unless it has to wait. */
    public @Nullable Job<?> nextToRun() {
        return isUnstarted() ? this : null;
    }

    public final boolean isPartOfAny(Set<PoolFuture<?>> futures) {
        for (Owner.Aggregate aggregate = origin.options.aggregate; aggregate != null; aggregate = aggregate.outer()) {
            if (aggregate.future() instanceof PoolFuture<?> future && futures.contains(future)) {
                return true;
            }
        }
        Scope scope = origin.options.scope;
        return scope != null && scope.isAwaitedThrough(futures);
    }

    /** Whether eviction or shedding may end it. */
    public boolean mayBeDropped() {
        return !origin.options.continuation && !origin.options.fork && isUnstarted();
    }

    /** Whether the user holds its future, and so would learn that it failed. */
    public boolean hasVisibleFuture() {
        return true;
    }

    @Override
    public void forEachSource(Consumer<PoolFuture<?>> action) {}

    @Override
    public final boolean cancel(boolean mayInterruptIfRunning) {
        if ((!isDone() && endEarly(Outcome.CANCELLED, new CancellationException(), mayInterruptIfRunning))
                || isCancelled()) {
            return true;
        }
        if (mayInterruptIfRunning && isDone()) {
            interruptIfOutlived();
        }
        return false;
    }

    @Override
    public final boolean completeExceptionally(Throwable failure) {
        return endEarly(Outcome.CANCELLED, Objects.requireNonNull(failure), false);
    }

    @Override
    public final boolean complete(T value) {
        origin.context.runState.hold();
        try {
            if (preventStart()) {
                work = null;
            }
            if (!completeAndWake(value)) {
                return false;
            }
            origin.counters.count(Outcome.CANCELLED);
            onOutcome(Outcome.CANCELLED, null, null, true);
            return true;
        } finally {
            origin.context.runState.release();
        }
    }

    protected void countCompleted(@Nullable Runner runner) {
        if (runner != null) {
            runner.countCompleted();
        } else {
            origin.counters.count(Outcome.COMPLETED);
        }
    }

    /** Whether {@link #runOutOfTurn} would run it now, as far as can be told. */
    public boolean couldRunOn(Runner runner) {
        return true;
    }

    /** Runs it on top of the runner's task, which waits for it. Returns false if it may not start. */
    public boolean runOutOfTurn(Runner runner) {
        // Its entry goes first, so that the queue neither counts it nor keeps it while it runs.
        origin.unqueue(this, segment());
        runner.stack.runNested(this);
        return true;
    }

    /** Runs it as the only task of a thread that was made for it, so that it gets all of that thread's interrupts. */
    public final void runOnOwnThread() {
        TaskStack stack = TaskStack.acquire();
        try {
            stack.offerBottomFrame();
            run(null);
        } finally {
            stack.release();
        }
    }
}
