package io.millrace.internal.gate;

import io.millrace.Priority;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.queue.Lane.Answer;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Log;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.Origin;
import io.millrace.internal.task.TaskStore;
import io.millrace.internal.task.UnstartedTasks;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.Outbox;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Worker;
import io.millrace.internal.worker.WorkerSet;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The keys that have tasks. A key is here only while a task of its own waits, runs, or is set on a timer. */
public final class Keys implements TaskStore {
    final PoolContext context;
    final WorkerSet workers;
    final RunQueues queues;
    final IdleWorkers idle;
    final KeyHandOff handOff;

    /** Whether a task of a group has ever had a key. The places that such tasks hold are counted by their groups. */
    private volatile boolean usedByGroups;

    final SetAsideRoom setAsideRoom = new SetAsideRoom();

    /** The keys that a task holds with no worker, and behind which tasks wait that are not set aside. */
    final Set<KeyQueue> heldWithoutWorker = ConcurrentHashMap.newKeySet();

    private final ConcurrentHashMap<Key, KeyQueue> byKey = new ConcurrentHashMap<>();

    public Keys(PoolContext context, WorkerSet workers, RunQueues queues, IdleWorkers idle) {
        this.context = context;
        this.workers = workers;
        this.queues = queues;
        this.idle = idle;
        handOff = new KeyHandOff(context, queues);
    }

    /** The key's queue. It may retire at any moment, which its methods report; the caller then asks again. */
    private KeyQueue of(Key key) {
        KeyQueue queue = byKey.get(key);
        if (queue != null) {
            return queue;
        }
        KeyQueue created = new KeyQueue(this, key);
        queue = byKey.putIfAbsent(key, created);
        return queue != null ? queue : created;
    }

    /** Gives the job a place behind its key's other tasks, if fewer than {@code capacity} wait. */
    public Answer offer(Key key, KeyedJob<?> job, @Nullable Outbox outbox, long capacity) {
        Answer answer = null;
        while (answer == null) {
            answer = of(key).offer(job, outbox, capacity);
        }
        return answer;
    }

    /** Like {@link #offer}, whatever the capacity and even after shutdown. */
    public void force(Key key, KeyedJob<?> job, @Nullable Outbox outbox) {
        while (!of(key).force(job, outbox)) {
            // That queue had retired.
        }
    }

    /** For a task that is about to run without being queued. False if it has a key, and that is taken. */
    public boolean occupy(@Nullable Key key, Object entry) {
        Answer answer = null;
        while (key != null && answer == null) {
            answer = of(key).occupy((KeyedJob<?>) entry);
        }
        return answer != Answer.FULL;
    }

    /** Keeps a key's queue for a timer, so that the timer's thread never calls the key's own {@code equals}. */
    public KeyQueue pin(Key key) {
        while (true) {
            KeyQueue queue = of(key);
            if (queue.pin()) {
                return queue;
            }
        }
    }

    void forget(Key key, KeyQueue queue) {
        try {
            byKey.remove(key, queue);
        } catch (Throwable brokenEquals) {
            Log.write(System.Logger.Level.WARNING, context.name, "a key's equals() threw", brokenEquals);
        }
    }

    /** The key's queue, if a task of that key waits or runs. */
    public @Nullable KeyQueue findTaken(Key key) {
        KeyQueue queue = byKey.get(key);
        return queue != null && !queue.isIdle() ? queue : null;
    }

    /** Where the key's first task came from; null if it has none. */
    public @Nullable Origin originOfFirst(Key key) {
        KeyQueue queue = byKey.get(key);
        KeyedJob<?> first = queue == null ? null : queue.first;
        return first == null ? null : first.origin;
    }

    /** The worker that is running a task of the key, if one is. */
    public @Nullable Worker holderOf(KeyQueue key) {
        for (Worker worker : workers.all()) {
            if (worker.holdsTask() && KeyQueue.heldBy(worker) == key) {
                return worker;
            }
        }
        return null;
    }

    /**
     * For a priority that is full: stops counting the places of stuck keys against it. Returns whether there were any.
     */
    public boolean setAsideStuck(LevelQueue level) {
        if (level.lane.heldForTurn() == 0) {
            return false;
        }
        boolean any = false;
        long now = System.nanoTime();
        for (Worker worker : workers.all()) {
            KeyQueue key = worker.holdsTask() ? KeyQueue.heldBy(worker) : null;
            if (key != null && key.setAsideIfStuck(worker.picker.finished(), level.capacity(), now)) {
                key.wakeWaiters();
                any = true;
            }
        }
        for (KeyQueue key : heldWithoutWorker) {
            if (key.setAsideIfStuck(0, level.capacity(), now)) {
                key.wakeWaiters();
                any = true;
            }
        }
        if (any) {
            queues.offerRoom();
        }
        return any;
    }

    /** The key with the most tasks, of those whose first is in this group; with null, in none. */
    public @Nullable KeyQueue longest(@Nullable String group) {
        return byKey.values().stream()
                .filter(key -> {
                    Job<?> first = key.find(any -> true);
                    return Objects.equals(first == null ? null : first.origin.groupName(), group);
                })
                .max(Comparator.comparingInt(KeyQueue::size))
                .orElse(null);
    }

    /** A running task counts too, since it passes its key on before it is done. */
    @Override
    public boolean holdsTasks() {
        return !byKey.isEmpty() && findJob(job -> true) != null;
    }

    @Override
    public long oldestWaitNanos(Priority priority, long now) {
        long oldest = 0;
        if (mayHoldBack(priority)) {
            for (KeyQueue queue : byKey.values()) {
                oldest = Math.max(oldest, queue.oldestWaitNanos(priority, now));
            }
        }
        return oldest;
    }

    @Override
    public void forEachOlderThan(Priority priority, long age, long now, Consumer<Job<?>> action) {
        if (mayHoldBack(priority)) {
            byKey.values().forEach(queue -> queue.forEachOlderThan(priority, age, now, action));
        }
    }

    @Override
    public void forEachWaiting(long now, Predicate<Waiting> visitor) {
        byKey.values().forEach(queue -> queue.forEachHeld(now, visitor));
    }

    /** Adds a bare task behind those of its key, and gives that key's queue. Null if the task needs a job of its own. */
    public @Nullable KeyQueue follow(Key key, Origin origin, Runnable task) {
        LiveSettings settings = context.settings();
        KeyQueue queue = settings.buffered ? byKey.get(key) : null;
        return queue != null && queue.follow(origin, task, settings.capacity) ? queue : null;
    }

    @Override
    public void takeForStop(UnstartedTasks into) {
        List<Object> entries = new ArrayList<>();
        byKey.values().forEach(queue -> queue.takeForStop(entries));
        for (Object entry : entries) {
            if (entry instanceof Job<?> job) {
                into.withdraw(job);
            } else {
                into.take(Priority.NORMAL, entry);
            }
        }
    }

    @Override
    public @Nullable Job<?> findJob(Predicate<Job<?>> test) {
        return find(queue -> true, test::test);
    }

    public @Nullable KeyedJob<?> find(Predicate<KeyQueue> among, Predicate<KeyedJob<?>> test) {
        for (KeyQueue queue : byKey.values()) {
            KeyedJob<?> job = among.test(queue) ? queue.find(test) : null;
            if (job != null) {
                return job;
            }
        }
        return null;
    }

    public void noteUseByGroup() {
        if (!usedByGroups) {
            usedByGroups = true;
        }
    }

    private boolean mayHoldBack(Priority priority) {
        return usedByGroups || queues.of(priority).countHeldByKeys() > 0;
    }
}
