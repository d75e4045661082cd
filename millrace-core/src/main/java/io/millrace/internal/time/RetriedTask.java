package io.millrace.internal.time;

import static java.util.Objects.requireNonNull;

import io.millrace.Retry;
import io.millrace.internal.admission.Route;
import io.millrace.internal.events.CapturedContext;
import io.millrace.internal.events.Failures;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.group.Group;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Log;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.support.PoolCancellation;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.task.RichJob;
import io.millrace.internal.task.Scope;
import io.millrace.internal.task.Stage;
import io.millrace.internal.task.TaskStack;
import io.millrace.internal.worker.Worker;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The future of a task with a {@link Retry}. Each attempt is a job of its own, which is queued, timed and counted like
 * any other. The first also stands for the whole task: it keeps the key, and its owner and scope hear only of the end.
 *
 * <p>An attempt gets an outcome and is cleaned up, in either order and perhaps on two threads. Whichever comes second
 * sets the timer of the next, so attempts never overlap, even after a run timeout.
 *
 * <p>Whoever stops the task writes that and then reads {@code current}; a new attempt does the reverse.
 */
public final class RetriedTask<T extends @Nullable Object> extends Stage<T> implements RichJob.Attempts {
    private static final int MOST_SUPPRESSED = 100;

    /** So that attempts with next to no back-off cannot keep a closing pool open. */
    private static final long SHORTEST_COUNTED_NANOS = 10_000_000;

    private static final long LONGEST_BUDGET_WAIT_NANOS = 10_000_000_000L;

    private final Retry retry;
    private final RichJob<T> first;
    private final boolean callable;
    private final String name;

    private volatile RichJob<T> current;
    private volatile boolean stopped;
    private volatile boolean interrupts;

    // Each attempt's end happens-before the next attempt, so these need no lock.
    private @Nullable Object work;
    private @Nullable CapturedContext captured;
    private @Nullable Runnable releaseKey;
    private List<Throwable> earlierFailures = List.of();
    private @Nullable Throwable lastFailure;
    private Outcome lastOutcome = Outcome.FAILED;
    private int failures;
    private boolean awaitsBudget;
    private long waitedForBudget;

    // Also read just after the next attempt's timer is set.
    private volatile long backOff;
    private volatile long waitedWhileClosing;

    // Guarded by this object.
    private boolean inBudget;
    private boolean leftBudget;
    private Verdict verdict = Verdict.NONE;
    private boolean cleanedUp;

    /** What follows the current attempt. */
    private enum Verdict {
        NONE,
        RETRY,
        END
    }

    private RetriedTask(Retry retry, RichJob<T> first, boolean callable, @Nullable CapturedContext captured) {
        super(first.origin);
        this.retry = retry;
        this.first = first;
        this.callable = callable;
        this.captured = captured;
        work = first.work;
        name = origin.nameOf(work);
        current = first;
    }

    /** Makes a new job the first attempt of a task. */
    public static <T extends @Nullable Object> void begin(
            Retry retry, RichJob<T> first, boolean callable, boolean detached, @Nullable CapturedContext captured) {
        RetriedTask<T> task = observingItself(new RetriedTask<>(retry, first, callable, captured));
        if (detached) {
            task.markRead(); // Its failure is reported when it happens.
        }
        first.attemptOf(task);
    }

    @Override
    public PoolFuture<?> future() {
        return this;
    }

    @Override
    public RichJob<?> current() {
        return current;
    }

    @Override
    public <R extends @Nullable Object> R call(RichJob<?> attempt, Callable<R> run) throws Exception {
        if (attempt == first) {
            origin.retryBudget().countFirstAttempt();
            releaseKey = first.keepKey(); // Now, since a run timeout is decided on another thread.
            return run.call();
        }
        if (!origin.hasKey()) {
            return run.call();
        }
        Worker worker = Worker.current(origin.context);
        return worker != null ? callHoldingKey(worker, run) : callHoldingKey(run);
    }

    private <R extends @Nullable Object> R callHoldingKey(Callable<R> run) throws Exception {
        TaskStack stack = TaskStack.acquire();
        Job<?> outer = stack.swapKeyedJob(first);
        try {
            return run.call();
        } finally {
            Job<?> unused = stack.swapKeyedJob(outer);
            stack.release();
        }
    }

    private <R extends @Nullable Object> R callHoldingKey(Worker worker, Callable<R> run) throws Exception {
        Job<?> outer = worker.keyedJob;
        worker.setKeyedJob(first);
        try {
            return run.call();
        } finally {
            worker.setKeyedJob(outer);
        }
    }

    @Override
    public void attemptEnded(Outcome outcome, @Nullable Throwable cause, boolean begun) {
        boolean again = begun && cause != null && !outcome.cancels() && deservesRetry(cause);
        if (again) {
            remember(cause);
            lastOutcome = outcome;
        }
        boolean second;
        synchronized (this) {
            verdict = again ? Verdict.RETRY : Verdict.END;
            second = cleanedUp;
        }
        if (again) {
            if (second) {
                tryAgain();
            }
        } else if (outcome == Outcome.CANCELLED
                && !begun
                && lastFailure != null
                && (stopped || timers().shutdown.isClosing())) {
            end(lastOutcome, lastFailure, second); // Nobody cancelled the task; it only gets no more attempts.
        } else {
            end(outcome, cause, second);
        }
    }

    @Override
    public void attemptCleanedUp() {
        Verdict known;
        synchronized (this) {
            cleanedUp = true;
            known = verdict;
        }
        if (known == Verdict.RETRY) {
            tryAgain();
        } else if (known == Verdict.END) {
            first.taskCleanedUp();
            releaseKey();
        }
    }

    /** Counts an attempt that has failed or been skipped, and returns whether another may follow. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // One attempt at a time.
    private boolean useAttempt() {
        waitedWhileClosing += timers().shutdown.isClosing() ? Math.max(backOff, SHORTEST_COUNTED_NANOS) : 0;
        backOff = LiveSettings.nanos(retry.delayAfter(++failures));
        return failures < retry.attempts() && !mustStop();
    }

    private boolean deservesRetry(Throwable thrown) {
        if (!useAttempt() || !isRetried(retry, thrown)) {
            return false;
        }
        Group group = ((Route) origin).group();
        if (group != null) {
            group.attemptFailed(tenant(), backOff);
        }
        waitedForBudget = 0;
        awaitsBudget = !isWithinBudget();
        return !awaitsBudget || mayWaitForBudget(true);
    }

    /** Asks the user's condition. What that throws is kept with the failure, which is then not retried. */
    public static boolean isRetried(Retry retry, Throwable thrown) {
        Throwable failure = Failures.causeOf(thrown);
        try {
            return retry.condition().test(failure);
        } catch (Throwable broken) {
            suppress(broken, failure);
            return false;
        }
    }

    private synchronized boolean isWithinBudget() {
        if (!retry.hasBudget() || leftBudget) {
            return true;
        }
        if (!inBudget) {
            origin.retryBudget().enter(tenant());
            inBudget = true;
        }
        return origin.retryBudget().tryRetry(tenant(), origin.alarms().now());
    }

    private @Nullable Integer tenant() {
        return origin.tenantHash().isPresent() ? origin.tenantHash().getAsInt() : null;
    }

    private synchronized void leaveBudget(boolean succeeded) {
        leftBudget = true;
        if (inBudget) {
            origin.retryBudget().leave(tenant(), succeeded);
        }
    }

    /** Counts one more back-off against the wait for the budget, or else logs that the task gives up. */
    private boolean mayWaitForBudget(boolean hasAttempts) {
        waitedForBudget += Math.max(SHORTEST_COUNTED_NANOS, Math.min(backOff, LONGEST_BUDGET_WAIT_NANOS + 1));
        if (hasAttempts && waitedForBudget <= LONGEST_BUDGET_WAIT_NANOS) {
            return true;
        }
        if (origin.retryBudget().shouldWarn(origin.alarms().now())) {
            String what =
                    "task " + Text.quote(name) + " is not retried: so many tasks fail that the retry budget is spent";
            timers().runCallback(() -> Log.write(Level.WARNING, origin.context.name, what, null));
        }
        return false;
    }

    /**
     * For the timer thread, once a back-off is over: how much longer the attempt must wait, or a negative time if it need not.
     * An attempt that the budget refuses is skipped, so that the task outlasts a short outage and adds no load to it.
     */
    private long furtherWait() {
        awaitsBudget = awaitsBudget && !isWithinBudget();
        if (!awaitsBudget) {
            return -1;
        }
        if (!stopped) {
            if (mayWaitForBudget(useAttempt())) {
                return backOff;
            }
            stopped = true;
        }
        timers().runCallback(this::stop); // That runs callbacks, and takes the timer out of the wheel.
        return TimerShutdown.RETRY_GRACE_NANOS;
    }

    private boolean mustStop() {
        Scope scope = origin.options.scope;
        return stopped
                || isDone()
                || (scope != null && scope.state().compareTo(Scope.State.DRAINING) > 0)
                || !origin.context.runState.accepts(true)
                || (timers().shutdown.isClosing() && backOff > TimerShutdown.RETRY_GRACE_NANOS - waitedWhileClosing);
    }

    private void remember(@Nullable Throwable failure) {
        if (lastFailure != null && earlierFailures.size() < MOST_SUPPRESSED) {
            earlierFailures = earlierFailures.isEmpty() ? new ArrayList<>() : earlierFailures;
            earlierFailures.add(lastFailure);
        }
        lastFailure = failure;
    }

    private void tryAgain() {
        synchronized (this) {
            verdict = Verdict.NONE;
            cleanedUp = false;
        }
        origin.context.runState.hold(); // An overflow handler may have run the attempt on any thread.
        try {
            if (mustStop() || !setTimer()) {
                end(lastOutcome, lastFailure, true);
            } else if (isDone()) {
                current.cancel(interrupts);
            } else if (mustStop() && origin.context.runState.accepts(true)) {
                stop(); // A pool that has stopped hands the attempt back.
            }
        } finally {
            origin.context.runState.release();
        }
    }

    private boolean setTimer() {
        Timers timers = timers();
        try {
            Route route = ((Route) origin).forRetries();
            RichJob<T> attempt = route.newRichJob(requireNonNull(work), callable, !first.hasVisibleFuture(), captured);
            attempt.laterAttemptOf(first);
            RetryTimer timer = new RetryTimer(route, attempt, this::furtherWait);

            synchronized (timers.lock) {
                if (timers.addTask(timer, timers.now() + backOff, true) != null) {
                    return false;
                }
                current = attempt;
                return true;
            }
        } catch (OutOfMemoryError noThread) {
            suppress(noThread, requireNonNull(lastFailure));
            return false;
        }
    }

    private Timers timers() {
        return (Timers) origin.alarms();
    }

    /** @param over whether the last attempt has been cleaned up, which is otherwise still to come */
    @SuppressWarnings("NullAway") // A null result is the task's own.
    private void end(Outcome outcome, @Nullable Throwable cause, boolean over) {
        Object task = work;
        work = null;
        captured = null;
        try {
            leaveBudget(outcome == Outcome.COMPLETED);
            if (over) {
                first.taskCleanedUp(); // Before the callbacks, one of which may close its scope.
            }
            boolean won = cause == null ? completeAndWake(current.getNow(null)) : fail(outcome, cause);
            if (first.taskEnded(won ? outcome : Outcome.CANCELLED, won ? cause : peekFailure(), task)) {
                markRead();
            }
        } finally {
            if (over) {
                releaseKey();
            }
        }
    }

    private boolean fail(Outcome outcome, Throwable cause) {
        remember(null);
        for (Throwable earlier : earlierFailures) {
            suppress(Failures.causeOf(earlier), Failures.causeOf(cause));
        }
        earlierFailures = List.of();
        return failAndWake(outcome == Outcome.FAILED ? asThrown(cause) : cause);
    }

    /** Attempts may throw the same object again and again. */
    private static void suppress(Throwable earlier, Throwable last) {
        Throwable[] known = last.getSuppressed();
        if (earlier != last
                && known.length <= MOST_SUPPRESSED
                && !Arrays.asList(known).contains(earlier)) {
            last.addSuppressed(earlier);
        }
    }

    private void releaseKey() {
        if (releaseKey != null) {
            releaseKey.run();
        }
    }

    @Override
    public void stop() {
        stopped = true;
        RichJob<T> attempt = current;
        if (attempt != first) {
            attempt.endIfUnstarted(Outcome.CANCELLED, new PoolCancellation("It gets no more attempts"));
        }
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        if (mayInterruptIfRunning) {
            interrupts = true;
        }
        if (!isDone() && completeExceptionally(new CancellationException())) {
            return true;
        }
        if (mayInterruptIfRunning && !isCancelled()) {
            current.interruptIfOutlived(); // It may still run, after orTimeout for one.
        }
        return isCancelled();
    }

    @Override
    public boolean complete(T value) {
        return endedByCaller(() -> super.complete(value));
    }

    @Override
    public boolean completeExceptionally(Throwable failure) {
        requireNonNull(failure);
        return endedByCaller(() -> super.completeExceptionally(failure));
    }

    private boolean endedByCaller(BooleanSupplier completion) {
        if (isDone()) {
            return false;
        }
        // As the first callback, it does not wait for the user's callbacks.
        onCompletion((value, failure) -> current.cancel(interrupts && isCancelled()));
        return completion.getAsBoolean();
    }

    @Override
    public void forEachSource(Consumer<PoolFuture<?>> action) {
        action.accept(current);
    }

    /** An attempt that has timed out must return before the next can begin. */
    @Override
    public boolean awaitsReturns() {
        return true;
    }

    @Override
    protected String taskName() {
        return name;
    }
}
