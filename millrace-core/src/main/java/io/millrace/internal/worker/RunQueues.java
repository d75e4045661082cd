package io.millrace.internal.worker;

import io.millrace.Priority;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.Linking;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.support.Alerts;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.TaskStore;
import io.millrace.internal.task.UnstartedTasks;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Everywhere that tasks wait to start: a {@link LevelQueue} for each priority, and the workers' deques and batches, which
 * hold only {@code NORMAL} tasks. An entry is a user's bare {@link Runnable} or a {@link Job}.
 */
public final class RunQueues implements TaskStore {
    static {
        Linking.linkQueues();
    }

    public final Alerts alerts;
    public final LevelQueue high = new LevelQueue(Priority.HIGH, this);
    public final LevelQueue normal = new LevelQueue(Priority.NORMAL, this);
    public final LevelQueue low = new LevelQueue(Priority.LOW, this);
    public final Outboxes outboxes;
    public final LocalQueues local;

    /** Highest priority first. */
    public final LevelQueue[] all = {high, normal, low};

    /** A worker that is making no progress while tasks wait in its deque, as the supervisor last saw. */
    volatile @Nullable Worker stalledOwner;

    /**
     * Whether anything has been made that can submit HIGH or LOW tasks. Until then a worker that wakes or parks leaves their
     * queues alone, which are most of the memory that it would read.
     */
    private volatile boolean prioritiesInUse;

    final PoolContext context;

    private final Supplier<GroupedWork> groups;

    RunQueues(PoolContext context, WorkerSet workers, Supplier<GroupedWork> groups) {
        this.context = context;
        this.groups = groups;

        local = new LocalQueues(workers);
        alerts = context.runState.alerts;
        outboxes = new Outboxes(context);
    }

    public LevelQueue of(Priority priority) {
        return switch (priority) {
            case HIGH -> high;
            case NORMAL -> normal;
            case LOW -> low;
        };
    }

    /** Like {@link #of}, for a caller that will queue tasks there. */
    public LevelQueue forSubmitting(Priority priority) {
        if (priority != Priority.NORMAL && !prioritiesInUse) {
            prioritiesInUse = true;
        }
        return of(priority);
    }

    boolean prioritiesInUse() {
        return prioritiesInUse;
    }

    /** Never misses a task whose submitter has already looked for an idle worker. */
    public boolean hasWork() {
        return hasUngroupedWork() || groupsHaveWork();
    }

    public boolean hasUngroupedWork() {
        return !normal.isEmpty() || (prioritiesInUse && (!high.isEmpty() || !low.isEmpty())) || local.holdTasks();
    }

    GroupedWork groups() {
        return groups.get();
    }

    boolean groupsInUse() {
        return alerts.has(Alerts.GROUPS_IN_USE);
    }

    boolean groupsHaveWork() {
        return groupsInUse() && groups().hasStartable();
    }

    /** Causes producers less cache contention than {@link #hasWork}, but misses a task that is not yet published. */
    boolean looksReady() {
        return normal.looksReady()
                || (prioritiesInUse && (high.looksReady() || low.looksReady()))
                || local.holdTasks()
                || groupsHaveWork();
    }

    /** Whether any task waits, here or behind its key. */
    public boolean hasBacklog() {
        return local.holdTasks()
                || high.lane.size() + normal.lane.size() + low.lane.size() > 0
                || groups().holdsTasks();
    }

    /** How many tasks could start if there were threads for them, those of waiting submitters included. */
    public long countStartable() {
        long count = 0;
        for (LevelQueue level : all) {
            count += Math.max(0, level.lane.size() - level.countHeldByKeys()) + level.waiters.count();
        }
        return count + local.countSlots() + (groupsInUse() ? groups().countStartable() : 0);
    }

    /** Wakes the first submitter that waits at each priority, since a thread may now be free for it. */
    public void offerRoom() {
        normal.waiters.roomMayHaveOpened();
        if (prioritiesInUse) {
            high.waiters.roomMayHaveOpened();
            low.waiters.roomMayHaveOpened();
        }
        if (groupsInUse()) {
            groups().offerRoom();
        }
    }

    /** Wakes every submitter that waits, since the settings or the pool's state have changed. */
    public void wakeRoomWaiters() {
        for (LevelQueue level : all) {
            level.waiters.wakeAll();
        }
        groups().wakeAll();
    }

    /** Whether one more thread would start a task, whether it is queued or its submitter is waiting for room. */
    public boolean couldUseAThread() {
        return hasWork()
                || !high.waiters.unhindered.isEmpty()
                || !normal.waiters.unhindered.isEmpty()
                || !low.waiters.unhindered.isEmpty();
    }

    public boolean hasRoomWaiters() {
        return high.waiters.any() || normal.waiters.any() || low.waiters.any();
    }

    public void setStalledOwner(@Nullable Worker worker) {
        if (stalledOwner != worker) {
            stalledOwner = worker;
        }
    }

    /** Makes every later offer fail, except forced ones. */
    public void close() {
        for (LevelQueue level : all) {
            level.lane.close();
        }
        groups().close();
    }

    @Override
    public boolean holdsTasks() {
        return hasWork();
    }

    @Override
    public long countQueued(Priority priority) {
        return of(priority).lane.size() + (priority == Priority.NORMAL ? local.countTasks() : 0);
    }

    @Override
    public long oldestWaitNanos(Priority priority, long now) {
        return Math.max(
                of(priority).oldestWaitNanos(now), priority == Priority.NORMAL ? local.oldestWaitNanos(now) : 0);
    }

    @Override
    public void forEachOlderThan(Priority priority, long age, long now, Consumer<Job<?>> action) {
        Consumer<Object> ifJob = entry -> {
            if (entry instanceof Job<?> job) {
                action.accept(job);
            }
        };
        of(priority).lanes().forEach(lane -> lane.forEachNewlyOlderThan(age, now, ifJob));
        if (priority == Priority.NORMAL) {
            local.forEachOlderThan(age, now, ifJob);
        }
    }

    @Override
    public @Nullable Job<?> findJob(Predicate<Job<?>> test) {
        Predicate<Object> isWanted = entry -> entry instanceof Job<?> job && test.test(job);
        for (LevelQueue level : all) {
            for (Lane lane : level.lanes()) {
                Object entry = lane.find(0, Long.MAX_VALUE, isWanted);
                if (entry != null) {
                    return (Job<?>) entry;
                }
            }
        }
        return (Job<?>) local.find(isWanted);
    }

    @Override
    public void forEachWaiting(long now, Predicate<Waiting> visitor) {
        for (LevelQueue level : all) {
            for (Lane lane : level.lanes()) {
                lane.forEachWhile((entry, index) -> visitor.test(new Waiting(
                        entry, level.priority, lane.ages.ageOf(index, now), lane == level.lane ? index : -1)));
            }
        }
        local.forEachWaiting(now, visitor);
    }

    /** Highest priority first, and each submitter's oldest first. */
    @Override
    public void takeForStop(UnstartedTasks into) {
        for (LevelQueue level : all) {
            Consumer<Object> take = entry -> into.take(level.priority, entry);
            if (level == normal) {
                local.drain(take);
            }
            for (int round = 0; !level.isEmpty(); ) {
                Object entry = level.poll();
                if (entry == null) {
                    Spin.await(round++);
                } else {
                    take.accept(entry);
                }
            }
        }
    }

    /** Whether a task of that priority, in a group or in none, has waited past the aging time. */
    public boolean hasAgedTask(LevelQueue level) {
        return level.hasAgedTask() || (groupsInUse() && groups().hasAged(level.priority));
    }
}
