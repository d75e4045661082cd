package io.millrace.spring;

import io.millrace.Diagnosis;
import io.millrace.Finding;
import io.millrace.TaskPool;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * The health of all pools. Being down takes an instance out of service or restarts it, which makes a slow database or a
 * backlog worse. So findings are only shown, unless waiting cannot end them.
 */
record PoolHealth(boolean up, Map<String, Object> details) {
    static PoolHealth of(Map<String, TaskPool> pools) {
        boolean up = true;
        Map<String, Object> details = new TreeMap<>();
        for (Map.Entry<String, TaskPool> named : pools.entrySet()) {
            Diagnosis diagnosis = named.getValue().diagnose();
            boolean goesOn = !cannotGoOn(diagnosis, named.getValue().config().maxConcurrency());
            Map<String, Object> pool = new LinkedHashMap<>();
            pool.put("status", goesOn ? "UP" : "DOWN");
            pool.put(
                    "findings",
                    diagnosis.findings().stream().map(PoolReport::brief).toList());
            details.put(named.getKey(), pool);
            up &= goesOn;
        }
        return new PoolHealth(up, details);
    }

    private static boolean cannotGoOn(Diagnosis diagnosis, int maxThreads) {
        return has(diagnosis, Finding.Kind.WORK_AFTER_SHUTDOWN)
                || (has(diagnosis, Finding.Kind.CANNOT_START_THREADS)
                        && diagnosis.stats().threads() == 0)
                || allDeadlocked(diagnosis, maxThreads);
    }

    /** One deadlock leaves the other workers running, unless they all come to wait for its locks. */
    private static boolean allDeadlocked(Diagnosis diagnosis, int maxThreads) {
        return diagnosis.findings().stream()
                        .filter(finding -> finding.kind() == Finding.Kind.DEADLOCK)
                        .mapToLong(finding -> finding.evidence().getOrDefault("workers", 0L))
                        .sum()
                >= maxThreads;
    }

    private static boolean has(Diagnosis diagnosis, Finding.Kind kind) {
        return diagnosis.findings().stream().anyMatch(finding -> finding.involves(kind));
    }
}
