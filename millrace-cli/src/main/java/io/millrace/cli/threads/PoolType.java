package io.millrace.cli.threads;

import java.util.Arrays;
import java.util.Optional;
import java.util.regex.Pattern;

/** The pools that can be known by their threads' stacks. */
enum PoolType {
    TOMCAT(
            "Tomcat",
            "org.apache.tomcat.util.threads.TaskThread$WrappingRunnable.run(",
            "maxThreads (server.tomcat.threads.max in Spring Boot)"),
    JETTY(
            "Jetty",
            "org.eclipse.jetty.util.thread.QueuedThreadPool$Runner.run(",
            "maxThreads (server.jetty.threads.max in Spring Boot)"),
    EXECUTOR("ThreadPoolExecutor", "java.util.concurrent.ThreadPoolExecutor.runWorker(", "the pool's size"),
    FORK_JOIN("ForkJoinPool", "java.util.concurrent.ForkJoinPool.runWorker(", "the parallelism");

    private static final Pattern LAST_NUMBER = Pattern.compile("\\d+(?=\\D*$)");
    private static final Pattern JETTY_ROLE = Pattern.compile("-(acceptor|selector)-.*");

    final String label;
    final String sizeSetting;
    private final String workerFrame;

    PoolType(String label, String workerFrame, String sizeSetting) {
        this.label = label;
        this.workerFrame = workerFrame;
        this.sizeSetting = sizeSetting;
    }

    /** Empty too for a thread that Jetty keeps for its sockets, and that takes no request meanwhile. */
    static Optional<PoolType> of(SampledThread thread) {
        return Arrays.stream(values())
                .filter(type -> thread.has(type.workerFrame))
                .filter(type -> type != JETTY
                        || !(thread.has("Connector$Acceptor.run(") || thread.has("ManagedSelector.select(")))
                .findFirst();
    }

    /** The pattern of its threads' names, which is all that tells one pool from another. */
    static String poolName(SampledThread thread) {
        return LAST_NUMBER
                .matcher(JETTY_ROLE.matcher(thread.name()).replaceFirst(""))
                .replaceFirst("*");
    }

    boolean servesRequests() {
        return this == TOMCAT || this == JETTY;
    }

    boolean isIdle(SampledThread thread) {
        return switch (this) {
            case TOMCAT, EXECUTOR -> thread.has("ThreadPoolExecutor.getTask(");
            case JETTY ->
                thread.has("QueuedThreadPool$Runner.idleJobPoll(")
                        || thread.has("ReservedThread.reservedWait(")
                        || thread.has("ReservedThread.waitForTask(");
            case FORK_JOIN -> !thread.has("ForkJoinTask.doExec(");
        };
    }
}
