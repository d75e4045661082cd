package io.millrace.internal.diagnosis;

import static io.millrace.internal.evidence.Text.count;
import static io.millrace.internal.evidence.Text.quote;
import static io.millrace.internal.evidence.Text.time;

import io.millrace.Finding.Kind;
import io.millrace.internal.diagnosis.Draft.Role;
import io.millrace.internal.evidence.Holdup;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.ResourcePool;
import io.millrace.internal.evidence.Stacks;
import io.millrace.internal.evidence.ThreadFacts;
import io.millrace.internal.evidence.ThreadSnapshot;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The rules about single tasks that take too long. */
record SlowTaskRules(PoolFacts pool, Stacks stacks, List<Draft> found) {
    private static final int MAX_FINDINGS = 16;

    /** So that a diagnosis of thousands of stuck workers does not stop the JVM for long. */
    private static final int MAX_TASKS = 512;

    void apply() {
        ownKeys();
        slowTasks();
    }

    /** Whether it is for want of these workers, or of their keys, that tasks wait. */
    static boolean holdUpTheQueue(PoolFacts pool, List<ThreadFacts> workers) {
        long behindKeys =
                workers.stream().mapToLong(ThreadFacts::waitingBehindKey).sum();
        int rivals = pool.now().holdup() == Holdup.THREAD && !pool.config().virtualThreads()
                ? pool.now().supply().pool().busy()
                : pool.busyWorkers().size();
        return 2 * workers.size() >= rivals || 2 * behindKeys > pool.stats().queued();
    }

    private List<ThreadFacts> longestFirst(Predicate<ThreadFacts> test) {
        List<ThreadFacts> workers = pool.busyWorkers().stream()
                .filter(test)
                .sorted(Comparator.comparingLong(ThreadFacts::runningNanos).reversed())
                .limit(MAX_TASKS)
                .toList();
        List<ThreadSnapshot> unused = stacks.of(workers);
        // Asked after the stacks were taken, or one could be that of the next task.
        return workers.stream()
                .filter(worker -> !pool.threads().hasMovedOn(worker.id()))
                .toList();
    }

    private ThreadSnapshot snapshot(ThreadFacts worker) {
        return stacks.of(List.of(worker)).get(0);
    }

    private void ownKeys() {
        long threshold = Math.min(pool.times().slowTask(), pool.times().trend());
        List<ThreadFacts> holders = longestFirst(worker -> {
            ThreadFacts.HeldKey key = worker.key();
            return key != null && key.fedByHolder() && worker.mayAwaitATask() && worker.runningNanos() >= threshold;
        });
        if (holders.isEmpty()) {
            return;
        }
        ThreadFacts longest = holders.get(0);
        ThreadSnapshot shown = snapshot(longest);
        String key = Objects.requireNonNull(longest.key()).name().get();
        found.add(new Draft(
                        Kind.WAITING_ON_OWN_KEY,
                        "Task " + quote(shown.taskName().orElse("")) + " submitted another with its own key, "
                                + quote(key) + ", and has run for " + time(longest.runningNanos()) + ". It now waits"
                                + shown.where() + ", and the other cannot start until it ends.")
                .about(key)
                .roleIf(holdUpTheQueue(pool, holders), Role.BOTTLENECK)
                .figure("tasks", holders.size())
                .figure("waitingForKey", longest.waitingBehindKey())
                .time("longest", longest.runningNanos())
                .threads(stacks.withOwners(holders))
                .accountingFor(holders)
                .remedy("If it waits for that task, it waits in vain: call the code directly, submit it without the"
                        + " key, or return and let it run next."));
    }

    /** Tasks of one name share a finding, and those that wait for a lock share that of the task that holds it. */
    private void slowTasks() {
        Map<Long, ThreadFacts> slow = new LinkedHashMap<>();
        Set<Long> reported = found.stream()
                .filter(draft -> draft.is(Role.MAY_BE_DEADLOCK))
                .flatMap(draft -> draft.accountsFor.stream())
                .collect(Collectors.toSet());
        longestFirst(worker -> worker.isSlow(pool.times()) && !reported.contains(worker.id()))
                .forEach(worker -> slow.put(worker.id(), worker));
        Map<List<Object>, List<ThreadFacts>> byCause = new LinkedHashMap<>();
        for (ThreadFacts worker : slow.values()) {
            ThreadFacts first = slow.getOrDefault(worker.ownerId(), worker);
            List<Object> cause = first.ownerId() >= 0
                    ? List.of(first.ownerId())
                    : List.of(snapshot(first).taskName(), first.isMostlyBlocked());
            byCause.computeIfAbsent(cause, unused -> new ArrayList<>()).add(worker);
        }
        byCause.values().stream().limit(MAX_FINDINGS).forEach(alike -> found.add(slowTask(alike)));
    }

    private Draft slowTask(List<ThreadFacts> alike) {
        ThreadFacts first = alike.stream()
                .filter(worker -> worker.ownerId() < 0)
                .findFirst()
                .orElse(alike.get(0));
        ThreadSnapshot shown = snapshot(first);
        String name = shown.taskName().orElse("");
        String where = shown.lock().isPresent() && !shown.where().isEmpty() ? "," + shown.where() : shown.where();
        long behindKeys =
                alike.stream().mapToLong(ThreadFacts::waitingBehindKey).sum();
        String advice = advice(first);
        boolean holdsUp = holdUpTheQueue(pool, alike);
        return new Draft(
                        first.isMostlyBlocked() ? Kind.STUCK_TASK : Kind.SLOW_TASK,
                        "Task " + quote(name) + " has run for " + time(first.runningNanos()) + ", and "
                                + shown.doing() + where + "."
                                + (alike.size() > 1
                                        ? (allAreSeen() ? " " : " At least ") + alike.size()
                                                + " such tasks are past the threshold."
                                        : "")
                                + (behindKeys > 0 ? " Its key holds back " + count(behindKeys, "task") + "." : ""))
                .about(name)
                .roleIf(holdsUp, Role.BOTTLENECK)
                .roleIf(holdsUp && alike.size() > 1, Role.SLOWS_TASKS)
                .waitedAt(resourceWaitedAt(first, alike))
                .figure("tasks", alike.size())
                .time("longest", alike.get(0).runningNanos())
                .time("threshold", pool.times().slowTask())
                .threads(stacks.withOwners(alike))
                .accountingFor(alike)
                .remedy(remedies -> advice + " If it is meant to run this long, submit it through asLongLived(), or"
                        + " raise " + remedies.setting("slowTaskThreshold") + ".");
    }

    /** See {@link Draft#waitedAt}. */
    private @Nullable String resourceWaitedAt(ThreadFacts first, List<ThreadFacts> alike) {
        return ResourcePool.of(snapshot(first))
                .filter(resource -> first.isMostlyBlocked())
                .map(ResourcePool::name)
                .orElse(alike.stream().allMatch(ThreadFacts::hasWaitedItsTurn) ? "" : null);
    }

    /** Of many virtual threads, only the longest-running are looked at. */
    private boolean allAreSeen() {
        int seen = Math.min(MAX_TASKS, pool.busyWorkers().size());
        return seen + seen / 8 >= pool.stats().busyThreads();
    }

    private static String advice(ThreadFacts worker) {
        if (!worker.isMostlyBlocked()) {
            return "Look for a loop that does not end, or split the work with fork or forEach.";
        }
        if (worker.ownerId() >= 0) {
            return "See what the owner of the lock is doing, and have it hold the lock for less.";
        }
        return worker.state() == Thread.State.RUNNABLE
                ? "Give the call a time limit of its own, such as the socket's: an interrupt does not end most I/O."
                : "Give the call a time limit, or the task one with withRunTimeout. To end it now, use cancelTask, or millrace tasks and millrace cancel.";
    }
}
