package io.millrace.internal.diagnosis;

import static io.millrace.internal.evidence.Text.count;
import static io.millrace.internal.evidence.Text.quote;
import static io.millrace.internal.evidence.Text.time;

import io.millrace.Finding.Kind;
import io.millrace.internal.diagnosis.Draft.Role;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Stacks;
import io.millrace.internal.evidence.ThreadFacts;
import io.millrace.internal.evidence.ThreadSnapshot;
import java.util.Comparator;
import java.util.List;

/**
 * Finds the tasks that stand at locks and never get them, where {@link DeadlockRule} cannot follow the owners. The JVM
 * names none to a virtual thread, and its own search for deadlocks leaves out the cycles that have one.
 */
record StandstillRule(PoolFacts pool, Stacks stacks, List<Draft> found) {
    void apply() {
        List<ThreadFacts> standing = pool.busyWorkers().stream()
                .filter(worker -> worker.standsStill(pool.times()))
                .sorted(Comparator.comparingLong(ThreadFacts::stoodNanos).reversed())
                .toList();
        // A little less than a slow task has run, so that one which stood from its start is not first called just
        // stuck.
        long threshold = Math.min(pool.times().slowTask(), pool.times().window()) / 10 * 9;
        // One long job may well wait for another. Several that wait are reported however long tasks may take.
        if (standing.stream().anyMatch(worker -> worker.isSlow(pool.times()) && worker.stoodNanos() >= threshold)
                || (standing.size() > 1
                        && standing.get(1).stoodNanos() >= pool.times().window())) {
            found.add(standstill(standing));
        }
    }

    private Draft standstill(List<ThreadFacts> standing) {
        ThreadFacts first = standing.get(0);
        ThreadSnapshot shown = stacks.of(List.of(first)).get(0);
        boolean holdsUp = SlowTaskRules.holdUpTheQueue(pool, standing);
        return new Draft(
                        Kind.STUCK_TASK,
                        "Task " + quote(shown.taskName().orElse("")) + " has stood at a lock for "
                                + time(first.stoodNanos()) + " and not got it, which may be a deadlock. It "
                                + shown.doing() + (shown.where().isEmpty() ? "" : ",") + shown.where() + "."
                                + (standing.size() > 1
                                        ? " At least " + count(standing.size(), "task") + " stand at locks like this."
                                        : ""))
                .about(shown.lock().orElse(""))
                .role(Role.MAY_BE_DEADLOCK)
                .roleIf(holdsUp, Role.BOTTLENECK)
                .roleIf(holdsUp, Role.SLOWS_TASKS)
                .figure("tasks", standing.size())
                .time("longest", first.stoodNanos())
                .threads(stacks.withOwners(standing))
                .accountingFor(standing)
                .remedy("The JVM does not say who holds the lock. If the stacks show locks taken in different orders,"
                        + " take them in one order everywhere, or use tryLock with a time limit. If not, look for a"
                        + " holder that is stuck, or that never unlocked. No interrupt ends a wait for a monitor or in"
                        + " lock().");
    }
}
