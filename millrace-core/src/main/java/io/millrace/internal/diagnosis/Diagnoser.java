package io.millrace.internal.diagnosis;

import io.millrace.Diagnosis;
import io.millrace.Finding;
import io.millrace.Finding.Kind;
import io.millrace.PoolState;
import io.millrace.PoolStats;
import io.millrace.ThreadEvidence;
import io.millrace.internal.diagnosis.Causes.Cause;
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
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Makes the diagnoses of one pool: it applies every rule, and gives a finding for each cause. Thread-safe. */
public final class Diagnoser {
    private final Memory memory = new Memory();
    private final LineWatch lines = new LineWatch();

    /** Shows it each sample as that is taken. It asks for the threads only if a line may have formed. */
    public void watch(Sample sample, Thresholds times, Supplier<ThreadSource> threads) {
        lines.watch(sample, times, threads);
    }

    /** Takes no stack unless there is a sign of trouble. */
    public Diagnosis diagnose(PoolFacts pool) {
        Stacks stacks = new Stacks(pool.threads());
        Map<Draft, Long> ages = memory.update(applyRules(pool, stacks), pool);
        Remedies remedies = new Remedies(pool, stacks);
        List<Cause> causes = new ArrayList<>(Causes.of(List.copyOf(ages.keySet())));
        causes.sort(Comparator.comparing(cause -> cause.draft().kind));
        String name = pool.config().name();
        Set<Long> shown = new HashSet<>();
        List<Finding> findings = new ArrayList<>();
        for (Cause cause : causes) {
            findings.add(finish(name, cause, ages, remedies, shown));
        }
        return new Report(name, pool.time(), pool.lifecycle().state(), pool.stats(), List.copyOf(findings));
    }

    /** Whether a warning is being held, which stays true to the pool only if that is diagnosed now and then. */
    public boolean holdsFindings() {
        return memory.holdsAny();
    }

    private List<Draft> applyRules(PoolFacts pool, Stacks stacks) {
        List<Draft> found = new ArrayList<>();
        new LifecycleRules(pool, stacks, found).apply();
        if (pool.lifecycle().state() != PoolState.TERMINATED) {
            new OutcomeRules(pool, memory.kinds(), found).apply();
            new BacklogRules(pool, found).apply();
            new TimerRules(pool, found).apply();
            new WasteRules(pool, found).apply();
            new DeadlockRule(pool, stacks, found).apply();
            new SlowTaskRules(pool, stacks, found).apply();
            // These two build on what the others have found.
            new ContentionRules(pool, stacks, lines.lastSeen(pool.now().at(), pool.times()), found).apply();
            new StallRules(pool, stacks, found).apply();
        }
        return found;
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
                draft.subject,
                summary(draft, ages),
                Collections.unmodifiableMap(effects),
                Collections.unmodifiableMap(draft.evidence),
                List.copyOf(unseen),
                draft.remedy.apply(remedies));
    }

    private static String summary(Draft draft, Map<Draft, Long> ages) {
        long age = ages.getOrDefault(draft, 0L);
        return age == 0 ? draft.summary : draft.summary + " That was " + Text.time(age) + " ago.";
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
