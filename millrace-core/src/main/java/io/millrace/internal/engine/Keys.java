package io.millrace.internal.engine;

import io.millrace.internal.queue.Lane.Answer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The keys that have tasks. A key is here only while a task of its own waits, runs, or is set on a timer. */
final class Keys {
    private final Engine engine;
    private final ConcurrentHashMap<Key, KeyQueue> queues = new ConcurrentHashMap<>();

    Keys(Engine engine) {
        this.engine = engine;
    }

    /** The key's queue. It may retire at any moment, which its methods report; the caller then asks again. */
    private KeyQueue of(Key key) {
        KeyQueue queue = queues.get(key);
        if (queue != null) {
            return queue;
        }
        KeyQueue created = new KeyQueue(engine, key);
        queue = queues.putIfAbsent(key, created);
        return queue != null ? queue : created;
    }

    /** Gives the job a place behind its key's other tasks, if fewer than {@code capacity} wait. */
    Answer offer(Key key, RichJob<?> job, @Nullable Outbox outbox, long capacity) {
        Answer answer = null;
        while (answer == null) {
            answer = of(key).offer(job, outbox, capacity);
        }
        return answer;
    }

    /** Like {@link #offer}, whatever the capacity and even after shutdown. */
    void force(Key key, RichJob<?> job, @Nullable Outbox outbox) {
        while (!of(key).force(job, outbox)) {
            // That queue had retired.
        }
    }

    /** For a task that is about to run without being queued. False if it has a key, and that is taken. */
    boolean occupy(@Nullable Key key, Object entry) {
        Answer answer = null;
        while (key != null && answer == null) {
            answer = of(key).occupy((RichJob<?>) entry);
        }
        return answer != Answer.FULL;
    }

    /** Keeps a key's queue for a timer, so that the timer's thread never calls the key's own {@code equals}. */
    KeyQueue pin(Key key) {
        while (true) {
            KeyQueue queue = of(key);
            if (queue.pin()) {
                return queue;
            }
        }
    }

    void forget(Key key, KeyQueue queue) {
        try {
            queues.remove(key, queue);
        } catch (Throwable brokenEquals) {
            Log.write(System.Logger.Level.WARNING, engine.name, "a key's equals() threw", brokenEquals);
        }
    }

    /** The key's queue, if a task of that key waits or runs. */
    @Nullable
    KeyQueue findTaken(Key key) {
        KeyQueue queue = queues.get(key);
        return queue != null && !queue.isIdle() ? queue : null;
    }

    /** The worker that is running a task of the key, if one is. */
    @Nullable
    Worker holderOf(KeyQueue key) {
        for (Worker worker : engine.workers.all()) {
            if (worker.holdsTask() && worker.heldKey == key) {
                return worker;
            }
        }
        return null;
    }

    /** For a priority that is full: takes the places of keys that do not move out of its count. Returns whether any. */
    boolean setAsideStuck(Backlog backlog) {
        if (backlog.lane.heldForTurn() == 0) {
            return false;
        }
        boolean any = false;
        long now = System.nanoTime();
        for (Worker worker : engine.workers.all()) {
            KeyQueue key = worker.holdsTask() ? worker.heldKey : null;
            if (key != null && key.setAsideIfStuck(worker.picker.finished(), now)) {
                key.wakeWaiters();
                any = true;
            }
        }
        if (any) {
            engine.queues.offerRoom();
        }
        return any;
    }

    /** The key with the most tasks. */
    @Nullable
    KeyQueue longest() {
        return queues.values().stream()
                .max(Comparator.comparingInt(KeyQueue::size))
                .orElse(null);
    }

    boolean isEmpty() {
        return queues.isEmpty();
    }

    /** Whether any key has a task that waits or runs. */
    boolean hasTasks() {
        return find(job -> true) != null;
    }

    /** Adds a bare task behind those of its key. False if it needs a job of its own. */
    boolean follow(Key key, View view, Runnable task) {
        Limits limits = engine.limits;
        KeyQueue queue = limits.buffered && view.backlog == engine.queues.normal ? queues.get(key) : null;
        if (queue == null || !queue.follow(view, task, limits.capacity)) {
            return false;
        }
        engine.placement.heldBehind(queue);
        // The submitter of the key's first task may have overflowed its stack between queueing it and signalling.
        engine.idle.signalIfWorkWaits();
        return true;
    }

    /** For a stop: every key's entries in order. The bare ones are now the caller's; the jobs must be withdrawn. */
    List<Object> takeForStop() {
        List<Object> entries = new ArrayList<>();
        queues.values().forEach(queue -> queue.takeForStop(entries));
        return entries;
    }

    /** Finds a job, going through each key's in order. */
    @Nullable
    RichJob<?> find(Predicate<RichJob<?>> test) {
        return find(queue -> true, test);
    }

    @Nullable
    RichJob<?> find(Predicate<KeyQueue> among, Predicate<RichJob<?>> test) {
        for (KeyQueue queue : queues.values()) {
            RichJob<?> job = among.test(queue) ? queue.find(test) : null;
            if (job != null) {
                return job;
            }
        }
        return null;
    }
}
