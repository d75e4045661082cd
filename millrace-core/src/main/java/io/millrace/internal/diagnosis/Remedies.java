package io.millrace.internal.diagnosis;

import static io.millrace.internal.evidence.History.mean;

import io.millrace.GroupConfig;
import io.millrace.Sizing;
import io.millrace.internal.evidence.Holdup;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.ResourcePool;
import io.millrace.internal.evidence.Sample;
import io.millrace.internal.evidence.Stacks;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.evidence.ThreadFacts;
import io.millrace.internal.evidence.ThreadSnapshot;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The advice that several rules share, and the names of settings as this pool's user would write them. */
final class Remedies {
    private static final int WORKERS_SHOWN = 8;
    private static final String CPUS_ARE_FULL =
            "The CPUs are in full use, so more threads will not help. Make the tasks cheaper, add cores, or submit less.";

    private final PoolFacts pool;
    private final Stacks stacks;

    /** Advice follows the mean of these, so that it does not change from one moment to the next. */
    private final List<Sample> span;

    /** All the workloads of the pool. */
    private final List<PoolFacts> workloads;

    Remedies(PoolFacts pool, List<PoolFacts> workloads, Stacks stacks) {
        this.pool = pool;
        this.workloads = workloads;
        this.stacks = stacks;
        span = pool.history().recent(pool.times().trend());
    }

    /** The property of a setting if the pool is configured by properties, and otherwise the builder's method. */
    String setting(String method) {
        return setting(method, asProperty(method));
    }

    private static String asProperty(String method) {
        return method.replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT);
    }

    /** A group's setting. A name that is not one plain word of a property goes in brackets. */
    String setting(GroupConfig group, String method) {
        String name = Text.printable(group.name());
        return setting(
                "the " + method + " of group " + Text.quote(group.name()),
                "groups" + (name.matches("[a-z0-9-]+") ? "." + name : "[" + name + "]") + "." + asProperty(method));
    }

    /** A setting of this workload's queue, which is its group's or else the pool's. */
    String queueSetting(String method) {
        GroupConfig group = pool.group();
        return group == null ? setting(method) : setting(group, method);
    }

    /** How to run no more than so many of a workload's tasks at once. */
    String limitTo(@Nullable GroupConfig group, String number) {
        return group != null
                ? "set " + setting(group, "limit") + " to " + number
                : "put them in a group, with " + setting("group(name, g -> g.limit(n))", "groups.<name>.limit=n")
                        + ", where n is " + number;
    }

    /** The other workloads that have a task in line at this resource now, each as it is called in a sentence. */
    List<String> othersInLineAt(ResourcePool resource) {
        return workloads.stream()
                .filter(other -> !other.groupName().equals(pool.groupName()))
                .filter(other -> ResourceLine.hasAnyOf(other.busyWorkers(), resource, stacks))
                .map(other -> other.group() == null ? "tasks in no group" : "group " + Text.quote(other.groupName()))
                .toList();
    }

    private String setting(String inCode, String property) {
        return pool.config()
                .propertyPrefix()
                .map(prefix -> Text.printable(prefix) + "." + property)
                .orElse(inCode);
    }

    String maxThreads() {
        return setting("the maximum in threads(min, max)", "max-threads");
    }

    String minThreads() {
        return setting("the minimum in threads(min, max)", "min-threads");
    }

    String adaptiveSizing() {
        return setting("sizing(Sizing.adaptive())", "sizing=adaptive");
    }

    /** The setting that says how soon an idle worker ends. */
    String idleTime() {
        return pool.config().sizing().kind() == Sizing.Kind.WATERMARKS
                ? setting("the interval of Sizing.watermarks", "watermark-interval")
                : setting("keepAlive");
    }

    String shedding() {
        return setting("shedding", "shedding-target");
    }

    /** How to get more threads, to follow "To ...,". A higher maximum is of no use to a sizing that will not reach it. */
    String moreThreads() {
        GroupConfig group = pool.group();
        if (group != null && pool.usualHoldup().isGroupLimit()) {
            return "raise " + setting(group, limitInForce(group));
        }
        if (pool.config().virtualThreads() && !pool.config().maxThreadsChosen()) {
            // Any maximum that can be set is lower than the one in force.
            return limitTo(group, "more than " + Text.number(pool.maxThreads()));
        }
        String raise = "raise " + maxThreads();
        if (!growsOnlyForALongQueue()) {
            return raise;
        }
        return "set " + adaptiveSizing() + (isAtMaximum() ? " and " + raise : "");
    }

    private String limitInForce(GroupConfig group) {
        return switch (pool.usualHoldup()) {
            case RATE -> "rate";
            case TENANT_LIMIT -> "limitPerTenant";
            default -> group.adaptiveMinimum().isPresent() ? "adaptiveLimit" : "limit";
        };
    }

    boolean growsOnlyForALongQueue() {
        Sizing.Kind kind = pool.config().sizing().kind();
        return !pool.config().virtualThreads()
                && (kind == Sizing.Kind.WHEN_QUEUE_FULL || kind == Sizing.Kind.WATERMARKS);
    }

    boolean isAtMaximum() {
        return span.stream().anyMatch(sample -> sample.supply().pool().live() >= pool.maxThreads());
    }

    /** What limits a pool that has more work than it can do, and how to lift that limit. */
    String moreThroughput() {
        GroupConfig group = pool.group();
        return group != null && pool.usualHoldup().isGroupLimit()
                ? pastTheLimitOf(group)
                : moreOfThePool() + limitTheLargestGroup();
    }

    private String pastTheLimitOf(GroupConfig group) {
        Holdup holdup = pool.usualHoldup();
        if (holdup == Holdup.RATE) {
            return "More threads will not help. If what its tasks call allows it, " + moreThreads()
                    + "; if not, submit less.";
        }
        if (areCpusFull() && !areMostlyBlocked()) {
            return CPUS_ARE_FULL;
        }
        if (holdup == Holdup.LIMIT
                && group.adaptiveMinimum().isPresent()
                && pool.now().supply().limit() < group.limit().orElse(0)) {
            return "The limit follows what the back end can bear, so a higher one will not help. Speed up the back end,"
                    + " or submit less.";
        }
        return "More threads will not help. If what its tasks use can take more, " + moreThreads()
                + "; if not, speed it up or submit less.";
    }

    /** The workload that has lately had more than half of the pool's busy threads, if that is not this one. */
    @Nullable
    PoolFacts largestOther() {
        return workloads.stream()
                .filter(other -> hasMostThreads(other)
                        && (other.group() == null
                                ? pool.group() != null
                                : !other.groupName().equals(pool.groupName())))
                .findFirst()
                .orElse(null);
    }

    static boolean hasMostThreads(PoolFacts workload) {
        GroupConfig group = workload.group();
        if (group != null && group.virtualThreads() && !workload.config().virtualThreads()) {
            return false;
        }
        List<Sample> span = workload.history().recent(workload.times().trend());
        return 2 * mean(span, sample -> sample.stats().busyThreads())
                > mean(span, sample -> sample.supply().pool().busy());
    }

    /** A sentence to add if a group is taking the threads that others lack. */
    String limitTheLargestGroup() {
        PoolFacts largest = largestOther();
        GroupConfig group = largest == null ? null : largest.group();
        return group == null || !isAtMaximum()
                ? ""
                : " Group " + Text.quote(group.name()) + " has most of the threads: to leave some for other work, "
                        + (group.limit().isPresent() ? "lower " : "set ") + setting(group, "limit") + ".";
    }

    private boolean areCpusFull() {
        return mean(span, sample -> sample.supply().pool().computing()) >= 0.9 * pool.cores();
    }

    private String moreOfThePool() {
        if (2 * mean(span, Sample::behindKeys)
                        > mean(span, sample -> sample.stats().queued())
                && !isAtMaximum()) {
            return "Most tasks wait behind others of their key, so more threads will not help. Use finer keys, or make"
                    + " the tasks quicker.";
        }
        if (areCpusFull()) {
            return CPUS_ARE_FULL;
        }
        String waits = areMostlyBlocked() ? ", and its workers are blocked" + whereBlocked() : "";
        boolean blocked = areMostlyBlocked()
                || mean(span, sample -> 2L * sample.supply().pool().computing())
                        < mean(span, sample -> sample.supply().pool().busy());
        String next = blocked
                ? ". If what the tasks wait for can take more, " + moreThreads()
                        + "; if not, speed it up or submit less."
                : ". To use more cores, " + moreThreads() + ".";
        if (isAtMaximum()) {
            return "The pool is at its maximum of " + Text.count(pool.maxThreads(), "thread") + waits + next;
        }
        if (growsOnlyForALongQueue()) {
            return "The pool's sizing, " + pool.config().sizing() + ", keeps it at "
                    + Text.count(pool.now().supply().pool().live(), "thread") + waits + next;
        }
        return "The pool is free to add threads" + waits + ". It holds back when they do not raise the rate, or when"
                + " memory or file descriptors run short. Speed up what the tasks wait for, or submit less.";
    }

    private boolean areMostlyBlocked() {
        return mean(span, sample -> sample.stats().blockedThreads()) > mean(span, Sample::computing);
    }

    /** A few of the blocked workers, if most are blocked. */
    List<ThreadSnapshot> blockedWorkers() {
        List<ThreadFacts> blocked = pool.busyWorkers().stream()
                .filter(worker -> worker.activity().isBlocked() && !worker.isLongLived())
                .toList();
        return areMostlyBlocked()
                ? stacks.sampleOf(blocked, WORKERS_SHOWN).stream()
                        .filter(worker -> !worker.where().isEmpty())
                        .toList()
                : List.of();
    }

    /** Where the most of them are blocked, as " at ...". */
    String whereBlocked() {
        return commonest(blockedWorkers().stream().map(ThreadSnapshot::where).toList())
                .orElse("");
    }

    /** Of those that are equally common, the first. */
    static <T> Optional<T> commonest(List<T> values) {
        return values.stream()
                .collect(Collectors.groupingBy(Function.identity(), LinkedHashMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey);
    }
}
