package io.millrace.spring;

import io.millrace.TaskPool;
import io.millrace.UnfinishedWork;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ApplicationContextEvent;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.scheduling.config.ScheduledTaskHolder;

/**
 * Drains every pool bean when the context closes: after the web server has stopped, and before beans are destroyed. A
 * context that is only stopped can start again, so then the pools are paused.
 */
final class PoolLifecycle implements SmartLifecycle, ApplicationListener<ApplicationContextEvent>, DisposableBean {
    /** The phase of Spring's own executors. The web server's phases are higher, and so stop earlier. */
    private static final int PHASE = Integer.MAX_VALUE / 2;

    private static final Log LOG = LogFactory.getLog(PoolLifecycle.class);

    private final ApplicationContext context;
    private final Pools pools;
    private final long graceNanos;
    private volatile List<TaskPool> beans = List.of();
    private volatile boolean running;
    private volatile boolean refreshed;
    private volatile boolean closing;

    PoolLifecycle(ApplicationContext context, Pools pools, Duration grace) {
        this.context = context;
        this.pools = pools;
        graceNanos = TimeUnit.NANOSECONDS.convert(grace);
    }

    @Override
    public int getPhase() {
        return PHASE;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public void start() {
        beans = List.copyOf(context.getBeansOfType(TaskPool.class, false, false).values());
        forEachPausable(TaskPool::resume);
        running = true;
    }

    @Override
    public void onApplicationEvent(ApplicationContextEvent event) {
        if (!event.getApplicationContext().equals(context)) {
            return;
        }
        if (event instanceof ContextRefreshedEvent) {
            refreshed = true;
        } else if (event instanceof ContextClosedEvent) {
            closing = true;
            // A job that is running would otherwise try to set its next timer on a pool that has shut down.
            context.getBeansOfType(ScheduledTaskHolder.class, false, false).values().stream()
                    .flatMap(holder -> holder.getScheduledTasks().stream())
                    .forEach(task -> task.cancel(false));
            if (!running) {
                drain();
            }
        }
    }

    @Override
    public void stop() {
        running = false;
        // A stop before the first refresh has ended means that start-up has failed, as when the port is in use.
        if (closing || !refreshed) {
            drain();
        } else {
            forEachPausable(TaskPool::pause);
        }
    }

    /** For a start-up that failed, after which there is no event. */
    @Override
    public void destroy() {
        if (!closing) {
            drain();
        }
    }

    private void forEachPausable(Consumer<TaskPool> action) {
        pools.all().stream().filter(pool -> !pools.servesRequests(pool)).forEach(action);
    }

    private void drain() {
        long began = System.nanoTime();
        List<TaskPool> all =
                Stream.concat(pools.all().stream(), beans.stream()).distinct().toList();
        all.forEach(TaskPool::resume);
        awaitQuiet(all, began);
        all.forEach(TaskPool::shutdown);
        all.forEach(pool -> shutDown(pool, left(graceNanos, began)));
    }

    /**
     * Tasks hand work to their own pool and to others, and a pool that has shut down would refuse it. So for half of
     * the grace the pools stay open, until one pass finds them all idle and nothing new accepted.
     */
    private void awaitQuiet(List<TaskPool> all, long began) {
        long accepted;
        do {
            accepted = accepted(all);
            for (TaskPool pool : all) {
                if (!awaitIdle(pool, left(graceNanos / 2, began))) {
                    return;
                }
            }
        } while (accepted(all) != accepted && !left(graceNanos / 2, began).isZero());
    }

    private static long accepted(List<TaskPool> all) {
        return all.stream().mapToLong(pool -> pool.stats().accepted()).sum();
    }

    private static boolean awaitIdle(TaskPool pool, Duration limit) {
        try {
            return pool.awaitIdle(limit);
        } catch (IllegalStateException closedByItsOwnTask) {
            return true;
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private static void shutDown(TaskPool pool, Duration limit) {
        try {
            UnfinishedWork unfinished = pool.shutdownWithin(limit);
            unfinished.forEach(DefaultExecutors::cancelIfFuture);
            if (!unfinished.allFinished()) {
                LOG.warn("Pool " + pool.config().name() + " did not drain within millrace.shutdown-grace: "
                        + unfinished.size() + " tasks never started, and these were interrupted: "
                        + unfinished.interrupted());
            }
        } catch (IllegalStateException closedByItsOwnTask) {
            pool.close();
        }
    }

    private static Duration left(long allowedNanos, long began) {
        return Duration.ofNanos(Math.max(0, allowedNanos - (System.nanoTime() - began)));
    }
}
