package io.millrace.internal.admission;

import io.millrace.Priority;
import io.millrace.Resize;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.gate.Key;
import io.millrace.internal.gate.KeyQueue;
import io.millrace.internal.gate.KeyedJob;
import io.millrace.internal.gate.Keys;
import io.millrace.internal.group.Dispatcher;
import io.millrace.internal.group.GroupJob;
import io.millrace.internal.group.GroupLevel;
import io.millrace.internal.group.Groups;
import io.millrace.internal.queue.Lane.Answer;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.support.Alerts;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.StackGuard;
import io.millrace.internal.task.RichJob;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.Outbox;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Wakeups;
import io.millrace.internal.worker.Worker;
import org.jspecify.annotations.Nullable;

/**
 * Finds an entry a place, counting exactly: in its lane, behind its key, or with a free worker. Any thread may call it.
 * Its methods return false if there is no room, and throw if the pool has shut down.
 */
public final class Placement {
    final PoolContext context;
    final RunQueues queues;
    final IdleWorkers idle;
    final Wakeups wakeups;
    final Keys keys;
    final Groups groups;
    final Refusals refusals;

    public Placement(
            PoolContext context,
            RunQueues queues,
            IdleWorkers idle,
            Wakeups wakeups,
            Keys keys,
            Groups groups,
            Refusals refusals) {
        this.groups = groups;
        this.context = context;
        this.queues = queues;
        this.idle = idle;
        this.wakeups = wakeups;
        this.keys = keys;
        this.refusals = refusals;
    }

    /** Queues the entry if fewer than {@code capacity} wait. */
    boolean place(Route route, Object entry, long capacity) {
        Answer answer = offer(route, entry, capacity);
        if (answer == Answer.FULL && route.level instanceof GroupLevel level) {
            long ofTenant = level.group.queue.sorter.capacityFor(level, route.tenant);
            answer = ofTenant > 0 ? offer(route, entry, ofTenant) : answer;
        }
        if (answer == Answer.CLOSED && (route.isContinuation() || HandOvers.allow(context, route.group(), entry))) {
            answer = forceWhileDraining(route, entry);
        }
        return isAccepted(route, entry, answer);
    }

    /**
     * For continuations, timers, and the tasks of a worker that cannot wait. Throws at the hard limit beyond the
     * capacity.
     */
    void placeBeyondCapacity(Route route, Object entry, boolean evenWhileDraining) {
        Answer answer = offer(route, entry, route.level.capacity() + LiveSettings.BEYOND_CAPACITY);
        if (answer == Answer.CLOSED && evenWhileDraining) {
            answer = forceWhileDraining(route, entry);
        }
        if (!isAccepted(route, entry, answer)) {
            throw refusals.refuse(route, entry, Reason.LIMIT_REACHED, null);
        }
    }

    /**
     * Counts a worker that is free, or could be started, as room: it is given the oldest waiting task.
     *
     * @param grow whether to go up to the maximum of threads, and not only as far as the sizing allows
     */
    boolean placeWithThread(Route route, Object entry, boolean grow) {
        StackGuard.requireHeadroom();
        while (!place(route, entry, route.level.capacity())) {
            KeyQueue key = route.key == null ? null : keys.findTaken(route.key);
            if (key != null
                    && (key.isSetAside()
                            || !(entry instanceof GroupJob<?> job
                                    ? job.group.hasStartable()
                                    : !route.level.isEmpty()))) {
                return false;
            }
            if (entry instanceof GroupJob<?> job) {
                Dispatcher.Room room = groups.dispatcher.startForRoom(job, grow, () -> takeDirectly(route, entry));
                if (room == Dispatcher.Room.MADE) {
                    continue;
                }
                return room == Dispatcher.Room.TAKEN || place(route, entry, route.level.capacity());
            }
            Worker worker = idle.reserve(null);
            if (worker == null && grow) {
                // That call has waited for workers that were starting, and they may have made room.
                if (place(route, entry, route.level.capacity())) {
                    return true;
                }
                worker = idle.reserve(Resize.Reason.QUEUE_FULL);
            }
            if (worker == null) {
                return place(route, entry, route.level.capacity());
            }
            boolean direct = give(worker, route, entry);
            idle.signalIfWorkWaits();
            if (direct) {
                break;
            }
        }
        return true;
    }

    /** Starts a long-lived task at once, ahead of the queue, if the pool can spare a thread for it. */
    boolean handToNewThread(Route route, Object entry) {
        if (!route.options.longLived || route.group() != null) {
            return false;
        }
        LiveSettings settings = context.settings();
        if (settings.maxThreads == settings.minThreads
                || settings.maxThreads == 1
                || !context.runState.accepts(false)) {
            return false;
        }
        StackGuard.requireHeadroom();
        Worker worker = idle.reserve(Resize.Reason.LONG_LIVED);
        if (worker == null) {
            return false;
        }
        boolean given = false;
        try {
            given = takeDirectly(route, entry);
            return given;
        } finally {
            worker.deliver(given ? entry : null, route.level);
            idle.signalIfWorkWaits();
        }
    }

    /** Wakes a worker for a task just queued, and for a HIGH task the supervisor too if no worker is free. */
    public void signalQueued(LevelQueue level, boolean mayRunUserCode) {
        if (level.priority == Priority.HIGH) {
            queues.alerts.set(Alerts.HIGH_IN_USE, true);
        }
        if (!level.onQueued(mayRunUserCode)) {
            return;
        }
        if (mayRunUserCode) {
            idle.signal();
        } else {
            idle.signalWithoutUserCode();
        }
        if (level.priority == Priority.HIGH
                && !idle.hasSearcher()
                && context.settings().maxThreads > context.settings().minThreads) {
            wakeups.tickNowForUrgentWork();
        }
    }

    /** Queues a bare task behind others of its key. False if it needs a job of its own. */
    boolean follow(Key key, Route route, Runnable task) {
        KeyQueue queue = keys.follow(key, route, task);
        if (queue == null) {
            return false;
        }
        Worker submitter = Worker.current();
        if (submitter != null) {
            noteSubmission(route, submitter);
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

    private boolean isAccepted(Route route, Object entry, Answer answer) {
        if (answer == Answer.CLOSED) {
            throw refusals.refuse(route, entry, Reason.SHUT_DOWN, null);
        }
        return answer == Answer.ACCEPTED;
    }

    private Answer offer(Route route, Object entry, long capacity) {
        Outbox outbox = outboxFor(route);
        if (route.key != null && route.group() != null) {
            keys.noteUseByGroup();
        }
        Answer answer;
        do {
            answer = route.key != null
                    ? keys.offer(route.key, (KeyedJob<?>) entry, outbox, capacity)
                    : route.level.offer(outbox, entry, capacity);
        } while (answer == Answer.FULL && keys.setAsideStuck(route.level));
        if (answer == Answer.ACCEPTED) {
            queued(route, entry);
        }
        return answer;
    }

    private @Nullable Outbox outboxFor(Route route) {
        Worker worker = Worker.current();
        if (worker != null) {
            noteSubmission(route, worker);
        }
        return queues.outboxes.of(worker, route.level);
    }

    private void noteSubmission(Route route, Worker submitter) {
        if (submitter.context == context) {
            // Not each time, since whoever takes its tasks reads this cache line.
            if (!submitter.picker.submittedInThisTask()) {
                submitter.picker.noteSubmission();
            }
        } else {
            submitter.otherPools.noteSubmission(route.scheduler());
        }
    }

    private Answer forceWhileDraining(Route route, Object entry) {
        HandOvers.inherit(context, entry);
        Outbox outbox = outboxFor(route);
        Answer answer = context.runState.unlessStopped(() -> force(route, entry, outbox));
        if (answer == Answer.ACCEPTED) {
            queued(route, entry);
        }
        return answer == null ? Answer.CLOSED : answer;
    }

    private Answer force(Route route, Object entry, @Nullable Outbox outbox) {
        if (route.level.lane.size() >= route.level.capacity() + LiveSettings.BEYOND_CAPACITY) {
            return Answer.FULL;
        }
        if (route.key != null) {
            keys.force(route.key, (KeyedJob<?>) entry, outbox);
        } else {
            route.level.force(outbox, entry);
        }
        return Answer.ACCEPTED;
    }

    private void queued(Route route, Object entry) {
        // A task behind its key is signalled when its turn comes.
        if (!(entry instanceof KeyedJob<?> job && job.isHeld())) {
            signalQueued(route.level, true);
        } else {
            if (route.level.priority == Priority.HIGH) {
                queues.alerts.set(Alerts.HIGH_IN_USE, true);
            }
            KeyQueue key = job.keyQueue;
            if (key != null) {
                boolean unused = route.level.onQueued(false);
                heldBehind(key, Worker.current());
            }
        }
        if (entry instanceof RichJob<?> rich) {
            rich.onQueued();
        }
    }

    /** Accepts an entry that is to run without being queued, unless the pool has shut down or its key is taken. */
    private boolean takeDirectly(Route route, Object entry) {
        if (!context.runState.accepts(false) || !keys.occupy(route.key, entry)) {
            return false;
        }
        route.counters.acceptedUnqueued.increment();
        return true;
    }

    /** Gives a reserved worker the task that it would have picked. Returns true if that is the new entry. */
    private boolean give(Worker worker, Route route, Object entry) {
        Object given = null;
        LevelQueue source = route.level;
        try {
            for (LevelQueue level : queues.all) {
                for (int round = 0; given == null && !level.isEmpty(); round++) {
                    source = level;
                    given = level.poll(worker::setHandOffDepth);
                    if (given == null) {
                        Spin.await(round);
                    }
                }
                if (given != null) {
                    return false;
                }
                if (level == route.level) {
                    break;
                }
            }
            if (!takeDirectly(route, entry)) {
                return false;
            }
            Worker submitter = Worker.current();
            if (submitter != null) {
                worker.setHandOffDepth(submitter.picker.childDepth());
            }
            source = route.level;
            given = entry;
            return true;
        } finally {
            worker.deliver(given, source);
        }
    }
}
