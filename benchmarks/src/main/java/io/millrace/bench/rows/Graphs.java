package io.millrace.bench.rows;

import io.millrace.TaskPool;
import io.millrace.graph.GraphBuilder;
import io.millrace.graph.Node;
import io.millrace.graph.TaskGraph;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/** Runs a task graph on Millrace, or the same steps as {@code CompletableFuture} stages on a peer. */
final class Graphs extends PoolWorkload<ExecutorService> {
    /** How the nodes depend on each other. Each adds one, so that the last one's result proves that all ran. */
    enum Shape {
        /** Each on the one before. */
        CHAIN,
        /** All on one source, and a last one on all of them. */
        WIDE
    }

    private record Built(TaskGraph graph, Node<Integer> last) {}

    private final Shape shape;
    private final int nodes;
    private final boolean reuse;
    private @Nullable Built built;

    /** Stages cannot be used twice, so {@code reuse} concerns the task graph alone. */
    Graphs(ExecutorService pool, Shape shape, int nodes, boolean reuse) {
        super(pool);
        this.shape = shape;
        this.nodes = nodes;
        this.reuse = reuse;
    }

    @Override
    public void round(int caller) throws InterruptedException, ExecutionException {
        int result;
        if (pool instanceof TaskPool millrace) {
            if (built == null || !reuse) {
                built = build();
            }
            result = built.graph().run(millrace).get().get(built.last());
        } else {
            result = stages().get();
        }
        Waits.check(result == nodes, "a node did not run");
    }

    private Built build() {
        GraphBuilder steps = TaskGraph.builder("bench");
        Node<Integer> last = steps.add("source", () -> 0);
        if (shape == Shape.CHAIN) {
            for (int i = 0; i < nodes; i++) {
                last = steps.add("link", last, value -> value + 1);
            }
        } else {
            List<Node<Integer>> branches = new ArrayList<>(nodes);
            for (int i = 0; i < nodes; i++) {
                branches.add(steps.add("branch", last, value -> value + 1));
            }
            last = steps.gather(
                    "sum",
                    branches,
                    (List<Integer> values) ->
                            values.stream().mapToInt(value -> value).sum());
        }
        return new Built(steps.build(), last);
    }

    private CompletableFuture<Integer> stages() {
        CompletableFuture<Integer> last = CompletableFuture.supplyAsync(() -> 0, pool);
        if (shape == Shape.CHAIN) {
            for (int i = 0; i < nodes; i++) {
                last = last.thenApplyAsync(value -> value + 1, pool);
            }
            return last;
        }
        List<CompletableFuture<Integer>> branches = new ArrayList<>(nodes);
        for (int i = 0; i < nodes; i++) {
            branches.add(last.thenApplyAsync(value -> value + 1, pool));
        }
        return CompletableFuture.allOf(branches.toArray(CompletableFuture<?>[]::new))
                .thenApplyAsync(
                        all -> branches.stream()
                                .mapToInt(CompletableFuture::join)
                                .sum(),
                        pool);
    }
}
