package io.millrace.graph;

import io.millrace.Submitter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Collects the nodes of a {@link TaskGraph}. A node can depend only on nodes that this builder has already made, so a
 * cycle cannot be written. Names need not be unique, but must be more than white space. A builder is not thread-safe.
 */
public final class GraphBuilder {
    /**
     * The work of a node with one argument.
     *
     * @param <A> the type of the argument
     * @param <R> the type of the result
     */
    @FunctionalInterface
    public interface Step<A extends @Nullable Object, R extends @Nullable Object> {
        /** Computes the node's result. What it throws fails the node. */
        R apply(A argument) throws Exception;
    }

    /**
     * The work of a node with two arguments.
     *
     * @param <A> the type of the first argument
     * @param <B> the type of the second argument
     * @param <R> the type of the result
     */
    @FunctionalInterface
    public interface BiStep<A extends @Nullable Object, B extends @Nullable Object, R extends @Nullable Object> {
        /** Computes the node's result. What it throws fails the node. */
        R apply(A first, B second) throws Exception;
    }

    private static final int[] NONE = {};

    private final String graphName;
    private final List<Node<?>> nodes = new ArrayList<>();
    private final BitSet inputs = new BitSet();
    private final Edges edges = new Edges();
    private final Map<Node<?>, UnaryOperator<Submitter>> options = new HashMap<>();

    GraphBuilder(String graphName) {
        this.graphName = Labels.checked(graphName);
    }

    /** Adds a value that each run is given, with {@link TaskGraph#with}. */
    public <T extends @Nullable Object> Input<T> input(String name) {
        Input<T> input = new Input<>(nodes.size(), name);
        append(NONE, input);
        inputs.set(input.index);
        return input;
    }

    /** Adds a node that depends on nothing. */
    public <R extends @Nullable Object> Node<R> add(String name, Callable<? extends R> work) {
        Objects.requireNonNull(work, "work");
        return append(NONE, new Node<R>(nodes.size(), name) {
            @Override
            R compute(Outcomes outcomes) throws Exception {
                return work.call();
            }
        });
    }

    /** Adds a node that is given the result of another. */
    public <A extends @Nullable Object, R extends @Nullable Object> Node<R> add(
            String name, Node<A> dependency, Step<? super A, ? extends R> work) {
        Objects.requireNonNull(work, "work");
        return append(new int[] {indexOf(dependency)}, new Node<R>(nodes.size(), name) {
            @Override
            R compute(Outcomes outcomes) throws Exception {
                return work.apply(outcomes.value(dependency));
            }
        });
    }

    /** Adds a node that is given the results of two others. */
    public <A extends @Nullable Object, B extends @Nullable Object, R extends @Nullable Object> Node<R> add(
            String name, Node<A> first, Node<B> second, BiStep<? super A, ? super B, ? extends R> work) {
        Objects.requireNonNull(work, "work");
        return append(ascendingDistinct(new int[] {indexOf(first), indexOf(second)}), new Node<R>(nodes.size(), name) {
            @Override
            R compute(Outcomes outcomes) throws Exception {
                return work.apply(outcomes.value(first), outcomes.value(second));
            }
        });
    }

    /** Adds a node that depends on any number of others, of any types. It can read their results and no others. */
    public <R extends @Nullable Object> Node<R> add(
            String name, Collection<? extends Node<?>> dependencies, Step<Results, ? extends R> work) {
        Objects.requireNonNull(work, "work");
        int[] indexes = indexesOf(dependencies);
        return append(indexes, new Node<R>(nodes.size(), name) {
            @Override
            R compute(Outcomes outcomes) throws Exception {
                return work.apply(outcomes.resultsOf(this, indexes));
            }
        });
    }

    /** Adds a node that is given the results of a list of others, as a new list in the same order. */
    public <A extends @Nullable Object, R extends @Nullable Object> Node<R> gather(
            String name, List<? extends Node<? extends A>> dependencies, Step<List<A>, ? extends R> work) {
        Objects.requireNonNull(work, "work");
        List<Node<? extends A>> sources = List.copyOf(dependencies);
        return append(indexesOf(sources), new Node<R>(nodes.size(), name) {
            @Override
            R compute(Outcomes outcomes) throws Exception {
                List<A> values = new ArrayList<>(sources.size());
                for (Node<? extends A> source : sources) {
                    values.add(outcomes.value(source));
                }
                return work.apply(values);
            }
        });
    }

    /**
     * Gives one node options of its own, such as {@code view -> view.withRunTimeout(limit)}.
     *
     * @param node a node of this builder, other than an input
     * @param change adds to the options of the run's {@link Submitter}; it replaces any change given before
     * @return this builder
     */
    public GraphBuilder options(Node<?> node, UnaryOperator<Submitter> change) {
        if (nodes.get(indexOf(node)) instanceof Input) {
            throw new IllegalArgumentException("Node " + node + " is an input, which never runs and takes no options");
        }
        options.put(node, Objects.requireNonNull(change, "change"));
        return this;
    }

    /** {@return a graph of the nodes so far; adding more does not change it} */
    public TaskGraph build() {
        return new TaskGraph(new Plan(
                graphName,
                nodes.toArray(new Node<?>[0]),
                (BitSet) inputs.clone(),
                edges.snapshot(),
                Map.copyOf(options)));
    }

    private <R extends @Nullable Object> Node<R> append(int[] dependencies, Node<R> node) {
        edges.addNode(dependencies);
        nodes.add(node);
        return node;
    }

    private int indexOf(Node<?> node) {
        Objects.requireNonNull(node, "node");
        if (node.index >= nodes.size() || !node.equals(nodes.get(node.index))) {
            throw Plan.foreign(node, graphName);
        }
        return node.index;
    }

    private int[] indexesOf(Collection<? extends Node<?>> dependencies) {
        return ascendingDistinct(dependencies.stream().mapToInt(this::indexOf).toArray());
    }

    private static int[] ascendingDistinct(int[] indexes) {
        Arrays.sort(indexes);
        int kept = 0;
        for (int index : indexes) {
            if (kept == 0 || indexes[kept - 1] != index) {
                indexes[kept++] = index;
            }
        }
        return kept == indexes.length ? indexes : Arrays.copyOf(indexes, kept);
    }
}
