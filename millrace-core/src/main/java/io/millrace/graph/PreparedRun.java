package io.millrace.graph;

import io.millrace.Submitter;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A {@link TaskGraph} with the inputs and choices for a run. Immutable, so it can be shared and run many times. */
public final class PreparedRun {
    /** The values given so far, latest first. */
    static final class Binding {
        private final int index;
        private final @Nullable Object value;
        private final @Nullable Binding earlier;

        private Binding(int index, @Nullable Object value, @Nullable Binding earlier) {
            this.index = index;
            this.value = value;
            this.earlier = earlier;
        }
    }

    private final Plan plan;
    private final @Nullable Binding bindings;
    private final boolean timed;

    PreparedRun(Plan plan, @Nullable Binding bindings, boolean timed) {
        this.plan = plan;
        this.bindings = bindings;
        this.timed = timed;
    }

    /**
     * Gives an input its value, in place of any given before.
     *
     * @throws IllegalArgumentException if the input is another graph's
     */
    public <T extends @Nullable Object> PreparedRun with(Input<T> input, T value) {
        return new PreparedRun(plan, new Binding(plan.indexOf(input), value, bindings), timed);
    }

    /** Records when each node starts and ends, for {@link GraphRun#timingOf} and diagrams, at two clock readings a node. */
    public PreparedRun timed() {
        return new PreparedRun(plan, bindings, true);
    }

    /**
     * Starts a run. It is admitted once, as its first node, under the pool's {@link io.millrace.Overflow} policy, so
     * this call may wait for room. Its other nodes are {@linkplain Submitter#asContinuation() continuations}: neither a
     * full queue nor a draining pool refuses them.
     *
     * @param submitter a pool, or a view whose priority, name, key, timeouts and retries apply to each node
     * @return the run, which is cancelled if the pool's policy drops it
     * @throws IllegalStateException if an input has no value
     * @throws io.millrace.TaskRejectedException if the pool refuses the run; no node has run or will
     */
    public GraphRun run(Submitter submitter) {
        Objects.requireNonNull(submitter, "submitter");
        Outcomes outcomes = new Outcomes(plan, timed);
        for (Binding binding = bindings; binding != null; binding = binding.earlier) {
            if (outcomes.state(binding.index) == NodeState.WAITING) {
                outcomes.succeed(binding.index, binding.value);
            }
        }
        for (int input = plan.inputs.nextSetBit(0); input >= 0; input = plan.inputs.nextSetBit(input + 1)) {
            if (outcomes.state(input) == NodeState.WAITING) {
                throw new IllegalStateException("Input " + plan.nodes[input] + " of graph " + Labels.quoted(plan.name)
                        + " has no value; give it one with with(input, value)");
            }
        }
        return new GraphRun(plan, outcomes, Execution.start(plan, outcomes, submitter));
    }
}
