package io.millrace.internal.pool;

import io.millrace.PoolConfig;
import io.millrace.internal.admission.Admission;
import io.millrace.internal.admission.Batches;
import io.millrace.internal.admission.OverflowPolicy;
import io.millrace.internal.admission.Placement;
import io.millrace.internal.admission.Refusals;
import io.millrace.internal.admission.RoomDeadlocks;
import io.millrace.internal.control.Fairness;
import io.millrace.internal.control.Shedding;
import io.millrace.internal.control.Sizer;
import io.millrace.internal.control.Supervisor;
import io.millrace.internal.control.WorkerSamples;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.gate.Keys;
import io.millrace.internal.group.Groups;
import io.millrace.internal.inspect.DiagnosisSampler;
import io.millrace.internal.inspect.StatsReader;
import io.millrace.internal.inspect.TaskLister;
import io.millrace.internal.inspect.Watchdog;
import io.millrace.internal.join.DeadlockBreaker;
import io.millrace.internal.support.Alarms;
import io.millrace.internal.support.RunState;
import io.millrace.internal.task.TaskStore;
import io.millrace.internal.task.UnstartedTasks;
import io.millrace.internal.time.CallbackExecutor;
import io.millrace.internal.time.Timers;
import io.millrace.internal.worker.GroupedWork;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Scheduler;
import io.millrace.internal.worker.Wakeups;
import io.millrace.internal.worker.WorkerSet;
import org.jspecify.annotations.Nullable;

/**
 * Builds the parts of one pool, lowest layer first, and carries the few calls that go from a lower layer to a higher
 * one. docs/design.md has the map, and package-info.java has the order of the locks.
 */
final class Engine implements RunState.Progress, Wakeups {
    final PoolContext context;
    final RunState runState;
    final Scheduler scheduler;
    final WorkerSet workers;
    final RunQueues queues;
    final IdleWorkers idle;
    final Keys keys;
    final Groups groups;
    final GroupDirectory directory = new GroupDirectory(this);
    final Admission admission;
    final Batches batches;
    final CallbackExecutor callbacks;
    final Timers timers;
    final OpenCalls openCalls = new OpenCalls();
    final TaskStore stores;
    final DeadlockBreaker deadlockBreaker;
    final Supervisor supervisor;
    final StatsReader statsReader;
    final DiagnosisSampler sampler;
    final Watchdog watchdog;
    final OpenFutures openFutures = new OpenFutures();
    final PoolWaits waits;
    final Lifecycle lifecycle;
    final Pool pool;
    private @Nullable TaskLister lister;

    Engine(PoolConfig config) {
        Wakeups wakeups = this;
        context = new PoolContext(config, this);
        runState = context.runState;
        scheduler = new Scheduler(context, wakeups, this::groups);
        workers = scheduler.workers;
        queues = scheduler.queues;
        idle = scheduler.idle;
        keys = new Keys(context, workers, queues, idle);
        groups = new Groups(scheduler, this::timers);

        Refusals refusals = new Refusals(context, workers, wakeups);
        Placement placement = new Placement(context, queues, idle, wakeups, keys, groups, refusals);
        RoomDeadlocks roomDeadlocks = new RoomDeadlocks();
        OverflowPolicy overflowPolicy = new OverflowPolicy(context, keys, refusals, placement, roomDeadlocks);
        admission = new Admission(context, workers, queues, idle, refusals, placement, overflowPolicy);
        batches = new Batches(context, refusals, admission);

        callbacks = new CallbackExecutor(context);
        timers = new Timers(context, keys, refusals, placement, admission, callbacks);
        stores = new TaskStores(timers, keys, TaskStores.of(groups), queues, openCalls);
        deadlockBreaker = new DeadlockBreaker(context, scheduler, workers, stores, roomDeadlocks);

        WorkerSamples samples = new WorkerSamples();
        Fairness fairness = new Fairness(context, workers, queues, idle, keys, samples);
        Sizer sizer = new Sizer(context, scheduler, workers, queues, idle, groups, samples);
        Shedding shedding = new Shedding(context, new TaskStores(keys, queues), groups, timers);
        supervisor = new Supervisor(
                context, workers, queues, idle, wakeups, deadlockBreaker, groups, fairness, sizer, shedding);

        statsReader = new StatsReader(context.counters, workers, queues, idle, timers, groups, stores);
        sampler = new DiagnosisSampler(context, queues, idle, keys, groups, timers, statsReader);
        watchdog = new Watchdog(scheduler, timers, sampler);

        waits = new PoolWaits(this);
        lifecycle = new Lifecycle(this);
        pool = new Pool(this);
    }

    /** Made on first use, which spares a new JVM its classes. */
    synchronized TaskLister lister() {
        if (lister == null) {
            TaskStore ungrouped = new TaskStores(keys, queues, openCalls);
            lister = new TaskLister(context, queues, groups, timers, ungrouped, sampler, pool::withPriority);
        }
        return lister;
    }

    // These two are made after the parts that call on them.

    private GroupedWork groups() {
        return groups;
    }

    private Alarms timers() {
        return timers;
    }

    @Override
    public boolean isOnVirtualThread() {
        return groups.ownsCurrentThread();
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
    public boolean isIdleAwaited() {
        return waits.isIdleAwaited();
    }

    @Override
    public void supervise() {
        supervisor.ensureAwake();
    }

    @Override
    public void superviseBacklog() {
        supervisor.watchBacklog();
    }

    @Override
    public void tickNow() {
        supervisor.tickNow();
    }

    @Override
    public void tickNowForUrgentWork() {
        supervisor.tickNowUnlessTasksAreShort();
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
        deadlockBreaker.breakIfCertain();
    }
}
