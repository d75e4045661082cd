package io.millrace.internal.diagnosis;

import io.millrace.Diagnosis;
import io.millrace.Finding;
import io.millrace.Finding.Kind;
import io.millrace.PoolState;
import io.millrace.PoolStats;
import io.millrace.ThreadEvidence;
import io.millrace.internal.diagnosis.Causes.Cause;
import io.millrace.internal.evidence.Holdup;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Sample;
import io.millrace.internal.evidence.Stacks;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.evidence.ThreadSnapshot;
import io.millrace.internal.evidence.ThreadSource;
import io.millrace.internal.evidence.Thresholds;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Makes the diagnoses of one pool: it applies the rules to each workload and to the whole, and gives a finding for each
 * cause. Thread-safe.
 */
public final class Diagnoser {
    /** The kinds whose summary begins with the name of its group. */
    private static final Set<Kind> OF_A_GROUP =
            EnumSet.of(Kind.GROUP_AT_LIMIT, Kind.GROUP_STARVED, Kind.PAUSED_WITH_WORK);

    private final Memory ofWholePool = new Memory();

    /** By the name of the group. */
    private final Map<String, Watch> workloads = new ConcurrentHashMap<>();

    /** What is remembered of one workload. */
    private record Watch(Memory memory, LineWatch lines) {}

    private Watch watchOf(String group) {
        return workloads.computeIfAbsent(group, first -> new Watch(new Memory(), new LineWatch()));
    }

    /** Shows it each sample of a workload as that is taken. It asks for the threads only if a line may have formed. */
    public void watch(String group, Sample sample, Thresholds times, Supplier<ThreadSource> threads) {
        watchOf(group).lines().watch(sample, times, threads);
    }

    /**
     * Takes no stack unless there is a sign of trouble.
     *
     * @param inUse the pool's workloads, less the groups that have long been idle
     */
    public Diagnosis diagnose(PoolFacts pool, List<PoolFacts> inUse) {
        Stacks stacks = new Stacks(pool.threads());
        Map<Draft, Long> ages = signs(pool, inUse, stacks);
        Map<String, Remedies> remedies = new HashMap<>();
        inUse.forEach(workload -> remedies.put(workload.groupName(), new Remedies(workload, inUse, stacks)));
        List<Cause> causes = new ArrayList<>(Causes.of(List.copyOf(ages.keySet())));
        causes.sort(Comparator.comparing(cause -> cause.draft().kind));
        String name = pool.config().name();
        Remedies ofPool = new Remedies(pool, inUse, stacks);
        Set<Long> shown = new HashSet<>();
        List<Finding> findings = new ArrayList<>();
        for (Cause cause : causes) {
            Draft draft = cause.draft();
            findings.add(finish(
                    name, cause, ages, draft.ofWholePool ? ofPool : remedies.getOrDefault(draft.group, ofPool), shown));
        }
        return new Report(name, pool.time(), pool.lifecycle().state(), pool.stats(), List.copyOf(findings));
    }

    /** Brings the warnings that are held up to date, without the stacks that only a finding needs. */
    public void refresh(PoolFacts pool, List<PoolFacts> inUse) {
        Map<Draft, Long> unused = signs(pool, inUse, new Stacks(pool.threads()));
    }

    /** What the rules see now and what is held, each with how long ago it was last seen. */
    private Map<Draft, Long> signs(PoolFacts pool, List<PoolFacts> inUse, Stacks stacks) {
        Map<Draft, Long> ages = new LinkedHashMap<>();
        List<Draft> seen = new ArrayList<>();
        for (PoolFacts workload : inUse) {
            Watch watch = watchOf(workload.groupName());
            List<Draft> found = applyRules(workload, watch, new Remedies(workload, inUse, stacks), stacks);
            ages.putAll(watch.memory().update(found, workload));
            seen.addAll(found);
        }
        workloads.keySet().retainAll(inUse.stream().map(PoolFacts::groupName).collect(Collectors.toSet()));
        ages.putAll(ofWholePool.update(applyRulesOfWholePool(pool, seen, stacks), pool));
        return ages;
    }

    /** Whether a warning is being held, which stays true to the pool only if that is diagnosed now and then. */
    public boolean holdsFindings() {
        return ofWholePool.holdsAny()
                || workloads.values().stream().anyMatch(watch -> watch.memory().holdsAny());
    }

    private static List<Draft> applyRules(PoolFacts workload, Watch watch, Remedies remedies, Stacks stacks) {
        List<Draft> found = new ArrayList<>();
        if (workload.lifecycle().state() == PoolState.TERMINATED) {
            return found;
        }
        new OutcomeRules(workload, watch.memory().kinds(), found).apply();
        new BacklogRules(workload, found).apply();
        new TimerRules(workload, found).apply();
        new StandstillRule(workload, stacks, found).apply();
        // These three build on what the others have found.
        new SlowTaskRules(workload, stacks, found).apply();
        new GroupRules(workload, remedies, found).apply();
        new ContentionRules(
                        workload, stacks, watch.lines().lastSeen(workload.now().at(), workload.times()), found)
                .apply();
        for (Draft draft : found) {
            draft.group = workload.groupName();
            draft.waitsForThreads = workload.usualHoldup() == Holdup.THREAD
                    || workload.lifecycle().paused();
            draft.holdsTheThreads = remedies.isAtMaximum() && Remedies.hasMostThreads(workload);
        }
        return found;
    }

    private static List<Draft> applyRulesOfWholePool(PoolFacts pool, List<Draft> inWorkloads, Stacks stacks) {
        List<Draft> found = new ArrayList<>(inWorkloads); // A stall takes its remedy from these.
        new LifecycleRules(pool, stacks, found).apply();
        if (pool.lifecycle().state() != PoolState.TERMINATED) {
            new WasteRules(pool, found).apply();
            new DeadlockRule(pool, stacks, found).apply();
            new StallRules(pool, stacks, found).apply();
        }
        List<Draft> own = found.subList(inWorkloads.size(), found.size());
        for (Draft draft : own) {
            draft.ofWholePool = true;
            draft.holdsTheThreads = true;
        }
        return own;
    }

    private static Finding finish(
            String poolName, Cause cause, Map<Draft, Long> ages, Remedies remedies, Set<Long> shown) {
        Draft draft = cause.draft();
        Map<Kind, String> effects = new EnumMap<>(Kind.class);
        List<ThreadSnapshot> threads = new ArrayList<>(draft.threads);
        for (Draft effect : cause.effects()) {
            if (effect.kind != draft.kind) {
                effects.putIfAbsent(effect.kind, summary(effect, ages));
            }
            threads.addAll(effect.threads);
        }
        if (threads.isEmpty() && draft.showsBlockedWorkers) {
            threads.addAll(remedies.blockedWorkers());
        }
        List<ThreadEvidence> unseen = new ArrayList<>();
        for (ThreadSnapshot thread : threads) {
            if (unseen.size() < Stacks.MAX_SHOWN && shown.add(thread.threadId())) {
                unseen.add(thread);
            }
        }
        return new Found(
                draft.kind,
                poolName,
                draft.subject.isEmpty() ? draft.group : draft.subject,
                summary(draft, ages),
                Collections.unmodifiableMap(effects),
                Collections.unmodifiableMap(draft.evidence),
                List.copyOf(unseen),
                draft.remedy.apply(remedies));
    }

    private static String summary(Draft draft, Map<Draft, Long> ages) {
        long age = ages.getOrDefault(draft, 0L);
        return (draft.group.isEmpty() || OF_A_GROUP.contains(draft.kind)
                        ? ""
                        : "In group " + Text.quote(draft.group) + ": ")
                + draft.summary
                + (age == 0 ? "" : " That was " + Text.time(age) + " ago.");
    }

    private record Report(String poolName, Instant time, PoolState state, PoolStats stats, List<Finding> findings)
            implements Diagnosis {
        @Override
        public String toString() {
            String verdict = isHealthy() ? "is healthy" : "has " + Text.count(findings.size(), "finding");
            return "Pool " + Text.quote(poolName) + " " + verdict + ": "
                    + state.name().toLowerCase(Locale.ROOT) + ", " + stats
                    + findings.stream().map(finding -> "\n\n" + finding).collect(Collectors.joining());
        }
    }
}
