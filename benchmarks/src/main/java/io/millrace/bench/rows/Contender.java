package io.millrace.bench.rows;

import java.util.Locale;

/** A pool at particular settings. Unless its name says otherwise, it has one thread a core. */
public enum Contender {
    /** Millrace with {@code threads(cores)}. */
    MILLRACE,
    /** Millrace with default sizing. */
    MILLRACE_DEFAULT,
    /** {@link #MILLRACE} with the monitor and Micrometer on, and scraped. */
    MILLRACE_MONITORED,
    /** Millrace with {@code virtualThreads()}; from JDK 21. */
    MILLRACE_VIRTUAL,
    /** The task executor of a Spring Boot application that has the starter. */
    MILLRACE_STARTER,
    /** The task executor that Spring Boot makes: eight threads and no bound. */
    BOOT,
    /** {@code ForkJoinPool}. */
    FJP,
    /** {@code ThreadPoolExecutor} on a {@code LinkedBlockingQueue}. */
    TPE,
    /** {@code ThreadPoolExecutor} on a {@code LinkedTransferQueue}. */
    TPE_LTQ,
    /** {@code ThreadPoolExecutor} on an {@code ArrayBlockingQueue} of the row's capacity. */
    TPE_BOUNDED,
    /** {@code ThreadPoolExecutor} on a {@code PriorityBlockingQueue}. */
    TPE_HEAP,
    /** {@code ThreadPoolExecutor} of 256 threads. */
    TPE_256,
    /** {@code Executors.newCachedThreadPool()}. */
    CACHED,
    /** A virtual thread for each task; from JDK 21. */
    VIRTUAL,
    /** JBoss {@code EnhancedQueueExecutor}. */
    JBOSS,
    /** Jetty {@code QueuedThreadPool}. */
    JETTY,
    /** Kotlin's {@code Dispatchers.Default}. */
    KOTLIN,
    /** Kotlin's {@code Dispatchers.IO.limitedParallelism(cores)}. */
    KOTLIN_LIMITED,
    /** Resilience4j's {@code ThreadPoolBulkhead}. */
    RESILIENCE4J,
    /** {@code ScheduledThreadPoolExecutor}, removing timers when they are cancelled. */
    STPE,
    /** {@code ForkJoinPool} as a scheduler; from JDK 25. */
    FJP_TIMERS,
    /** Netty's {@code HashedWheelTimer}. */
    NETTY,
    /** A Guava sequential executor for each key, on {@link #TPE}. */
    GUAVA,
    /** A parallel stream, on the common pool. */
    STREAM;

    /** {@return whether this is Millrace rather than a peer} */
    public boolean isMillrace() {
        return name().startsWith("MILLRACE");
    }

    /** {@return whether the monitor is on} */
    public boolean isMonitored() {
        return this == MILLRACE_MONITORED || this == MILLRACE_STARTER;
    }

    /** {@return whether the running JDK has this pool} */
    public boolean isAvailable() {
        int jdk = Runtime.version().feature();
        return switch (this) {
            case VIRTUAL, MILLRACE_VIRTUAL -> jdk >= 21;
            case FJP_TIMERS -> jdk >= 25;
            default -> true;
        };
    }

    /** {@return the name in tables and in {@code --pools}} */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
