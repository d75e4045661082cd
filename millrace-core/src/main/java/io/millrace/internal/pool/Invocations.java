package io.millrace.internal.pool;

import io.millrace.TaskRejectedException;
import io.millrace.internal.group.Permit;
import io.millrace.internal.join.FutureWait;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.task.Stage;
import io.millrace.internal.worker.Worker;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;

/** {@code invokeAll} and {@code invokeAny}. A time limit covers the wait for room as well. */
final class Invocations<T> implements AutoCloseable {
    /** So many jobs are queued in about the time that a worker takes to wake. */
    private static final int QUEUED_BEFORE_WAKING = 64;

    private final View view;
    private final List<Job<T>> jobs = new ArrayList<>();
    private final long began = System.nanoTime();
    private final long nanos;
    private int submitted;

    private Invocations(View view, Collection<? extends Callable<T>> tasks, long nanos) {
        this.view = view;
        this.nanos = nanos;
        for (Callable<T> task : tasks) {
            jobs.add(view.newJob(task));
        }
    }

    /** However long, a timed wait is not mistaken for an untimed one, which may run tasks. */
    static long timeLimit(long timeout, TimeUnit unit) {
        return Math.min(LiveSettings.clamp(unit.toNanos(timeout)), LiveSettings.FOREVER - 1);
    }

    static <T> List<Future<T>> all(View view, Collection<? extends Callable<T>> tasks, long nanos)
            throws InterruptedException {
        try (Invocations<T> call = new Invocations<>(view, tasks, nanos)) {
            call.submitFirst();
            boolean inTime = true;
            while (inTime && call.submitted < call.jobs.size()) {
                inTime = call.submitNext();
            }
            if (inTime) {
                call.awaitAll();
            }
            return call.futures();
        }
    }

    static <T> T any(View view, Collection<? extends Callable<T>> tasks)
            throws InterruptedException, ExecutionException {
        try {
            return any(view, tasks, LiveSettings.FOREVER);
        } catch (TimeoutException impossible) {
            throw new AssertionError(impossible);
        }
    }

    static <T> T any(View view, Collection<? extends Callable<T>> tasks, long nanos)
            throws InterruptedException, ExecutionException, TimeoutException {
        try (Invocations<T> call = new Invocations<>(view, tasks, nanos)) {
            if (call.jobs.isEmpty()) {
                throw new IllegalArgumentException("invokeAny needs at least one task");
            }
            Stage<T> winner = call.firstToSucceed();
            boolean inTime = true;
            while (inTime && call.submitted < call.jobs.size() && !winner.isDone()) {
                inTime = call.submitNext();
            }
            if (!call.await(winner)) {
                throw new TimeoutException("no task of invokeAny succeeded in time");
            }
            return winner.get();
        }
    }

    /** The failures of the others are this call's to handle, so they are not reported as unread. */
    private Stage<T> firstToSucceed() {
        Stage<T> winner = Stage.open(view);
        winner.markRead();
        AtomicInteger left = new AtomicInteger(jobs.size());
        for (Job<T> job : jobs) {
            PoolFuture<T> future = job.future();
            CompletableFuture<T> unused = Stage.racesWith(future, winner);
            future.markRead();
            future.onCompletion((value, failure) -> {
                if (failure == null) {
                    winner.complete(value);
                } else if (left.decrementAndGet() == 0) {
                    winner.completeExceptionally(
                            failure instanceof PoolFuture.Thrown ? failure : PoolFuture.asThrown(failure));
                }
            });
        }
        return winner;
    }

    private List<Future<T>> futures() {
        List<Future<T>> futures = new ArrayList<>(jobs.size());
        for (Job<T> job : jobs) {
            futures.add(job.future());
        }
        return futures;
    }

    private void awaitAll() throws InterruptedException {
        boolean independent = view.key == null && view.group() == null;
        boolean inTime = true;
        // A task keeps their order, since it may have to run what it waits for.
        if (jobs.size() > 1 && independent && Worker.current() == null && Permit.current() == null) {
            inTime = awaitLast();
        }
        for (int i = 0; inTime && i < jobs.size(); i++) {
            inTime = await(jobs.get(i).future());
        }
    }

    /** That job is likely to end last, so the caller is not woken for each. */
    private boolean awaitLast() throws InterruptedException {
        PoolFuture<T> last = jobs.get(jobs.size() - 1).future();
        return (view.engine.idle.signalBatch(jobs.size()) && !last.isDone())
                ? FutureWait.awaitWithoutSpinning(last, nanos == LiveSettings.FOREVER ? nanos : timeLeft())
                : await(last);
    }

    /**
     * A worker that is woken may take the caller's CPU. If it found only one job, the two would take turns, and the
     * whole batch would run on that CPU.
     */
    private void submitFirst() {
        int most = timeLeft() > 0 ? Math.min(jobs.size(), QUEUED_BEFORE_WAKING) : 0;
        try {
            while (submitted < most && view.engine.admission.offerWithoutSignal(view, jobs.get(submitted))) {
                submitted++;
            }
        } finally {
            if (submitted > 0) {
                view.engine.admission.signalQueued(view);
            }
        }
    }

    /** Returns false if the time ran out. */
    private boolean submitNext() throws InterruptedException {
        if (timeLeft() <= 0 && view.context.runState.accepts(false)) {
            return false;
        }
        Job<T> job = jobs.get(submitted);

        try {
            view.engine.admission.submit(view, job, timeLeft());
        } catch (TaskRejectedException refusal) {
            if (refusal.reason() == TaskRejectedException.Reason.INTERRUPTED && Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (refusal.reason() == TaskRejectedException.Reason.TIMED_OUT && timeLeft() <= 0) {
                return false;
            }
            throw refusal;
        }
        submitted++;

        return true;
    }

    private boolean await(PoolFuture<?> future) throws InterruptedException {
        if (future.isDone()) {
            return true;
        }
        if (nanos != LiveSettings.FOREVER) {
            return FutureWait.await(future, timeLeft(), false);
        }
        if (!FutureWait.await(future, true, false)) {
            throw new InterruptedException();
        }
        return true;
    }

    private long timeLeft() {
        return nanos - (System.nanoTime() - began);
    }

    /** Cancels what is left, newest first, so that an interrupted worker does not start the next. */
    @Override
    public void close() {
        for (int i = jobs.size() - 1; i >= 0; i--) {
            if (i < submitted) {
                jobs.get(i).future().cancel(true);
            } else {
                // Never accepted, so it has no outcome to count.
                jobs.get(i).future().failAndWake(new CancellationException());
            }
        }
    }
}
