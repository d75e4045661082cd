package io.millrace.bench.rows;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;

/** Tasks that each execute themselves again, a number of times. */
final class Actors extends PoolWorkload<ExecutorService> {
    private final int actors;
    private final int hops;

    Actors(ExecutorService pool, int actors, int hops) {
        super(pool);
        this.actors = actors;
        this.hops = hops;
    }

    @Override
    public void round(int caller) {
        CountDownLatch done = new CountDownLatch(actors);
        for (int i = 0; i < actors; i++) {
            pool.execute(new Actor(done));
        }
        Waits.await(done);
    }

    private final class Actor implements Runnable {
        private final CountDownLatch done;
        private int hopsLeft = hops;

        Actor(CountDownLatch done) {
            this.done = done;
        }

        @Override
        public void run() {
            if (--hopsLeft > 0) {
                pool.execute(this);
            } else {
                done.countDown();
            }
        }
    }
}
