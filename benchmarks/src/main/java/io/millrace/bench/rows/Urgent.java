package io.millrace.bench.rows;

import com.google.common.math.Quantiles;
import io.millrace.Priority;
import io.millrace.TaskPool;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The 90th percentile, in microseconds, of the wait of urgent tasks sent at random moments behind a backlog. A pool
 * without priorities runs them as it would any task.
 *
 * @param backlog how many ordinary tasks are queued first
 * @param taskMicros the size of each
 * @param samples how many urgent tasks are sent
 * @param meanGapMicros the mean time between two of them
 */
record Urgent(int backlog, double taskMicros, int samples, long meanGapMicros) implements Probe {
    @Override
    public double measure(Contender contender) {
        ExecutorService pool = Pools.start(contender);
        try {
            Executor ordinary = lane(contender, pool, Priority.NORMAL);
            Executor urgent = lane(contender, pool, Priority.HIGH);
            // The same code with tiny tasks, to have it compiled.
            new Urgent(10 * samples, 1, 10 * samples, 0).waits(ordinary, urgent);
            return Quantiles.percentiles().index(90).compute(waits(ordinary, urgent)) / 1e3;
        } finally {
            Pools.stop(pool);
        }
    }

    private long[] waits(Executor ordinary, Executor urgent) {
        CountDownLatch started = new CountDownLatch(samples);
        CountDownLatch drained = new CountDownLatch(backlog);
        int steps = Work.steps(taskMicros);
        for (int i = 0; i < backlog; i++) {
            ordinary.execute(() -> {
                if (started.getCount() > 0) {
                    Work.compute(steps);
                }
                drained.countDown();
            });
        }
        SplittableRandom random = new SplittableRandom(1);
        long[] waits = new long[samples];
        for (int i = 0; i < samples; i++) {
            Waits.pause((long) (meanGapMicros * 1_000 * random.nextDouble(0.5, 1.5)));
            int index = i;
            long sent = System.nanoTime();
            urgent.execute(() -> {
                waits[index] = System.nanoTime() - sent;
                started.countDown();
            });
        }
        Waits.await(started);
        Waits.await(drained);
        return waits;
    }

    private static Executor lane(Contender contender, ExecutorService pool, Priority priority) {
        if (pool instanceof TaskPool millrace) {
            return millrace.withPriority(priority);
        }
        if (contender == Contender.TPE_HEAP) {
            AtomicLong sequence = new AtomicLong(priority == Priority.HIGH ? Long.MIN_VALUE : 0);
            return task -> pool.execute(new Ranked(sequence.getAndIncrement(), task));
        }
        return pool;
    }

    private record Ranked(long rank, Runnable task) implements Runnable, Comparable<Ranked> {
        @Override
        public void run() {
            task.run();
        }

        @Override
        public int compareTo(Ranked other) {
            return Long.compare(rank, other.rank);
        }
    }
}
