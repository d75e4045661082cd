package io.millrace.internal.group;

import io.millrace.Priority;
import io.millrace.internal.queue.Segment;
import io.millrace.internal.task.Job;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.RunQueues;
import org.jspecify.annotations.Nullable;

/** A group's waiting tasks of one priority. It has no outboxes: what workers submit waits with the rest. */
public final class GroupLevel extends LevelQueue {
    public final Group group;

    /** Made at once, since a full heap must not keep a queue from draining. */
    final Runnable sortLanes;

    GroupLevel(Group group, Priority priority, RunQueues queues) {
        super(priority, queues);
        this.group = group;
        sortLanes = () -> group.queue.sorter.sortLanes(this);
    }

    @Override
    public boolean isOfGroup() {
        return true;
    }

    @Override
    public long capacity() {
        return group.settings().capacity;
    }

    @Override
    public boolean onQueued(boolean mayRunUserCode) {
        return group.signal(mayRunUserCode);
    }

    @Override
    public void unqueue(Job<?> job, @Nullable Segment segment) {
        free((GroupJob<?>) job, segment);
        group.taskLeftQueue();
    }

    /** Like {@link #unqueue}, for a caller that holds the group's lock. */
    void unqueueLocked(GroupJob<?> job) {
        free(job, job.segment());
    }

    private void free(GroupJob<?> job, @Nullable Segment segment) {
        if (segment == null || !remove(job, segment, job.slot)) {
            group.queue.sorter.removeSorted(job);
        }
    }

    /** Gives back the places of tasks that had been sorted by tenant. */
    void releaseSorted(int places) {
        noteDeparture(due, places);
    }
}
