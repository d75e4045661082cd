package io.millrace.internal.support;

import io.millrace.PoolState;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A pool's lifecycle state, and whether it is paused. Any thread may call any method.
 *
 * <pre>
 * RUNNING             -&gt; DRAINING     beginDrain
 * RUNNING | DRAINING  -&gt; STOPPING     beginStop, claimTerminationNow
 * DRAINING            -&gt; STOPPING     stopIfDrained
 * STOPPING            -&gt; TERMINATED   markTerminated, by the thread that has claimed that step
 * </pre>
 *
 * A thread that is not a worker can <em>hold off termination</em>: after {@link #hold}, the pool does not terminate
 * until that thread calls {@link #release}. Threads do so while they empty its queues, run a task as its caller, or end
 * a job early.
 */
public final class RunState {
    public final Alerts alerts = new Alerts();

    private final Lock lock = new Lock();
    private final Threads threads;
    private final Progress progress;
    private final List<Thread> holders = new ArrayList<>();

    private volatile PoolState state = PoolState.RUNNING;
    private volatile long shutDownAt;
    private volatile @Nullable Thread terminator;

    /** Takes the pool to its next state once nothing is left to wait for, and wakes those who wait for idleness. */
    public interface Progress {
        /** It may run user code, so no lock may be held. */
        void advance();

        /** For the timer thread, which leaves to another thread whatever may run user code. */
        void advanceWithoutUserCode();

        /** Whether the current thread is a virtual thread of this pool, which termination waits for too. */
        boolean isOnVirtualThread();

        /** Whether a thread waits for the pool to be idle. */
        boolean isIdleAwaited();
    }

    /** Named, so that a thread which waits out a pause can be told from one that waits in its task. */
    private static final class Lock {}

    public RunState(Threads threads, Progress progress) {
        this.threads = threads;
        this.progress = progress;
    }

    public PoolState state() {
        return state;
    }

    public boolean accepts(boolean continuation) {
        PoolState current = state;
        return current == PoolState.RUNNING || (continuation && current == PoolState.DRAINING);
    }

    public boolean isRunning() {
        return state == PoolState.RUNNING;
    }

    /** Whether the current thread is a virtual thread of this pool. */
    public boolean isOnVirtualThread() {
        return progress.isOnVirtualThread();
    }

    public boolean isIdleAwaited() {
        return progress.isIdleAwaited();
    }

    public boolean isPaused() {
        return alerts.has(Alerts.PAUSED);
    }

    public boolean isStopped() {
        return alerts.has(Alerts.STOPPED);
    }

    /** Whether no task may start, because the pool is paused or stopped. */
    public boolean isHalted() {
        return alerts.has(Alerts.PAUSED | Alerts.STOPPED);
    }

    /** Whether the pool was stopped with an interrupt. */
    public boolean isInterrupting() {
        return alerts.has(Alerts.INTERRUPTING);
    }

    /** How long ago the pool was shut down; zero while it runs. */
    public long shutDownFor(long now) {
        return state == PoolState.RUNNING ? 0 : Math.max(0, now - shutDownAt);
    }

    /** Call after anything that may have left the pool with no work. It may run user code. */
    public void advance() {
        progress.advance();
    }

    public void advanceWithoutUserCode() {
        progress.advanceWithoutUserCode();
    }

    /** A pool that has shut down cannot be paused. */
    public void setPaused(boolean paused) {
        synchronized (lock) {
            alerts.set(Alerts.PAUSED, paused && state == PoolState.RUNNING);
            lock.notifyAll();
        }
    }

    /** For a thread that took a task just as the pause began. */
    public void awaitResume() {
        synchronized (lock) {
            while (isPaused()) {
                try {
                    lock.wait();
                } catch (InterruptedException stray) {
                    // An interrupt from a stop is given again below; any other was not meant for the task about to run.
                }
            }
        }
        if (isInterrupting()) {
            Thread.currentThread().interrupt();
        }
    }

    /** Keeps the pool from terminating, whatever its state, until the caller has called {@link #release}. */
    public void hold() {
        synchronized (lock) {
            holders.add(Thread.currentThread());
        }
    }

    /** Like {@link #hold}, but returns false if the pool has shut down. */
    public boolean holdIfRunning() {
        synchronized (lock) {
            return state == PoolState.RUNNING && holders.add(Thread.currentThread());
        }
    }

    public void release() {
        synchronized (lock) {
            holders.remove(Thread.currentThread());
        }
        advance();
    }

    /** True of a thread that runs a task as its caller, among others. */
    public boolean isHeldByCurrentThread() {
        synchronized (lock) {
            return holders.contains(Thread.currentThread());
        }
    }

    /** Runs the action unless the pool has stopped, and keeps it from stopping meanwhile. Otherwise gives null. */
    public <T> @Nullable T unlessStopped(Supplier<T> action) {
        synchronized (lock) {
            return accepts(true) ? action.get() : null;
        }
    }

    /** {@code closeQueues} runs in the same step, so a racing submission is either in a queue or refused. */
    public void beginDrain(Runnable closeQueues) {
        synchronized (lock) {
            if (state == PoolState.RUNNING) {
                moveTo(PoolState.DRAINING);
                closeQueues.run();
            }
        }
    }

    /**
     * After this only the caller takes tasks from the queues. It also holds off termination, and must call {@link
     * #release}.
     */
    public void beginStop(boolean interrupt, Runnable closeQueues) {
        synchronized (lock) {
            holders.add(Thread.currentThread());
            if (state != PoolState.TERMINATED) {
                moveTo(PoolState.STOPPING);
                closeQueues.run();
                alerts.set(Alerts.STOPPED | (interrupt ? Alerts.INTERRUPTING : 0), true);
            }
        }
    }

    /** Stops a draining pool that nobody holds, if the test finds no work in it. Returns whether it did. */
    public boolean stopIfDrained(BooleanSupplier hasNoWork) {
        synchronized (lock) {
            boolean drained = state == PoolState.DRAINING && holders.isEmpty() && hasNoWork.getAsBoolean();
            if (drained) {
                stop();
            }
            return drained;
        }
    }

    /** Returns true, to one caller only, once the pool has stopped, nobody holds it, and the test passes. */
    public boolean claimTermination(BooleanSupplier threadsAreDone) {
        synchronized (lock) {
            return state == PoolState.STOPPING
                    && holders.isEmpty()
                    && threadsAreDone.getAsBoolean()
                    && claimTerminationNow();
        }
    }

    /** Like {@link #claimTermination}, for a pool that has shut down, and without waiting for any thread. */
    public boolean claimTerminationNow() {
        synchronized (lock) {
            if (terminator != null) {
                return false;
            }
            terminator = Thread.currentThread();
            stop();
            return true;
        }
    }

    public void markTerminated() {
        synchronized (lock) {
            state = PoolState.TERMINATED;
        }
    }

    private void stop() {
        moveTo(PoolState.STOPPING);
        alerts.set(Alerts.STOPPED, true);
    }

    private void moveTo(PoolState next) {
        if (state == PoolState.RUNNING) {
            shutDownAt = System.nanoTime();
        }
        state = next;
    }

    /** The thread that has claimed termination, until that is complete. */
    public @Nullable Thread terminator() {
        return state == PoolState.TERMINATED ? null : terminator;
    }

    /** Whether termination waits for the current thread, which therefore must not wait for termination. */
    public boolean waitsForCurrentThread() {
        Thread current = Thread.currentThread();
        synchronized (lock) {
            return (state != PoolState.TERMINATED && (terminator == current || holders.contains(current)))
                    || threads.isOwn(current)
                    || isOnVirtualThread();
        }
    }

    public List<Thread> otherHolders() {
        synchronized (lock) {
            return holders.stream()
                    .filter(holder -> holder != Thread.currentThread())
                    .toList();
        }
    }

    /** Every thread that termination waits for. */
    public List<Thread> awaitedThreads() {
        List<Thread> awaited = new ArrayList<>(threads.running());
        synchronized (lock) {
            awaited.addAll(holders);
        }
        Thread last = terminator();
        if (last != null) {
            awaited.add(last);
        }
        return awaited;
    }
}
