package io.millrace.parity;

import io.millrace.TaskPool;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/**
 * One run of a program: on the JDK's pools that it asks for, or with a Millrace pool in place of each. That pool has no
 * settings, except that a single-thread executor, whose one thread is its meaning, becomes {@code threads(1)}.
 */
final class Trial {
    static final int CORES = Runtime.getRuntime().availableProcessors();

    /** Far longer than any program needs, even on a loaded machine. */
    private static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("millrace.test.patience", 50));

    private static final Logger LOG = Logger.getLogger("io.millrace");

    private final boolean onMillrace;
    private final Queue<ExecutorService> pools = new ConcurrentLinkedQueue<>();
    private final Map<Harm, Integer> harms = new EnumMap<>(Harm.class);
    private final AtomicInteger failuresLogged = new AtomicInteger();
    private volatile Throwable firstException;

    /** A task that may throw, as most real ones do. */
    interface Step {
        void run() throws Exception;
    }

    /** One of many like tasks. */
    interface Job {
        void run(int index) throws Exception;
    }

    record Result(Map<Harm, Integer> harms, Throwable firstException, String pools) {}

    private Trial(boolean onMillrace) {
        this.onMillrace = onMillrace;
    }

    static Result onJdk(Program program) throws InterruptedException {
        return new Trial(false).play(program);
    }

    static Result onMillrace(Program program) throws InterruptedException {
        return new Trial(true).play(program);
    }

    ExecutorService fixed(int threads) {
        return insteadOf(() -> Executors.newFixedThreadPool(threads));
    }

    ExecutorService cached() {
        return insteadOf(Executors::newCachedThreadPool);
    }

    ExecutorService workStealing() {
        return insteadOf(Executors::newWorkStealingPool);
    }

    ScheduledExecutorService scheduled(int threads) {
        return (ScheduledExecutorService) insteadOf(() -> Executors.newScheduledThreadPool(threads));
    }

    ScheduledExecutorService single() {
        return keep(
                onMillrace
                        ? TaskPool.builder("single").threads(1).build()
                        : Executors.newSingleThreadScheduledExecutor());
    }

    /** The scheduler that a program keeps beside its workers. Who moves over has one pool for both. */
    ScheduledExecutorService schedulerBeside(ExecutorService workers) {
        return onMillrace ? (ScheduledExecutorService) workers : scheduled(1);
    }

    ExecutorService insteadOf(Supplier<ExecutorService> jdkPool) {
        return keep(onMillrace ? TaskPool.builder("pool" + pools.size()).build() : jdkPool.get());
    }

    private <E extends ExecutorService> E keep(E pool) {
        pools.add(pool);
        return pool;
    }

    synchronized void count(Harm harm, long times) {
        if (times != 0) {
            harms.merge(harm, Math.toIntExact(Math.abs(times)), Integer::sum);
        }
    }

    void expect(boolean condition, Harm otherwise) {
        if (!condition) {
            count(otherwise, 1);
        }
    }

    /** How many exceptions have been logged so far. */
    int failuresLogged() {
        return failuresLogged.get();
    }

    /** Counts what the step throws as harm. */
    Runnable guarded(Step step) {
        return () -> {
            try {
                step.run();
            } catch (Exception e) {
                noteException(e);
            }
        };
    }

    /** Executes {@code count} jobs, and waits for them all. */
    void runAll(Executor pool, int count, Job job) throws InterruptedException {
        CountDownLatch done = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
            int index = i;
            pool.execute(() -> {
                guarded(() -> job.run(index)).run();
                done.countDown();
            });
        }
        done.await();
    }

    /** Starts one of the program's own threads. */
    Thread thread(Step step) {
        Thread thread = new Thread(guarded(step), "program");
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    private void noteException(Exception thrown) {
        if (firstException == null) {
            firstException = thrown;
        }
        Harm harm = Harm.FAILED;
        for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
            if (cause instanceof TimeoutException) {
                harm = Harm.TIMED_OUT;
            } else if (cause instanceof RejectedExecutionException) {
                harm = Harm.REFUSED;
            }
        }
        count(harm, 1);
    }

    private boolean noteLog(LogRecord entry) {
        if (entry.getThrown() != null && entry.getLevel().intValue() >= Level.WARNING.intValue()) {
            failuresLogged.incrementAndGet();
        }
        return false;
    }

    private Result play(Program program) throws InterruptedException {
        LOG.setFilter(this::noteLog);
        Thread.UncaughtExceptionHandler formerHandler = Thread.getDefaultUncaughtExceptionHandler();
        CountDownLatch returned = new CountDownLatch(1);
        Thread main = thread(() -> {
            program.body().run(this);
            returned.countDown();
        });
        try {
            main.join(PATIENCE.toMillis());
            return result(main.isAlive(), returned.getCount() == 0);
        } finally {
            main.interrupt();
            pools.forEach(ExecutorService::shutdownNow);
            for (ExecutorService pool : pools) {
                pool.awaitTermination(2, TimeUnit.SECONDS);
            }
            Thread.setDefaultUncaughtExceptionHandler(formerHandler);
            LOG.setFilter(null);
        }
    }

    private synchronized Result result(boolean hung, boolean returned) {
        expect(!hung, Harm.HUNG);
        expect(returned || !harms.isEmpty(), Harm.FAILED); // It threw an Error.
        StringBuilder state = new StringBuilder();
        for (ExecutorService pool : pools) {
            if (!harms.isEmpty() && pool instanceof TaskPool ours) {
                state.append('\n').append(ours.diagnose());
            }
        }
        return new Result(Map.copyOf(harms), firstException, state.toString());
    }
}
