package io.millrace;

import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * When a pool runs more workers than one a core (or its minimum, if that is more). Under every strategy, a worker that
 * waits on a pool's future or {@linkplain TaskPool#blocking() declares blocking} is replaced, urgent work gets a spare
 * thread, and a thread is started before a task is refused, unless {@link #adaptive()} has found that more do not help.
 */
public final class Sizing {
    /** The strategies. */
    public enum Kind {
        /** See {@link Sizing#adaptive()}. */
        ADAPTIVE,
        /** See {@link Sizing#watermarks(int, int)}. */
        WATERMARKS,
        /** See {@link Sizing#whenQueueFull()}. */
        WHEN_QUEUE_FULL,
        /** See {@link Sizing#eager()}. */
        EAGER
    }

    private static final Duration DEFAULT_INTERVAL = Duration.ofMillis(100);

    private final Kind kind;
    private final int low;
    private final int high;
    private final Duration interval;
    private final int coreThreads;

    private Sizing(Kind kind, int low, int high, Duration interval) {
        this(kind, low, high, interval, 0);
    }

    private Sizing(Kind kind, int low, int high, Duration interval, int coreThreads) {
        this.kind = kind;
        this.low = low;
        this.high = high;
        this.interval = interval;
        this.coreThreads = coreThreads;
    }

    /**
     * The default. It notices workers blocked in sleeps, locks, sockets and futures, and replaces them while work
     * waits, seeking the smallest size that gives the best throughput. It does not grow to lengthen a line at a
     * lock or a connection pool, or into a shortage of memory or file descriptors. For computation it adds only the few
     * threads that let short tasks get past long ones. When no task at all has
     * started for half a second while work waits, it adds a thread, at doubling intervals.
     *
     * @return the strategy
     */
    public static Sizing adaptive() {
        return new Sizing(Kind.ADAPTIVE, 0, 0, Duration.ZERO);
    }

    /**
     * Follows the length of the queue, sampled every 100 ms.
     *
     * @param low idle threads are retired while fewer tasks than this wait, or none does
     * @param high the pool grows while more tasks than this wait
     * @return the strategy
     * @see #watermarks(int, int, Duration)
     */
    public static Sizing watermarks(int low, int high) {
        return watermarks(low, high, DEFAULT_INTERVAL);
    }

    /**
     * Follows the length of the queue. The pool grows once the queue has stayed above {@code high} for a whole
     * interval, and retires idle threads once it has stayed below {@code low} for three, so a queue that hovers at a
     * mark changes nothing.
     *
     * @param low idle threads are retired while fewer tasks than this wait, or none does; zero or more
     * @param high the pool grows while more tasks than this wait; more than {@code low}
     * @param interval the time between decisions; more than zero
     * @return the strategy
     */
    public static Sizing watermarks(int low, int high, Duration interval) {
        Settings.check(low >= 0, "watermarks low", low, "zero or more");
        Settings.check(high > low, "watermarks high", high, "more than low (" + low + ")");
        return new Sizing(Kind.WATERMARKS, low, high, Settings.positive("watermarks interval", interval));
    }

    /** {@return the strategy that grows only when the queue is full, as {@code ThreadPoolExecutor} does} */
    public static Sizing whenQueueFull() {
        return new Sizing(Kind.WHEN_QUEUE_FULL, 0, 0, Duration.ZERO);
    }

    /**
     * Like {@link #whenQueueFull()}, with a core size in place of one worker a core. Up to that many start as work
     * arrives, on any machine. Unlike the pool's minimum they are not started in advance, and end after the keep-alive.
     *
     * @param coreThreads the workers that may run while the queue has room; from 1 to 32,767
     * @return the strategy
     */
    public static Sizing whenQueueFull(int coreThreads) {
        boolean valid = coreThreads >= 1 && coreThreads <= PoolBuilder.THREAD_LIMIT;
        Settings.check(valid, "whenQueueFull coreThreads", coreThreads, "from 1 to " + PoolBuilder.THREAD_LIMIT);
        return new Sizing(Kind.WHEN_QUEUE_FULL, 0, 0, Duration.ZERO, coreThreads);
    }

    /** {@return the strategy that starts threads, up to the maximum, rather than let a task wait, as Tomcat does} */
    public static Sizing eager() {
        return new Sizing(Kind.EAGER, 0, 0, Duration.ZERO);
    }

    /**
     * Reads a strategy from text: what {@link #toString()} writes, or the like. Letter case, and spaces, hyphens and
     * underscores in the name, do not matter, and the parentheses are optional. So {@code when-queue-full},
     * {@code watermarks 10 500} and {@code watermarks:10:500:1.5s} all work. A time needs a unit, from {@code ns} to
     * {@code h}.
     *
     * @param text at most 200 characters
     * @return the strategy
     * @throws IllegalArgumentException if the text names no strategy, or its arguments are not allowed
     */
    public static Sizing parse(String text) {
        PolicyText call = new PolicyText(
                "sizing",
                text,
                "adaptive, eager, whenQueueFull, whenQueueFull(coreThreads), watermarks(low, high)"
                        + " or watermarks(low, high, 1s)");
        return switch (call.signature()) {
            case "adaptive/0" -> adaptive();
            case "eager/0" -> eager();
            case "whenqueuefull/0" -> whenQueueFull();
            case "whenqueuefull/1" -> whenQueueFull(call.number(0));
            case "watermarks/2" -> watermarks(call.number(0), call.number(1));
            case "watermarks/3" -> watermarks(call.number(0), call.number(1), call.time(2));
            default -> throw call.invalid();
        };
    }

    /**
     * Gives the classic estimate of the threads that keep this machine busy: cores &times; (1 + wait / compute).
     *
     * @param wait how long a typical task blocks; zero or more
     * @param compute how long it computes; more than zero
     * @return the estimate, rounded up, and at most 32,767, the highest maximum of a pool
     */
    public static int estimateThreads(Duration wait, Duration compute) {
        return estimateThreads(Runtime.getRuntime().availableProcessors(), wait, compute);
    }

    /**
     * Gives the classic estimate for a given number of cores.
     *
     * @param cores the cores to keep busy; one or more
     * @param wait how long a typical task blocks; zero or more
     * @param compute how long it computes; more than zero
     * @return the estimate, rounded up, and at most 32,767, the highest maximum of a pool
     */
    public static int estimateThreads(int cores, Duration wait, Duration compute) {
        Settings.check(cores >= 1, "cores", cores, "one or more");
        Settings.check(!wait.isNegative(), "wait", Settings.describe(wait), "zero or more");
        double extra = cores * nanos(wait) / nanos(Settings.positive("compute", compute));
        return (int) Math.min(PoolBuilder.THREAD_LIMIT, cores + Math.ceil(extra));
    }

    private static double nanos(Duration duration) {
        return duration.getSeconds() * 1e9 + duration.getNano();
    }

    /** {@return which strategy this is} */
    public Kind kind() {
        return kind;
    }

    /** {@return the low watermark; zero for other strategies} */
    public int low() {
        return low;
    }

    /** {@return the high watermark; zero for other strategies} */
    public int high() {
        return high;
    }

    /** {@return the interval of the watermarks; zero for other strategies} */
    public Duration interval() {
        return interval;
    }

    /** {@return the core size given to {@link #whenQueueFull(int)}; otherwise zero} */
    public int coreThreads() {
        return coreThreads;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Sizing that
                && kind == that.kind
                && low == that.low
                && high == that.high
                && coreThreads == that.coreThreads
                && interval.equals(that.interval);
    }

    @Override
    public int hashCode() {
        return Objects.hash(kind, low, high, interval, coreThreads);
    }

    @Override
    public String toString() {
        return switch (kind) {
            case ADAPTIVE -> "adaptive()";
            case WATERMARKS -> "watermarks(" + low + ", " + high + ", " + Settings.describe(interval) + ")";
            case WHEN_QUEUE_FULL -> "whenQueueFull(" + (coreThreads == 0 ? "" : coreThreads) + ")";
            case EAGER -> "eager()";
        };
    }
}
