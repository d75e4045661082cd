package io.millrace.graph;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Draws a graph, or a run of one. Nodes are identified by number, so names appear only in labels. */
enum Diagram {
    MERMAID {
        @Override
        void open(StringBuilder out, String graphName) {
            out.append("flowchart LR\n");
        }

        @Override
        void node(StringBuilder out, Node<?> node, @Nullable NodeState state, String note) {
            boolean input = node instanceof Input;
            out.append(input ? "([\"" : "[\"").append(Labels.mermaid(node.name()));
            out.append(note.isEmpty() ? "" : "<br>" + note).append(input ? "\"])" : "\"]");
            out.append(state == null ? "" : ":::" + word(state));
        }

        @Override
        String arrow() {
            return " --> n";
        }

        @Override
        void close(StringBuilder out, boolean withStates) {
            if (withStates) {
                for (NodeState state : NodeState.values()) {
                    out.append("  classDef " + word(state) + " fill:" + colour(state) + ",color:#000000\n");
                }
            }
        }
    },

    DOT {
        @Override
        void open(StringBuilder out, String graphName) {
            out.append("digraph {\n  label=\"" + Labels.dot(graphName) + "\"\n  rankdir=LR\n  node [shape=box]\n");
        }

        @Override
        void node(StringBuilder out, Node<?> node, @Nullable NodeState state, String note) {
            out.append(" [label=\"").append(Labels.dot(node.name()));
            out.append(note.isEmpty() ? "" : "\\n" + note).append('"');
            out.append(node instanceof Input ? ", shape=ellipse" : "");
            out.append(state == null ? "" : ", style=filled, fillcolor=\"" + colour(state) + '"');
            out.append(']');
        }

        @Override
        String arrow() {
            return " -> n";
        }

        @Override
        void close(StringBuilder out, boolean withStates) {
            out.append("}\n");
        }
    };

    abstract void open(StringBuilder out, String graphName);

    /** Writes what follows a node's identifier. */
    abstract void node(StringBuilder out, Node<?> node, @Nullable NodeState state, String note);

    abstract String arrow();

    abstract void close(StringBuilder out, boolean withStates);

    String draw(Plan plan, @Nullable GraphRun run) {
        StringBuilder out = new StringBuilder();
        open(out, plan.name);
        for (Node<?> node : plan.nodes) {
            out.append("  n").append(node.index);
            if (run == null || node instanceof Input) {
                node(out, node, null, "");
            } else {
                NodeState state = run.stateOf(node);
                node(
                        out,
                        node,
                        state,
                        word(state) + run.timingOf(node).map(Diagram::describe).orElse(""));
            }
            out.append('\n');
            for (int edge = plan.dependencies.first(node.index);
                    edge < plan.dependencies.first(node.index + 1);
                    edge++) {
                int dependency = plan.dependencies.target(edge);
                out.append("  n")
                        .append(dependency)
                        .append(arrow())
                        .append(node.index)
                        .append('\n');
            }
        }
        close(out, run != null);
        return out.toString();
    }

    private static String describe(NodeTiming timing) {
        return " in " + millis(timing.duration()) + ", from " + millis(timing.start());
    }

    private static String millis(Duration time) {
        return BigDecimal.valueOf(time.toNanos() / 1_000, 3) + " ms";
    }

    private static String word(NodeState state) {
        return state.name().toLowerCase(Locale.ROOT);
    }

    private static String colour(NodeState state) {
        return switch (state) {
            case WAITING -> "#ffffff";
            case RUNNING -> "#cfe2ff";
            case SUCCEEDED -> "#d1e7dd";
            case FAILED -> "#f8d7da";
            case CANCELLED -> "#e2e3e5";
        };
    }
}
