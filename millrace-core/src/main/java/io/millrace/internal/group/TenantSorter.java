package io.millrace.internal.group;

import static java.util.Objects.requireNonNull;

import io.millrace.Priority;
import io.millrace.internal.gate.Key;
import io.millrace.internal.limit.TenantQueues;
import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.Padded;
import io.millrace.internal.support.Counters;
import io.millrace.internal.task.Job;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Moves a group's tasks from its lanes to the {@link TenantQueues}, and takes them from there. A sorted task keeps its place
 * in its lane's count. Methods that are not public need the group's lock, unless they say otherwise.
 *
 * <p>Sorting and giving back a place both touch cache lines that submitters write. So while tasks are tiny, both are done once
 * for a <em>window</em> of tasks, which lasts microseconds.
 */
public final class TenantSorter {
    static final int WINDOW = 32;
    static final long TINY_WINDOW_NANOS = WINDOW * 1_000;

    final TenantQueues tenants = new TenantQueues();

    private final GroupLevel[] levels;
    private final Object lock;
    private final Counters counters;

    /** Made at once, since a full heap must not keep a queue from draining. */
    private final Predicate<Object> prepare = this::prepare;

    final Published published = new SpacedPublished();

    private TenantQueues.@Nullable Tenant nextTenant;
    private TenantQueues.@Nullable Node nextNode;
    private int sortingPriority;

    private int takenInWindow;
    private long windowBegan = System.nanoTime();

    /** The places of {@code NORMAL} tasks that have left and are not yet given back. */
    private int placesOwed;

    /** What threads read with no lock, away from what changes with every task. */
    static class Published extends Padded {
        volatile boolean usesTenants;
        volatile boolean hasSorted;
        volatile boolean tasksAreTiny;

        /** A bit for each priority at which a sorted task may start. */
        volatile int ready;

        final boolean isReady(int priority) {
            return (ready & (1 << priority)) != 0;
        }

        /** Call before a tenant's task is queued. */
        final void useTenants() {
            if (!usesTenants) {
                usesTenants = true;
            }
        }
    }

    @SuppressWarnings("unused")
    private static final class SpacedPublished extends Published {
        private long q0, q1, q2, q3, q4, q5, q6, q7;
    }

    TenantSorter(GroupLevel[] levels, Object lock, Counters counters) {
        this.levels = levels;
        this.lock = lock;
        this.counters = counters;
    }

    /** Whether tasks must be sorted before they are taken. It needs no lock. */
    public boolean isInUse() {
        return published.usesTenants || published.hasSorted;
    }

    /** Takes the oldest task of the tenant whose turn it is, and counts it as running. */
    @Nullable
    Object take(GroupLevel level, Permit permit) {
        int priority = level.priority.ordinal();
        boolean inWindow = level == levels[1] && continueWindow();
        if (!inWindow || tenants.next(priority) == null) {
            sort();
        }
        permit.tenant = tenants.next(priority);
        if (permit.tenant == null) {
            return null;
        }
        TenantQueues.Node node = tenants.startNext(priority);
        Object entry = node.entry();
        if (inWindow && tenants.next(priority) != null && !level.waiters.any()) {
            forget(node);
            placesOwed++;
        } else {
            leftSorted(node, level);
        }
        return entry;
    }

    private boolean continueWindow() {
        if (++takenInWindow < WINDOW) {
            return published.tasksAreTiny;
        }
        long now = System.nanoTime();
        setTiny(now - windowBegan < TINY_WINDOW_NANOS && levels[1].capacity() > Lane.EXACT_CAPACITY);
        windowBegan = now;
        takenInWindow = 0;
        return false;
    }

    private void setTiny(boolean tiny) {
        if (published.tasksAreTiny != tiny) {
            published.tasksAreTiny = tiny;
        }
    }

    /** For the supervisor, since the tasks that follow tiny ones may be long. */
    void endWindowIfLong() {
        if (published.tasksAreTiny) {
            synchronized (lock) {
                if (System.nanoTime() - windowBegan >= TINY_WINDOW_NANOS) {
                    setTiny(false);
                    settle();
                }
            }
        }
    }

    /** Gives back the places that are owed. */
    void settle() {
        if (placesOwed > 0) {
            int places = placesOwed;
            placesOwed = 0;
            levels[1].releaseSorted(places);
        }
    }

    /** Moves all that is in the lanes to the tenants' queues. */
    void sort() {
        settle();
        for (GroupLevel level : levels) {
            if (level.lane.looksReady() || level.due.looksReady()) {
                if (!published.hasSorted) {
                    published.hasSorted = true;
                }
                // The tasks are ready throughout, so that no worker parks for want of one that is in hand.
                setReady(tenants.readyPriorities() | (1 << level.priority.ordinal()) | published.ready);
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
        node.hold(entry, now);
        tenants.add(tenant, sortingPriority, node);
        if (entry instanceof GroupJob<?> job) {
            job.node = node;
        }
        return true;
    }

    /** A tenant whose {@code equals} throws is taken for none, rather than stop the queue. */
    TenantQueues.Tenant tenantOf(@Nullable Key id) {
        try {
            return tenants.tenant(id);
        } catch (RuntimeException brokenEquals) {
            return tenants.anonymous;
        }
    }

    private void leftSorted(TenantQueues.Node node, GroupLevel level) {
        forget(node);
        settle();
        level.releaseSorted(1);
    }

    private void forget(TenantQueues.Node node) {
        if (node.entry() instanceof GroupJob<?> job) {
            job.node = null;
        }
        node.hold(null, 0);
        publish();
    }

    /** Shows the tenants' queues to threads that take no lock. */
    void publish() {
        setReady(tenants.readyPriorities());
        if (!published.usesTenants && published.hasSorted && tenants.size() == 0) {
            published.hasSorted = false;
        }
    }

    private void setReady(int priorities) {
        if (published.ready != priorities) {
            published.ready = priorities;
        }
    }

    /** It takes the lock itself. */
    void removeSorted(GroupJob<?> job) {
        synchronized (lock) {
            TenantQueues.Node node = job.node;
            if (node != null) {
                tenants.remove(node);
                leftSorted(node, (GroupLevel) job.level);
            }
        }
    }

    /**
     * For a queue that is full: the capacity that applies to this tenant, or zero if there are no tenants. One that holds less than an even share may use a
     * second capacity, though never more than half of what is left of that, so there is room for the next.
     */
    public long capacityFor(GroupLevel level, @Nullable Key id) {
        if (!published.usesTenants) {
            return 0;
        }
        long capacity = level.capacity();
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
                    .map(node -> node.entry())
                    .filter(entry -> entry instanceof Job<?> job && job.mayBeDropped())
                    .findFirst()
                    .orElse(null);
            tenants.update(tenant);
            return victim;
        }
    }

    /** How many tenants have a task that waits or runs. */
    public int countTenants() {
        synchronized (lock) {
            if (published.usesTenants) {
                sort();
            }
            return tenants.countTenants();
        }
    }

    /** The tenant with the most waiting tasks, and how many. It goes through all of them. */
    public Optional<Map.Entry<Object, Integer>> largestTenant() {
        synchronized (lock) {
            return tenants.tenants()
                    .filter(tenant -> tenant.id != null)
                    .max(Comparator.comparingInt(TenantQueues.Tenant::waiting))
                    .map(tenant -> Map.entry(requireNonNull(tenant.id), tenant.waiting()));
        }
    }

    /** Takes out the bare tasks that pass the test, and gives the action their jobs and the others that do, oldest first. It takes the lock itself. */
    void takeIf(GroupLevel level, Predicate<Object> test, Consumer<Job<?>> action) {
        List<Object> taken = new ArrayList<>();
        synchronized (lock) {
            sort();
            List<TenantQueues.Node> nodes = sorted(level.priority)
                    .filter(node -> test.test(requireNonNull(node.entry())))
                    .toList();
            nodes.forEach(node -> taken.add(node.entry()));
            for (TenantQueues.Node node : nodes) {
                if (!(node.entry() instanceof Job)) {
                    tenants.remove(node);
                    leftSorted(node, level);
                }
            }
        }
        taken.forEach(entry -> action.accept(level.group.bareTasks.asJob(level.priority, entry)));
    }

    Stream<TenantQueues.Node> sorted(Priority priority) {
        return tenants.tenants().flatMap(tenant -> TenantQueues.nodes(tenant, priority.ordinal()));
    }
}
