package io.millrace.internal.engine;

import io.millrace.PoolConfig;

/**
 * The parts of one pool, each of which owns one protocol. This class only wires them together.
 *
 * <p>A task's way: a {@link View} shapes it, {@link Admission} finds it a place in the {@link RunQueues},
 * {@link IdleWorkers} wakes a {@link Worker}, whose {@link Picker} takes it, and if it has a future, its {@link Job}
 * settles that. Everything else is off that path.
 *
 * <p>Locks are taken in this order: {@link Reconfiguration}'s, {@link Timers}' for firing, {@link Lifecycle}'s,
 * {@link Timers}' own, a {@link KeyQueue}'s, {@link IdleWorkers}', a lane's. User code runs under none but the first,
 * apart from a key's {@code equals}.
 */
final class Engine {
    final int cores = Runtime.getRuntime().availableProcessors();
    final String name;
    volatile Limits limits;

    final Pool pool;
    final Counters counters = new Counters();
    final Hooks hooks;
    final Threads threads;
    final Failures failures;
    final RunQueues queues;
    final WorkerSet workers;
    final WorkerStarter starter;
    final IdleWorkers idle;
    final Refusals refusals = new Refusals(this);
    final Placement placement;
    final Admission admission;
    final Keys keys;
    final Timers timers;
    final Expiries expiries;
    final Deadlocks deadlocks;
    final RoomDeadlocks roomDeadlocks = new RoomDeadlocks();
    final Promises promises = new Promises();
    final Supervisor supervisor;
    final Observers observers = new Observers(this);
    final Watchdog watchdog;
    final Lifecycle lifecycle;

    Engine(PoolConfig config) {
        name = config.name();
        limits = new Limits(config, cores);
        threads = new Threads(config);
        failures = new Failures(config, threads);
        hooks = new Hooks(config, failures.log);
        queues = new RunQueues(this);
        workers = new WorkerSet(this);
        starter = new WorkerStarter(this);
        idle = new IdleWorkers(this);
        placement = new Placement(this);
        admission = new Admission(this);
        keys = new Keys(this);
        timers = new Timers(this);
        expiries = new Expiries(this);
        deadlocks = new Deadlocks(this);
        supervisor = new Supervisor(this);
        watchdog = new Watchdog(this);
        lifecycle = new Lifecycle(this);
        pool = new Pool(this);
    }
}
