package io.millrace.internal.engine;

import io.millrace.Priority;
import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.Linking;
import io.millrace.internal.queue.PaddedLong;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.queue.WorkDeque;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Everywhere that tasks wait to start: a {@link Backlog} for each priority, and the workers' deques and batches, which
 * hold only {@code NORMAL} tasks. An entry is a user's bare {@link Runnable} or a {@link Job}.
 *
 * <p>The alerts are one seldom-written word. While it is zero, a worker looks at nothing but its own deque and the
 * {@code NORMAL} lane, so what is not in use costs nothing.
 */
final class RunQueues {
    /** A HIGH task has been submitted. Never cleared, since clearing would race with the next one. */
    static final long HIGH_IN_USE = 1;

    /** Some tasks have waited past the aging time. */
    static final long AGED = 1 << 1;

    /** More workers are awake than may run, so only urgent work is started. */
    static final long SURPLUS = 1 << 2;

    /** So many are awake that not even urgent work is started. */
    static final long EXCESS = 1 << 3;

    static final long PAUSED = 1 << 4;
    static final long STOPPED = 1 << 5;

    /** The pool was stopped with an interrupt, which a task that slips through must get too. */
    static final long INTERRUPTING = 1 << 6;

    /** A NORMAL timer may be due. */
    static final long TIMER_DUE = 1 << 7;

    static final long HALTED = EXCESS | PAUSED | STOPPED;

    static {
        Linking.linkQueues();
    }

    final PaddedLong alerts = PaddedLong.create();
    final Backlog high = new Backlog(Priority.HIGH, this);
    final Backlog normal = new Backlog(Priority.NORMAL, this);
    final Backlog low = new Backlog(Priority.LOW, this);
    final Outboxes outboxes;

    /** Highest priority first. */
    final Backlog[] all = {high, normal, low};

    /** A worker that is making no progress while tasks wait in its deque, as the supervisor last saw. */
    volatile @Nullable Worker neglected;

    private final Engine engine;

    RunQueues(Engine engine) {
        this.engine = engine;
        outboxes = new Outboxes(engine);
    }

    Backlog of(Priority priority) {
        return switch (priority) {
            case HIGH -> high;
            case NORMAL -> normal;
            case LOW -> low;
        };
    }

    boolean has(long alert) {
        return (alerts.get() & alert) != 0;
    }

    void set(long alert, boolean on) {
        if (on && (alerts.get() & alert) != alert) {
            alerts.setBits(alert);
        } else if (!on && has(alert)) {
            alerts.clearBits(alert);
        }
    }

    /** Never misses a task whose submitter has already looked for an idle worker. */
    boolean hasWork() {
        return !normal.isEmpty() || !high.isEmpty() || !low.isEmpty() || hasLocalWork();
    }

    /** Cheaper for the producers than {@link #hasWork}, but blind to a task that is not yet published. */
    boolean looksReady() {
        return normal.looksReady() || high.looksReady() || low.looksReady() || hasLocalWork();
    }

    private boolean hasLocalWork() {
        for (Worker worker : engine.workers.all()) {
            if (waitWith(worker)) {
                return true;
            }
        }
        return false;
    }

    /** Whether any task waits, here or behind its key. */
    boolean hasBacklog() {
        return hasLocalWork() || high.lane.size() + normal.lane.size() + low.lane.size() > 0;
    }

    /** How many tasks could start if there were threads for them, those of waiting submitters included. */
    long countStartable() {
        long count = 0;
        for (Backlog backlog : all) {
            count += Math.max(0, backlog.lane.size() - backlog.countHeldByKeys()) + backlog.waiters.count();
        }
        for (Worker worker : engine.workers.all()) {
            count += worker.deque.size() + worker.batch.tasks.size();
        }
        return count;
    }

    /** For a stopped pool: takes every entry of one priority, each submitter's oldest first. */
    void drain(Backlog backlog, Consumer<Object> action) {
        drainWorkers(backlog, action);
        for (int round = 0; !backlog.isEmpty(); ) {
            Object entry = backlog.poll();
            if (entry == null) {
                Spin.await(round++);
            } else {
                action.accept(entry);
            }
        }
        drainWorkers(backlog, action); // A worker that had not yet seen the stop may have taken a batch meanwhile.
    }

    private void drainWorkers(Backlog backlog, Consumer<Object> action) {
        if (backlog != normal) {
            return;
        }
        for (Worker worker : engine.workers.all()) {
            worker.batch.awaitTransfer();
            for (WorkDeque deque : List.of(worker.batch.tasks, worker.deque)) {
                for (Object entry = deque.steal(); entry != null; entry = deque.steal()) {
                    action.accept(entry);
                }
            }
        }
    }

    /** Wakes the first submitter that waits at each priority, since a thread may now be free for it. */
    void offerRoom() {
        for (Backlog backlog : all) {
            backlog.waiters.roomMayHaveOpened();
        }
    }

    /** Wakes every submitter that waits, since the settings or the pool's state have changed. */
    void wakeRoomWaiters() {
        for (Backlog backlog : all) {
            backlog.waiters.wakeAll();
        }
    }

    /** Whether one more thread would start a task, be it queued or in a submitter's hand. */
    boolean couldUseAThread() {
        return hasWork()
                || !high.waiters.unhindered.isEmpty()
                || !normal.waiters.unhindered.isEmpty()
                || !low.waiters.unhindered.isEmpty();
    }

    boolean hasRoomWaiters() {
        return high.waiters.any() || normal.waiters.any() || low.waiters.any();
    }

    /** Counts the tasks of one priority that wait to start. */
    long countQueued(Backlog backlog) {
        long[] count = {backlog.lane.size()};
        if (backlog == normal) {
            for (Worker worker : engine.workers.all()) {
                Followers followers = worker.followers;
                count[0] += followers == null ? 0 : followers.size();
            }
            findLocal(entry -> {
                count[0] += entry instanceof Job<?> job && !job.isUnstarted() ? 0 : 1;
                return false;
            });
        }
        return count[0];
    }

    /** Finds a waiting entry, without taking it. */
    @Nullable
    Object find(Predicate<Object> test) {
        for (Backlog backlog : all) {
            for (Lane lane : backlog.lanes()) {
                Object entry = lane.find(0, Long.MAX_VALUE, test);
                if (entry != null) {
                    return entry;
                }
            }
        }
        return findLocal(test);
    }

    @Nullable
    Object findLocal(Predicate<Object> test) {
        for (Worker worker : engine.workers.all()) {
            Object entry = worker.deque.find(test);
            entry = entry != null ? entry : worker.batch.tasks.find(test);
            if (entry != null) {
                return entry;
            }
        }
        return null;
    }

    /** Whether tasks wait with this worker, which therefore must not end. */
    static boolean waitWith(Worker worker) {
        return !worker.deque.isEmpty() || !worker.batch.isEmpty();
    }

    void removeLocal(Job<?> job) {
        for (Worker worker : engine.workers.all()) {
            if (worker.deque.remove(job) || worker.batch.tasks.remove(job)) {
                return;
            }
        }
    }
}
