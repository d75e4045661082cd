package io.millrace.graph;

import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskRejectedException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.jspecify.annotations.Nullable;

/**
 * Drives one run. Whichever thread ends a node's last dependency submits the node, or passes its cancellation on. So a
 * node ends only after all its ancestors, and the run is over when the nodes without dependents have ended.
 *
 * <p>The run is stopped once its future is done, whoever did that: a caller, or the pool when it drops, expires or
 * hands back a node. Nodes look at the future before they start. No callback is put on it, since the pool would take
 * that for a reader of its failure.
 *
 * <p>A node writes its state and then reads the future; {@link #cancel} writes the future and then reads the states.
 * So a node either never starts or is seen running.
 */
final class Execution {
    private static final int MAX_SUPPRESSED = 16;

    /** What an attempt of a node gives when it finds the run stopped. */
    private static final Object STOPPED = new Object();

    final TaskFuture<Results> future;

    private final Plan plan;
    private final Outcomes outcomes;
    private final Submitter continuations;

    /** How many of each node's dependencies have ended. Not kept for a node that has only one. */
    private final AtomicIntegerArray arrived;

    private final AtomicInteger openSinks;

    /** The earliest failures. Guarded by this object. */
    private final List<NodeFailedException> failures = new ArrayList<>();

    /** Holds the first failure until the run's future does, so that the pool reports it if the run is stopped first. */
    private volatile @Nullable TaskFuture<?> undelivered;

    private Execution(Plan plan, Outcomes outcomes, Submitter submitter) {
        this.plan = plan;
        this.outcomes = outcomes;
        future = submitter.newFuture();
        continuations = submitter.asPartOf(future).asContinuation();
        arrived = new AtomicIntegerArray(plan.hasJoins ? plan.nodes.length : 0);
        openSinks = new AtomicInteger(plan.sinks);
    }

    static Execution start(Plan plan, Outcomes outcomes, Submitter submitter) {
        Execution execution = new Execution(plan, outcomes, submitter);
        try {
            execution.admit(submitter.asPartOf(execution.future));
        } catch (RuntimeException | Error e) {
            execution.future.cancel(false);
            throw e;
        }
        return execution;
    }

    boolean cancel(boolean interrupt) {
        boolean cancelled = future.cancel(false);
        if (interrupt && future.isDone()) {
            outcomes.interruptRunning();
        }
        return cancelled;
    }

    /** Notes that a caller has been given the first failure. */
    @SuppressWarnings("FutureReturnValueIgnored") // Adding the stage is what marks the failure as read.
    void markFailureRead() {
        TaskFuture<?> holder = undelivered;
        if (holder != null) {
            holder.handle((result, failure) -> true);
        }
    }

    private void admit(Submitter parts) {
        if (plan.roots.length == 0) {
            parts.execute(this::finish);
        } else {
            new NodeTask(plan.roots[0]).submitTo(parts);
        }
    }

    private void submitOtherRoots() {
        for (int i = 1; i < plan.roots.length && !future.isDone(); i++) {
            if (!submit(plan.roots[i])) {
                passOn(plan.roots[i], false);
            }
        }
    }

    /** Returns false if the node has failed for want of a task, and its end is yet to be passed on. */
    private boolean submit(int index) {
        try {
            new NodeTask(index).submitTo(continuations);
            return true;
        } catch (RuntimeException | Error e) {
            if (e instanceof TaskRejectedException refusal
                    && refusal.reason() == TaskRejectedException.Reason.SHUT_DOWN) {
                future.cancel(false);
                return true;
            }
            fail(index, e);
            return false;
        }
    }

    /** Tells a node's dependents that it has ended, and theirs if that ends them too. A loop, since chains are long. */
    private void passOn(int ended, boolean succeeded) {
        Deque<Integer> unsuccessful = null;
        int index = ended;
        boolean cancels = !succeeded;
        while (true) {
            int from = plan.dependents.first(index);
            int to = plan.dependents.first(index + 1);
            if (from == to && openSinks.decrementAndGet() == 0) {
                finish();
            }
            for (int edge = from; edge < to && !future.isDone(); edge++) {
                int dependent = plan.dependents.target(edge);
                if (cancels) {
                    outcomes.cancel(dependent);
                }
                if (arrivesLast(dependent)
                        && (outcomes.state(dependent) == NodeState.CANCELLED || !submit(dependent))) {
                    if (unsuccessful == null) {
                        unsuccessful = new ArrayDeque<>();
                    }
                    unsuccessful.push(dependent);
                }
            }
            if (unsuccessful == null || unsuccessful.isEmpty()) {
                return;
            }
            index = unsuccessful.pop();
            cancels = true;
        }
    }

    private boolean arrivesLast(int index) {
        int expected = plan.waitsFor[index];
        return expected == 1 || arrived.incrementAndGet(index) == expected;
    }

    private void fail(int index, Throwable cause) {
        NodeFailedException failure = new NodeFailedException(plan.name, plan.nodes[index].name(), cause);
        synchronized (this) {
            // What a node throws once the run is stopped is most likely its answer to the interrupt.
            if (failures.size() <= MAX_SUPPRESSED && !future.isDone()) {
                if (failures.isEmpty()) {
                    TaskFuture<?> holder = continuations.newFuture();
                    holder.completeExceptionally(failure);
                    undelivered = holder;
                } else {
                    failures.get(0).addSuppressed(failure);
                }
                failures.add(failure);
            }
        }
        outcomes.fail(index, failure);
    }

    private void finish() {
        if (undelivered == null) {
            future.complete(outcomes);
        } else if (!future.isDone()) {
            markFailureRead();
            future.completeExceptionally(firstFailure());
        }
    }

    private synchronized NodeFailedException firstFailure() {
        return failures.get(0);
    }

    /** A node with a {@code Retry}. The pool must see each failure, and only the task's future knows which is the last. */
    private final class RetriedNode implements Callable<@Nullable Object> {
        private final NodeTask node;
        private final int index;
        private volatile boolean begun;
        private volatile @Nullable Throwable lastThrown;

        RetriedNode(NodeTask node) {
            this.node = node;
            index = node.index;
        }

        TaskFuture<?> submitTo(Submitter view) {
            TaskFuture<@Nullable Object> submitted = view.submit(this);
            CompletableFuture<?> unused = submitted.handle(this::end);
            return submitted;
        }

        @Override
        public @Nullable Object call() throws Exception {
            if (!begun && !future.isDone()) {
                begun = true;
                if (index == plan.roots[0]) {
                    submitOtherRoots();
                }
                outcomes.begin(index, node);
                outcomes.recordStart(index);
            }
            if (future.isDone()) {
                return STOPPED;
            }
            try {
                return plan.nodes[index].compute(outcomes);
            } catch (Throwable thrown) {
                lastThrown = thrown;
                throw thrown;
            }
        }

        private boolean end(@Nullable Object value, @Nullable Throwable failure) {
            Throwable thrown = lastThrown;
            boolean succeeded = failure == null && value != STOPPED;
            outcomes.recordEnd(index);
            if (succeeded) {
                outcomes.succeed(index, value);
            } else if (thrown != null && failure != null && (failure == thrown || failure.getCause() == thrown)) {
                fail(index, thrown);
            } else {
                outcomes.cancel(
                        index); // The run has been stopped, or the pool is about to end it as it ended this task.
                return false;
            }
            if (!future.isDone()) {
                passOn(index, succeeded);
            }
            return succeeded;
        }
    }

    /** The task of one node. It is interrupted through its own future, so that no task on the same stack is. */
    private final class NodeTask implements Runnable, Outcomes.Runner {
        private final int index;

        // It may start before its future is known. Whoever writes one of these then reads the other.
        private volatile @Nullable TaskFuture<?> task;
        private volatile boolean interrupted;

        NodeTask(int index) {
            this.index = index;
        }

        void submitTo(Submitter submitter) {
            Submitter view = plan.viewFor(index, submitter);
            TaskFuture<?> submitted =
                    view.retry().isPresent() ? new RetriedNode(this).submitTo(view) : view.submit(this);
            task = submitted;
            if (interrupted) {
                submitted.cancel(true);
            }
        }

        @Override
        public void run() {
            if (future.isDone()) {
                return;
            }
            if (index == plan.roots[0]) {
                submitOtherRoots();
            }
            outcomes.begin(index, this);
            boolean succeeded = false;
            if (future.isDone()) {
                outcomes.cancel(index);
            } else {
                succeeded = compute();
            }
            if (!future.isDone()) {
                passOn(index, succeeded);
            }
        }

        private boolean compute() {
            outcomes.recordStart(index);
            Object value;
            try {
                value = plan.nodes[index].compute(outcomes);
            } catch (Throwable thrown) {
                outcomes.recordEnd(index);
                fail(index, thrown);
                return false;
            }
            outcomes.recordEnd(index);
            outcomes.succeed(index, value);
            return true;
        }

        @Override
        public void interrupt() {
            interrupted = true;
            TaskFuture<?> submitted = task;
            if (submitted != null) {
                submitted.cancel(true);
            }
        }

        @Override
        public String toString() {
            return "node " + plan.nodes[index] + " of graph " + Labels.quoted(plan.name);
        }
    }
}
