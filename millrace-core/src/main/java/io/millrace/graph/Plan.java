package io.millrace.graph;

import io.millrace.Submitter;
import java.util.BitSet;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** What all the runs of a graph share. Immutable. Inputs are there before a run starts, so nothing waits for them. */
final class Plan {
    final String name;
    final Node<?>[] nodes;
    final BitSet inputs;
    final Edges dependencies;

    /** Who waits for each node. */
    final Edges dependents;

    /** How many nodes each one waits for. */
    final int[] waitsFor;

    /** The nodes that wait for none, inputs aside. */
    final int[] roots;

    /** How many nodes none waits for, inputs aside. */
    final int sinks;

    /** Whether any node waits for more than one. */
    final boolean hasJoins;

    private final Map<Node<?>, UnaryOperator<Submitter>> options;

    Plan(
            String name,
            Node<?>[] nodes,
            BitSet inputs,
            Edges dependencies,
            Map<Node<?>, UnaryOperator<Submitter>> options) {
        this.name = name;
        this.nodes = nodes;
        this.inputs = inputs;
        this.dependencies = dependencies;
        this.options = options;
        dependents = dependencies.reversed(inputs);
        waitsFor = new int[nodes.length];
        for (int edge = 0; edge < dependents.first(nodes.length); edge++) {
            waitsFor[dependents.target(edge)]++;
        }

        IntStream.Builder foundRoots = IntStream.builder();
        int foundSinks = 0;
        boolean foundJoin = false;
        for (int i = 0; i < nodes.length; i++) {
            if (waitsFor[i] == 0 && !inputs.get(i)) {
                foundRoots.add(i);
            }
            if (dependents.first(i) == dependents.first(i + 1) && !inputs.get(i)) {
                foundSinks++;
            }
            foundJoin |= waitsFor[i] > 1;
        }
        roots = foundRoots.build().toArray();
        sinks = foundSinks;
        hasJoins = foundJoin;
    }

    /** Adds a node's own options, if it has any. */
    Submitter viewFor(int index, Submitter view) {
        UnaryOperator<Submitter> change = options.isEmpty() ? null : options.get(nodes[index]);
        return change == null ? view : change.apply(view);
    }

    int indexOf(Node<?> node) {
        Objects.requireNonNull(node, "node");
        if (node.index >= nodes.length || !node.equals(nodes[node.index])) {
            throw foreign(node, name);
        }
        return node.index;
    }

    static IllegalArgumentException foreign(Node<?> node, String graphName) {
        return new IllegalArgumentException("Node " + node + " is not in graph " + Labels.quoted(graphName));
    }
}
