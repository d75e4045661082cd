package io.millrace.stress.chaos;

import io.millrace.GroupBuilder;
import io.millrace.GroupConfig;
import io.millrace.PoolStats;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * The ledger's page for one group (guarantees 24, 27 and 28). Its settings change while tasks wait, so each task is held to
 * the loosest that were in force between its submission and its start.
 */
final class WatchedGroup {
    final TaskGroup group;
    final boolean virtual;

    /** Set before the group can drop or cancel a task. */
    volatile boolean mayDrop;

    private final Ledger ledger;
    private final AtomicInteger running = new AtomicInteger();
    private final Map<Object, AtomicInteger> runningByTenant = new ConcurrentHashMap<>();
    private final Rules first;
    private volatile Rules inForce;

    /** One set of settings. The next is linked before it applies. */
    static final class Rules {
        private final int limit;
        private final int limitPerTenant;
        private final Starts starts;
        private volatile Rules next;

        private Rules(GroupConfig config) {
            limit = config.limit().orElse(Integer.MAX_VALUE);
            limitPerTenant = config.limitPerTenant().orElse(Integer.MAX_VALUE);
            starts = new Starts(
                    config.rateStarts().orElse(0), config.ratePeriod().orElse(Duration.ZERO));
        }
    }

    WatchedGroup(TaskPool pool, String name, Ledger ledger, Consumer<GroupBuilder> settings) {
        this.ledger = ledger;
        group = pool.group(name, settings);
        virtual = group.config().virtualThreads() || pool.config().virtualThreads();
        mayDrop = group.config().whenFull().filter(Settings::drops).isPresent();
        first = new Rules(group.config());
        inForce = first;
    }

    synchronized void reconfigure(Consumer<GroupBuilder> change) {
        group.reconfigure(builder -> {
            change.accept(builder);
            GroupConfig config = builder.toConfig();
            if (config.whenFull().filter(Settings::drops).isPresent()) {
                mayDrop = true;
            }
            inForce.next = new Rules(config);
        });
        inForce = inForce.next;
    }

    /** Call before the submission. */
    Rules rules() {
        return inForce;
    }

    Rules firstRules() {
        return first;
    }

    void enter(Object who, Object tenant, Rules atSubmission) {
        int all = running.incrementAndGet();
        int own = tenant == null ? 0 : counterOf(tenant).incrementAndGet();
        int limit = 0;
        int limitPerTenant = 0;
        for (Rules rules = atSubmission; rules != null; rules = rules.next) {
            limit = Math.max(limit, rules.limit);
            limitPerTenant = Math.max(limitPerTenant, rules.limitPerTenant);
        }
        if (all > limit) {
            ledger.fail(who + " made " + all + " run in " + group.name() + ", whose limit is " + limit, null);
        }
        if (own > limitPerTenant) {
            ledger.fail(who + " made " + own + " run for a tenant whose limit is " + limitPerTenant, null);
        }
    }

    void leave(Object tenant) {
        running.decrementAndGet();
        if (tenant != null) {
            counterOf(tenant).decrementAndGet();
        }
    }

    private AtomicInteger counterOf(Object tenant) {
        return runningByTenant.computeIfAbsent(tenant, id -> new AtomicInteger());
    }

    /** For a task that has just started, and cannot have done so before {@code earliest}. */
    void noteStart(long earliest, Rules atSubmission) {
        if (atSubmission.next == null) {
            atSubmission.starts.add(earliest, System.nanoTime());
        }
    }

    /** Call after termination. */
    void audit() {
        for (Rules rules = first; rules != null; rules = rules.next) {
            rules.starts.findExcess().ifPresent(excess -> ledger.fail("in " + group.name() + ", " + excess, null));
        }
        PoolStats stats = group.stats();
        ledger.require(stats.accepted() == stats.ended(), "a group's accepted is not the sum of its outcomes");
        ledger.require(stats.queued() == 0, "a group's capacity was not given back");
        ledger.require(group.running() == 0, "a permit was not given back");
        ledger.require(group.activeTenants() == 0, "an idle tenant is still remembered");
    }
}
