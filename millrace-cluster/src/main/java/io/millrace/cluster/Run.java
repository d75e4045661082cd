package io.millrace.cluster;

import static java.util.Objects.requireNonNull;

import io.millrace.Submitter;
import io.millrace.TaskFuture;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.jspecify.annotations.Nullable;

/**
 * One offer of a job to the pool, and the attempt that it may become.
 *
 * <p>It is over when the pool's future has ended <em>and</em> the body has returned or will never start. A timeout or a
 * cancellation ends the future first, and the job must keep its key until the handler is really out.
 */
final class Run implements Callable<@Nullable Void> {
    /** What the body came to. */
    sealed interface Outcome {}

    /** The result is null if nobody waits for it. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    record Returned(byte @Nullable [] result) implements Outcome {}

    record Threw(Throwable thrown, Failure failure, boolean retry) implements Outcome {}

    /** It has failed in a way that no other attempt can mend. */
    record Doomed(Failure failure) implements Outcome {}

    enum Skipped implements Outcome {
        /** The link has failed. */
        NO_LINK,
        /** Another suspect is running. */
        NO_TURN,
        /** It is a relayed copy that nobody waits for. */
        STALE
    }

    /** Keeps a key's task from overlapping one that an earlier link left running here. */
    private record LocalKey(String cluster, String key) {}

    final Job job;

    // The worker's lock guards these.
    @Nullable
    Future<?> future;

    boolean futureEnded;
    boolean timedOut;

    /** Set once the body has returned. */
    @Nullable
    Outcome outcome;

    // The body writes these, and others read them once the outcome is set.
    /** Null if this start is not in the log. */
    StartLog.@Nullable Position position;

    long handlerNanos;

    private final Worker worker;
    private final Registration<?, ?> handler;
    private volatile @Nullable Thread thread;
    private volatile @Nullable Throwable thrown;

    Run(Worker worker, Job job, Registration<?, ?> handler) {
        this.worker = worker;
        this.job = job;
        this.handler = handler;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The stage cannot fail.
    void submit() {
        Delivery task = job.task;
        Submitter view = handler.submitter.withPriority(task.priority);
        if (task.key != null) {
            view = view.withKey(new LocalKey(worker.link.config.name(), task.key));
        }
        if (task.runTimeout > 0) {
            view = view.withRunTimeout(Duration.ofMillis(task.runTimeout));
        }
        TaskFuture<@Nullable Void> submitted = view.submit(this);
        future = submitted;
        submitted.handle((nothing, failure) -> {
            boolean byPool = failure instanceof TimeoutException && failure != thrown;
            worker.link.attempt(() -> worker.futureEnded(this, byPool));
            return null;
        });
    }

    @Override
    public @Nullable Void call() throws Exception {
        thread = Thread.currentThread();
        if (!worker.tryStart(this)) {
            return null;
        }
        Outcome result = Skipped.NO_LINK;
        try {
            result = attempt(handler);
        } catch (RuntimeException | Error e) {
            // Not the handler's doing. The broker takes the task back with the link.
            worker.link.fail(e);
        } finally {
            worker.bodyReturned(this, result);
        }
        // So that the pool's own counters and listeners see it.
        if (thrown instanceof Exception exception) {
            throw exception;
        } else if (thrown instanceof Error error) {
            throw error;
        }
        return null;
    }

    void interrupt() {
        synchronized (worker) {
            requireNonNull(future).cancel(true);
        }
    }

    boolean isOnThisThread() {
        return thread == Thread.currentThread();
    }

    private <T extends @Nullable Object, R extends @Nullable Object> Outcome attempt(Registration<T, R> registration) {
        Delivery task = job.task;
        Outcome obstacle = job.logged || task.relayedBy != null ? consultBroker() : null;
        if (obstacle != null) {
            return obstacle;
        }
        T data;
        try {
            data = registration.type.decodeData(task.body);
        } catch (Exception | Error e) {
            return new Doomed(Failure.of(DeadLetter.Reason.UNREADABLE, e));
        }
        if (!worker.link.holdsLease()) {
            worker.loseLease();
            return Skipped.NO_LINK;
        }
        int failures = position == null ? job.failures : position.failures();
        int lost = (position == null ? 0 : position.lost())
                + (failures == 0 && job.logged && task.isRedelivered() ? 1 : 0);
        R result;
        long began = System.nanoTime();
        try {
            result = registration.handler.handle(new Task<>(data, task, 1 + failures + lost, worker.link));
        } catch (Throwable e) {
            thrown = e;
            return new Threw(e, Failure.of(DeadLetter.Reason.FAILED, e), registration.retries(e, failures + 1));
        } finally {
            handlerNanos = Math.max(1, System.nanoTime() - began);
        }
        try {
            return new Returned(task.replyTo == null ? null : registration.type.encodeResult(result));
        } catch (RuntimeException | Error e) {
            return new Doomed(Failure.of(DeadLetter.Reason.BAD_RESULT, e));
        }
    }

    /**
     * Done here rather than on receipt, so that only a real start is logged. The broker is asked on another thread,
     * since this one may be interrupted.
     */
    private @Nullable Outcome consultBroker() {
        AtomicReference<@Nullable Outcome> obstacle = new AtomicReference<>(Skipped.NO_LINK);
        worker.runErrand(() -> obstacle.set(logStart(worker.startLog)));
        return obstacle.get();
    }

    private @Nullable Outcome logStart(StartLog log) throws ActiveMQException {
        Delivery task = job.task;
        if (task.relayedBy != null && !log.isAwaitedBy(task.relayedBy)) {
            return Skipped.STALE;
        }
        if (!job.logged) {
            return null;
        }
        if (log.tryFirstStart(task.token, job.failures)) {
            position = new StartLog.Position(job.failures, 0);
            return null;
        }
        if (!worker.tryTakeTurn(job)) {
            return Skipped.NO_TURN;
        }
        StartLog.Position found = log.laterStart(task.token, job.failures);
        position = found;
        if (found.lost() == 0) {
            worker.leaveTurn(job);
        }
        return found.lost() < StartLog.MAX_LOST
                ? null
                : new Doomed(Failure.of(
                        DeadLetter.Reason.CRASHED,
                        "Its node was lost " + StartLog.MAX_LOST + " times or more while it ran"));
    }

    private record Task<T extends @Nullable Object>(T data, Delivery delivery, int attempt, Link link)
            implements ClusterTask<T> {
        @Override
        public String id() {
            return delivery.id();
        }

        @Override
        public Optional<String> key() {
            return Optional.ofNullable(delivery.key);
        }

        @Override
        public boolean isHeld() {
            return link.holdsLease();
        }

        @Override
        public String toString() {
            return delivery.type + " " + id() + ", attempt " + attempt;
        }
    }
}
