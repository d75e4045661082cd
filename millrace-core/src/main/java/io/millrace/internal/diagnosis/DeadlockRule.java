package io.millrace.internal.diagnosis;

import static io.millrace.internal.evidence.Text.count;

import io.millrace.Finding.Kind;
import io.millrace.internal.diagnosis.Draft.Role;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Stacks;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.evidence.ThreadFacts;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds the cycles of locks that workers are in, or wait behind. */
record DeadlockRule(PoolFacts pool, Stacks stacks, List<Draft> found) {
    void apply() {
        Map<Set<Long>, List<ThreadFacts>> workersByCycle = new LinkedHashMap<>();
        for (ThreadFacts worker : pool.busyWorkers()) {
            Set<Long> ids = cycleAheadOf(worker).stream().map(ThreadFacts::id).collect(Collectors.toSet());
            if (!ids.isEmpty()) {
                workersByCycle.computeIfAbsent(ids, cycle -> new ArrayList<>()).add(worker);
            }
        }
        // The threads were read one after another, so a cycle may never have existed at one moment.
        Set<Long> proven = workersByCycle.isEmpty() ? Set.of() : pool.threads().deadlocked();
        workersByCycle.forEach((ids, workers) -> {
            if (proven.containsAll(ids)) {
                found.add(deadlock(cycleAheadOf(workers.get(0)), workers));
            }
        });
    }

    /** Follows the owners of locks. A wait with a time limit will end by itself, so it closes no cycle. */
    private List<ThreadFacts> cycleAheadOf(ThreadFacts worker) {
        List<ThreadFacts> path = new ArrayList<>();
        ThreadFacts next = worker;
        while (next != null && next.ownerId() >= 0 && next.state() != Thread.State.TIMED_WAITING) {
            for (int i = 0; i < path.size(); i++) {
                if (path.get(i).id() == next.id()) {
                    return path.subList(i, path.size());
                }
            }
            path.add(next);
            next = pool.threads().thread(next.ownerId());
        }
        return List.of();
    }

    private Draft deadlock(List<ThreadFacts> cycle, List<ThreadFacts> workers) {
        List<String> names = cycle.stream().map(ThreadFacts::name).sorted().toList();
        boolean holdsUpThePool = SlowTaskRules.holdUpTheQueue(pool, workers);
        return new Draft(
                        Kind.DEADLOCK,
                        "Threads " + names.stream().map(Text::quote).collect(Collectors.joining(", "))
                                + " each wait for a lock that another of them holds. That has taken "
                                + count(workers.size(), "worker") + " from the pool.")
                .about(String.join(", ", names))
                .roleIf(holdsUpThePool, Role.BOTTLENECK)
                .roleIf(holdsUpThePool, Role.SLOWS_TASKS)
                .figure("threadsInCycle", cycle.size())
                .figure("workers", workers.size())
                .threads(stacks.withOwners(workers))
                .accountingFor(workers)
                .remedy("Take these locks in one order everywhere, or use tryLock with a time limit. A deadlock on"
                        + " monitors ends only when the JVM does.");
    }
}
