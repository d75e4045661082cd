package io.millrace.internal.group;

import io.millrace.GroupConfig;
import io.millrace.Priority;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.limit.FairShares;
import io.millrace.internal.support.Alarms;
import io.millrace.internal.support.Alerts;
import io.millrace.internal.support.Threads;
import io.millrace.internal.task.Origin;
import io.millrace.internal.worker.GroupedWork;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Scheduler;
import io.millrace.internal.worker.Wakeups;
import io.millrace.internal.worker.Worker;
import io.millrace.internal.worker.WorkerSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All the groups of one pool, as the rest of the pool sees them. Any thread may call it. */
public final class Groups implements GroupedWork {
    public static final int MOST = 4_096;

    public final Dispatcher dispatcher;

    final PoolContext context;
    final WorkerSet workers;
    final RunQueues queues;
    final IdleWorkers idle;
    final Wakeups wakeups;
    final ActiveGroups onWorkers;
    final VirtualThreads virtualThreads;

    private final Supplier<Alarms> alarms;

    // Written under this object's lock.
    private volatile Group[] all = {};
    private volatile GroupQueue[] groupQueues = {};
    private volatile boolean hasDeclared;
    private boolean closed;

    /** The origin of a future, or a wait for room, through which a wait leads to some pool. */
    public interface OfPool {
        Groups poolsGroups();
    }

    public Groups(Scheduler scheduler, Supplier<Alarms> alarms) {
        context = scheduler.context;
        queues = scheduler.queues;
        idle = scheduler.idle;
        wakeups = scheduler.wakeups;
        workers = scheduler.workers;
        this.alarms = alarms;
        FairShares.Share ungrouped = new FairShares.Share();
        onWorkers = new ActiveGroups(ungrouped, inUse -> queues.alerts.set(Alerts.GROUPS_IN_USE, inUse));
        virtualThreads = new VirtualThreads(this, ungrouped);
        dispatcher = new Dispatcher(this);
    }

    /**
     * Adds a group.
     *
     * @param declared false for the one that has the tenants of the pool itself, or all the tasks of a pool of virtual threads
     * @param bareOrigins gives the origin of a task that was queued with no job
     */
    public synchronized Group add(
            GroupConfig config, boolean declared, BiFunction<Group, Priority, Origin> bareOrigins) {
        Group group = new Group(this, config, declared, bareOrigins);
        Group[] more = Arrays.copyOf(all, all.length + 1);
        more[all.length] = group;
        GroupQueue[] newestFirst = new GroupQueue[more.length];
        newestFirst[0] = group.queue;
        System.arraycopy(groupQueues, 0, newestFirst, 1, all.length);
        groupQueues = newestFirst;
        all = more;
        hasDeclared |= declared;
        if (closed) {
            close();
        }
        return group;
    }

    /** A snapshot, which the caller must not change. */
    public Group[] all() {
        return all;
    }

    /** A snapshot, which the caller must not change. */
    public GroupQueue[] queuesNewestFirst() {
        return groupQueues;
    }

    /** Call once the pool's settings have changed. A group that is being added either sees them or is seen here. */
    public void followPoolSettings() {
        Group[] known;
        synchronized (this) {
            known = all;
        }
        for (Group group : known) {
            group.reconfigure(group.settings().config);
        }
    }

    /** The group of the task that a worker is running, if it has one. */
    public static @Nullable Group of(Worker worker) {
        Permit permit = Permit.heldBy(worker);
        return permit == null ? null : permit.group;
    }

    /** Whether the worker is in a group's task that it took from the queue, and does not run on top of another. */
    public static boolean isInTurn(Worker worker) {
        Permit permit = Permit.heldBy(worker);
        return permit != null && permit.inTurn;
    }

    /**
     * Whether the search for a deadlock may pass a worker over. Other tasks lack a thread that it will not give them, since it is
     * on top of the maximum, and neither does it wait for the pool nor anyone for its group.
     */
    public static boolean servesOnlyItsGroup(Worker worker) {
        Group group = worker.isOutsideSizing() && worker.waits.room() == null && worker.waits.future() == null
                ? of(worker)
                : null;
        if (group == null
                || worker.context.settings().config.maxThreadsChosen()
                || !group.groups.hasWorkBesides(group)) {
            return false;
        }
        for (Worker other : group.groups.workers.all()) {
            if (other.waits.future() instanceof GroupJob<?> job && job.group == group) {
                return false;
            }
        }
        return !group.hasRoomWaiters();
    }

    /** Whether any task but the group's could start on a worker. */
    public boolean hasWorkBesides(Group group) {
        return queues.hasUngroupedWork() || onWorkers.hasStartableBesides(group);
    }

    /** With no capacity, the submitters that wait are the only sign of other work. */
    public boolean hasWorkOrSubmittersBesides(Group group) {
        return hasWorkBesides(group)
                || queues.hasRoomWaiters()
                || Stream.of(onWorkers.listed())
                        .anyMatch(other -> other != group && other.mayStart() && other.hasRoomWaiters());
    }

    boolean hasDeclared() {
        return hasDeclared;
    }

    Alarms alarms() {
        return alarms.get();
    }

    /** The workers that alone can make room in a full group; null if it can come by itself, and empty if any worker will do. */
    public static @Nullable List<Worker> workersThatMustMove(Group group) {
        if (group.virtual || group.isHeldBack()) {
            return null;
        }
        if (group.hasStartable() || !group.hasPermits()) {
            return List.of();
        }
        List<Worker> holders = new ArrayList<>();
        for (Permit permit : group.permits(Integer.MAX_VALUE)) {
            Worker worker = permit.worker();
            if (worker == null) {
                return null;
            }
            holders.add(worker);
        }
        return holders;
    }

    @Override
    public @Nullable Turn next(Worker worker, Priority priority, boolean ungroupedWaits) {
        Permit permit = nextForLastWorker(worker);
        if (permit == null) {
            permit = onWorkers.next(worker, priority.ordinal(), ungroupedWaits);
        }
        return permit == null ? null : permit.turn;
    }

    /** The last worker that is not waiting serves the children of those that are, whoever's turn it is. */
    private @Nullable Permit nextForLastWorker(Worker worker) {
        for (Group group : onWorkers.listed()) {
            if (group.queue.children.any() && group.mayStart() && isLastFree(worker)) {
                GroupJob<?> child;
                synchronized (group.lock) {
                    child = group.queue.children.findAwaited(job -> group.outOfTurn.couldStart(job, null));
                }
                Permit permit = child == null ? null : group.outOfTurn.takeFromQueue(child, null);
                if (permit != null) {
                    return permit;
                }
            }
        }
        return null;
    }

    private boolean isLastFree(Worker worker) {
        Worker[] everyone = workers.all();
        if (everyone.length < workers.currentMaximum()) {
            return false;
        }
        for (Worker other : everyone) {
            if (other != worker && !other.isWaitingParent()) {
                return false;
            }
        }
        return everyone.length > 1;
    }

    @Override
    public @Nullable Turn nextOutsideSizing() {
        for (Group group : onWorkers.listed()) {
            Permit permit = group.isOutsideSizing() && group.hasStartable() ? group.startNext(-1) : null;
            if (permit != null) {
                return permit.turn;
            }
        }
        return null;
    }

    @Override
    public void endCharge(Worker worker) {
        onWorkers.endCharge(worker);
    }

    @Override
    public boolean hasStartable() {
        return onWorkers.hasStartableBesides(null);
    }

    @Override
    public boolean hasStartable(Priority priority) {
        for (Group group : onWorkers.listed()) {
            if (group.hasStartable(priority.ordinal())) {
                return true;
            }
        }
        return false;
    }

    @Override
    public boolean hasAged(Priority priority) {
        return onWorkers.hasAged(priority.ordinal());
    }

    @Override
    public long countStartable() {
        long count = 0;
        for (Group group : onWorkers.listed()) {
            count += group.countStartable();
        }
        return count;
    }

    @Override
    public void offerRoom() {
        for (Group group : onWorkers.listed()) {
            group.offerRoom();
        }
    }

    @Override
    public void wakeAll() {
        for (Group group : all) {
            group.wakeAll();
        }
    }

    @Override
    public void workerParks() {
        boolean anyUnused = false;
        for (Group group : onWorkers.listed()) {
            anyUnused |= !group.isInUse();
            if (group.queue.holdsTasks() && !group.isPaused()) {
                wakeups.supervise();
            }
        }
        if (anyUnused) {
            onWorkers.prune();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        for (Group group : all) {
            for (GroupLevel level : group.queue.levels) {
                level.lane.close();
            }
        }
    }

    /** For a pool that has terminated. */
    public void stopKeepingJvmAlive() {
        virtualThreads.close();
    }

    /** Shutting down ends every group's pause. */
    public void resumeAll() {
        for (Group group : all) {
            group.setPaused(false);
        }
    }

    /** Whether a virtual thread of this pool is still in its task. */
    public boolean hasVirtualThreads() {
        for (Group group : all) {
            if (group.virtual
                    && group.hasPermits()
                    && group.permits.any(permit -> !permit.isKept() || permit.thread() != null)) {
                return true;
            }
        }
        return false;
    }

    /** The figure for users, which takes no lock. It leaves out a thread that has borrowed another's place. */
    public int countVirtualThreads() {
        int count = 0;
        for (Group group : all) {
            count += group.virtual ? group.threadsAtLeast() : 0;
        }
        return count;
    }

    /** The virtual threads that are in a task, with their permits. */
    public Map<Thread, Permit> virtualThreads() {
        Map<Thread, Permit> running = new LinkedHashMap<>();
        for (Group group : all) {
            for (Permit permit : group.virtual ? group.permits(Integer.MAX_VALUE) : List.<Permit>of()) {
                Thread thread = permit.thread();
                if (thread != null && Threads.isVirtual(thread)) {
                    running.put(thread, permit);
                }
            }
        }
        return running;
    }

    /** Whether the current thread is one of this pool's virtual threads. */
    public boolean ownsCurrentThread() {
        Permit held = Permit.current();
        return held != null && held.group.groups == this && held.group.virtual;
    }

    /** A task whose permit is still out counts too. */
    @Override
    public boolean holdsTasks() {
        // A task may submit to a queue that has been looked at, and end. So the look counts only if none has ended.
        for (long before = -1; ; ) {
            for (Group group : all) {
                // A task has its permit before it leaves the queue, so in this order none is missed.
                if (group.queue.holdsTasks() || group.hasPermits()) {
                    return true;
                }
            }
            long ended = 0;
            for (Group group : all) {
                ended += group.permits.countEnded();
            }
            if (ended == before) {
                return false;
            }
            before = ended;
        }
    }
}
