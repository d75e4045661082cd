package io.millrace.bench.rows;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A binary tree of tasks, in which the second child to finish tells its parent. */
final class ReportingSpawn extends PoolWorkload<ExecutorService> {
    private final int leaves;

    /** The number of leaves is a power of two. */
    ReportingSpawn(ExecutorService pool, int leaves) {
        super(pool);
        this.leaves = leaves;
    }

    @Override
    public void round(int caller) {
        CountDownLatch done = new CountDownLatch(1);
        pool.execute(new Node(null, leaves, done));
        Waits.await(done);
    }

    private final class Node implements Runnable {
        private final AtomicInteger unfinishedChildren = new AtomicInteger(2);
        private final @Nullable Node parent;
        private final int leavesBelow;
        private final CountDownLatch done;

        Node(@Nullable Node parent, int leavesBelow, CountDownLatch done) {
            this.parent = parent;
            this.leavesBelow = leavesBelow;
            this.done = done;
        }

        @Override
        public void run() {
            if (leavesBelow > 1) {
                pool.execute(new Node(this, leavesBelow / 2, done));
                pool.execute(new Node(this, leavesBelow / 2, done));
                return;
            }
            for (Node above = parent; above != null; above = above.parent) {
                if (above.unfinishedChildren.decrementAndGet() > 0) {
                    return;
                }
            }
            done.countDown();
        }
    }
}
