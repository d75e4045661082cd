package io.millrace.graph;

import io.millrace.TaskFuture;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One run of a {@link TaskGraph}. It is thread-safe, and is never left open:
 *
 * <ul>
 *   <li>It succeeds when every node has.
 *   <li>A node that throws cancels the nodes that depend on it. The others go on, and when they have ended the run
 *       fails with a {@link NodeFailedException}.
 *   <li>A node that passes its queue or run timeout, or a run that is shed, stops the run, which fails at once with
 *       {@link TimeoutException}.
 *   <li>It is cancelled, and so stopped, if the pool drops it or is stopped.
 * </ul>
 *
 * <p>A stopped run starts no more nodes. A run keeps every node's result for as long as it is reachable.
 */
public final class GraphRun implements Future<Results> {
    private final Plan plan;
    private final Outcomes outcomes;
    private final Execution execution;

    GraphRun(Plan plan, Outcomes outcomes, Execution execution) {
        this.plan = plan;
        this.outcomes = outcomes;
        this.execution = execution;
    }

    /**
     * Gives the run's future, for adding stages. Cancelling or completing it stops the run, but only {@link #cancel}
     * interrupts nodes.
     */
    public TaskFuture<Results> future() {
        return execution.future;
    }

    /** Waits for the run, as {@link TaskFuture#join()} does. */
    public Results join() {
        return execution.future.join();
    }

    @Override
    public Results get() throws InterruptedException, ExecutionException {
        return execution.future.get();
    }

    @Override
    public Results get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        return execution.future.get(timeout, unit);
    }

    /**
     * Stops the run: no more nodes start.
     *
     * @param interrupt whether to interrupt the nodes that are running, even if the run was stopped before
     * @return whether the run is now cancelled
     */
    @Override
    public boolean cancel(boolean interrupt) {
        return execution.cancel(interrupt);
    }

    @Override
    public boolean isCancelled() {
        return execution.future.isCancelled();
    }

    @Override
    public boolean isDone() {
        return execution.future.isDone();
    }

    /** {@return where a node stands now} */
    public NodeState stateOf(Node<?> node) {
        int index = plan.indexOf(node);
        // In this order: a node that still waits after the run was seen stopped will never start.
        boolean stopped = isDone();
        NodeState state = outcomes.state(index);
        return stopped && state == NodeState.WAITING ? NodeState.CANCELLED : state;
    }

    /**
     * Gives the result of a node that has succeeded, whatever became of the run. It does not wait.
     *
     * @throws IllegalStateException if the node has not succeeded; if it failed, that is the cause
     */
    public <T extends @Nullable Object> T resultOf(Node<T> node) {
        NodeState state = stateOf(node);
        if (state != NodeState.SUCCEEDED) {
            throw new IllegalStateException(
                    "Node " + node + " has no result: it is " + state, outcomes.failure(node.index));
        }
        return outcomes.value(node);
    }

    /** {@return the failures so far, in the order in which their nodes were added} */
    public List<NodeFailedException> failures() {
        execution.markFailureRead();
        return IntStream.range(0, plan.nodes.length)
                .mapToObj(outcomes::failure)
                .filter(Objects::nonNull)
                .toList();
    }

    /** {@return when a node ran; empty unless the run is {@linkplain PreparedRun#timed() timed} and it has ended} */
    public Optional<NodeTiming> timingOf(Node<?> node) {
        return Optional.ofNullable(outcomes.timing(plan.indexOf(node)));
    }

    /** {@return the graph as a Mermaid flowchart, with each node's state now, and its timing if it has one} */
    public String toMermaid() {
        return Diagram.MERMAID.draw(plan, this);
    }

    /** {@return the same as {@link #toMermaid()}, in Graphviz's DOT language} */
    public String toDot() {
        return Diagram.DOT.draw(plan, this);
    }

    @Override
    public String toString() {
        String state = "succeeded";
        if (!isDone()) {
            state = "running";
        } else if (isCancelled()) {
            state = "cancelled";
        } else if (execution.future.isCompletedExceptionally()) {
            state = "failed";
        }
        return "GraphRun[" + Labels.quoted(plan.name) + ", " + state + "]";
    }
}
