package io.millrace.servers;

import io.millrace.PoolConfig;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.concurrent.CompletableFuture.AsynchronousCompletionTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.LongAdder;

/**
 * Admits a server's tasks to a pool, without ever waiting, running one on the caller, or dropping one.
 *
 * <p>A server hands over opaque tasks, and only running one can produce an answer. So a task that finds no room still
 * runs, on a small overflow pool, with its thread marked as {@linkplain #isRefusing() refusing}. The host's adapter
 * checks that mark where a new request would enter the application, and answers it there. Whatever else such a task
 * turns out to be (a handshake, a close, more of an admitted request) simply goes ahead.
 *
 * <p>The overflow pool's queue is bounded by the server's connections and streams, each of which has few tasks pending.
 * It needs no closing, since all of its threads end once it is idle.
 */
final class Gate {
    static final String HTTP_REQUEST = "HTTP request";
    static final String REFUSAL = "The server is overloaded. Try again later.";
    static final String RETRY_AFTER_SECONDS = "1";

    private static final int OVERFLOW_THREADS = 64;
    private static final Duration OVERFLOW_KEEP_ALIVE = Duration.ofSeconds(2);

    private final TaskPool pool;
    private final Submitter requests;
    private final Submitter continuations;
    private final TaskPool overflow;
    private final StandingQueue standingQueue = new StandingQueue();
    private final LongAdder refused = new LongAdder();

    @SuppressWarnings("ThreadLocalUsage") // Servers can nest, as when a request makes an in-process gRPC call.
    private final ThreadLocal<Boolean> refusing = new ThreadLocal<>();

    /** {@code taskName} is what findings and percentiles call the server's tasks. */
    Gate(TaskPool pool, String taskName) {
        this.pool = pool;
        requests = pool.withName(taskName);
        continuations = requests.asContinuation();
        overflow = TaskPool.builder(pool.config().name() + "-overflow")
                .threads(0, OVERFLOW_THREADS)
                .keepAlive(OVERFLOW_KEEP_ALIVE)
                .unboundedQueue()
                .daemon(true)
                .build();
    }

    /** Takes a task that may begin a new request. */
    void admit(Runnable task) {
        PoolConfig config = pool.config();
        Runnable work = config.sheddingTarget().isPresent() ? refusingIfStale(task, config) : task;
        if (!tryExecute(new NeverEvicted(work))) {
            refuse(task);
        }
    }

    /** Takes a task that continues an admitted request. */
    void resume(Runnable task) {
        try {
            continuations.execute(task);
        } catch (RejectedExecutionException stopped) {
            refuse(task);
        }
    }

    /** Runs a task outside the pool, with any new request in it refused. */
    void refuse(Runnable task) {
        overflow.execute(() -> runRefusing(task));
    }

    /** Whether a new request that the current thread comes upon is to be refused. */
    boolean isRefusing() {
        return refusing.get() != null;
    }

    void countRefusal() {
        refused.increment();
    }

    long refusals() {
        return refused.sum();
    }

    private boolean tryExecute(Runnable task) {
        try {
            return requests.tryExecute(task);
        } catch (RejectedExecutionException shutDownOrThreadless) {
            return false;
        }
    }

    private Runnable refusingIfStale(Runnable task, PoolConfig config) {
        long queuedAt = System.nanoTime();
        Duration target = config.sheddingTarget().orElseThrow();
        Duration interval = config.sheddingInterval().orElseThrow();
        return () -> {
            if (standingQueue.sheds(queuedAt, System.nanoTime(), target, interval)) {
                runRefusing(task);
            } else {
                task.run();
            }
        };
    }

    private void runRefusing(Runnable task) {
        refusing.set(true);
        try {
            task.run();
        } finally {
            refusing.remove();
        }
    }

    /** The marker keeps other submitters to a {@code discardOldest()} pool from evicting a request. */
    private record NeverEvicted(Runnable task) implements Runnable, AsynchronousCompletionTask {
        @Override
        public void run() {
            task.run();
        }
    }
}
