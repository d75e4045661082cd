package io.millrace.cluster.spring;

import io.millrace.cluster.Cluster;
import java.time.Duration;
import org.springframework.context.SmartLifecycle;

/** Starts the handlers once every bean is ready. Closes the node after the web server, and before the pools drain. */
final class ClusterLifecycle implements SmartLifecycle {
    /** Just above the phase of executors. */
    private static final int PHASE = Integer.MAX_VALUE / 2 + 1;

    private final Cluster cluster;
    private final Duration grace;
    private volatile boolean running;
    private volatile boolean stopped;

    ClusterLifecycle(Cluster cluster, Duration grace) {
        this.cluster = cluster;
        this.grace = grace;
    }

    @Override
    public void start() {
        if (stopped) {
            throw new IllegalStateException(
                    "The node of cluster '" + cluster.name() + "' cannot start again once stopped");
        }
        cluster.start();
        running = true;
    }

    @Override
    public void stop() {
        running = false;
        stopped = true;
        cluster.closeWithin(grace);
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Spring's test support pauses the contexts that it caches, and expects to start them again. */
    @Override
    public boolean isPauseable() {
        return false;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }
}
