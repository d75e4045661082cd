package io.millrace.cluster;

import static java.util.Objects.requireNonNull;

import io.millrace.PoolState;
import io.millrace.TaskRejectedException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.ActiveMQNotConnectedException;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.jspecify.annotations.Nullable;

/**
 * Takes each {@link Job} of one link from its arrival to its end. {@link Intake} connects it to the broker.
 *
 * <p>Its monitor is the worker's lock. Artemis's threads, the pool's, the settlers and the errand thread all call in.
 * Nothing waits for the broker or runs a handler with the lock held.
 */
final class Worker {
    /** Enough for those that are cancelled while they are on their way here. */
    private static final int REMEMBERED_CANCELLATIONS = 10_000;

    /** What a node's workers share, since a handler can outlast its link. */
    static final class Shared {
        final Counters counters;
        final Burial burial;
        final Set<Run> running = ConcurrentHashMap.newKeySet();

        /** Once set, a handler that throws was probably interrupted, and its task is given back. */
        volatile boolean interrupting;

        /** Set if a pool has shut down under the node, which then takes no more tasks. */
        volatile boolean poolClosed;

        Shared(Counters counters, Burial burial) {
            this.counters = counters;
            this.burial = burial;
        }
    }

    final Link link;
    final StartLog startLog;
    final ScheduledExecutorService errands;

    private final Shared shared;
    private final Map<String, Prefetch> prefetches = new HashMap<>();
    private final Map<String, List<Job>> byToken = new HashMap<>();
    private final Set<String> cancelled = new LinkedHashSet<>();
    private final Suspects suspects = new Suspects();
    private final Set<Semaphore> awaitingErrands = ConcurrentHashMap.newKeySet();

    Worker(Link link, Shared shared) throws ActiveMQException {
        this.link = link;
        this.shared = shared;
        startLog = new StartLog(link);
        errands = link.newExecutor("errands");
        link.config
                .handlers()
                .forEach((type, handler) ->
                        prefetches.put(type, new Prefetch(new Room(handler.place, link.config.pool()))));
        link.onClose(() -> awaitingErrands.forEach(Semaphore::release));
    }

    Prefetch prefetchOf(String type) {
        return requireNonNull(prefetches.get(type));
    }

    synchronized void receive(Feed feed, Delivery task) {
        if (feed.closed) {
            return;
        }
        if (task.isRedelivered()) {
            shared.counters.redelivered.increment();
        }
        boolean logged = (task.isRedelivered() || feed.tap.mayPredateRestart(task)) && !feed.hasPredecessorOf(task);
        Job job = new Job(feed, task, link.config.handlers().get(task.type), logged);
        feed.add(job);
        byToken.computeIfAbsent(task.token, token -> new ArrayList<>(1)).add(job);
        job.cancelled = cancelled.contains(task.token);
        advance(job);
    }

    /** Moves an idle job on, if it can go anywhere. */
    synchronized void advance(Job job) {
        if (job.state != Job.State.IDLE || job.feed.holding || !link.isLive()) {
            return;
        }
        String defect = job.task.defect;
        if (defect == null && job.handler == null && !(job.feed instanceof KeyedFeed)) {
            defect = "The task is in the queue of another type";
        }
        if (defect != null) {
            bury(job, Failure.of(DeadLetter.Reason.UNREADABLE, defect), null);
        } else if (job.cancelled) {
            drop(job);
        } else if (job.feed.isTurnOf(job)) {
            if (job.handler == null || isDiverted(job)) {
                relay(job);
            } else {
                offer(job, job.handler);
            }
        }
    }

    /** Whether it has a key, and its handler is paused here but not missing elsewhere. */
    private boolean isDiverted(Job job) {
        return job.feed instanceof KeyedFeed && prefetchOf(job.task.type).relaysKeyed;
    }

    private void offer(Job job, Registration<?, ?> handler) {
        // A pool that drains still takes continuations, and would never finish.
        if (link.config.pool().state() != PoolState.RUNNING) {
            shared.poolClosed = true;
            return;
        }
        Run run = new Run(this, job, handler);
        job.moveTo(Job.State.OFFERED);
        job.run = run;
        try {
            run.submit();
        } catch (RejectedExecutionException refused) {
            job.moveTo(Job.State.IDLE);
            if (refused instanceof TaskRejectedException why
                    && why.reason() == TaskRejectedException.Reason.SHUT_DOWN) {
                shared.poolClosed = true;
            }
        }
    }

    /** This node keeps the task, and so its key's order, while one that has the handler runs a copy. */
    private void relay(Job job) {
        ClientMessage copy = job.task.toPassOn(job.logged || job.failures > 0);
        copy.setDurable(false);
        copy.putStringProperty(Envelope.RELAYED_BY, link.id);
        job.moveTo(Job.State.RELAYED);
        job.feed.settler.add(new Settler.Settlement().send(link.names.passed(job.task.type), copy));
    }

    synchronized void relayEnded(String token) {
        for (Job job : jobsOf(token)) {
            if (job.state == Job.State.RELAYED) {
                drop(job);
            }
        }
    }

    /** The copy was removed before any node took it. */
    synchronized void relayReclaimed(Job job) {
        if (job.state == Job.State.RELAYED) {
            job.moveTo(Job.State.IDLE);
            if (job.cancelled) {
                drop(job);
            }
        }
    }

    synchronized boolean tryStart(Run run) {
        Job job = run.job;
        if (job.run != run) {
            return false;
        }
        if (job.feed.holding) {
            job.moveTo(Job.State.IDLE);
            return false;
        }
        if (job.hasExpired()) {
            bury(job, Failure.expired(), null);
            return false;
        }
        job.moveTo(Job.State.RUNNING);
        shared.running.add(run);
        prefetchOf(job.task.type).started();
        job.feed.tap.refill();
        return true;
    }

    void bodyReturned(Run run, Run.Outcome outcome) {
        try {
            synchronized (this) {
                run.outcome = outcome;
                prefetchOf(run.job.task.type).stopped(run.handlerNanos);
                if (run.futureEnded) {
                    conclude(run, outcome);
                }
            }
        } catch (RuntimeException | Error e) {
            link.fail(e);
        } finally {
            shared.running.remove(run);
        }
    }

    synchronized void futureEnded(Run run, boolean timedOut) {
        Job job = run.job;
        run.futureEnded = true;
        run.timedOut = timedOut;
        if (job.run != run) {
            return;
        }
        if (job.state == Job.State.OFFERED) {
            job.moveTo(Job.State.IDLE);
        } else if (run.outcome != null) {
            conclude(run, run.outcome);
        } else if (timedOut) {
            // The handler may ignore its interrupt, and the submitter should not wait for that.
            job.feed.settler.add(new Settler.Settlement().reply(job.task, Reply.of(job.task.token, timeout(job))));
        }
    }

    private void conclude(Run run, Run.Outcome outcome) {
        Job job = run.job;
        if (job.run != run || outcome == Run.Skipped.NO_LINK) {
            return;
        }
        if (job.cancelled || outcome == Run.Skipped.STALE) {
            drop(job);
        } else if (outcome == Run.Skipped.NO_TURN) {
            awaitTurn(job);
        } else if (run.timedOut) {
            bury(job, timeout(job), null);
        } else if (outcome instanceof Run.Returned returned) {
            shared.counters.completed.increment();
            Settler.Settlement settlement = new Settler.Settlement().end(job.task, link.names);
            byte[] result = returned.result();
            settle(
                    job,
                    result == null ? settlement : settlement.reply(job.task, new Reply(job.task.token, result, null)));
        } else if (outcome instanceof Run.Doomed doomed) {
            bury(job, doomed.failure(), null);
        } else if (outcome instanceof Run.Threw threw) {
            afterThrow(run, threw);
        }
    }

    private void afterThrow(Run run, Run.Threw threw) {
        Job job = run.job;
        if (shared.interrupting || link.config.pool().state().compareTo(PoolState.STOPPING) >= 0) {
            job.moveTo(Job.State.IDLE);
            leaveTurn(job);
            return;
        }
        if (!threw.retry()) {
            bury(job, threw.failure(), threw.thrown());
            return;
        }
        shared.counters.retried.increment();
        StartLog.Position position = run.position;
        int row = position == null ? job.failures : position.failures();
        int firstFree = position == null ? 0 : position.lost() + 1;
        errands.execute(() -> link.attempt(() -> startLog.failed(job.task.token, row, firstFree)));
        job.failures = row + 1;
        job.moveTo(Job.State.RESTING);
        leaveTurn(job);
        long delay = requireNonNull(job.handler).backoffMillis(job.failures);
        job.backoff = errands.schedule(() -> link.attempt(() -> wake(job)), delay, TimeUnit.MILLISECONDS);
    }

    private static Failure timeout(Job job) {
        return Failure.of(
                DeadLetter.Reason.TIMED_OUT,
                "It ran past its run timeout" + (job.task.runTimeout > 0 ? " of " + job.task.runTimeout + " ms" : ""));
    }

    private synchronized void wake(Job job) {
        if (job.state == Job.State.RESTING) {
            job.moveTo(Job.State.IDLE);
            advance(job);
        }
    }

    synchronized boolean tryTakeTurn(Job job) {
        return suspects.tryTakeTurn(job);
    }

    private void awaitTurn(Job job) {
        job.moveTo(Job.State.RESTING);
        if (suspects.tryTakeTurn(job)) {
            wake(job);
        } else {
            suspects.await(job);
        }
    }

    synchronized void leaveTurn(Job job) {
        Job next = suspects.leave(job);
        if (next != null) {
            wake(next);
        }
    }

    synchronized void cancel(String token, boolean interrupt) {
        cancelled.add(token);
        if (cancelled.size() > REMEMBERED_CANCELLATIONS) {
            cancelled.remove(cancelled.iterator().next());
        }
        for (Job job : jobsOf(token)) {
            job.cancelled = true;
            if (job.state == Job.State.RUNNING && interrupt) {
                requireNonNull(job.run).interrupt();
            } else if (job.isWaiting() || job.state == Job.State.RESTING) {
                drop(job);
            }
        }
    }

    /** Sees to what no event announces: timeouts, and jobs that could not move on before. */
    synchronized void review(Feed feed) {
        for (Job job : List.copyOf(feed.jobs)) {
            if (job.isWaiting() && job.hasExpired()) {
                bury(job, Failure.expired(), null);
            } else if (job.state == Job.State.OFFERED && isDiverted(job)) {
                withdraw(job, Job.State.IDLE);
            }
            advance(job);
        }
        feed.tap.refill();
    }

    /** Moves a job that has not started to its type's queue of passed tasks. */
    synchronized void passOn(Job job) {
        if (job.isWaiting()) {
            settle(
                    job,
                    new Settler.Settlement()
                            .send(link.names.passed(job.task.type), job.task.toPassOn(job.logged))
                            .acknowledge(job.task));
        }
    }

    /** Lets go of all that a feed holds, which the broker is about to take back. Returns those that were tried. */
    synchronized List<Delivery> forget(Feed feed) {
        feed.holding = true;
        feed.closed = true;
        List<Delivery> tried = new ArrayList<>();
        for (Job job : List.copyOf(feed.jobs)) {
            if (job.failures > 0 && job.state != Job.State.SETTLING) {
                tried.add(job.task);
            }
            withdraw(job, Job.State.GONE);
            remove(job);
        }
        return tried;
    }

    private void bury(Job job, Failure failure, @Nullable Throwable thrown) {
        Delivery task = job.task;
        // Such a task has done its work, so it must not be offered for sending again.
        Settler.Settlement settlement = failure.reason() == DeadLetter.Reason.BAD_RESULT
                ? new Settler.Settlement()
                        .reply(task, Reply.of(task.token, failure))
                        .end(task, link.names)
                : shared.burial.of(task, failure);
        withdraw(job, Job.State.SETTLING);
        job.feed.settler.add(settlement.then(() -> {
            shared.burial.report(task, failure, thrown);
            settled(job);
        }));
    }

    private void drop(Job job) {
        settle(job, new Settler.Settlement().end(job.task, link.names));
    }

    private void settle(Job job, Settler.Settlement settlement) {
        withdraw(job, Job.State.SETTLING);
        job.feed.settler.add(settlement.then(() -> settled(job)));
    }

    /** Moves a job on, and takes it out of the pool's queue if it is there. */
    private static void withdraw(Job job, Job.State next) {
        Future<?> offered = job.state == Job.State.OFFERED && job.run != null ? job.run.future : null;
        job.moveTo(next);
        if (offered != null) {
            offered.cancel(false);
        }
    }

    private synchronized void settled(Job job) {
        if (job.state == Job.State.SETTLING) {
            job.moveTo(Job.State.GONE);
            remove(job);
            job.feed.tap.refill();
        }
    }

    /** A suspect keeps the turn until now, or the next one could crash the JVM before its end was on disk. */
    private void remove(Job job) {
        byToken.computeIfPresent(job.task.token, (token, jobs) -> jobs.remove(job) && jobs.isEmpty() ? null : jobs);
        leaveTurn(job);
        Job next = job.feed.remove(job);
        if (next != null) {
            advance(next);
        }
    }

    /** There can be two: a relayed copy may come to the node that holds its original, and a task may be sent twice. */
    private List<Job> jobsOf(String token) {
        return List.copyOf(byToken.getOrDefault(token, List.of()));
    }

    void loseLease() {
        link.fail(new ActiveMQNotConnectedException("The broker had not answered for most of the node timeout"));
    }

    /** Waits for the errand thread to do something, or for the link to close. */
    void runErrand(Link.Action errand) {
        Semaphore done = new Semaphore(0);
        awaitingErrands.add(done);
        if (link.isLive()) {
            errands.execute(() -> {
                link.attempt(errand);
                done.release();
            });
            done.acquireUninterruptibly();
        }
        awaitingErrands.remove(done);
    }
}
