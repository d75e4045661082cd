package io.millrace.bench.rows;

import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** Gives a bare {@link Executor} the JDK's {@code submit}, and a way to end. */
final class PlainService extends AbstractExecutorService {
    private final Executor executor;
    private final Runnable stopAndWait;
    private volatile boolean stopped;

    PlainService(Executor executor, Runnable stopAndWait) {
        this.executor = executor;
        this.stopAndWait = stopAndWait;
    }

    @Override
    public void execute(Runnable task) {
        executor.execute(task);
    }

    @Override
    public void shutdown() {
        stopAndWait.run();
        stopped = true;
    }

    @Override
    public List<Runnable> shutdownNow() {
        shutdown();
        return List.of();
    }

    @Override
    public boolean isShutdown() {
        return stopped;
    }

    @Override
    public boolean isTerminated() {
        return stopped;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) {
        return stopped;
    }
}
