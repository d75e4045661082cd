package io.millrace.bench.rows;

import io.millrace.TaskPool;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;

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
    private static final int INTERVALS = PHASES * SAMPLES_A_PHASE;
    private static final int SUPPLY = 4_096 * Math.min(Pools.CORES, 8);

    private final int computeSteps = Work.steps(500);
    private final int stepsBeforeBlocking = Work.steps(ColdStart.MICROS_BEFORE_BLOCKING);
    private final AtomicInteger inTask = new AtomicInteger();
    private final AtomicInteger outstanding = new AtomicInteger();

    // Tasks keep these themselves: among hundreds of computing threads, a sampler can wait half a second for a core.
    private final AtomicIntegerArray completedIn = new AtomicIntegerArray(INTERVALS);
    private final AtomicIntegerArray lastInTaskIn = new AtomicIntegerArray(INTERVALS);

    private final long start = System.nanoTime();
    private final long intervalNanos;

    private Switching(Duration phase) {
        intervalNanos = phase.toNanos() / SAMPLES_A_PHASE;
    }

    /** Runs all the phases on Millrace or on a {@link ThreadPoolExecutor}. */
    public static List<Sample> run(Contender contender, Duration phase) {
        ExecutorService pool = Pools.start(contender);
        Switching run = new Switching(phase);
        int[] threads;
        try {
            threads = run.supply(pool);
        } finally {
            pool.shutdown();
            Waits.uninterrupted(() -> pool.awaitTermination(Waits.PATIENCE.toSeconds(), TimeUnit.SECONDS));
        }
        double seconds = run.intervalNanos / 1e9;
        return IntStream.range(0, INTERVALS)
                .mapToObj(i -> new Sample(
                        (i + 1) * seconds, threads[i], run.lastInTaskIn.get(i), run.completedIn.get(i) / seconds))
                .toList();
    }

    /** Tops the queue up until the last phase ends, and gives the number of threads after each interval. */
    private int[] supply(ExecutorService pool) {
        int[] threads = new int[INTERVALS];
        for (int interval = 0; interval < INTERVALS; interval++) {
            for (int i = outstanding.get(); i < SUPPLY && interval() < INTERVALS; i++) {
                outstanding.incrementAndGet();
                pool.execute(this::task);
            }
            Waits.until(start + (interval + 1) * intervalNanos);
            threads[interval] = threads(pool);
        }
        return threads;
    }

    private void task() {
        int began = interval();
        if (began >= INTERVALS) {
            return;
        }
        inTask.incrementAndGet();
        if (began / SAMPLES_A_PHASE % 2 == 1) {
            Work.compute(stepsBeforeBlocking);
            ColdStart.sleep();
        } else {
            Work.compute(computeSteps);
        }
        int busy = inTask.getAndDecrement();
        outstanding.decrementAndGet();
        int ended = interval();
        if (ended < INTERVALS) {
            completedIn.incrementAndGet(ended);
            lastInTaskIn.set(ended, busy);
        }
    }

    private int interval() {
        return (int) ((System.nanoTime() - start) / intervalNanos);
    }

    private static int threads(ExecutorService pool) {
        return pool instanceof TaskPool millrace
                ? millrace.stats().threads()
                : ((ThreadPoolExecutor) pool).getPoolSize();
    }
}
