package io.millrace.internal.pool;

import static java.util.Objects.requireNonNull;

import io.millrace.Submitter;
import io.millrace.TaskGroup;
import io.millrace.TaskScope;
import io.millrace.internal.events.Failures;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.join.FutureWait;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.task.Scope;
import io.millrace.internal.task.ScopedTask;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The {@link TaskScope} that users hold: a view whose tasks join a {@link Scope}, which is cancelled when one fails.
 *
 * <p>It can have two parents: the scope whose view opened it, and the scope of the task that did. Each cancels and closes
 * it with itself. A failure is recorded before its task leaves the scope, so a join that finds no task has missed none.
 */
final class StructuredScope extends View implements TaskScope, Scope.FailureHandler {
    private static final int MOST_FAILURES = 16;

    private final Scope scope;
    private final ScopeControl control;
    private final Object lock = new Object();

    // Guarded by the lock.
    private final Set<StructuredScope> children = new LinkedHashSet<>();
    private final List<StructuredScope> parents = new ArrayList<>(0);
    private final List<Failure> failures = new ArrayList<>(0);
    private boolean cancelling;

    /** Whether the futures of its tasks have all been cancelled, which a join waits for. */
    private volatile boolean cancelled;

    private record Failure(PoolFuture<?> future, Throwable cause) {}

    private StructuredScope(View from, Scope scope) {
        super(from.engine, from.options.inScope(scope), from.key, from.tenant, from.group());
        this.scope = scope;
        control = new ScopeControl(engine, scope);
    }

    static TaskScope open(View from) {
        Scope outer = from.options.scope;
        StructuredScope opened = new StructuredScope(from, new Scope(outer));
        opened.scope.handleFailuresWith(opened);
        opened.becomeChildOf(outer);
        opened.becomeChildOf(ScopedTask.scopeOfCurrentTask());
        return opened;
    }

    private void becomeChildOf(@Nullable Scope outer) {
        if (outer != null && outer.failureHandler() instanceof StructuredScope parent) {
            synchronized (lock) {
                parents.add(parent);
            }
            if (parent.adopt(this)) {
                cancel();
            }
        }
    }

    /** Returns whether the child has come too late to be cancelled with this scope. */
    private boolean adopt(StructuredScope child) {
        synchronized (lock) {
            children.add(child);
            return cancelling;
        }
    }

    private List<StructuredScope> children() {
        synchronized (lock) {
            return List.copyOf(children);
        }
    }

    @Override
    public void taskFailed(PoolFuture<?> future, Throwable cause) {
        synchronized (lock) {
            // One that is neither an echo of the cancellation nor kept here is reported, if nobody reads it.
            if (cancelling && (cause instanceof CancellationException || cause instanceof InterruptedException)) {
                future.markRead();
            } else if (failures.isEmpty() ? !cancelling : failures.size() < MOST_FAILURES) {
                failures.add(new Failure(future, Failures.causeOf(cause)));
            }
        }
        cancel();
    }

    @Override
    public Submitter in(TaskGroup group) {
        if (!(requireNonNull(group, "group") instanceof GroupView own) || own.engine != engine) {
            throw new IllegalArgumentException(
                    "Group " + Text.quote(group.name()) + " is not of pool " + Text.quote(context.name));
        }
        return new View(engine, options, key, tenant, own.group());
    }

    @Override
    public void cancel() {
        synchronized (lock) {
            if (cancelling) {
                return;
            }
            cancelling = true;
        }
        try {
            List<ScopedTask> left = scope.moveTo(Scope.State.CANCELLED);

            // Newest first, and those that wait first, or a freed key or worker would start the next.
            for (int i = left.size() - 1; i >= 0; i--) {
                left.get(i).cancelIfWaiting();
            }
            left.forEach(ScopedTask::cancel);
            children().forEach(StructuredScope::cancel);
            if (!left.isEmpty()) {
                engine.queues.wakeRoomWaiters();
            }
        } finally {
            cancelled = true;
            scope.signalChange();
        }
    }

    @Override
    public void join() throws InterruptedException, ExecutionException {
        boolean unused = await(LiveSettings.FOREVER);
        throwUnlessSuccessful();
    }

    @Override
    public void join(Duration timeout) throws InterruptedException, ExecutionException, TimeoutException {
        if (!await(Invocations.timeLimit(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS))) {
            cancel();
            throwFirstFailure();
            throw new TimeoutException("A scope of pool " + Text.quote(context.name) + " did not finish within "
                    + Math.max(0, TimeUnit.MILLISECONDS.convert(timeout)) + " ms, and is cancelled");
        }
        throwUnlessSuccessful();
    }

    /** Returns false if the time ran out. */
    private boolean await(long nanos) throws InterruptedException {
        if (scope.state() == Scope.State.STOPPED) {
            throw new IllegalStateException("join was called on a scope that is closed");
        }
        if (waitsForCurrentThread()) {
            throw new IllegalStateException("join was called by a task of the scope, which would wait for itself");
        }
        long began = System.nanoTime();
        while (!isSettled()) {
            PoolFuture<?> change = control.nextChange();
            long left = nanos - (System.nanoTime() - began);
            if (isSettled()) {
                break;
            } else if (change.isCancelled()) {
                cancel(); // The pool has terminated without its tasks.
                break;
            } else if (left <= 0) {
                return false;
            } else if (nanos != LiveSettings.FOREVER) {
                FutureWait.await(change, left, false);
            } else if (!FutureWait.await(change, true, false)) {
                throw new InterruptedException();
            }
        }
        return true;
    }

    private boolean isSettled() {
        return cancelled || scope.allHaveLeft();
    }

    private boolean waitsForCurrentThread() {
        return control.runsOnCurrentThread() || children().stream().anyMatch(StructuredScope::waitsForCurrentThread);
    }

    private void throwUnlessSuccessful() throws ExecutionException {
        boolean stopped = scope.isCancelled(); // Read first, since a failure is recorded before it cancels.
        throwFirstFailure();
        if (stopped) {
            throw new CancellationException("The scope was cancelled");
        }
    }

    private void throwFirstFailure() throws ExecutionException {
        List<Failure> seen;
        synchronized (lock) {
            seen = List.copyOf(failures);
        }
        if (!seen.isEmpty()) {
            ExecutionException thrown = new ExecutionException(seen.get(0).cause());
            seen.stream().skip(1).map(Failure::cause).forEach(thrown::addSuppressed);
            seen.forEach(failure -> failure.future().markRead());
            throw thrown;
        }
    }

    @Override
    public void close() {
        cancel();
        boolean waits = !waitsForCurrentThread();
        if (waits) {
            control.awaitTerminationUninterruptibly(why -> {}); // Its tasks are cancelled already.
            children().forEach(StructuredScope::close);
            leaveParents();
        }
        scope.moveTo(Scope.State.STOPPED);
    }

    private void leaveParents() {
        List<StructuredScope> former;
        synchronized (lock) {
            former = List.copyOf(parents);
            parents.clear();
        }
        for (StructuredScope parent : former) {
            synchronized (parent.lock) {
                parent.children.remove(this);
            }
        }
    }

    @Override
    public String toString() {
        String state = scope.state() == Scope.State.STOPPED ? "closed" : scope.isCancelled() ? "cancelled" : "open";
        return "TaskScope[" + Text.quote(context.name) + ", " + state + "]";
    }
}
