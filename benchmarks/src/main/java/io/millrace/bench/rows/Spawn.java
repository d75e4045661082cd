package io.millrace.bench.rows;

import java.util.concurrent.ExecutorService;

/** A binary tree of tasks, each of which executes its two children. */
final class Spawn extends PoolWorkload<ExecutorService> {
    private static final int LEAVES_A_MARKER = 256;

    private final Tally tally = new Tally();
    private final int leaves;
    private final int steps;

    /** The number of leaves is a power of two, and at least 256. */
    Spawn(ExecutorService pool, int leaves, double taskMicros) {
        super(pool);
        this.leaves = leaves;
        this.steps = Work.steps(taskMicros);
    }

    static int tasks(int leaves) {
        return 2 * leaves - 1;
    }

    @Override
    public void round(int caller) throws InterruptedException {
        tally.expect(tasks(leaves), leaves / LEAVES_A_MARKER);
        pool.execute(new Node(1));
        tally.await();
    }

    private final class Node implements Runnable {
        private final int index;

        Node(int index) {
            this.index = index;
        }

        @Override
        public void run() {
            Work.compute(steps);
            if (index < leaves) {
                pool.execute(new Node(2 * index));
                pool.execute(new Node(2 * index + 1));
                tally.count();
            } else if (index % LEAVES_A_MARKER == LEAVES_A_MARKER / 2) {
                // Spread over the leaves, so one comes near the end in depth-first and breadth-first order alike.
                tally.countMarker();
            } else {
                tally.count();
            }
        }
    }
}
