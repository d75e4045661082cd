package io.millrace.internal.engine;

import io.millrace.Priority;
import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.Linking;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.queue.WorkDeque;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Everywhere that tasks wait to start: a {@link Backlog} for each priority, and the workers' deques and batches, which
 * hold only {@code NORMAL} tasks. An entry is a user's bare {@link Runnable} or a {@link Job}.
 */
final class RunQueues {
    static {
        Linking.linkQueues();
    }

    final Alerts alerts;
    final Backlog high = new Backlog(Priority.HIGH, this);
    final Backlog normal = new Backlog(Priority.NORMAL, this);
    final Backlog low = new Backlog(Priority.LOW, this);
    final Outboxes outboxes;

    /** Highest priority first. */
    final Backlog[] all = {high, normal, low};

    /** A worker that is making no progress while tasks wait in its deque, as the supervisor last saw. */
    volatile @Nullable Worker neglected;

    private final PoolContext context;
    private final WorkerSet workers;

    RunQueues(PoolContext context, WorkerSet workers) {
        this.context = context;
        this.workers = workers;
        alerts = context.runState.alerts;
        outboxes = new Outboxes(context);
    }

    Backlog of(Priority priority) {
        return switch (priority) {
            case HIGH -> high;
            case NORMAL -> normal;
            case LOW -> low;
        };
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
        for (Worker worker : workers.all()) {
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
        for (Worker worker : workers.all()) {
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
        for (Worker worker : workers.all()) {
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
            for (Worker worker : workers.all()) {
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
        for (Worker worker : workers.all()) {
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
        for (Worker worker : workers.all()) {
            if (worker.deque.remove(job) || worker.batch.tasks.remove(job)) {
                return;
            }
        }
    }

    void setNeglected(@Nullable Worker worker) {
        if (neglected != worker) {
            neglected = worker;
        }
    }

    /** Makes every later offer fail, but for those that are forced. */
    void close() {
        for (Backlog backlog : all) {
            backlog.lane.close();
        }
    }
}
