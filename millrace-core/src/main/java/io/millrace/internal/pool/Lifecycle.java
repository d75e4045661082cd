package io.millrace.internal.pool;

import io.millrace.PoolState;
import io.millrace.internal.support.RunState;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Takes a pool through the states of {@link RunState}, and does to its other parts what each step needs. A draining pool
 * stops once no task waits or runs and no timer is pending. A stopped one terminates once its last worker has ended.
 */
final class Lifecycle {
    private final Engine engine;
    private final RunState runState;
    private final CountDownLatch terminated = new CountDownLatch(1);

    // Created eagerly, since a full heap must not keep a pool from ending.
    private final Runnable closeQueues;
    private final BooleanSupplier hasNoWork = this::hasNoWork;
    private final BooleanSupplier threadsAreDone = this::threadsAreDone;

    Lifecycle(Engine engine) {
        this.engine = engine;
        runState = engine.runState;
        closeQueues = engine.queues::close;
    }

    void setPaused(boolean paused) {
        runState.setPaused(paused);
        engine.idle.refresh();
        if (!paused) {
            engine.idle.signalIfWorkWaits();
            engine.queues.wakeRoomWaiters();
            engine.deadlockBreaker.breakIfCertain();
        }
    }

    void drain() {
        runState.beginDrain(closeQueues);
        engine.groups.resumeAll();
        engine.sampler.noteShutdown();
        engine.timers.shutdown.cancelPeriodic();
        engine.watchdog.wakeIfTimersHoldUpShutdown();
        setPaused(false);
        advance();
    }

    /** After this only the caller takes tasks from the queues. It must then call {@link #endStop}. */
    void beginStop(boolean interrupt) {
        runState.beginStop(interrupt, closeQueues);
        engine.sampler.noteShutdown();
        setPaused(false);
    }

    void endStop() {
        engine.idle.reviewParked();
        runState.release();
    }

    /** Moves on as far as the pool can. It may run user code, so no lock may be held. */
    void advance() {
        engine.waits.wakeIfIdle();
        if (runState.state() == PoolState.DRAINING && runState.stopIfDrained(hasNoWork)) {
            engine.idle.reviewParked();
        }
        if (runState.state() == PoolState.STOPPING && runState.claimTermination(threadsAreDone)) {
            terminate();
        }
    }

    /** Leaves the advance to a callback thread, which does one after every callback, by giving it an empty callback. */
    void advanceWithoutUserCode() {
        engine.waits.wakeIfIdle();
        if (runState.state() == PoolState.DRAINING && !engine.timers.holdsTasks() && engine.idle.allParked()) {
            engine.callbacks.execute(() -> {});
        }
    }

    /** A task moves from a store to a thread, so the threads are checked again last. */
    private boolean hasNoWork() {
        return engine.idle.allParked()
                && !engine.stores.holdsTasks()
                && engine.idle.allParked()
                && engine.callbacks.isIdle();
    }

    private boolean threadsAreDone() {
        return engine.workers.count() == 0
                && !engine.groups.hasVirtualThreads()
                && !engine.openCalls.holdsTasks()
                && engine.callbacks.isIdle();
    }

    /** Terminates a pool that has shut down, and has nothing left but threads that will never come back. */
    void terminateWithoutLostThreads() {
        if (runState.claimTerminationNow()) {
            engine.idle.reviewParked();
            terminate();
        }
    }

    /** Ends a termination that a failure handler has cut short by calling {@code System.exit}. */
    void finishIfTerminatorIsIn(Set<Thread> lost) {
        Thread last = runState.terminator();
        if (last != null && lost.contains(last)) {
            closeHelpers();
        }
    }

    private void terminate() {
        try {
            engine.timers.shutdown.logLateTimers();
            engine.openCalls.abandonAll();
            engine.openFutures.cancelAll();
            engine.context.failures.close();
        } finally {
            closeHelpers();
        }
    }

    private void closeHelpers() {
        engine.groups.stopKeepingJvmAlive();
        engine.timers.close();
        engine.callbacks.close();
        engine.supervisor.close();
        engine.watchdog.close();
        engine.context.observers.terminated();
        engine.context.threads.close();
        runState.markTerminated();
        terminated.countDown();
    }

    /** Waits for termination, and then for the threads to end. Users' threads come through {@link PoolWaits}. */
    boolean awaitEnd(long nanos) throws InterruptedException {
        long deadline = System.nanoTime() + nanos;
        return terminated.await(nanos, TimeUnit.NANOSECONDS) && engine.context.threads.awaitAllEnded(deadline);
    }
}
