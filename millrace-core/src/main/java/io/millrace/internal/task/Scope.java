package io.millrace.internal.task;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The unfinished tasks of one piece of work, which can be waited for and stopped apart from the rest of the pool. A
 * task of a scope is also one of that scope's parent. Any thread may call any method, and no user code runs under the
 * lock.
 *
 * <pre>
 * OPEN             -&gt; DRAINING   it takes only continuations, and periodic tasks end
 * OPEN | DRAINING  -&gt; STOPPED    tasks that wait are taken out, and those that run are interrupted
 * </pre>
 */
public final class Scope {
    public enum State {
        OPEN,
        DRAINING,
        STOPPED
    }

    final @Nullable Scope parent;

    // Guarded by this object.
    private final Set<ScopedTask> tasks = new LinkedHashSet<>();
    private @Nullable CompletableFuture<?> change;

    private volatile State state = State.OPEN;

    public Scope(@Nullable Scope parent) {
        this.parent = parent;
    }

    /** The latest of the states of this scope and its ancestors. */
    public State state() {
        State outer = parent == null ? State.OPEN : parent.state();
        return outer.compareTo(state) > 0 ? outer : state;
    }

    /** Returns false if it takes no more tasks. */
    synchronized boolean add(ScopedTask task, boolean continuation) {
        return (state == State.OPEN || (continuation && state == State.DRAINING && !isEmpty())) && tasks.add(task);
    }

    void remove(ScopedTask task) {
        CompletableFuture<?> waiters;
        synchronized (this) {
            waiters = tasks.remove(task) && change != null && isEmpty() ? takeChange() : null;
        }
        signal(waiters);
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
    public synchronized CompletableFuture<?> nextChange(Origin origin) {
        if (change == null) {
            change = origin.newFuture();
        }
        return change;
    }

    private @Nullable CompletableFuture<?> takeChange() {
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
