package io.millrace.internal.diagnosis;

import static io.millrace.internal.evidence.History.mean;
import static io.millrace.internal.evidence.History.mostly;
import static io.millrace.internal.evidence.History.rise;
import static io.millrace.internal.evidence.Text.count;
import static io.millrace.internal.evidence.Text.number;
import static io.millrace.internal.evidence.Text.quote;
import static io.millrace.internal.evidence.Text.time;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.Finding.Kind;
import io.millrace.GroupConfig;
import io.millrace.internal.diagnosis.Draft.Role;
import io.millrace.internal.evidence.Holdup;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Sample;
import java.util.List;

/**
 * The rules that say why a group's or a tenant's tasks are late. To stand at its limit is what a group is for, so that
 * is a finding only if the other rules have found that its tasks suffer.
 */
record GroupRules(PoolFacts pool, Remedies remedies, List<Draft> found) {
    /** With fewer tasks, a tenant is no flood even in a queue that overflows. */
    private static final int LEAST_FLOOD = 4;

    void apply() {
        if (pool.lifecycle().paused()) {
            return;
        }
        GroupConfig group = pool.group();
        if (group != null && pool.now().holdup() == Holdup.PAUSE) {
            paused(group);
            return;
        }
        List<Sample> span = pool.history().covering(pool.times().trend());
        boolean suffers = found.stream().anyMatch(draft -> draft.is(Role.QUEUEING));
        if (group != null && mostly(span, sample -> sample.holdup().isGroupLimit())) {
            if (suffers || pool.history().stalled) {
                atLimit(group);
            }
        } else if (group != null && mostly(span, sample -> sample.holdup() == Holdup.THREAD)) {
            starved(group, span, suffers);
        }
        flood(span, suffers);
    }

    private Draft draft(Kind kind, String summary) {
        return new Draft(kind, summary)
                .figure("running", pool.stats().busyThreads())
                .figure("queued", pool.stats().queued())
                .time("oldestWait", pool.stats().oldestWait().toNanos());
    }

    private String waiting() {
        int submitters = pool.now().waitingSubmitters();
        return count(pool.stats().queued(), "task") + " waiting"
                + (submitters == 0 ? "" : " and " + count(submitters, "submitter") + " held up");
    }

    private void paused(GroupConfig group) {
        if (pool.now().workWaits()
                || pool.lately(sample ->
                                sample.stats().rejected() + sample.stats().dropped())
                        > 0) {
            found.add(
                    draft(Kind.PAUSED_WITH_WORK, "Group " + quote(group.name()) + " is paused, with " + waiting() + ".")
                            .role(Role.BOTTLENECK)
                            .remedy(
                                    "Call resume() on the group. If its tasks are no longer wanted, call cancelWaiting()."));
        }
    }

    private void atLimit(GroupConfig group) {
        Holdup holdup = pool.usualHoldup();
        int limit = pool.now().supply().limit();
        String what = switch (holdup) {
            case RATE ->
                "rate of " + count(group.rateStarts().orElse(0), "start") + " in "
                        + time(group.ratePeriod().map(NANOSECONDS::convert).orElse(0L));
            case TENANT_LIMIT -> "limit of " + number(group.limitPerTenant().orElse(0)) + " for each tenant";
            default -> (group.adaptiveMinimum().isPresent() ? "adaptive " : "") + "limit of " + number(limit);
        };
        boolean stalled = pool.history().stalled;
        String where = holdup == Holdup.RATE ? "" : remedies.whereBlocked();
        boolean async = holdup == Holdup.LIMIT
                && 2
                                * mean(
                                        pool.history().recent(pool.times().trend()),
                                        sample -> sample.stats().busyThreads())
                        < limit;
        Draft draft = draft(
                        Kind.GROUP_AT_LIMIT,
                        "Group " + quote(group.name()) + " is at its " + what + ", with " + waiting() + "."
                                + (async
                                        ? " Its running tasks wait for the stages of submitAsync."
                                        : where.isEmpty() ? "" : " Its running tasks are blocked" + where + ".")
                                + (stalled ? " None has ended for " + time(pool.history().stalledFor) + "." : ""))
                .role(Role.QUEUEING)
                .remedy(later -> stalled
                        ? "Give its tasks a time limit with withRunTimeout; cancelTask ends one now. If they are meant"
                                + " to run this long, " + later.moreThreads() + "."
                        : later.moreThroughput());
        if (holdup == Holdup.LIMIT) {
            draft.figure("limit", limit);
        }
        found.add(holdup == Holdup.RATE ? draft : draft.showingBlockedWorkers());
    }

    /** A group that has its share of the threads, and more work than that can do, is overloaded and not starved. */
    private void starved(GroupConfig group, List<Sample> span, boolean suffers) {
        boolean standsStill = rise(span, Sample::finished) == 0
                && pool.stats().busyThreads() == 0
                && span.stream().allMatch(Sample::workWaits);
        int busy = pool.now().supply().pool().busy();
        PoolFacts largest = remedies.largestOther();
        if (busy == 0 || !(standsStill || (suffers && largest != null))) {
            return;
        }
        String holder = largest == null
                ? "Other work"
                : largest.group() == null ? "Work in no group" : "Group " + quote(largest.groupName());
        found.add(draft(
                        Kind.GROUP_STARVED,
                        "Group " + quote(group.name()) + " has "
                                + number(pool.stats().busyThreads()) + " of the pool's "
                                + count(busy, "busy thread") + ", with " + waiting() + " for one. " + holder
                                + " has most of them.")
                .role(Role.QUEUEING)
                .figure("busyInPool", busy)
                .figure("weight", group.weight())
                .remedy(later -> later.moreThroughput()
                        + (standsStill ? "" : " For a larger share, raise " + later.setting(group, "weight") + ".")));
    }

    /** A lone tenant may use all there is. It floods only where there are others, or a limit that expects them. */
    private void flood(List<Sample> span, boolean suffers) {
        long queued = pool.stats().queued();
        int least = suffers ? LEAST_FLOOD : BacklogRules.NOTABLE_BACKLOG;
        boolean shared = (suffers && pool.usualHoldup() == Holdup.TENANT_LIMIT)
                || span.stream().filter(sample -> sample.supply().tenants() > 1).count() > 1;
        boolean late =
                suffers || pool.stats().oldestWait().toNanos() >= pool.times().trend();
        // So many tenants could not all be active if one had most of the queue, and the search is spared.
        boolean spread =
                pool.now().supply().tenants() > queued / 4 + pool.stats().busyThreads() + 1;
        if (!shared || !late || spread || !mostly(span, sample -> sample.stats().queued() >= least)) {
            return;
        }
        PoolFacts.KeyBacklog tenant = pool.largestTenant().get();
        if (tenant == null || tenant.waiting() < least || 4 * tenant.waiting() < 3 * queued) {
            return;
        }
        GroupConfig group = pool.group();
        found.add(draft(
                        Kind.TENANT_FLOODING,
                        "Tenant " + quote(tenant.key()) + " has " + number(tenant.waiting()) + " of the "
                                + number(Math.max(queued, tenant.waiting())) + " waiting tasks.")
                .role(Role.QUEUEING)
                .about(tenant.key())
                .figure("waitingForTenant", tenant.waiting())
                .figure("tenants", pool.now().supply().tenants())
                .remedy(later -> "Slow that tenant down where its work comes in. The others keep their turns"
                        + (group == null
                                ? "; to keep threads free for them too, use a group with a limit for each tenant."
                                : group.limitPerTenant().isEmpty()
                                        ? "; to keep threads free for them too, set "
                                                + later.setting(group, "limitPerTenant") + "."
                                        : ". If its load is wanted, " + later.moreThreads() + ".")));
    }
}
