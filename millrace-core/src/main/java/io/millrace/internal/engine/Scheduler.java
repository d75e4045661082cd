package io.millrace.internal.engine;

/** The workers of one pool, and the queues from which they take tasks. */
final class Scheduler {
    final PoolContext context;
    final Wakeups wakeups;
    final WorkerSet workers;
    final RunQueues queues;
    final IdleWorkers idle;

    Scheduler(PoolContext context, Wakeups wakeups) {
        this.context = context;
        this.wakeups = wakeups;
        workers = new WorkerSet(context);
        queues = new RunQueues(context, workers);
        idle = new IdleWorkers(context, workers, queues, wakeups, reason -> new Worker(this, reason));
    }
}
