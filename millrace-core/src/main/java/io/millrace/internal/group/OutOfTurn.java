package io.millrace.internal.group;

import io.millrace.internal.limit.TenantQueues;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Starts a given job of a group ahead of the queue, under a free permit or a borrowed one. A lender must not go on until the
 * job has ended. Any thread may call it.
 */
public final class OutOfTurn {
    private final Group group;

    OutOfTurn(Group group) {
        this.group = group;
    }

    /** Starts a queued job that a waiting task needs, on a thread that may be beyond a maximum which nobody chose. */
    boolean start(GroupJob<?> job, @Nullable Permit lender) {
        Supplier<@Nullable Permit> take = () -> job.isUnstarted() ? takeFromQueue(job, lender) : null;
        Groups groups = group.groups;
        return couldStart(job, lender)
                && (group.virtual
                        ? groups.dispatcher.startOnVirtualThread(take.get())
                        : groups.dispatcher.startOnWorker(groups.idle.reserveRescuer(), take));
    }

    @Nullable
    Permit takeFromQueue(GroupJob<?> job, @Nullable Permit lender) {
        Permit permit = claim(job, lender);
        if (permit != null) {
            job.origin.unqueue(job, job.segment());
        }
        return permit;
    }

    /** Takes a permit for a job, and leaves the queue alone. */
    public @Nullable Permit claim(GroupJob<?> job, @Nullable Permit lender) {
        synchronized (group.lock) {
            if (!couldStart(job, lender)) {
                return null;
            }
            if (group.rate.nanosUntilStart() == 0) {
                return claimLocked(job, lender);
            }
        }
        group.rate.waitForStart();
        return null;
    }

    private @Nullable Permit claimLocked(GroupJob<?> job, @Nullable Permit lender) {
        Permit permit = new Permit(group);
        permit.priority = job.level.priority;
        permit.setEntry(job);
        if (job.tenant != null) {
            permit.tenant = group.queue.sorter.tenantOf(job.tenant);
            group.queue.tenants.started(permit.tenant);
        }
        boolean claimed = false;
        try {
            claimed = (lender != null && canLend(lender) && group.permits.tryLend(lender, permit))
                    || group.permits.tryTake(permit, group.limit());
        } finally {
            if (!claimed) {
                group.exchange.endTenantsTask(permit);
            }
            group.queue.sorter.publish();
        }
        if (!claimed) {
            return null;
        }
        group.queue.untrack(job);
        permit.hasReservedStart = group.rate.reserveStart();
        return permit;
    }

    boolean couldStart(GroupJob<?> job, @Nullable Permit lender) {
        synchronized (group.lock) {
            if (group.isHeldBack() || group.groups.context.runState.isHalted()) {
                return false;
            }
            TenantQueues.Tenant full = tenantIfAtItsLimit(job);
            return (full == null && group.running() < group.limit())
                    || (lender != null && canLend(lender) && isInTheWay(lender, full));
        }
    }

    /** Those of whom one must end before the job can start: its tenant's, the group's, or none. */
    List<Permit> holdersInTheWay(GroupJob<?> job) {
        synchronized (group.lock) {
            TenantQueues.Tenant full = tenantIfAtItsLimit(job);
            return full == null && group.running() < group.limit()
                    ? List.of()
                    : group.permits.find(PermitLoans.MOST_HOLDERS, holder -> isInTheWay(holder, full));
        }
    }

    /** A holder that passes the test and could lend its permit to the job. */
    @Nullable
    Permit findLender(GroupJob<?> job, Predicate<Permit> test) {
        synchronized (group.lock) {
            TenantQueues.Tenant full = tenantIfAtItsLimit(job);
            List<Permit> found =
                    group.permits.find(1, holder -> canLend(holder) && isInTheWay(holder, full) && test.test(holder));
            return found.isEmpty() ? null : found.get(0);
        }
    }

    private TenantQueues.@Nullable Tenant tenantIfAtItsLimit(GroupJob<?> job) {
        TenantQueues.Tenant tenant = group.queue.sorter.tenantOf(job.tenant);
        group.queue.tenants.update(tenant);
        return group.queue.tenants.mayStart(tenant) ? null : tenant;
    }

    /** Where a tenant is at its limit, only a holder that stands on one of its places is, itself or through its lenders. */
    private static boolean isInTheWay(Permit holder, TenantQueues.@Nullable Tenant full) {
        Permit each = holder;
        while (full != null && each != null && each.tenant != full) {
            each = each.lender;
        }
        return each != null;
    }

    private boolean canLend(Permit lender) {
        return lender.group == group
                && lender.borrower == null
                && !lender.ending
                && (lender.thread() != null || lender.isKept());
    }
}
