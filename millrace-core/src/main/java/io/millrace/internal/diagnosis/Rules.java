package io.millrace.internal.diagnosis;

import io.millrace.Diagnosis;
import io.millrace.Finding;
import io.millrace.PoolState;
import io.millrace.PoolStats;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Applies every rule to a pool's situation. */
public final class Rules {
    private Rules() {}

    /** Takes no stack unless there is a finding to show it in. */
    public static Diagnosis diagnose(Situation pool) {
        List<Draft> drafts = new ArrayList<>();
        Witnesses witnesses = new Witnesses(pool.threads());
        new LifeRules(pool, witnesses, drafts).apply();
        if (pool.life().state() != PoolState.TERMINATED) {
            new LoadRules(pool, witnesses, drafts).apply();
            new ThreadRules(pool, witnesses, drafts).apply();
        }
        String name = pool.config().name();
        List<Finding> findings = drafts.stream()
                .sorted(Comparator.comparing(Draft::kind))
                .map(draft -> draft.finish(name))
                .toList();
        return new Report(name, pool.time(), pool.life().state(), pool.stats(), findings);
    }

    private record Report(String poolName, Instant time, PoolState state, PoolStats stats, List<Finding> findings)
            implements Diagnosis {
        @Override
        public String toString() {
            String verdict = isHealthy() ? "is healthy" : "has " + Words.count(findings.size(), "finding");
            return "Pool " + Words.quote(poolName) + " " + verdict + ": "
                    + state.name().toLowerCase(Locale.ROOT) + ", " + stats
                    + findings.stream().map(finding -> "\n\n" + finding).collect(Collectors.joining());
        }
    }
}
