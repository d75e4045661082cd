package io.millrace.graph;

import java.util.Arrays;
import java.util.BitSet;

/**
 * For each node, the nodes at the other end of its edges, in two flat arrays: a million nodes then need no million
 * lists. Those of node {@code i} are {@code target(first(i))} up to, but not including, {@code target(first(i + 1))}.
 * Not thread-safe while nodes are added.
 */
final class Edges {
    private int[] firsts;
    private int[] targets;
    private int nodes;

    Edges() {
        this(new int[16], new int[16], 0);
    }

    private Edges(int[] firsts, int[] targets, int nodes) {
        this.firsts = firsts;
        this.targets = targets;
        this.nodes = nodes;
    }

    /** Adds the next node, with edges to distinct nodes. */
    void addNode(int[] ends) {
        int from = firsts[nodes];
        int to = Math.addExact(from, ends.length);
        firsts = withRoomFor(nodes + 2, firsts);
        targets = withRoomFor(to, targets);
        for (int i = 0; i < ends.length; i++) {
            targets[from + i] = ends[i];
        }
        firsts[++nodes] = to;
    }

    int first(int node) {
        return firsts[node];
    }

    int target(int edge) {
        return targets[edge];
    }

    /** The edges so far. The arrays can be shared, since nothing that is in them ever changes. */
    Edges snapshot() {
        return new Edges(firsts, targets, nodes);
    }

    /** Turns every edge round, but for those that end in an ignored node. Each node's targets are ascending. */
    Edges reversed(BitSet ignored) {
        int[] starts = new int[nodes + 1];
        for (int edge = 0; edge < firsts[nodes]; edge++) {
            if (!ignored.get(targets[edge])) {
                starts[targets[edge]]++;
            }
        }
        for (int node = 1; node <= nodes; node++) {
            starts[node] += starts[node - 1];
        }
        // Each entry is now the end of its node's range, and filling the range backwards moves it to the start.
        int[] sources = new int[starts[nodes]];
        for (int node = nodes - 1; node >= 0; node--) {
            for (int edge = firsts[node]; edge < firsts[node + 1]; edge++) {
                if (!ignored.get(targets[edge])) {
                    sources[--starts[targets[edge]]] = node;
                }
            }
        }
        return new Edges(starts, sources, nodes);
    }

    private static int[] withRoomFor(int length, int[] array) {
        return length <= array.length ? array : Arrays.copyOf(array, Math.max(length, 2 * array.length));
    }
}
