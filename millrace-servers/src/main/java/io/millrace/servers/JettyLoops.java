package io.millrace.servers;

import io.millrace.PoolConfig;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.thread.ThreadPool.SizedThreadPool;
import org.eclipse.jetty.util.thread.ThreadPoolBudget;

/**
 * Gives Jetty's acceptors and selectors threads of their own. They are endless tasks: on the pool they would hold
 * workers for good, look blocked to its sizing, and keep it from ever being idle.
 *
 * <p>Jetty announces them. The thread that starts a connector leases a number of threads from the budget, and then
 * submits that many loops.
 */
final class JettyLoops extends ThreadPoolBudget {
    private final PoolConfig config;
    private final Map<Thread, Integer> expected = new ConcurrentHashMap<>();
    private final Set<Server> guarded = ConcurrentHashMap.newKeySet();
    private final AtomicInteger started = new AtomicInteger();

    JettyLoops(SizedThreadPool threadPool, PoolConfig config) {
        super(threadPool);
        this.config = config;
    }

    static boolean isLoopThread() {
        return Thread.currentThread() instanceof LoopThread;
    }

    void allow(Server server) {
        guarded.add(server);
    }

    @Override
    public Lease leaseTo(Object holder, int threads) {
        if (holder instanceof Connector connector && !guarded.contains(connector.getServer())) {
            throw new IllegalStateException("The server could not refuse requests under overload:"
                    + " make it with JettyAdapter.newServer(), or pass it to JettyAdapter.guard(server)");
        }
        Thread starter = Thread.currentThread();
        if (threads > 0) {
            expected.merge(starter, threads, Integer::sum);
        }
        return new Lease() {
            @Override
            public int getThreads() {
                return threads;
            }

            @Override
            public void close() {
                expected.remove(starter); // Left over only if the start failed.
            }
        };
    }

    /** Returns false if the task is not an announced loop. */
    boolean startIfLoop(Runnable task) {
        Thread starter = Thread.currentThread();
        if (expected.isEmpty() || !expected.containsKey(starter)) {
            return false;
        }
        expected.computeIfPresent(starter, (thread, loops) -> loops == 1 ? null : loops - 1);
        Thread thread = new LoopThread(task, config.name() + "-io-" + started.incrementAndGet());
        thread.setDaemon(config.daemon());
        thread.start();
        return true;
    }

    private static final class LoopThread extends Thread {
        LoopThread(Runnable loop, String name) {
            super(null, loop, name, 0, false);
        }
    }
}
