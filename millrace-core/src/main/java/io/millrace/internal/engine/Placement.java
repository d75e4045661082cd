package io.millrace.internal.engine;

import io.millrace.Resize;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.queue.Lane.Answer;
import io.millrace.internal.queue.Spin;
import org.jspecify.annotations.Nullable;

/**
 * Finds an entry a place, counting exactly: in its lane, behind its key, or with a free worker. Any thread may call it.
 * Each way returns false if there is no room, and throws the refusal if the pool has shut down.
 */
final class Placement {
    final PoolContext context;
    final RunQueues queues;
    final IdleWorkers idle;
    final Wakeups wakeups;
    final Keys keys;
    final Refusals refusals;

    Placement(PoolContext context, RunQueues queues, IdleWorkers idle, Wakeups wakeups, Keys keys, Refusals refusals) {
        this.context = context;
        this.queues = queues;
        this.idle = idle;
        this.wakeups = wakeups;
        this.keys = keys;
        this.refusals = refusals;
    }

    /** Queues the entry if fewer than {@code capacity} wait. */
    boolean place(Route view, Object entry, long capacity) {
        return isAccepted(view, entry, offer(view, entry, capacity));
    }

    /** For continuations, timers, and the tasks of a worker that cannot wait. Throws at the ceiling. */
    void placeBeyondCapacity(Route view, Object entry, boolean evenWhileDraining) {
        Answer answer = offer(view, entry, context.settings().ceiling);
        if (answer == Answer.CLOSED && evenWhileDraining) {
            answer = forceWhileDraining(view, entry);
        }
        if (!isAccepted(view, entry, answer)) {
            throw refusals.refuse(view, entry, Reason.LIMIT_REACHED, null);
        }
    }

    /**
     * Counts a worker that is free, or could be started, as room: it is given the oldest waiting task.
     *
     * @param grow whether to go up to the maximum of threads, and not only as far as the sizing allows
     */
    boolean placeWithThread(Route view, Object entry, boolean grow) {
        Stack.requireRoom();
        while (!place(view, entry, context.settings().capacity)) {
            KeyQueue key = view.key == null ? null : keys.findTaken(view.key);
            if (key != null && (view.backlog.isEmpty() || key.isSetAside())) {
                return false;
            }
            Worker worker = idle.reserve(grow ? Resize.Reason.QUEUE_FULL : null);
            if (worker == null) {
                return place(view, entry, context.settings().capacity);
            }
            boolean direct = give(worker, view, entry);
            idle.signalIfWorkWaits();
            if (direct) {
                break;
            }
        }
        return true;
    }

    /** Starts a long-lived task at once, ahead of the queue, if it can have a thread that the others will not miss. */
    boolean handToNewThread(Route view, Object entry) {
        if (!view.options.longLived) {
            return false;
        }
        Limits limits = context.settings();
        if (limits.maxThreads == limits.minThreads || limits.maxThreads == 1 || !context.runState.accepts(false)) {
            return false;
        }
        Stack.requireRoom();
        Worker worker = idle.reserve(Resize.Reason.LONG_LIVED);
        if (worker == null) {
            return false;
        }
        boolean given = false;
        try {
            given = takeDirectly(view, entry);
            return given;
        } finally {
            worker.deliver(given ? entry : null, view.backlog);
            idle.signalIfWorkWaits();
        }
    }

    /** Sees to it that a task just queued is noticed. */
    void announce(Backlog backlog, boolean mayRunUserCode) {
        if (backlog == queues.high) {
            queues.alerts.set(Alerts.HIGH_IN_USE, true);
        }
        if (mayRunUserCode) {
            idle.signal();
        } else {
            idle.signalWithoutUserCode();
        }
        if (backlog == queues.high
                && !idle.hasSearcher()
                && context.settings().maxThreads > context.settings().minThreads) {
            wakeups.hurryForUrgentWork();
        }
    }

    /** Queues a bare task behind others of its key. False if it needs a job of its own. */
    boolean follow(Key key, Route view, Runnable task) {
        KeyQueue queue = keys.follow(key, view, task);
        if (queue == null) {
            return false;
        }
        Worker submitter = Worker.current();
        if (submitter != null) {
            noteSubmission(view, submitter);
        }
        heldBehind(queue, submitter);
        return true;
    }

    private void heldBehind(KeyQueue key, @Nullable Worker submitter) {
        if (submitter != null) {
            key.pullForward(submitter);
        }
        if (context.settings().shedding) {
            wakeups.supervise();
        }
        // The submitter of the key's first task may have overflowed its stack between queueing it and signalling.
        idle.signalIfWorkWaits();
    }

    private boolean isAccepted(Route view, Object entry, Answer answer) {
        if (answer == Answer.CLOSED) {
            throw refusals.refuse(view, entry, Reason.SHUT_DOWN, null);
        }
        return answer == Answer.ACCEPTED;
    }

    private Answer offer(Route view, Object entry, long capacity) {
        Outbox outbox = outboxFor(view);
        Answer answer;
        do {
            answer = view.key != null
                    ? keys.offer(view.key, (KeyedJob<?>) entry, outbox, capacity)
                    : view.backlog.offer(outbox, entry, capacity);
        } while (answer == Answer.FULL && keys.setAsideStuck(view.backlog));
        if (answer == Answer.ACCEPTED) {
            queued(view, entry);
        }
        return answer;
    }

    private @Nullable Outbox outboxFor(Route view) {
        Worker worker = Worker.current();
        if (worker != null) {
            noteSubmission(view, worker);
        }
        return queues.outboxes.of(worker, view.backlog);
    }

    private void noteSubmission(Route view, Worker submitter) {
        if (submitter.context == context) {
            submitter.picker.noteSubmission();
        } else {
            submitter.otherPools.noteSubmission(view.scheduler());
        }
    }

    private Answer forceWhileDraining(Route view, Object entry) {
        Outbox outbox = outboxFor(view);
        Answer answer = context.runState.unlessStopped(() -> force(view, entry, outbox));
        if (answer == Answer.ACCEPTED) {
            queued(view, entry);
        }
        return answer == null ? Answer.CLOSED : answer;
    }

    private Answer force(Route view, Object entry, @Nullable Outbox outbox) {
        if (view.backlog.lane.size() >= context.settings().ceiling) {
            return Answer.FULL;
        }
        if (view.key != null) {
            keys.force(view.key, (KeyedJob<?>) entry, outbox);
        } else {
            view.backlog.force(outbox, entry);
        }
        return Answer.ACCEPTED;
    }

    private void queued(Route view, Object entry) {
        // A task behind its key is announced when its turn comes.
        if (!(entry instanceof KeyedJob<?> job && job.isHeld())) {
            announce(view.backlog, true);
        } else {
            if (view.backlog == queues.high) {
                queues.alerts.set(Alerts.HIGH_IN_USE, true);
            }
            KeyQueue key = job.keyQueue;
            if (key != null) {
                heldBehind(key, Worker.current());
            }
        }
        if (entry instanceof RichJob<?> rich) {
            rich.queued();
        }
    }

    /** Accepts an entry that is to run without being queued, unless the pool has shut down or its key is taken. */
    private boolean takeDirectly(Route view, Object entry) {
        if (!context.runState.accepts(false) || !keys.occupy(view.key, entry)) {
            return false;
        }
        context.counters.acceptedUnqueued.increment();
        return true;
    }

    /** Gives a reserved worker the task that it would have picked. Returns true if that is the new entry. */
    private boolean give(Worker worker, Route view, Object entry) {
        Object given = null;
        Backlog source = view.backlog;
        try {
            for (Backlog backlog : queues.all) {
                for (int round = 0; given == null && !backlog.isEmpty(); round++) {
                    source = backlog;
                    given = backlog.poll(worker::setMailDepth);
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
            if (!takeDirectly(view, entry)) {
                return false;
            }
            Worker submitter = Worker.current();
            if (submitter != null) {
                worker.setMailDepth(submitter.picker.childDepth());
            }
            source = view.backlog;
            given = entry;
            return true;
        } finally {
            worker.deliver(given, source);
        }
    }
}
