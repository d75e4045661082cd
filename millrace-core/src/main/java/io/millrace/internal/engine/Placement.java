package io.millrace.internal.engine;

import io.millrace.Resize;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.Lane.Answer;
import io.millrace.internal.queue.Spin;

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
            if (view.backlog.lane.isEmpty() && view.key != null && engine.keys.isTaken(view.key)) {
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

    private boolean isAccepted(View view, Object entry, Answer answer) {
        if (answer == Answer.CLOSED) {
            throw engine.refusals.refuse(view, entry, Reason.SHUT_DOWN, null);
        }
        return answer == Answer.ACCEPTED;
    }

    private Answer offer(View view, Object entry, long capacity) {
        Answer answer;
        if (view.key != null) {
            answer = engine.keys.offer(view.key, (RichJob<?>) entry, capacity);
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

    private Answer forceWhileDraining(View view, Object entry) {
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
                engine.keys.force(view.key, (RichJob<?>) entry);
            } else {
                lane.force(entry, entry instanceof Job<?> job ? job : null);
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
            idle.signalIfWorkWaits(); // As in Keys.follow.
        }
        if (entry instanceof RichJob<?> rich) {
            rich.queued();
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
            if (!engine.lifecycle.accepts(false) || !engine.keys.occupy(view.key, entry)) {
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
}
