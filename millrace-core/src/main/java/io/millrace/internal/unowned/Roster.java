package io.millrace.internal.unowned;

import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.internal.exit.JvmExit;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * The unfinished tasks of one unowned executor, and its life: open, closed, terminated. It is terminated once it or
 * the pool is shut down and no ticket is left.
 *
 * <p>Any thread may call any method. A ticket may hold its own lock when it calls here, so no ticket is called under
 * this one.
 */
@SuppressWarnings("CollectionUndefinedEquality") // Futures are compared by identity.
final class Roster {
    final Lender lender;

    private final TaskPool pool;
    private final Set<Ticket> tickets = new LinkedHashSet<>();
    private final List<CompletableFuture<?>> waiters = new ArrayList<>();
    private boolean closed;
    private boolean terminated;

    Roster(TaskPool pool, Lender lender) {
        this.pool = pool;
        this.lender = lender;
    }

    /** Adds a ticket, or throws if this executor is closed. If only the pool is, it is left to refuse and count. */
    synchronized void enrol(Ticket ticket) {
        requireOpen();
        tickets.add(ticket);
    }

    synchronized void requireOpen() {
        if (closed) {
            throw refusal();
        }
    }

    synchronized void remove(Ticket ticket) {
        tickets.remove(ticket);
        wakeIfTerminated();
    }

    /** Refuses tasks from now on, and gives those that are unfinished, oldest first. */
    synchronized List<Ticket> close() {
        closed = true;
        lender.wakeRoomWaiters();
        wakeIfTerminated();
        return snapshot();
    }

    synchronized boolean isShutdown() {
        return closed || pool.isShutdown();
    }

    synchronized boolean isTerminated() {
        terminated = terminated || (tickets.isEmpty() && isShutdown());
        return terminated;
    }

    /** Returns false if the time ran out, or if the JVM is exiting and the tasks that are left can never end. */
    boolean awaitTermination(long nanos) throws InterruptedException {
        if (!JvmExit.isUnderWay()) {
            return awaitSignal(nanos);
        }
        long began = System.nanoTime();
        for (long left = nanos; !awaitSignal(Math.min(left, JvmExit.LOOK_NANOS)); ) {
            snapshot().stream().filter(Ticket::hasCalledExit).forEach(this::remove);
            left = Math.max(0, nanos) - (System.nanoTime() - began);
            if (left <= 0 || lender.isHeldUpByExit(nanos == Long.MAX_VALUE)) {
                return isTerminated();
            }
        }
        return true;
    }

    private synchronized List<Ticket> snapshot() {
        return List.copyOf(tickets);
    }

    private boolean awaitSignal(long nanos) throws InterruptedException {
        // The pool's own future, so that a worker waiting here is replaced, and the pool's end wakes it.
        CompletableFuture<?> signal;
        synchronized (this) {
            if (isTerminated()) {
                return true;
            }
            signal = pool.newFuture();
            waiters.add(signal);
        }
        try {
            signal.get(nanos, TimeUnit.NANOSECONDS);
            return true;
        } catch (CancellationException poolTerminated) {
            synchronized (this) {
                terminated = true;
            }
            return true;
        } catch (TimeoutException | ExecutionException notSignalled) {
            return isTerminated();
        } finally {
            signal.complete(null);
            synchronized (this) {
                waiters.remove(signal);
            }
        }
    }

    TaskRejectedException refusal() {
        String name = pool.config().name();
        return new TaskRejectedException(
                "Task refused: this unowned executor of pool '" + name + "' has been shut down (the pool is "
                        + pool.state() + ")",
                name,
                pool.state(),
                TaskRejectedException.Reason.SHUT_DOWN,
                null);
    }

    private void wakeIfTerminated() {
        if (!waiters.isEmpty() && isTerminated()) {
            waiters.forEach(signal -> signal.complete(null));
        }
    }
}
