package io.millrace.cli.trial;

import static io.millrace.cli.scenario.PoolSettings.MAX_THREADS;

import io.millrace.Overflow;
import io.millrace.PoolConfig;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.cli.scenario.Baseline;
import io.millrace.cli.scenario.GroupSettings;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.PoolSettings.Setting;
import io.millrace.cli.scenario.TaskClass;
import io.millrace.cli.terminal.Text;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * A pool under test. It is never shut down: its JVM ends with the run.
 *
 * @param fixedSize the number of threads that serve one queue, or 0 if the pool is not of that shape
 * @param hasFleetingThreads true if a thread may end with its task
 */
record Subject(
        String description,
        Function<TaskClass, Executor> executors,
        IntSupplier threads,
        int fixedSize,
        boolean hasFleetingThreads) {
    private static final int MAX_VIRTUAL_THREADS = 100_000;

    /** With no wait or compute time to go by, the size that Tomcat's pool has. */
    private static final int FIXED_THREADS_FOR_CODE = 200;

    Subject(String description, Function<TaskClass, Executor> executors, IntSupplier threads, int fixedSize) {
        this(description, executors, threads, fixedSize, false);
    }

    static Subject start(Trial trial, Plan plan, UserCode code) {
        PoolSettings settings = trial.settings();
        int cores = Runtime.getRuntime().availableProcessors();
        Optional<Integer> threads = settings.number(Setting.THREADS);
        Supplier<Integer> textbook = () -> plan.workload.hasCode()
                ? FIXED_THREADS_FOR_CODE
                : Demand.of(plan).textbookThreads(cores);
        return switch (trial.pool()) {
            case BASELINE -> baseline(Objects.requireNonNull(trial.baseline()), code);
            case MILLRACE -> millrace(settings);
            case FIXED ->
                fixed(settings.number(Setting.FIXED_THREADS).or(() -> threads).orElseGet(textbook), settings);
            case PRIORITY -> byPriority(threads.orElseGet(textbook));
            case CACHED -> cached();
            case FORKJOIN -> forkJoin(threads.orElse(cores));
            case VIRTUAL -> virtual();
        };
    }

    private static Subject millrace(PoolSettings settings) {
        TaskPool pool = settings.applyTo(TaskPool.builder("load")).build();
        PoolConfig config = pool.config();
        List<GroupSettings> groups = settings.groups();
        groups.forEach(group -> pool.group(group.name(), group::applyTo));
        return new Subject(
                "TaskPool, " + settings.without(Setting.FIXED_THREADS)
                        + groups.stream().map(group -> "; group " + group).collect(Collectors.joining()),
                type -> viewFor(type, pool, groups),
                () -> pool.stats().threads(),
                groups.isEmpty() && config.minThreads() == config.maxThreads() ? config.maxThreads() : 0,
                groups.stream().anyMatch(group -> group.config().virtualThreads()));
    }

    private static Submitter viewFor(TaskClass type, TaskPool pool, List<GroupSettings> groups) {
        Submitter view = groups.stream()
                .filter(group -> group.holds(type))
                .<Submitter>map(group -> pool.group(group.name()))
                .findAny()
                .orElse(pool);
        return type.priority() == Priority.NORMAL ? view : view.withPriority(type.priority());
    }

    private static Subject fixed(int threads, PoolSettings settings) {
        Optional<Integer> capacity = settings.number(Setting.QUEUE_CAPACITY);
        int room = capacity.orElse(Integer.MAX_VALUE);
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads, threads, 0, TimeUnit.SECONDS, queue(room), handler(settings.whenFull()));
        pool.prestartAllCoreThreads();
        String description = "ThreadPoolExecutor, " + threads + " threads, "
                + (capacity.isPresent() ? "queue of " + room : "unbounded queue");
        return new Subject(description, type -> pool, pool::getPoolSize, threads);
    }

    private static Subject baseline(Baseline present, UserCode code) {
        if (present.code() != null) {
            return usersOwn(present.code(), code.makePool(present.code()));
        }
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                present.coreThreads(),
                present.maxThreads(),
                present.keepAlive(),
                TimeUnit.NANOSECONDS,
                queue(present.queueCapacity()),
                handler(present.overflow()));
        return new Subject(
                present.toString(),
                type -> pool,
                pool::getPoolSize,
                present.coreThreads() == present.maxThreads() ? present.maxThreads() : 0);
    }

    /** An executor need not say how many threads it has, so those that have run a task and still live are counted. */
    private static Subject usersOwn(String name, Executor pool) {
        Set<Thread> seen = ConcurrentHashMap.newKeySet();
        Executor watched = task -> {
            Thread submitter = Thread.currentThread();
            pool.execute(() -> {
                if (!submitter.equals(Thread.currentThread())) {
                    seen.add(Thread.currentThread());
                }
                task.run();
            });
        };
        IntSupplier threads = () -> {
            seen.removeIf(thread -> !thread.isAlive());
            return seen.size();
        };
        return new Subject(name + ", a " + pool.getClass().getName(), type -> watched, threads, 0, true);
    }

    private static BlockingQueue<Runnable> queue(int capacity) {
        return capacity == 0 ? new SynchronousQueue<>() : new LinkedBlockingQueue<>(capacity);
    }

    private static RejectedExecutionHandler handler(Overflow policy) {
        long patience = policy.timeout().map(TimeUnit.NANOSECONDS::convert).orElse(Long.MAX_VALUE);
        return switch (policy.kind()) {
            case REJECT -> new ThreadPoolExecutor.AbortPolicy();
            case CALLER_RUNS -> new ThreadPoolExecutor.CallerRunsPolicy();
            default ->
                (task, pool) -> {
                    try {
                        if (!pool.getQueue().offer(task, patience, TimeUnit.NANOSECONDS)) {
                            throw new RejectedExecutionException();
                        }
                    } catch (InterruptedException e) {
                        Thread.currentThread().interrupt();
                        throw new RejectedExecutionException(e);
                    }
                };
        };
    }

    private static Subject byPriority(int threads) {
        Comparator<Ranked> order = Comparator.comparing(Ranked::priority).thenComparingLong(Ranked::sequence);
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads,
                threads,
                0,
                TimeUnit.SECONDS,
                new PriorityBlockingQueue<>(1_024, Comparator.comparing(Ranked.class::cast, order)));
        pool.prestartAllCoreThreads();
        AtomicLong sequence = new AtomicLong();
        return new Subject(
                "ThreadPoolExecutor, " + threads + " threads, unbounded priority queue",
                type -> task -> pool.execute(new Ranked(type.priority(), sequence.getAndIncrement(), task)),
                pool::getPoolSize,
                threads);
    }

    /** A heap keeps no order among equals, so each task has a number. */
    private record Ranked(Priority priority, long sequence, Runnable task) implements Runnable {
        @Override
        public void run() {
            task.run();
        }
    }

    private static Subject cached() {
        ThreadPoolExecutor pool =
                new ThreadPoolExecutor(0, MAX_THREADS, 60, TimeUnit.SECONDS, new SynchronousQueue<>());
        String description = Text.format("cached ThreadPoolExecutor, refusing past %,d threads", MAX_THREADS);
        return new Subject(description, type -> pool, pool::getPoolSize, 0);
    }

    /** In the first-in, first-out mode meant for tasks that are never joined. */
    private static Subject forkJoin(int parallelism) {
        ForkJoinPool pool = new ForkJoinPool(parallelism, ForkJoinPool.defaultForkJoinWorkerThreadFactory, null, true);
        return new Subject("ForkJoinPool, parallelism " + parallelism, type -> pool, pool::getPoolSize, 0);
    }

    private static Subject virtual() {
        Executor threadPerTask = newVirtualThreadPerTaskExecutor();
        AtomicInteger alive = new AtomicInteger();
        Executor limited = task -> {
            if (alive.get() >= MAX_VIRTUAL_THREADS) {
                throw new RejectedExecutionException();
            }
            alive.incrementAndGet();
            threadPerTask.execute(() -> {
                try {
                    task.run();
                } finally {
                    alive.decrementAndGet();
                }
            });
        };
        String description = Text.format("a virtual thread for each task, refusing past %,d", MAX_VIRTUAL_THREADS);
        return new Subject(description, type -> limited, alive::get, 0, true);
    }

    private static Executor newVirtualThreadPerTaskExecutor() {
        try {
            return (Executor)
                    Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("This JDK has no virtual threads", e);
        }
    }
}
