package io.millrace.internal.group;

import static java.util.Objects.requireNonNull;

import io.millrace.Priority;
import io.millrace.internal.gate.Key;
import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.support.Counters;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.TaskStore;
import io.millrace.internal.task.UnstartedTasks;
import io.millrace.internal.worker.RunQueues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The waiting tasks of one group. Submitters append to a lane for each priority, with no lock. Once tenants are in use,
 * whoever takes a task first <em>sorts</em> the lanes into the {@link TenantQueues}; a sorted task keeps its place in its
 * lane's count. All but the lanes is guarded by the group's lock.
 */
public final class GroupQueue implements TaskStore {
    private static final Priority[] PRIORITIES = Priority.values();
    private static final Predicate<Object> ANY = Objects::nonNull;
    private static final int TIMERS_IN_A_ROW = 16;
    private static final int PICKS_PER_AGED_TASK = 4;

    /** Ages and waiting parents are looked for among so many, so that a look takes constant time. */
    private static final int SAMPLE = 64;

    final GroupLevel[] levels = new GroupLevel[PRIORITIES.length];
    final TenantQueues tenants = new TenantQueues();

    /** The jobs that tasks have submitted, by that task. */
    final Map<Parent, Set<GroupJob<?>>> children = new LinkedHashMap<>();

    private final Object lock;
    private final Counters counters;

    // Made at once, since a full heap must not keep a queue from draining.
    private final Predicate<Object> untilTenants = this::hasNoTenants;
    private final Predicate<Object> prepare = this::prepare;

    private volatile boolean usesTenants;
    private volatile boolean hasSorted;
    private volatile boolean hasChildren;

    /** A bit for each priority: where a sorted task may start, and where a task has waited past the aging time. */
    private volatile int sortedReady;

    private volatile int aged;

    private int timersInARow;
    private int picks;

    GroupQueue(Group group, Object lock, Counters counters, RunQueues queues) {
        this.lock = lock;
        this.counters = counters;
        Arrays.setAll(levels, i -> new GroupLevel(group, PRIORITIES[i], queues));
    }

    public GroupLevel level(Priority priority) {
        return levels[priority.ordinal()];
    }

    /** Call before a tenant's task is queued. */
    void useTenants() {
        if (!usesTenants) {
            usesTenants = true;
        }
    }

    public boolean usesTenants() {
        return usesTenants;
    }

    /** Queues a task that needs no job, if there is plainly room. */
    public boolean offerBare(GroupLevel level, Runnable task, @Nullable Key tenant) {
        if (tenant != null) {
            useTenants();
        }
        return level.lane.offer(tenant == null ? task : new TenantTask(tenant, task), null, level.capacity());
    }

    /** Whether a task of that priority is at the front of a line. It never misses one whose submitter has signalled. */
    boolean isReady(int priority) {
        GroupLevel level = levels[priority];
        return level.lane.looksReady()
                || !level.lane.isEmpty()
                || !level.due.isEmpty()
                || (sortedReady & (1 << priority)) != 0;
    }

    boolean isReady() {
        return isReady(1) || isReady(0) || isReady(2);
    }

    /** Takes the next task without the lock, if that is simply the oldest of the {@code NORMAL} lane. */
    @Nullable
    Object pollPlain() {
        GroupLevel normal = levels[1];
        if (hasSorted
                || hasChildren
                || aged > 2
                || normal.due.looksReady()
                || levels[0].lane.looksReady()
                || levels[0].due.looksReady()
                || usesTenants) {
            return null;
        }
        // Asked again once the task is seen, since a tenant's submitter sets it just before.
        Object entry = normal.lane.pollIf(untilTenants);
        normal.waiters.roomMayHaveOpened();
        return entry;
    }

    private boolean hasNoTenants(Object unusedOldest) {
        return !usesTenants;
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

    boolean hasAged(int priority) {
        return (aged & (1 << priority)) != 0;
    }

    /** Puts the next task of that priority, if there is one, in the permit. Needs the lock. */
    boolean take(int priority, Permit permit) {
        GroupLevel level = levels[priority];
        permit.priority = level.priority;
        Object entry = hasChildren ? takeAwaitedChild(level) : null;
        if (entry == null && !usesTenants && !hasSorted) {
            entry = takeUnsorted(level);
        }
        if (entry == null && (usesTenants || hasSorted)) {
            sort();
            permit.tenant = tenants.next(priority);
            if (permit.tenant != null) {
                TenantQueues.Node node = tenants.startNext(priority);
                entry = node.entry;
                leftSorted(node, level);
            }
        }
        permit.setEntry(entry);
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
        GroupJob<?> child = findAwaitedChild(job -> job.level == level && job.tenant == null);
        if (child != null) {
            level.unqueueLocked(child);
        }
        return child;
    }

    /** The oldest child, of some task that is waiting, if it passes the test and its key does not hold it. Needs the lock. */
    @Nullable
    GroupJob<?> findAwaitedChild(Predicate<GroupJob<?>> test) {
        int looked = 0;
        for (Map.Entry<Parent, Set<GroupJob<?>>> family : children.entrySet()) {
            Parent parent = family.getKey().heir();
            GroupJob<?> child = family.getValue().iterator().next();
            if (parent != null && child.isAtFrontOfKey() && test.test(child) && parent.isWaiting()) {
                return child;
            }
            if (++looked == SAMPLE) {
                break;
            }
        }
        return null;
    }

    /** Moves all that is in the lanes to the tenants' queues. Needs the lock. */
    void sort() {
        for (GroupLevel level : levels) {
            if (level.lane.looksReady() || level.due.looksReady()) {
                hasSorted = true;
                // The tasks are ready throughout, so that no worker parks for want of one that is in hand.
                sortedReady = tenants.readyPriorities() | (1 << level.priority.ordinal()) | sortedReady;
                try {
                    level.lane.guardIfExact(level.capacity());
                    level.lane.exchangePlace(level.sortLanes);
                } finally {
                    publish();
                }
            }
        }
    }

    void sortLanes(GroupLevel level) {
        long now = System.nanoTime();
        while (sortOne(level, level.due, now)) {
            /* Timers hold their places already. */
        }
        long limit = level.lane.countSlots(); // A busy submitter must not keep this thread here.
        int moved = 0;
        level.lane.forceHoldBeside((int) limit);
        try {
            while (moved < limit && sortOne(level, level.lane, now)) {
                moved++;
            }
        } finally {
            level.lane.releaseBeside((int) limit - moved);
            counters.requeued.add(moved);
        }
    }

    private TenantQueues.@Nullable Tenant nextTenant;
    private TenantQueues.@Nullable Node nextNode;
    private int sortingPriority;

    /** Whatever needs memory or calls a tenant's {@code equals} comes before the task leaves its lane. */
    private boolean prepare(Object entry) {
        forgetPrepared();
        Key id = entry instanceof TenantTask task ? task.tenant : entry instanceof GroupJob<?> job ? job.tenant : null;
        nextNode = entry instanceof TenantTask task ? task : new TenantQueues.Node();
        nextTenant = id == null && entry instanceof GroupJob<?> job && job.fromTimer ? tenants.timers : tenantOf(id);
        tenants.makeRoom(nextTenant, sortingPriority);
        return true;
    }

    private void forgetPrepared() {
        if (nextTenant != null) {
            tenants.update(nextTenant);
        }
        nextTenant = null;
        nextNode = null;
    }

    private boolean sortOne(GroupLevel level, Lane from, long now) {
        sortingPriority = level.priority.ordinal();
        Object entry = from.pollExclusivelyIf(prepare);
        TenantQueues.Node node = nextNode;
        TenantQueues.Tenant tenant = nextTenant;
        if (entry == null || node == null || tenant == null) {
            forgetPrepared();
            return false;
        }
        nextTenant = null;
        nextNode = null;
        node.entry = entry;
        node.seenAt = now;
        tenants.add(tenant, sortingPriority, node);
        if (entry instanceof GroupJob<?> job) {
            job.node = node;
        }
        return true;
    }

    /** A tenant whose {@code equals} throws is taken for none, rather than stop the queue. Needs the lock. */
    TenantQueues.Tenant tenantOf(@Nullable Key id) {
        try {
            return tenants.tenant(id);
        } catch (RuntimeException brokenEquals) {
            return tenants.anonymous;
        }
    }

    private void leftSorted(TenantQueues.Node node, GroupLevel level) {
        if (node.entry instanceof GroupJob<?> job) {
            job.node = null;
        }
        node.entry = null;
        publish();
        level.releaseSorted();
    }

    /** Shows the tenants' queues to threads that take no lock. Needs the lock. */
    void publish() {
        int ready = tenants.readyPriorities();
        if (sortedReady != ready) {
            sortedReady = ready;
        }
        if (hasSorted && tenants.size() == 0 && !usesTenants) {
            hasSorted = false;
        }
    }

    void removeSorted(GroupJob<?> job) {
        synchronized (lock) {
            TenantQueues.Node node = job.node;
            if (node != null) {
                tenants.remove(node);
                leftSorted(node, (GroupLevel) job.level);
            }
        }
    }

    /** Notes who submitted a job that has just been accepted, and counts it for its tenant if it waits for a key. */
    void track(GroupJob<?> job, @Nullable Parent parent) {
        synchronized (lock) {
            try {
                if (parent != null) {
                    children.computeIfAbsent(parent, first -> new LinkedHashSet<>())
                            .add(job);
                    job.isChild = true;
                    hasChildren = true;
                }
                if (job.tenant != null && job.isHeld() && job.countedBehindKey == null) {
                    job.countedBehindKey = tenantOf(job.tenant);
                    tenants.countBehindKeys(job.countedBehindKey, 1);
                }
            } catch (OutOfMemoryError exhausted) {
                children.values().removeIf(Set::isEmpty); // The job is accepted, and only loses its lead.
            }
            // A runner claims the job and then looks for these notes.
            if (!job.isUnstarted()) {
                untrack(job, parent);
            }
        }
    }

    /** For a job that has started, or never will. */
    void untrack(GroupJob<?> job) {
        if (!job.isChild && (job.tenant == null || !job.origin.hasKey())) {
            return;
        }
        untrack(job, job.parent);
    }

    private void untrack(GroupJob<?> job, @Nullable Parent parent) {
        synchronized (lock) {
            if (parent != null && job.isChild) {
                job.isChild = false;
                parent.waitingSince = 0;
                Set<GroupJob<?>> siblings = children.get(parent);
                if (siblings != null && siblings.remove(job) && siblings.isEmpty()) {
                    children.remove(parent);
                    hasChildren = !children.isEmpty();
                }
            }
            if (job.countedBehindKey != null) {
                tenants.countBehindKeys(job.countedBehindKey, -1);
                job.countedBehindKey = null;
            }
        }
    }

    boolean hasChildren() {
        return hasChildren;
    }

    /**
     * For a queue that is full: the capacity that applies to this tenant. One that holds less than an even share may use a
     * second capacity, though never more than half of what is left of that, so there is room for the next.
     */
    public long capacityFor(GroupLevel level, @Nullable Key id) {
        long capacity = level.capacity();
        if (!usesTenants) {
            return capacity;
        }
        synchronized (lock) {
            sort();
            TenantQueues.Tenant tenant = tenantOf(id);
            int own = tenant.waitingAt(level.priority.ordinal());
            long left = 2 * capacity - level.lane.bounded();
            int sharing = tenants.countTenants() + (id == null || tenants.anonymous.waiting() > 0 ? 1 : 0);
            tenants.update(tenant);
            return own < Math.max(1, Math.min(capacity / Math.max(2, sharing), left / 2)) ? 2 * capacity : capacity;
        }
    }

    /** The oldest job of that tenant that may be dropped to make room. */
    public @Nullable Job<?> findVictim(GroupLevel level, @Nullable Key id) {
        synchronized (lock) {
            sort();
            TenantQueues.Tenant tenant = tenantOf(id);
            Job<?> victim = (Job<?>) TenantQueues.nodes(tenant, level.priority.ordinal())
                    .map(node -> node.entry)
                    .filter(entry -> entry instanceof Job<?> job && job.mayBeDropped())
                    .findFirst()
                    .orElse(null);
            tenants.update(tenant);
            return victim;
        }
    }

    /** Takes out the bare tasks that pass the test, and shows them and the jobs that do to the action, oldest first. */
    void takeIf(Predicate<Object> test, BiConsumer<Priority, Object> action) {
        for (GroupLevel level : levels) {
            takeIf(level, test, action);
        }
    }

    void takeIf(GroupLevel level, Predicate<Object> test, BiConsumer<Priority, Object> action) {
        List<Object> taken = new ArrayList<>();
        synchronized (lock) {
            sort();
            List<TenantQueues.Node> nodes = sorted(level.priority)
                    .filter(node -> test.test(requireNonNull(node.entry)))
                    .toList();
            nodes.forEach(node -> taken.add(node.entry));
            for (TenantQueues.Node node : nodes) {
                if (!(node.entry instanceof Job)) {
                    tenants.remove(node);
                    leftSorted(node, level);
                }
            }
        }
        taken.forEach(entry -> action.accept(level.priority, entry));
    }

    private Stream<TenantQueues.Node> sorted(Priority priority) {
        return tenants.tenants().flatMap(tenant -> TenantQueues.nodes(tenant, priority.ordinal()));
    }

    /** How many tasks could start if there were permits. */
    long countStartable() {
        synchronized (lock) {
            if (usesTenants) {
                sort();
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
        return level(priority).lane.size();
    }

    @Override
    public long oldestWaitNanos(Priority priority, long now) {
        long oldest = level(priority).oldestWaitNanos(now);
        if (!hasSorted) {
            return oldest;
        }
        synchronized (lock) {
            return tenants.tenants()
                    .limit(SAMPLE)
                    .flatMap(tenant ->
                            TenantQueues.nodes(tenant, priority.ordinal()).limit(1))
                    .mapToLong(node -> now - node.seenAt)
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
                    .flatMap(tenant ->
                            TenantQueues.nodes(tenant, priority.ordinal()).takeWhile(node -> now - node.seenAt >= age))
                    .forEach(node -> ifJob.accept(node.entry));
        }
    }

    @Override
    public @Nullable Job<?> findJob(Predicate<Job<?>> test) {
        Predicate<@Nullable Object> isWanted = entry -> entry instanceof Job<?> job && test.test(job);
        List<@Nullable Object> sorted = new ArrayList<>();
        for (GroupLevel level : levels) {
            for (Lane lane : level.lanes()) {
                Object entry = lane.find(0, Long.MAX_VALUE, isWanted);
                if (entry != null) {
                    return (Job<?>) entry;
                }
            }
        }
        synchronized (lock) {
            Stream.of(PRIORITIES).flatMap(this::sorted).forEach(node -> sorted.add(node.entry));
        }
        return (Job<?>) sorted.stream().filter(isWanted).findFirst().orElse(null);
    }

    @Override
    public void takeForStop(UnstartedTasks into) {
        for (int round = 0;
                !Stream.of(levels).allMatch(level -> level.lane.isEmpty() && level.due.isEmpty());
                round++) {
            synchronized (lock) {
                sort();
            }
            Spin.await(round);
        }
        takeIf(
                ANY,
                (priority, entry) -> into.take(priority, level(priority).group.asJob(priority, entry)));
    }

    @Override
    public void forEachWaiting(long now, Predicate<Waiting> visitor) {
        for (GroupLevel level : levels) {
            synchronized (lock) {
                tenants.tenants().forEach(tenant -> {
                    boolean unused = TenantQueues.nodes(tenant, level.priority.ordinal())
                            .allMatch(node -> visitor.test(
                                    new Waiting(requireNonNull(node.entry), level.priority, now - node.seenAt)));
                });
            }
            for (Lane lane : level.lanes()) {
                lane.forEachWhile((entry, index) ->
                        visitor.test(new Waiting(entry, level.priority, lane.ages.ageOf(index, now))));
            }
        }
    }
}
