package io.millrace.internal.task;

import io.millrace.internal.events.Tasks;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The unfinished tasks of one piece of work, which can be waited for and stopped apart from the rest of the pool. A
 * task of a scope is also one of that scope's parent. Any thread may call any method, and no user code runs under the
 * lock.
 *
 * <pre>
 * OPEN             -&gt; DRAINING    it takes only continuations, and periodic tasks end
 * OPEN | DRAINING  -&gt; STOPPED     tasks that wait are taken out, and those that run are interrupted
 * OPEN             -&gt; CANCELLED   a {@code TaskScope}'s tasks are cancelled, and so are those that come later
 * CANCELLED        -&gt; STOPPED     it is closed, and refuses tasks
 * </pre>
 */
public final class Scope {
    public enum State {
        OPEN,
        DRAINING,
        CANCELLED,
        STOPPED
    }

    /** Hears of each task that fails, before that task leaves the scope. */
    public interface FailureHandler {
        void taskFailed(PoolFuture<?> future, Throwable cause);
    }

    private static final int MOST_SOURCES = 64;

    final @Nullable Scope parent;

    // Guarded by this object.
    private final Set<ScopedTask> tasks = new LinkedHashSet<>();

    /** Written under the lock. */
    private volatile @Nullable PoolFuture<?> change;

    private volatile @Nullable FailureHandler failureHandler;

    private volatile State state = State.OPEN;

    /** Set before its timers are listed, and read after one is accepted, so none is missed. */
    private volatile boolean closing;

    public Scope(@Nullable Scope parent) {
        this.parent = parent;
    }

    public void handleFailuresWith(FailureHandler handler) {
        failureHandler = handler;
    }

    /** Its own, or else that of the nearest ancestor with one. */
    public @Nullable FailureHandler failureHandler() {
        return failureHandler != null || parent == null ? failureHandler : parent.failureHandler();
    }

    /** Has the failure of work that is made of several tasks, such as a graph's run, count like that of a task. */
    public void failWith(PoolFuture<?> whole) {
        FailureHandler handler = failureHandler();
        if (handler != null) {
            whole.onCompletion((value, failure) -> {
                if (failure != null && !whole.isCancelled()) {
                    handler.taskFailed(whole, PoolFuture.unwrap(failure));
                }
            });
        }
    }

    /** Whether it is a {@code TaskScope} that has been cancelled or closed, or lies within one. */
    public boolean isCancelled() {
        return (failureHandler != null && state.compareTo(State.CANCELLED) >= 0)
                || (parent != null && parent.isCancelled());
    }

    /**
     * Accepts a job without queueing it, if this is a {@code TaskScope} that is cancelled; the job is then cancelled too. A
     * refusal would reach the submitter in place of the failure that cancelled the scope.
     */
    public boolean acceptToCancel(Job<?> job) {
        boolean accepts = failureHandler != null && state() == State.CANCELLED && !Tasks.hidesItsFuture(job.work);
        if (accepts) {
            job.origin.counters.acceptedUnqueued.increment();
        }
        return accepts;
    }

    /** The latest of the states of this scope and its ancestors. */
    public State state() {
        State outer = parent == null ? State.OPEN : parent.state();
        return outer.compareTo(state) > 0 ? outer : state;
    }

    /** From now on, timers that are not yet due are to be cancelled. */
    public void beginClosing() {
        closing = true;
    }

    boolean isClosing() {
        return closing || (parent != null && parent.isClosing());
    }

    /** Returns false if it takes no more tasks. */
    synchronized boolean add(ScopedTask task, boolean continuation) {
        return (state == State.OPEN || (continuation && state == State.DRAINING && !isEmpty())) && tasks.add(task);
    }

    void remove(ScopedTask task) {
        CompletableFuture<?> waiters;
        synchronized (this) {
            tasks.remove(task);
            waiters = takeChangeIfEmpty();
        }
        signal(waiters);
    }

    void signalIfEmpty() {
        if (change != null) {
            signal(takeChangeIfEmpty());
        }
    }

    public void signalChange() {
        signal(takeChange());
    }

    /** Stricter than {@link #isEmpty}: every task has also told of its outcome. */
    public synchronized boolean allHaveLeft() {
        return tasks.isEmpty();
    }

    /** Whether one of the futures stands for a wait for this scope or an ancestor. */
    boolean isAwaitedThrough(Set<PoolFuture<?>> futures) {
        PoolFuture<?> awaited = change;
        return (awaited != null && futures.contains(awaited)) || (parent != null && parent.isAwaitedThrough(futures));
    }

    /** Tells a waiter that holds a key of a task that has come to wait behind one. */
    public void notifyDependency(PoolFuture<?> job) {
        for (Scope each = this; each != null; each = each.parent) {
            PoolFuture<?> awaited = each.change;
            if (awaited != null) {
                awaited.notifyDependency(job);
            }
        }
    }

    /** Moves it on to a later state, and gives the tasks that are left, oldest first. */
    public List<ScopedTask> moveTo(State next) {
        CompletableFuture<?> waiters;
        List<ScopedTask> left;
        synchronized (this) {
            state = next.compareTo(state) > 0 ? next : state;
            waiters = takeChange();
            left = tasks();
        }
        signal(waiters);
        return left;
    }

    public synchronized List<ScopedTask> tasks() {
        return List.copyOf(tasks);
    }

    /** A task whose callbacks are still running has finished, so that one of those may close the scope. */
    public synchronized boolean isEmpty() {
        for (ScopedTask task : tasks) {
            if (!task.hasFinished()) {
                return false;
            }
        }
        return true;
    }

    /**
     * Gives a future that completes when the scope next becomes empty or changes its state. Recheck the condition after
     * this call.
     */
    public synchronized PoolFuture<?> nextChange(Origin origin, Consumer<Stage<?>> onMade) {
        PoolFuture<?> known = change;
        if (known != null) {
            return known;
        }
        Change made = Stage.observingItself(new Change(origin));
        onMade.accept(made);
        change = made;
        return made;
    }

    /** It shows whoever breaks a deadlock the oldest tasks, up to the first that could start. */
    private final class Change extends Stage<@Nullable Void> {
        Change(Origin origin) {
            super(origin);
        }

        @Override
        public boolean awaitsReturns() {
            return true;
        }

        @Override
        public void forEachSource(Consumer<PoolFuture<?>> action) {
            for (ScopedTask task : oldestTasks()) {
                RichJob<?> job = task.isPeriodic() ? null : task.acceptedJob();
                if (job != null) {
                    action.accept(job);
                    if (job.nextToRun() != null) {
                        return;
                    }
                }
            }
        }
    }

    private synchronized List<ScopedTask> oldestTasks() {
        return tasks.stream().limit(MOST_SOURCES).toList();
    }

    private synchronized @Nullable CompletableFuture<?> takeChangeIfEmpty() {
        return change != null && isEmpty() ? takeChange() : null;
    }

    private synchronized @Nullable CompletableFuture<?> takeChange() {
        CompletableFuture<?> taken = change;
        change = null;
        return taken;
    }

    private static void signal(@Nullable CompletableFuture<?> waiters) {
        if (waiters != null) {
            waiters.complete(null);
        }
    }
}
