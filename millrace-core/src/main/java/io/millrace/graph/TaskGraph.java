package io.millrace.graph;

import io.millrace.Submitter;
import org.jspecify.annotations.Nullable;

/**
 * Steps that depend on each other's results. Each node becomes a task of the pool once its dependencies have
 * succeeded, so no worker waits for one. A graph is immutable, and can be run many times, at once and on any pool.
 *
 * <pre>{@code
 * GraphBuilder steps = TaskGraph.builder("checkout");
 * Input<Long> id = steps.input("id");
 * Node<Cart> cart = steps.add("cart", id, carts::load);
 * Node<Address> address = steps.add("address", id, addresses::load);
 * Node<Quote> quote = steps.add("quote", cart, address, Quote::new);
 * TaskGraph checkout = steps.build();
 *
 * Quote result = checkout.with(id, 42L).run(pool).join().get(quote);
 * }</pre>
 */
public final class TaskGraph {
    private final Plan plan;

    TaskGraph(Plan plan) {
        this.plan = plan;
    }

    /**
     * Begins a graph.
     *
     * @param name shown in failures and diagrams
     * @return a builder with no nodes
     */
    public static GraphBuilder builder(String name) {
        return new GraphBuilder(name);
    }

    /** Runs a graph that has no inputs, without timings. See {@link PreparedRun#run}. */
    public GraphRun run(Submitter submitter) {
        return prepare().run(submitter);
    }

    /** Prepares a run with the value of an input. See {@link PreparedRun#with}. */
    public <T extends @Nullable Object> PreparedRun with(Input<T> input, T value) {
        return prepare().with(input, value);
    }

    /** Prepares a run that records timings. See {@link PreparedRun#timed}. */
    public PreparedRun timed() {
        return prepare().timed();
    }

    /** {@return the graph as a Mermaid flowchart} */
    public String toMermaid() {
        return Diagram.MERMAID.draw(plan, null);
    }

    /** {@return the graph in Graphviz's DOT language} */
    public String toDot() {
        return Diagram.DOT.draw(plan, null);
    }

    @Override
    public String toString() {
        return "TaskGraph[" + Labels.quoted(plan.name) + ", " + plan.nodes.length + " nodes]";
    }

    private PreparedRun prepare() {
        return new PreparedRun(plan, null, false);
    }
}
