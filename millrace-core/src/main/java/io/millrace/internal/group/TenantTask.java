package io.millrace.internal.group;

import io.millrace.internal.events.Tasks;
import io.millrace.internal.gate.Key;
import io.millrace.internal.limit.TenantQueues;

/** A tenant's task that needs no job. It is its own node in the {@link TenantQueues}. */
final class TenantTask extends TenantQueues.Node implements Runnable, Tasks.Wrapper {
    final Key tenant;
    private final Runnable task;

    TenantTask(Key tenant, Runnable task) {
        this.tenant = tenant;
        this.task = task;
    }

    @Override
    public void run() {
        task.run();
    }

    @Override
    public Object userTask() {
        return task;
    }

    @Override
    public Runnable handBack() {
        return task;
    }
}
