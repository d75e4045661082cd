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
    private final Engine engine;
    private final RunQueues queues;
    private final IdleWorkers idle;

    Placement(Engine engine) {
        this.engine = engine;
        queues = engine.queues;
        idle = engine.idle;
    }

    /** Queues the entry if fewer than {@code capacity} wait. */
    boolean place(View view, Object entry, long capacity) {
        return isAccepted(view, entry, offer(view, entry, capacity));
    }

    /** For continuations, timers, and the tasks of a worker that cannot wait. Throws at the ceiling. */
    void placeBeyondCapacity(View view, Object entry, boolean evenWhileDraining) {
        Answer answer = offer(view, entry, engine.limits.ceiling);
        if (answer == Answer.CLOSED && evenWhileDraining) {
            answer = forceWhileDraining(view, entry);
        }
        if (!isAccepted(view, entry, answer)) {
            throw engine.refusals.refuse(view, entry, Reason.LIMIT_REACHED, null);
        }
    }

    /**
     * Counts a worker that is free, or could be started, as room: it is given the oldest waiting task.
     *
     * @param grow whether to go up to the maximum of threads, and not only as far as the sizing allows
     */
    boolean placeWithThread(View view, Object entry, boolean grow) {
        Stack.requireRoom();
        while (!place(view, entry, engine.limits.capacity)) {
            KeyQueue key = view.key == null ? null : engine.keys.findTaken(view.key);
            if (key != null && (view.backlog.isEmpty() || key.isSetAside())) {
                return false;
            }
            Worker worker = idle.reserve(grow ? Resize.Reason.QUEUE_FULL : null);
            if (worker == null) {
                return place(view, entry, engine.limits.capacity);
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
    boolean handToNewThread(View view, Object entry) {
        Limits limits = engine.limits;
        if (limits.maxThreads == limits.minThreads || limits.maxThreads == 1 || !engine.lifecycle.accepts(false)) {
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
            queues.set(RunQueues.HIGH_IN_USE, true);
        }
        if (mayRunUserCode) {
            idle.signal();
        } else {
            idle.signalWithoutUserCode();
        }
        if (backlog == queues.high && !idle.hasSearcher() && engine.limits.maxThreads > engine.limits.minThreads) {
            engine.supervisor.hurryUnlessBrisk();
        }
    }

    /** Call when the current thread's task has been accepted behind others of its key, and before signalling. */
    void heldBehind(KeyQueue key) {
        Worker submitter = Worker.current();
        if (submitter != null) {
            noteSubmission(submitter);
            key.pullForward(submitter);
        }
    }

    private boolean isAccepted(View view, Object entry, Answer answer) {
        if (answer == Answer.CLOSED) {
            throw engine.refusals.refuse(view, entry, Reason.SHUT_DOWN, null);
        }
        return answer == Answer.ACCEPTED;
    }

    private Answer offer(View view, Object entry, long capacity) {
        Outbox outbox = outboxFor(view);
        Answer answer;
        do {
            answer = view.key != null
                    ? engine.keys.offer(view.key, (RichJob<?>) entry, outbox, capacity)
                    : view.backlog.offer(outbox, entry, capacity);
        } while (answer == Answer.FULL && engine.keys.setAsideStuck(view.backlog));
        if (answer == Answer.ACCEPTED) {
            queued(view, entry);
        }
        return answer;
    }

    private @Nullable Outbox outboxFor(View view) {
        Worker worker = Worker.current();
        if (worker != null) {
            noteSubmission(worker);
        }
        return queues.outboxes.of(worker, view.backlog);
    }

    private void noteSubmission(Worker submitter) {
        if (submitter.engine == engine) {
            submitter.picker.noteSubmission();
        } else {
            submitter.otherPools.noteSubmission(engine);
        }
    }

    private Answer forceWhileDraining(View view, Object entry) {
        Outbox outbox = outboxFor(view);
        // The lifecycle's lock keeps the pool from finding itself drained, or being stopped, in between.
        synchronized (engine.lifecycle) {
            if (!engine.lifecycle.accepts(true)) {
                return Answer.CLOSED;
            }
            if (view.backlog.lane.size() >= engine.limits.ceiling) {
                return Answer.FULL;
            }
            if (view.key != null) {
                engine.keys.force(view.key, (RichJob<?>) entry, outbox);
            } else {
                view.backlog.force(outbox, entry);
            }
        }
        queued(view, entry);
        return Answer.ACCEPTED;
    }

    private void queued(View view, Object entry) {
        // A task behind its key is announced when its turn comes.
        if (!(entry instanceof RichJob<?> job && job.held)) {
            announce(view.backlog, true);
        } else {
            if (view.backlog == queues.high) {
                queues.set(RunQueues.HIGH_IN_USE, true);
            }
            KeyQueue key = job.keyQueue;
            if (key != null) {
                heldBehind(key);
            }
            idle.signalIfWorkWaits(); // As in Keys.follow.
        }
        if (entry instanceof RichJob<?> rich) {
            rich.queued();
        }
    }

    /** Accepts an entry that is to run without being queued, unless the pool has shut down or its key is taken. */
    private boolean takeDirectly(View view, Object entry) {
        if (!engine.lifecycle.accepts(false) || !engine.keys.occupy(view.key, entry)) {
            return false;
        }
        engine.counters.acceptedUnqueued.increment();
        return true;
    }

    /** Gives a reserved worker the task that it would have picked. Returns true if that is the new entry. */
    private boolean give(Worker worker, View view, Object entry) {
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
