package io.millrace.internal.engine;

import io.millrace.PoolConfig;
import org.jspecify.annotations.Nullable;

/**
 * Builds the parts of one pool, lowest layer first, and carries the few calls that go from a lower layer to a higher one.
 * docs/design.md has the map, and the package's own comment has the order of the locks.
 */
final class Engine implements RunState.Progress, Wakeups {
    final PoolContext context;
    final RunState runState;
    final Scheduler scheduler;
    final WorkerSet workers;
    final RunQueues queues;
    final IdleWorkers idle;
    final Keys keys;
    final Admission admission;
    final Batches batches;
    final Expiries expiries;
    final Timers timers;
    final TaskStore stores;
    final Deadlocks deadlocks;
    final Supervisor supervisor;
    final StatsReader statsReader;
    final Examiner examiner;
    final Watchdog watchdog;
    final Promises promises = new Promises();
    final Awaiting awaiting;
    final Lifecycle lifecycle;
    final Pool pool;

    Engine(PoolConfig config) {
        Wakeups wakeups = this;
        context = new PoolContext(config, this);
        runState = context.runState;
        scheduler = new Scheduler(context, wakeups);
        workers = scheduler.workers;
        queues = scheduler.queues;
        idle = scheduler.idle;
        keys = new Keys(context, workers, queues, idle);

        Refusals refusals = new Refusals(context, workers, wakeups);
        Placement placement = new Placement(context, queues, idle, wakeups, keys, refusals);
        RoomDeadlocks roomDeadlocks = new RoomDeadlocks();
        Overflows overflows = new Overflows(context, keys, refusals, placement, roomDeadlocks);
        admission = new Admission(context, workers, queues, idle, refusals, placement, overflows);
        batches = new Batches(context, refusals, admission);

        expiries = new Expiries(context);
        timers = new Timers(context, keys, refusals, placement, admission, expiries);
        stores = new TaskStores(timers, keys, queues);
        deadlocks = new Deadlocks(context, scheduler, workers, stores, roomDeadlocks);

        Sightings sightings = new Sightings();
        Fairness fairness = new Fairness(context, workers, queues, idle, keys, sightings);
        Sizer sizer = new Sizer(context, scheduler, workers, queues, idle, sightings);
        Shedding shedding = new Shedding(context, stores, timers);
        supervisor = new Supervisor(context, workers, queues, idle, wakeups, deadlocks, fairness, sizer, shedding);

        statsReader = new StatsReader(context.counters, queues, idle, timers, stores);
        examiner = new Examiner(context, workers, queues, idle, keys, statsReader);
        watchdog = new Watchdog(context, queues, idle, timers, examiner);

        awaiting = new Awaiting(this);
        lifecycle = new Lifecycle(this);
        pool = new Pool(this);
    }

    UnstartedTasks newUnstartedTasks(@Nullable String dropReason) {
        return new UnstartedTasks(context, pool::withPriority, dropReason);
    }

    @Override
    public void advance() {
        lifecycle.advance();
    }

    @Override
    public void advanceWithoutUserCode() {
        lifecycle.advanceWithoutUserCode();
    }

    @Override
    public void supervise() {
        supervisor.watch();
    }

    @Override
    public void hurry() {
        supervisor.hurry();
    }

    @Override
    public void hurryForUrgentWork() {
        supervisor.hurryUnlessBrisk();
    }

    @Override
    public boolean isWatchdogAsleep() {
        return watchdog.isAsleep();
    }

    @Override
    public void wakeWatchdog() {
        watchdog.wake();
    }

    @Override
    public void workerStarted() {
        watchdog.wakeIfResizesAreUntold();
    }

    @Override
    public void checkForDeadlock() {
        deadlocks.breakIfCertain();
    }
}
