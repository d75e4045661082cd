package io.millrace.bench.rows;

import io.millrace.TaskPool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Keeps a pool supplied with tasks that compute in one phase and block in the next, and samples what it does. */
public final class Switching {
    /**
     * One interval.
     *
     * @param seconds the time at its end
     * @param threads the workers alive
     * @param inTask the workers that are in a task
     * @param tasksASecond the rate of completions
     */
    public record Sample(double seconds, int threads, int inTask, double tasksASecond) {}

    /** The phases of a run. The first computes, and they alternate. */
    public static final int PHASES = 5;

    private static final int SAMPLES_A_PHASE = 20;
    private static final int OUTSTANDING = 4_096;

    private final int computeSteps = Work.steps(500);
    private final int stepsBeforeBlocking = Work.steps(ColdStart.MICROS_BEFORE_BLOCKING);
    private final AtomicInteger inTask = new AtomicInteger();
    private final AtomicLong completed = new AtomicLong();
    private volatile boolean blocking;
    private volatile boolean over;

    private Switching() {}

    /** Runs all the phases on Millrace or on a {@link ThreadPoolExecutor}. */
    public static List<Sample> run(Contender contender, Duration phase) {
        ExecutorService pool = Pools.start(contender);
        Switching run = new Switching();
        try {
            return run.sample(pool, phase.toNanos() / SAMPLES_A_PHASE);
        } finally {
            run.over = true;
            pool.shutdown();
            Waits.uninterrupted(() -> pool.awaitTermination(Waits.PATIENCE.toSeconds(), TimeUnit.SECONDS));
        }
    }

    private List<Sample> sample(ExecutorService pool, long intervalNanos) {
        List<Sample> samples = new ArrayList<>();
        long start = System.nanoTime();
        long previousTime = start;
        long previousCount = 0;
        long sent = 0;
        // A sampler that was kept off the cores skips the intervals that it missed.
        for (long interval = 0;
                interval < PHASES * SAMPLES_A_PHASE;
                interval = (previousTime - start) / intervalNanos) {
            blocking = interval / SAMPLES_A_PHASE % 2 == 1;
            for (; sent < previousCount + (long) OUTSTANDING * Math.min(Pools.CORES, 8); sent++) {
                pool.execute(this::task);
            }
            Waits.until(start + (interval + 1) * intervalNanos);
            long now = System.nanoTime();
            long count = completed.get();
            double rate = (count - previousCount) * 1e9 / (now - previousTime);
            samples.add(new Sample((now - start) / 1e9, threads(pool), inTask.get(), rate));
            previousTime = now;
            previousCount = count;
        }
        return samples;
    }

    private void task() {
        if (over) {
            return;
        }
        inTask.incrementAndGet();
        if (blocking) {
            Work.compute(stepsBeforeBlocking);
            ColdStart.sleep();
        } else {
            Work.compute(computeSteps);
        }
        inTask.decrementAndGet();
        completed.incrementAndGet();
    }

    private static int threads(ExecutorService pool) {
        return pool instanceof TaskPool millrace
                ? millrace.stats().threads()
                : ((ThreadPoolExecutor) pool).getPoolSize();
    }
}
