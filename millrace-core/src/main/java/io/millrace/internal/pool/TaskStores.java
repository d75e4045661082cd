package io.millrace.internal.pool;

import io.millrace.Priority;
import io.millrace.internal.group.Groups;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.TaskStore;
import io.millrace.internal.task.UnstartedTasks;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All of a pool's stores as one. */
class TaskStores implements TaskStore {
    private final Supplier<TaskStore[]> stores;

    /** They are given in the order in which a task moves, so that looking at each in turn misses none. */
    TaskStores(TaskStore... stores) {
        this(() -> stores);
    }

    private TaskStores(Supplier<TaskStore[]> stores) {
        this.stores = stores;
    }

    /** The queues of all the groups, also of those to come. */
    static TaskStore of(Groups groups) {
        return new TaskStores(groups::queuesNewestFirst) {
            @Override
            public boolean holdsTasks() {
                return groups.holdsTasks();
            }
        };
    }

    @Override
    public boolean holdsTasks() {
        for (TaskStore store : stores.get()) {
            if (store.holdsTasks()) {
                return true;
            }
        }
        return false;
    }

    @Override
    public long countQueued(Priority priority) {
        long count = 0;
        for (TaskStore store : stores.get()) {
            count += store.countQueued(priority);
        }
        return count;
    }

    @Override
    public long oldestWaitNanos(Priority priority, long now) {
        long oldest = 0;
        for (TaskStore store : stores.get()) {
            oldest = Math.max(oldest, store.oldestWaitNanos(priority, now));
        }
        return oldest;
    }

    @Override
    public void forEachOlderThan(Priority priority, long age, long now, Consumer<Job<?>> action) {
        for (TaskStore store : stores.get()) {
            store.forEachOlderThan(priority, age, now, action);
        }
    }

    @Override
    public @Nullable Job<?> findJob(Predicate<Job<?>> test) {
        TaskStore[] all = stores.get();
        Job<?> job = null;
        for (int i = all.length - 1; job == null && i >= 0; i--) {
            job = all[i].findJob(test);
        }
        return job;
    }

    @Override
    public void forEachOpen(long now, Consumer<Waiting> visitor) {
        for (TaskStore store : stores.get()) {
            store.forEachOpen(now, visitor);
        }
    }

    @Override
    public void forEachWaiting(long now, Predicate<Waiting> visitor) {
        for (TaskStore store : stores.get()) {
            store.forEachWaiting(now, visitor);
        }
    }

    /** Those that would have run first are taken first. A second pass finds what moved on during the first. */
    @Override
    public void takeForStop(UnstartedTasks into) {
        TaskStore[] all = stores.get();
        for (int pass = 0; pass < 2; pass++) {
            for (int i = all.length - 1; i >= 0; i--) {
                all[i].takeForStop(into);
            }
        }
    }
}
