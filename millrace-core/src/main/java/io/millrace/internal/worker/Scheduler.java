package io.millrace.internal.worker;

import io.millrace.internal.events.PoolContext;
import java.util.function.Supplier;

/** The workers of one pool, and the queues from which they take tasks. */
public final class Scheduler {
    public final PoolContext context;
    public final Wakeups wakeups;
    public final WorkerSet workers;
    public final RunQueues queues;
    public final IdleWorkers idle;

    public Scheduler(PoolContext context, Wakeups wakeups, Supplier<GroupedWork> groups) {
        this.context = context;
        this.wakeups = wakeups;
        workers = new WorkerSet(context);
        queues = new RunQueues(context, workers, groups);
        idle = new IdleWorkers(context, workers, queues, wakeups, reason -> new Worker(this, reason));
    }
}
