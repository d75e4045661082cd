package io.millrace.internal.time;

import io.millrace.internal.events.PoolContext;
import io.millrace.internal.support.Log;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The executor for whatever the timer thread and the supervisor must not do themselves, because it may run user code.
 * Mostly that is to complete an expired or shed future; it also unpins a timer's key, and advances the lifecycle.
 *
 * <p>Its few helper threads are outside the pool's maximum, so a timeout works while every worker is stuck. A helper is
 * added only when all are busy.
 */
public final class CallbackExecutor {
    static final int MAX_THREADS = 8;
    private static final long LINGER_NANOS = 1_000_000_000;

    private final PoolContext context;
    private final ArrayDeque<Runnable> pending = new ArrayDeque<>();
    private int threads;
    private int busy;
    private boolean closed;

    public CallbackExecutor(PoolContext context) {
        this.context = context;
    }

    /** Never runs the action on the calling thread. */
    public synchronized void execute(Runnable action) {
        if (!closed) {
            pending.add(action);
            notify();
            ensureThread();
        }
    }

    /** Starts a helper if work waits and none is free. Returns false if that failed, and should be tried again. */
    synchronized boolean ensureThread() {
        if (!pending.isEmpty() && busy == threads && threads < MAX_THREADS && !closed) {
            try {
                context.threads.startHelper("timeouts", true, this::work);
                threads++;
            } catch (Throwable noThread) {
                return false;
            }
        }
        return true;
    }

    public synchronized boolean isIdle() {
        return busy == 0 && pending.isEmpty();
    }

    public synchronized void close() {
        closed = true;
        notifyAll();
    }

    private void work() {
        while (runNext()) {
            synchronized (this) {
                busy--;
            }
            context.runState.advance();
        }
    }

    private boolean runNext() {
        Runnable action = take();
        if (action == null) {
            return false;
        }
        try {
            action.run();
        } catch (Throwable failure) {
            Log.write(Level.ERROR, context.name, "could not record the expiry of a task", failure);
        }
        return true;
    }

    private synchronized @Nullable Runnable take() {
        long giveUpAt = System.nanoTime() + LINGER_NANOS;
        while (pending.isEmpty()) {
            long left = giveUpAt - System.nanoTime();
            if (closed || left <= 0) {
                threads--;
                return null;
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } catch (InterruptedException stray) {
                // Left over from a callback; only closing or idleness ends this thread.
            }
        }
        Thread.interrupted();
        Runnable action = pending.poll();
        busy++;
        ensureThread();
        return action;
    }
}
