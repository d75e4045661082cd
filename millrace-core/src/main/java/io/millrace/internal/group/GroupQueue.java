package io.millrace.internal.group;

import static java.util.Objects.requireNonNull;

import io.millrace.Priority;
import io.millrace.internal.gate.Key;
import io.millrace.internal.limit.TenantQueues;
import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.support.Counters;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.TaskStore;
import io.millrace.internal.task.UnstartedTasks;
import io.millrace.internal.worker.RunQueues;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The waiting tasks of one group. Submitters append to a lane for each priority, with no lock. Once tenants are in use,
 * tasks are taken through the {@link TenantSorter}. All but the lanes is guarded by the group's lock.
 */
public final class GroupQueue implements TaskStore {
    private static final Priority[] PRIORITIES = Priority.values();
    private static final Predicate<Object> ANY = Objects::nonNull;
    private static final int TIMERS_IN_A_ROW = 16;
    private static final int PICKS_PER_AGED_TASK = 4;

    /** Ages are looked for among so many tenants, so that a look takes constant time. */
    private static final int SAMPLE = 64;

    /** About as long as a window of tiny tasks takes. */
    private static final long ROOM_PAUSE_NANOS = 8_000;

    final GroupLevel[] levels = new GroupLevel[PRIORITIES.length];
    public final TenantSorter sorter;
    final Children children = new Children();
    final TenantQueues tenants;
    final TenantSorter.Published sorted;

    private final Object lock;

    // Made at once, since a full heap must not keep a queue from draining.
    private final Predicate<Object> untilTenants = this::hasNoTenants;
    private final Predicate<Object> whilePlain;

    /** A bit for each priority at which a task has waited past the aging time. */
    private volatile int aged;

    private int timersInARow;
    private int picks;

    GroupQueue(Group group, Object lock, Counters counters, RunQueues queues) {
        this.lock = lock;
        sorter = new TenantSorter(levels, lock, counters);
        tenants = sorter.tenants;
        sorted = sorter.published;
        whilePlain = oldest -> hasNoTenants(oldest) && group.mayReusePermits();
        for (Priority priority : PRIORITIES) {
            levels[priority.ordinal()] = new GroupLevel(group, priority, queues);
        }
    }

    public GroupLevel level(Priority priority) {
        return levels[priority.ordinal()];
    }

    /** Queues a task that needs no job, if there is plainly room. */
    public boolean offerBare(GroupLevel level, Runnable task, @Nullable Key tenant) {
        if (tenant == null) {
            return level.lane.offer(task, null, level.capacity());
        }
        sorted.useTenants();
        TenantTask entry = new TenantTask(tenant, task);
        boolean queued = level.lane.offer(entry, null, level.capacity());
        if (!queued && sorted.tasksAreTiny) {
            // Room comes sooner than this tenant's share could be worked out, under a lock that the workers need.
            Spin.pause(ROOM_PAUSE_NANOS);
            queued = level.lane.offer(entry, null, level.capacity());
        }
        return queued;
    }

    /** Whether a task of that priority is at the front of a line. It never misses one whose submitter has signalled. */
    boolean isReady(int priority) {
        GroupLevel level = levels[priority];
        // A task moves from a lane to the sorter, so that is asked last; it is asked first as well, to spare the lanes.
        return sorted.isReady(priority)
                || level.lane.looksReady()
                || !level.lane.isEmpty()
                || !level.due.isEmpty()
                || sorted.isReady(priority);
    }

    boolean isReady() {
        return isReady(1) || isReady(0) || isReady(2);
    }

    /** Whether the next task is simply the oldest of the {@code NORMAL} lane, which needs no lock to take. */
    boolean isPlain() {
        return !sorter.isInUse()
                && !children.any()
                && aged <= 2
                && !levels[1].due.looksReady()
                && !levels[0].lane.looksReady()
                && !levels[0].due.looksReady();
    }

    /** For a queue that {@link #isPlain}. Notes in the permit whether another thread took a task at the same moment. */
    @Nullable
    Object pollPlain(Permit permit) {
        GroupLevel normal = levels[1];
        long index = normal.lane.headIndex();
        // Asked again once the task is seen, since a tenant's submitter says so just before.
        Object entry = normal.lane.pollIf(whilePlain);
        permit.collided = normal.lane.headIndex() > index + 1;
        normal.waiters.roomMayHaveOpened();
        return entry;
    }

    private boolean hasNoTenants(Object unusedOldest) {
        return !sorter.isInUse();
    }

    /** The priority to serve next: the highest, but one pick in four goes to a lower one that has aged. Needs the lock. */
    int nextPriority() {
        if (aged > 1 && ++picks % PICKS_PER_AGED_TASK == 0) {
            int first = picks / PICKS_PER_AGED_TASK % 2 + 1;
            for (int priority : new int[] {first, 3 - first}) {
                if (hasAged(priority) && isReady(priority)) {
                    return priority;
                }
            }
        }
        return isReady(0) ? 0 : isReady(1) ? 1 : 2;
    }

    /** For a worker that chose a priority with no lock. A place may have come free since for a higher one. Needs the lock. */
    int atLeast(int priority) {
        int highest = 0;
        while (highest < priority && !isReady(highest)) {
            highest++;
        }
        return hasAged(priority) ? priority : highest;
    }

    boolean hasAged(int priority) {
        return (aged & (1 << priority)) != 0;
    }

    /** Puts the next task of that priority, if there is one, in the permit. Needs the lock. */
    boolean take(int priority, Permit permit) {
        GroupLevel level = levels[priority];
        permit.priority = level.priority;
        Object entry = children.any() ? takeAwaitedChild(level) : null;
        if (entry == null && !sorter.isInUse()) {
            entry = takeUnsorted(level);
        }
        if (entry == null && sorter.isInUse()) {
            entry = sorter.take(level, permit);
        }
        permit.setEntry(entry);
        if (entry instanceof GroupJob<?> job) {
            untrack(job);
        }
        return entry != null;
    }

    private @Nullable Object takeUnsorted(GroupLevel level) {
        Object entry = timersInARow < TIMERS_IN_A_ROW ? level.pollIf(level.due, untilTenants) : null;
        timersInARow = entry == null ? 0 : timersInARow + 1;
        entry = entry != null ? entry : level.pollIf(level.lane, untilTenants);
        return entry != null ? entry : level.pollIf(level.due, untilTenants);
    }

    /** A waiting task's children go before outside work, but for tenants' tasks, which keep their turns. */
    private @Nullable Job<?> takeAwaitedChild(GroupLevel level) {
        GroupJob<?> child = children.findAwaited(job -> job.level == level && job.tenant == null);
        if (child != null) {
            level.unqueueLocked(child);
        }
        return child;
    }

    /** Notes a job that has just been accepted: as a child or a follow-up, and for its tenant if it waits for a key. */
    void track(GroupJob<?> job, @Nullable Parent parent, int site) {
        synchronized (lock) {
            job.tracked = true;
            try {
                if (parent != null) {
                    children.add(job, parent);
                }
                job.group.followUps.add(job, site);
                if (job.tenant != null && job.isHeld() && job.countedBehindKey == null) {
                    job.countedBehindKey = sorter.tenantOf(job.tenant);
                    tenants.countBehindKeys(job.countedBehindKey, 1);
                }
            } catch (OutOfMemoryError exhausted) {
                // The job is accepted, and only loses its lead.
            }
            // A runner claims the job and then looks for these notes.
            if (!job.isUnstarted()) {
                untrack(job, parent);
            }
        }
    }

    /** For a job that has started, or never will. */
    void untrack(GroupJob<?> job) {
        if (job.tracked) {
            untrack(job, job.parent);
        }
    }

    private void untrack(GroupJob<?> job, @Nullable Parent parent) {
        synchronized (lock) {
            job.tracked = false;
            if (parent != null) {
                children.remove(job, parent);
            }
            if (job.followUp != null) {
                job.followUp.remove(job);
            }
            if (job.countedBehindKey != null) {
                tenants.countBehindKeys(job.countedBehindKey, -1);
                job.countedBehindKey = null;
            }
        }
    }

    /** How many tasks could start if there were permits. */
    long countStartable() {
        synchronized (lock) {
            if (sorter.isInUse()) {
                sorter.sort();
            }
            long count = tenants.countStartable();
            for (GroupLevel level : levels) {
                count += level.lane.countSlots() + level.due.countSlots() + level.waiters.count();
            }
            return count;
        }
    }

    /** For the supervisor: notes the time for the tasks that are here now, and which priorities have aged. */
    void age(long now, long aging) {
        sorter.endWindowIfLong();
        int found = 0;
        for (GroupLevel level : levels) {
            level.age(now, aging, false);
            found |= oldestWaitNanos(level.priority, now) >= aging ? 1 << level.priority.ordinal() : 0;
        }
        aged = found;
    }

    void forgetAges() {
        aged = 0;
    }

    @Override
    public boolean holdsTasks() {
        for (GroupLevel level : levels) {
            if (!level.isEmpty() || level.lane.heldForTurn() > 0) {
                return true;
            }
        }
        return false;
    }

    @Override
    public long countQueued(Priority priority) {
        if (sorted.tasksAreTiny) {
            synchronized (lock) {
                sorter.settle();
            }
        }
        return level(priority).lane.size();
    }

    @Override
    public long oldestWaitNanos(Priority priority, long now) {
        long oldest = level(priority).oldestWaitNanos(now);
        if (!sorter.isInUse()) {
            return oldest;
        }
        synchronized (lock) {
            return tenants.tenants()
                    .limit(SAMPLE)
                    .flatMap(tenant ->
                            TenantQueues.nodes(tenant, priority.ordinal()).limit(1))
                    .mapToLong(node -> now - node.seenAt())
                    .reduce(oldest, Math::max);
        }
    }

    @Override
    public void forEachOlderThan(Priority priority, long age, long now, Consumer<Job<?>> action) {
        Consumer<@Nullable Object> ifJob = entry -> {
            if (entry instanceof Job<?> job) {
                action.accept(job);
            }
        };
        level(priority).lanes().forEach(lane -> lane.forEachNewlyOlderThan(age, now, ifJob));
        synchronized (lock) {
            tenants.tenants()
                    .flatMap(tenant -> TenantQueues.nodes(tenant, priority.ordinal())
                            .takeWhile(node -> now - node.seenAt() >= age))
                    .forEach(node -> ifJob.accept(node.entry()));
        }
    }

    @Override
    public @Nullable Job<?> findJob(Predicate<Job<?>> test) {
        Predicate<@Nullable Object> isWanted = entry -> entry instanceof Job<?> job && test.test(job);
        List<@Nullable Object> entries = new ArrayList<>();
        for (GroupLevel level : levels) {
            for (Lane lane : level.lanes()) {
                Object entry = lane.find(0, Long.MAX_VALUE, isWanted);
                if (entry != null) {
                    return (Job<?>) entry;
                }
            }
        }
        synchronized (lock) {
            Stream.of(PRIORITIES).flatMap(sorter::sorted).forEach(node -> entries.add(node.entry()));
        }
        return (Job<?>) entries.stream().filter(isWanted).findFirst().orElse(null);
    }

    @Override
    public void takeForStop(UnstartedTasks into) {
        for (int round = 0;
                !Stream.of(levels).allMatch(level -> level.lane.isEmpty() && level.due.isEmpty());
                round++) {
            synchronized (lock) {
                sorter.sort();
            }
            Spin.await(round);
        }
        for (GroupLevel level : levels) {
            sorter.takeIf(level, ANY, job -> into.take(level.priority, job));
        }
    }

    @Override
    public void forEachWaiting(long now, Predicate<Waiting> visitor) {
        for (GroupLevel level : levels) {
            synchronized (lock) {
                tenants.tenants().forEach(tenant -> {
                    boolean unused = TenantQueues.nodes(tenant, level.priority.ordinal())
                            .allMatch(node -> visitor.test(
                                    new Waiting(requireNonNull(node.entry()), level.priority, now - node.seenAt())));
                });
            }
            for (Lane lane : level.lanes()) {
                lane.forEachWhile((entry, index) ->
                        visitor.test(new Waiting(entry, level.priority, lane.ages.ageOf(index, now))));
            }
        }
    }
}
