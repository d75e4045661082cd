package io.millrace.graph;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What has become of each node in one run. Any thread may read; only the thread whose turn it is writes a node.
 *
 * <pre>
 * WAITING --> RUNNING --> SUCCEEDED or FAILED
 * WAITING --> FAILED      the pool refused it
 * WAITING --> CANCELLED   a dependency failed or was cancelled
 * RUNNING --> CANCELLED   it found the run stopped before its work began
 * </pre>
 */
final class Outcomes implements Results {
    /** The task that runs a node. The type is not public, so no result can be taken for one. */
    interface Runner {
        void interrupt();
    }

    private static final VarHandle STATE = MethodHandles.arrayElementVarHandle(byte[].class);
    private static final NodeState[] STATES = NodeState.values();

    private final Plan plan;
    private final byte[] states;

    /** A node's result, its {@link NodeFailedException}, or while it runs its {@link Runner}. Published by its state. */
    private final @Nullable Object[] values;

    /** Each node's start and end, from {@code origin}. Zero means not recorded. */
    private final long @Nullable [] times;

    private final long origin;

    Outcomes(Plan plan, boolean timed) {
        this.plan = plan;
        states = new byte[plan.nodes.length];
        values = new Object[plan.nodes.length];
        times = timed ? new long[2 * plan.nodes.length] : null;
        origin = timed ? System.nanoTime() : 0;
    }

    NodeState state(int index) {
        return STATES[(byte) STATE.getVolatile(states, index)];
    }

    void begin(int index, Runner runner) {
        values[index] = runner;
        setState(index, NodeState.RUNNING);
    }

    void succeed(int index, @Nullable Object value) {
        values[index] = value;
        setState(index, NodeState.SUCCEEDED);
    }

    void fail(int index, NodeFailedException failure) {
        values[index] = failure;
        setState(index, NodeState.FAILED);
    }

    void cancel(int index) {
        values[index] = null;
        setState(index, NodeState.CANCELLED);
    }

    void interruptRunning() {
        for (int i = 0; i < values.length; i++) {
            if (state(i) == NodeState.RUNNING && values[i] instanceof Runner runner) {
                runner.interrupt();
            }
        }
    }

    void recordStart(int index) {
        record(2 * index);
    }

    void recordEnd(int index) {
        record(2 * index + 1);
    }

    /** Gives the result of a node that is known to have succeeded. */
    @SuppressWarnings({"unchecked", "NullAway"}) // The node's own work made the value, so it is a T, null or not.
    <T extends @Nullable Object> T value(Node<T> node) {
        return (T) values[node.index];
    }

    @Nullable
    NodeFailedException failure(int index) {
        return state(index) == NodeState.FAILED ? (NodeFailedException) values[index] : null;
    }

    @Nullable
    NodeTiming timing(int index) {
        NodeState state = state(index);
        if (times == null || (state != NodeState.SUCCEEDED && state != NodeState.FAILED) || times[2 * index] == 0) {
            return null;
        }
        long start = times[2 * index];
        return new NodeTiming(Duration.ofNanos(start), Duration.ofNanos(times[2 * index + 1] - start));
    }

    /** Serves as the result of a run in which every node succeeded. */
    @Override
    public <T extends @Nullable Object> T get(Node<T> node) {
        plan.indexOf(node);
        return value(node);
    }

    /** Gives a node its dependencies' results. Any other might or might not be there yet, so it is always refused. */
    Results resultsOf(Node<?> reader, int[] dependencies) {
        return new Results() {
            @Override
            public <T extends @Nullable Object> T get(Node<T> node) {
                if (Arrays.binarySearch(dependencies, plan.indexOf(node)) < 0) {
                    throw new IllegalArgumentException("Node " + node + " is not a dependency of " + reader);
                }
                return value(node);
            }
        };
    }

    private void setState(int index, NodeState state) {
        STATE.setVolatile(states, index, (byte) state.ordinal());
    }

    private void record(int slot) {
        if (times != null) {
            times[slot] = Math.max(1, System.nanoTime() - origin);
        }
    }
}
