package io.millrace.internal.pool;

import static io.millrace.stress.Model.expect;

import io.millrace.PoolBuilder;
import io.millrace.PoolState;
import io.millrace.PoolStats;
import io.millrace.Resize;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.stress.Model;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * A real pool for the model checker, less its supervisor. That lives by the clock, which stands still there, and its
 * ticks would cover up a lost wake-up.
 */
final class ModelPool {
    final TaskPool pool;
    final Engine engine;
    private final Queue<Thread> threads = new ConcurrentLinkedQueue<>();

    ModelPool(Consumer<PoolBuilder> settings) {
        engine = Model.unobserved(() -> {
            PoolBuilder builder = TaskPool.builder("model").threadFactory(this::newThread);
            settings.accept(builder);
            return new Engine(builder.toConfig());
        });
        pool = engine.pool;
        engine.idle.setSupervised(true);
        engine.idle.starter.startMinimum(Resize.Reason.MINIMUM);
    }

    private Thread newThread(Runnable body) {
        Thread thread = Model.newThread(body);
        threads.add(thread);
        return thread;
    }

    /** Returns false if the task was refused. */
    boolean offer(Runnable task) {
        try {
            pool.execute(task);
            return true;
        } catch (TaskRejectedException refusal) {
            return false;
        }
    }

    /** Shuts down, waits for every worker, and checks that the counts add up. */
    PoolStats finish() {
        pool.shutdown();
        while (!threads.isEmpty()) {
            Model.join(threads.poll());
        }
        expect("state", PoolState.TERMINATED, pool.state());
        PoolStats stats = pool.stats();
        expect("tasks ended", stats.accepted(), stats.ended());
        expect("tasks queued", 0, stats.queued());
        return stats;
    }

    /** A task that counts its runs. The thread that made it can wait for the first. */
    static final class Probe implements Runnable {
        private final Thread maker = Thread.currentThread();
        private final AtomicInteger runs = new AtomicInteger();

        @Override
        public void run() {
            runs.incrementAndGet();
            LockSupport.unpark(maker);
        }

        int runs() {
            return runs.get();
        }

        void await() {
            while (runs() == 0) {
                LockSupport.park();
            }
        }
    }

    /** A task that keeps its worker until the gate is opened. */
    static final class Gate implements Runnable {
        private boolean open;

        @Override
        public synchronized void run() {
            while (!open) {
                try {
                    wait();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }
        }

        synchronized void open() {
            open = true;
            notifyAll();
        }
    }
}
