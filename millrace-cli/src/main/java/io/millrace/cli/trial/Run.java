package io.millrace.cli.trial;

import io.millrace.Submitter;
import io.millrace.cli.scenario.TaskClass;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.trial.Ledger.Outcome;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Plays one plan against one pool. A generator thread submits each task when it is due, while the calling thread keeps
 * the time, so the run ends on time even if the pool never lets the generator go.
 */
final class Run {
    private static final long SAMPLE_INTERVAL = 20_000_000;

    // A task looks this often at whether the run is over.
    private static final long WAIT_SLICE = 200_000_000;
    private static final long COMPUTE_SLICE_STEPS = 10_000_000;

    /** Reading a thread's CPU time is a system call, so at high rates only some tasks do. */
    private static final int MAX_CPU_READINGS_A_SECOND = 5_000;

    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    record ThreadCount(long time, int threads) {}

    final Plan plan;
    final Ledger ledger;
    final Lateness lateness = new Lateness();
    final List<ThreadCount> threadCounts = new ArrayList<>();
    final AtomicReference<@Nullable Throwable> firstFailure = new AtomicReference<>();

    private final Subject pool;
    private final List<Callable<?>> code;
    private final List<BackEnd> backEnds;
    private final double stepsPerNano;
    private final int cpuReadingStride;
    private final Thread generator = new Thread(this::generate, "generator");
    private long origin;
    private long submitted;
    private volatile boolean over;

    /** {@code code} has an entry for each class. */
    Run(Plan plan, Subject pool, List<Callable<?>> code, double stepsPerNano) {
        this.plan = plan;
        this.pool = pool;
        this.code = code;
        this.stepsPerNano = stepsPerNano;
        backEnds = plan.workload.resources().stream().map(BackEnd::new).toList();
        ledger = new Ledger(plan.size);
        cpuReadingStride = 1 + (int) (plan.workload.meanRate() / MAX_CPU_READINGS_A_SECOND);
    }

    /** Returns when every task has ended or the time is up, with the time at which the ledger should be closed. */
    long play() {
        long duration = plan.workload.duration();
        long limit = duration + plan.workload.drain();
        origin = System.nanoTime();
        generator.setDaemon(true);
        generator.start();
        boolean done = false;
        while (!done) {
            LockSupport.parkNanos(Math.min(SAMPLE_INTERVAL, limit - now()));
            long now = now();
            threadCounts.add(new ThreadCount(now, pool.threads().getAsInt()));
            done = now >= limit || (now >= duration && ledger.settledCount() == plan.size);
        }
        long end = Math.min(now(), limit);
        over = true;
        lateness.close();
        generator.interrupt();
        return end;
    }

    /** Gives the pool this long to be rid of what the run left in it, and returns whether it is. */
    boolean awaitEmpty(long timeout) {
        long limit = now() + timeout;
        while (generator.isAlive() || ledger.settledCount() < submitted) {
            if (now() > limit) {
                return false;
            }
            LockSupport.parkNanos(SAMPLE_INTERVAL);
        }
        return true;
    }

    private void generate() {
        List<Executor> executors =
                plan.workload.classes().stream().map(pool.executors()).toList();
        for (int next = 0; next < plan.size && waitUntil(plan.due[next]); next++) {
            int task = next;
            long before = now();
            submitted++;
            lateness.beforeSubmit(plan.due[task], before);
            try {
                forTenant(executors.get(plan.classIndex[task]), plan.tenantOf(task))
                        .execute(() -> runTask(task));
            } catch (RejectedExecutionException | OutOfMemoryError e) {
                // The error is the operating system refusing a thread; a full heap ends the JVM instead.
                ledger.settle(task, Outcome.REFUSED, now(), Float.NaN);
            }
            lateness.afterSubmit(now() - before);
        }
    }

    /** Only Millrace knows of tenants. */
    private static Executor forTenant(Executor executor, @Nullable Object tenant) {
        return tenant != null && executor instanceof Submitter view ? view.withTenant(tenant) : executor;
    }

    private void runTask(int task) {
        TaskClass type = plan.workload.classes().get(plan.classIndex[task]);
        long start = now();
        if (over || (type.deadline() > 0 && start - plan.due[task] > type.deadline())) {
            ledger.settle(task, over ? Outcome.UNFINISHED : Outcome.EXPIRED, start, Float.NaN);
            return;
        }
        ledger.start(task, start);
        // Negative on a virtual thread, too.
        long cpuBefore = task % cpuReadingStride == 0 ? THREADS.getCurrentThreadCpuTime() : -1;
        Outcome outcome = work(task, type);
        float cpu = cpuBefore < 0 ? Float.NaN : (float) (THREADS.getCurrentThreadCpuTime() - cpuBefore);
        ledger.settle(task, outcome, now(), cpu);
    }

    private Outcome work(int task, TaskClass type) {
        if (!compute(plan.cpu[task])) {
            return Outcome.UNFINISHED;
        }
        try {
            if (type.resource() == TaskClass.NO_RESOURCE) {
                return call(task, 1);
            }
            BackEnd backEnd = backEnds.get(type.resource());
            double crowding = backEnd.connect();
            try {
                return call(task, crowding * plan.workload.slowdown(type.resource(), now()));
            } finally {
                backEnd.disconnect();
            }
        } catch (Throwable failure) {
            firstFailure.compareAndSet(null, failure);
            return Outcome.FAILED;
        }
    }

    private Outcome call(int task, double slowdown) throws Exception {
        long time = (long) Math.min(plan.waiting[task] * slowdown, 3.0 * Values.MAX_TIME);
        if (time > 0 ? !waitUntil(now() + time) : over) {
            return Outcome.UNFINISHED;
        }
        code.get(plan.classIndex[task]).call();
        return Outcome.COMPLETED;
    }

    /** Returns false if the run ended first. */
    private boolean compute(float nanos) {
        for (long steps = (long) (nanos * stepsPerNano); steps > 0 && !over; steps -= COMPUTE_SLICE_STEPS) {
            Computation.run(Math.min(steps, COMPUTE_SLICE_STEPS));
        }
        return !over;
    }

    /** Returns false if the run ended first. */
    private boolean waitUntil(long time) {
        for (long left = time - now(); left > 0 && !over; left = time - now()) {
            LockSupport.parkNanos(Math.min(left, WAIT_SLICE));
        }
        return !over;
    }

    private long now() {
        return System.nanoTime() - origin;
    }
}
