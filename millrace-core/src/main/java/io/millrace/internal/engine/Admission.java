package io.millrace.internal.engine;

import io.millrace.Resize;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.Lane.Answer;
import io.millrace.internal.queue.Spin;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds each task a place, or learns that there is none. An entry is a bare {@link Runnable} or a {@link Job}.
 *
 * <p>The fast path is one push or one CAS, then a look for an idle worker. Everything exact is on the slow path: a full
 * lane is counted properly, and a worker that is free or could be started is given the oldest waiting task, which makes
 * room. Only then is the pool full, and {@link Overflows} decides.
 */
final class Admission {
    final Refusals refusals;
    private final Engine engine;
    private final RunQueues queues;
    private final IdleWorkers idle;
    private final Overflows overflows;

    /** Whether the fast path may be used: the pool is running, and has a worker. */
    private volatile boolean open;

    Admission(Engine engine) {
        this.engine = engine;
        queues = engine.queues;
        idle = engine.idle;
        refusals = new Refusals(engine);
        overflows = new Overflows(engine, this);
    }

    /** Needs the idle lock, so that the last writer has seen the last change. */
    void refreshGate() {
        open = engine.workers.live() > 0 && engine.lifecycle.accepts(false);
    }

    boolean isOpen() {
        return open;
    }

    void execute(View view, Runnable task) {
        if (!placeQuickly(view, task, null)) {
            admit(view, task, Limits.FOREVER);
        }
    }

    void submit(View view, Job<?> job) {
        submit(view, job, Limits.FOREVER);
    }

    /** Waits for room for at most {@code maxWait}, even if the policy would wait longer. */
    void submit(View view, Job<?> job, long maxWait) {
        if (view.key != null || !placeQuickly(view, job, job)) {
            admit(view, job, maxWait);
        } else if (view.hasTimeout) {
            ((RichJob<?>) job).queued();
        }
    }

    private boolean placeQuickly(View view, Object entry, @Nullable Job<?> job) {
        if (!open) {
            return false;
        }
        Limits limits = engine.limits;
        Backlog backlog = view.backlog;
        if (backlog == queues.normal) {
            Worker worker = Worker.current(engine);
            if (worker != null && limits.buffered && worker.deque.push(entry)) {
                // A stop may have emptied this deque just before the push.
                if (queues.has(RunQueues.STOPPED) && worker.deque.pop() != null) {
                    return false;
                }
                worker.tally.countPushed(1);
                idle.signal();
                return true;
            }
        }
        if (!backlog.lane.offer(entry, job, limits.capacity)) {
            return false;
        }
        announce(backlog, true);
        return true;
    }

    /** Sees to it that a task just queued is noticed. */
    void announce(Backlog backlog, boolean mayRunUserCode) {
        if (backlog == queues.high) {
            queues.set(RunQueues.HIGH_IN_USE, true);
        }
        if (mayRunUserCode) {
            idle.signal();
        } else {
            idle.signalWithoutUserCode();
        }
        if (backlog == queues.high && !idle.hasSearcher() && engine.limits.maxThreads > engine.limits.minThreads) {
            engine.supervisor.hurry();
        }
    }

    private void admit(View view, Object entry, long maxWait) {
        if (!placeOrRefuse(view, entry)) {
            overflows.apply(view, entry, maxWait);
        }
    }

    boolean tryAdmit(View view, Object entry) {
        if (entry instanceof Runnable && placeQuickly(view, entry, null)) {
            return true;
        }
        if (placeOrRefuse(view, entry) || isAccepted(view, entry, placeWithThread(view, entry, true))) {
            return true;
        }
        refusals.count(view, entry, Reason.QUEUE_FULL);
        return false;
    }

    /** Queues a timer that is due at once, which like any timer is not subject to the capacity. */
    void submitDue(View view, RichJob<?> job) {
        requireWorker(view, job, view.continuation);
        placeBeyondCapacity(view, job, view.continuation);
    }

    /** Returns false if the lane is full. */
    private boolean placeOrRefuse(View view, Object entry) {
        boolean continuation = view.continuation || (view.fork && Worker.current(engine) != null);
        requireWorker(view, entry, continuation);
        if (continuation) {
            placeBeyondCapacity(view, entry, true);
            return true;
        }
        return isAccepted(view, entry, place(view, entry, engine.limits.capacity));
    }

    /** With no worker at all, a task is refused with the cause, and not left to wait for one that may never come. */
    private void requireWorker(View view, Object entry, boolean continuation) {
        if (!open) {
            if (!engine.lifecycle.accepts(continuation)) {
                throw refusals.refuse(view, entry, Reason.SHUT_DOWN, null);
            }
            Throwable failure = engine.workers.ensureOne();
            if (failure != null) {
                throw refusals.refuse(view, entry, Reason.NO_THREAD, failure);
            }
        }
    }

    /** Throws if the pool has shut down. */
    boolean isAccepted(View view, Object entry, Answer answer) {
        if (answer == Answer.CLOSED) {
            throw refusals.refuse(view, entry, Reason.SHUT_DOWN, null);
        }
        return answer == Answer.ACCEPTED;
    }

    void placeBeyondCapacity(View view, Object entry, boolean evenWhileDraining) {
        Answer answer = place(view, entry, engine.limits.ceiling);
        if (answer == Answer.CLOSED && evenWhileDraining) {
            answer = placeWhileDraining(view, entry);
        }
        if (!isAccepted(view, entry, answer)) {
            throw refusals.refuse(view, entry, Reason.LIMIT_REACHED, null);
        }
    }

    private Answer placeWhileDraining(View view, Object entry) {
        Lane lane = view.backlog.lane;
        // The lifecycle's lock keeps the pool from finding itself drained, or being stopped, in between.
        synchronized (engine.lifecycle) {
            if (!engine.lifecycle.accepts(true)) {
                return Answer.CLOSED;
            }
            if (lane.size() >= engine.limits.ceiling) {
                return Answer.FULL;
            }
            if (view.key != null) {
                withKeyQueue(view.key, queue -> queue.force((RichJob<?>) entry) ? Answer.ACCEPTED : null);
            } else {
                lane.force(entry, entry instanceof Job<?> job ? job : null);
            }
        }
        queued(view, entry);
        return Answer.ACCEPTED;
    }

    /** Queues the entry if fewer than {@code capacity} wait. */
    Answer place(View view, Object entry, long capacity) {
        Answer answer;
        if (view.key != null) {
            answer = withKeyQueue(view.key, queue -> queue.offer((RichJob<?>) entry, capacity));
        } else {
            Lane lane = view.backlog.lane;
            Job<?> job = entry instanceof Job<?> ticket ? ticket : null;
            answer = lane.offer(entry, job, capacity) ? Answer.ACCEPTED : lane.offerExactly(entry, job, capacity);
        }
        if (answer == Answer.ACCEPTED) {
            queued(view, entry);
        }
        return answer;
    }

    /** The submitter of the key's first task may have overflowed its stack between queueing it and signalling. */
    void signalForKey() {
        idle.signalIfWorkWaits();
    }

    private void queued(View view, Object entry) {
        // A task behind its key is announced when its turn comes.
        if (!(entry instanceof RichJob<?> job && job.held)) {
            announce(view.backlog, true);
        } else {
            if (view.backlog == queues.high) {
                queues.set(RunQueues.HIGH_IN_USE, true);
            }
            signalForKey();
        }
        if (view.hasTimeout) {
            ((RichJob<?>) entry).queued();
        }
    }

    /**
     * Tries for a place, using a free thread as room.
     *
     * @param grow whether to go up to the maximum of threads, and not only as far as the sizing allows
     */
    Answer placeWithThread(View view, Object entry, boolean grow) {
        Stack.requireRoom();
        Backlog backlog = view.backlog;
        while (true) {
            Answer answer = place(view, entry, engine.limits.capacity);
            if (answer != Answer.FULL || (backlog.lane.isEmpty() && isBehindKey(view))) {
                return answer;
            }
            Worker worker = idle.reserve(grow ? Resize.Reason.QUEUE_FULL : null);
            if (worker == null) {
                return place(view, entry, engine.limits.capacity);
            }
            boolean direct = give(worker, view, entry);
            idle.signalIfWorkWaits();
            if (direct) {
                return Answer.ACCEPTED;
            }
        }
    }

    /** Gives a reserved worker the task that it would have picked. Returns true if that is the new entry. */
    private boolean give(Worker worker, View view, Object entry) {
        Object given = null;
        Backlog source = view.backlog;
        try {
            for (Backlog backlog : queues.all) {
                for (int round = 0; given == null && !backlog.lane.isEmpty(); round++) {
                    source = backlog;
                    given = backlog.poll();
                    if (given == null) {
                        Spin.await(round);
                    }
                }
                if (given != null) {
                    return false;
                }
                if (backlog == view.backlog) {
                    break;
                }
            }
            if (!engine.lifecycle.accepts(false) || !occupyKey(view, entry)) {
                return false;
            }
            engine.counters.acceptedUnqueued.increment();
            source = view.backlog;
            given = entry;
            return true;
        } finally {
            worker.deliver(given, source);
        }
    }

    private boolean isBehindKey(View view) {
        return view.key != null && engine.keys.isTaken(view.key);
    }

    /** For a task that is about to run without being queued. False if its key is taken. */
    boolean occupyKey(View view, Object entry) {
        return view.key == null || withKeyQueue(view.key, queue -> queue.occupy((RichJob<?>) entry)) == Answer.ACCEPTED;
    }

    private Answer withKeyQueue(Key key, Function<KeyQueue, @Nullable Answer> action) {
        while (true) {
            Answer answer = action.apply(engine.keys.of(key));
            if (answer != null) {
                return answer;
            }
        }
    }

    void wakeRoomWaiters() {
        for (Backlog backlog : queues.all) {
            backlog.waiters.wakeAll();
        }
    }
}
