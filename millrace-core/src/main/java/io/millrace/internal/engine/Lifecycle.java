package io.millrace.internal.engine;

import io.millrace.PoolState;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The pool's state. It changes under this object's lock.
 *
 * <pre>
 * RUNNING            -&gt; DRAINING     drain()
 * RUNNING | DRAINING -&gt; STOPPING     beginStop()
 * DRAINING           -&gt; STOPPING     advance(): no task waits or runs, and no timer is pending
 * STOPPING           -&gt; TERMINATED   advance(): no worker and no guest is left
 * DRAINING | STOPPING -&gt; TERMINATED  terminateWithoutLostThreads(): all that are left have called System.exit
 * </pre>
 *
 * Leaving RUNNING closes the lanes, so a racing submission is either in a lane or refused. Whoever may have made the
 * condition of {@link #advance} true calls it.
 */
final class Lifecycle {
    /** The periodic timers that are live, whether pending or running. */
    final Set<PeriodicTimer> periodic = ConcurrentHashMap.newKeySet();

    final Awaiting awaiting;

    private final Engine engine;
    private final CountDownLatch terminated = new CountDownLatch(1);
    private volatile PoolState state = PoolState.RUNNING;
    /** Threads that the pool must wait for: they empty its queues, run a task as its caller, or end a job early. */
    private final List<Thread> guests = new ArrayList<>();

    private volatile @Nullable Thread terminator;

    Lifecycle(Engine engine) {
        this.engine = engine;
        awaiting = new Awaiting(engine);
    }

    PoolState state() {
        return state;
    }

    boolean accepts(boolean continuation) {
        PoolState current = state;
        return current == PoolState.RUNNING || (continuation && current == PoolState.DRAINING);
    }

    void setPaused(boolean paused) {
        synchronized (this) {
            engine.queues.set(RunQueues.PAUSED, paused && state == PoolState.RUNNING);
            engine.idle.refresh();
            notifyAll();
        }
        if (!paused) {
            engine.idle.signalIfWorkWaits();
            engine.queues.wakeRoomWaiters();
            engine.deadlocks.breakIfCertain();
        }
    }

    synchronized void awaitResume() {
        while (engine.queues.has(RunQueues.PAUSED)) {
            try {
                wait();
            } catch (InterruptedException stray) {
                // An interrupt from a stop is given again below; any other was not meant for the task in hand.
            }
        }
        if (engine.queues.has(RunQueues.INTERRUPTING)) {
            Thread.currentThread().interrupt();
        }
    }

    void drain() {
        synchronized (this) {
            if (state == PoolState.RUNNING) {
                leaveRunning(PoolState.DRAINING);
            }
        }
        periodic.forEach(timer -> timer.cancel(false));
        engine.watchdog.wakeIfTimersHoldUpShutdown();
        setPaused(false);
        advance();
    }

    /** After this no task is taken from a queue but by the caller, who must call {@link #endStop}. */
    void beginStop(boolean interrupt) {
        synchronized (this) {
            guests.add(Thread.currentThread());
            if (state != PoolState.TERMINATED) {
                leaveRunning(PoolState.STOPPING);
                engine.queues.set(RunQueues.STOPPED | (interrupt ? RunQueues.INTERRUPTING : 0), true);
            }
        }
        setPaused(false);
    }

    void endStop() {
        engine.idle.reviewParked();
        leave();
    }

    /** Lets the caller run a task itself, unless the pool has shut down. It must then {@link #leave}. */
    synchronized boolean enterAsCaller() {
        return state == PoolState.RUNNING && guests.add(Thread.currentThread());
    }

    /** Keeps the pool from terminating, whatever its state, until the caller has called {@link #leave}. */
    synchronized void enter() {
        guests.add(Thread.currentThread());
    }

    void leave() {
        synchronized (this) {
            guests.remove(Thread.currentThread());
        }
        advance();
    }

    private void leaveRunning(PoolState next) {
        engine.watchdog.examiner.noteShutdown();
        state = next;
        for (Backlog backlog : engine.queues.all) {
            backlog.lane.close();
        }
        synchronized (engine.idle) {
            engine.admission.refreshGate();
        }
    }

    /** Moves on as far as the pool can. It may run user code, so no lock may be held. */
    void advance() {
        awaiting.wakeIfIdle();
        if (state != PoolState.RUNNING && state != PoolState.TERMINATED && isLastStep()) {
            terminate();
        }
    }

    /** For the timer thread, which runs no user code: an expiry helper advances after each thing that it does. */
    void advanceOnHelper() {
        awaiting.wakeIfIdle();
        if (state == PoolState.DRAINING && !engine.timers.holdsTasks() && engine.idle.allParked()) {
            engine.expiries.execute(() -> {});
        }
    }

    private synchronized boolean isLastStep() {
        if (state == PoolState.DRAINING && guests.isEmpty() && engine.idle.allParked()) {
            // A task moves from timer to key to queue to thread, so they are looked at in that order.
            synchronized (engine.timers) {
                if (engine.timers.holdsTasks()
                        || engine.keys.hasTasks()
                        || engine.queues.hasWork()
                        || !threadsAreIdle()) {
                    return false;
                }
                state = PoolState.STOPPING;
            }
            engine.queues.set(RunQueues.STOPPED, true);
            engine.idle.reviewParked();
        }
        boolean last = state == PoolState.STOPPING
                && guests.isEmpty()
                && terminator == null
                && engine.workers.count() == 0
                && engine.expiries.isIdle();
        if (last) {
            terminator = Thread.currentThread();
        }
        return last;
    }

    /** Whether termination waits for the current thread, which therefore must not wait for termination. */
    synchronized boolean waitsForCurrentThread() {
        Thread current = Thread.currentThread();
        return (state != PoolState.TERMINATED && (terminator == current || guests.contains(current)))
                || engine.threads.isOwn(current);
    }

    synchronized List<Thread> otherGuests() {
        return guests.stream().filter(guest -> guest != Thread.currentThread()).toList();
    }

    /** Every thread that termination waits for. */
    synchronized List<Thread> awaitedThreads() {
        List<Thread> threads = new ArrayList<>(engine.threads.running());
        threads.addAll(guests);
        Thread last = terminator;
        if (last != null && state != PoolState.TERMINATED) {
            threads.add(last);
        }
        return threads;
    }

    /** Terminates a pool that has shut down, and has nothing left but threads that will never come back. */
    void terminateWithoutLostThreads() {
        synchronized (this) {
            if (terminator != null) {
                return;
            }
            terminator = Thread.currentThread();
            state = PoolState.STOPPING;
            engine.queues.set(RunQueues.STOPPED, true);
        }
        engine.idle.reviewParked();
        terminate();
    }

    /** Ends a termination that a failure handler has cut short by calling {@code System.exit}. */
    void finishIfTerminatorIsIn(Set<Thread> lost) {
        Thread last = terminator;
        if (last != null && lost.contains(last) && state != PoolState.TERMINATED) {
            closeHelpers();
        }
    }

    private boolean threadsAreIdle() {
        return engine.idle.allParked() && engine.expiries.isIdle();
    }

    private void terminate() {
        try {
            engine.pool.shutdown.logLateTimers();
            engine.promises.cancelAll();
            engine.failures.close();
        } finally {
            closeHelpers();
        }
    }

    private void closeHelpers() {
        engine.timers.close();
        engine.expiries.close();
        engine.supervisor.close();
        engine.watchdog.close();
        engine.observers.terminated();
        synchronized (this) {
            state = PoolState.TERMINATED;
        }
        terminated.countDown();
    }

    /** Waits for termination, and then for the threads to end. Users' threads come through {@link Awaiting}. */
    boolean awaitEnd(long nanos) throws InterruptedException {
        long deadline = System.nanoTime() + nanos;
        return terminated.await(nanos, TimeUnit.NANOSECONDS) && engine.threads.awaitAllEnded(deadline);
    }
}
