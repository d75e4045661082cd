package io.millrace.internal.diagnosis;

import static io.millrace.internal.diagnosis.Words.count;
import static io.millrace.internal.diagnosis.Words.quote;
import static io.millrace.internal.diagnosis.Words.time;

import io.millrace.Finding.Kind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** The rules about what the workers are doing. They come last, since the last of them speaks only if others do not. */
record ThreadRules(Situation pool, Witnesses witnesses, List<Draft> found) {
    private static final int MOST_TASK_NAMES = 16;

    /** So that a diagnosis of thousands of stuck workers does not stop the JVM for long. */
    private static final int MOST_SLOW_TASKS = 512;

    private static final Set<Kind> CAUSES_OF_A_STALL = Set.of(
            Kind.DEADLOCK,
            Kind.ALL_THREADS_BLOCKED,
            Kind.SHUTDOWN_STUCK,
            Kind.PAUSED_WITH_WORK,
            Kind.BUSY_WITHOUT_RESULT);

    void apply() {
        Set<Long> deadlocked = deadlocks();
        List<ThreadFacts> others = pool.busyWorkers().stream()
                .filter(worker -> !deadlocked.contains(worker.id()))
                .toList();
        slowTasks(others);
        lockContention(others);
        allBlocked();
        noProgress();
    }

    /** Returns the threads of the cycles. */
    private Set<Long> deadlocks() {
        Set<Long> reported = new HashSet<>();
        Set<Long> proven = null;
        for (ThreadFacts worker : pool.busyWorkers()) {
            List<ThreadFacts> cycle = cycleAheadOf(worker);
            List<Long> ids = cycle.stream().map(ThreadFacts::id).toList();
            if (cycle.isEmpty() || reported.containsAll(ids)) {
                continue;
            }
            // The threads were read one after another, so the cycle may never have existed at one moment.
            proven = proven == null ? pool.threads().deadlocked() : proven;
            if (proven.containsAll(ids)) {
                reported.addAll(ids);
                found.add(deadlock(cycle, ids.contains(worker.id()) ? List.of() : List.of(worker)));
            }
        }
        return reported;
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

    private Draft deadlock(List<ThreadFacts> cycle, List<ThreadFacts> behind) {
        List<String> names = cycle.stream().map(ThreadFacts::name).sorted().toList();
        List<ThreadFacts> involved = new ArrayList<>(behind);
        involved.addAll(cycle);
        return new Draft(
                        Kind.DEADLOCK,
                        "Threads " + names.stream().map(Words::quote).collect(Collectors.joining(", "))
                                + " each wait for a lock that another of them holds.")
                .about(String.join(", ", names))
                .figure("threadsInCycle", cycle.size())
                .threads(witnesses.withOwners(involved))
                .remedy("Take these locks in one order everywhere, or use tryLock with a time limit. A deadlock on"
                        + " monitors ends only when the JVM does.");
    }

    private void slowTasks(List<ThreadFacts> workers) {
        List<ThreadFacts> slow = workers.stream()
                .filter(worker -> worker.isSlow(pool.times()))
                .sorted(Comparator.comparingLong(ThreadFacts::runningNanos).reversed())
                .limit(MOST_SLOW_TASKS)
                .toList();
        witnesses.of(slow).stream()
                // Otherwise the stack could be that of the next task.
                .filter(task -> !pool.threads().hasMovedOn(task.threadId()))
                .collect(Collectors.groupingBy(
                        task -> List.of(task.taskName(), task.facts().isComputing()),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values()
                .stream()
                .limit(MOST_TASK_NAMES)
                .forEach(alike -> found.add(slowTask(alike)));
    }

    private Draft slowTask(List<Witness> alike) {
        Witness longest = alike.get(0);
        String name = longest.taskName().orElse("");
        boolean computing = longest.facts().isComputing();
        String advice;
        if (computing) {
            advice = "Look for a loop that does not end, or split the work with fork or forEach.";
        } else if (longest.lockOwner().isPresent()) {
            advice = "See what the owner of the lock is doing, and have it hold the lock for less.";
        } else {
            advice = "Give the call a time limit, or the task one with withRunTimeout.";
        }
        return new Draft(
                        computing ? Kind.SLOW_TASK : Kind.STUCK_TASK,
                        "Task " + quote(name) + " has run for "
                                + time(longest.facts().runningNanos()) + ", and "
                                + longest.activity()
                                + (longest.lock().isPresent()
                                                && !longest.where().isEmpty()
                                        ? ","
                                        : "") + longest.where() + "."
                                + (alike.size() > 1 ? " " + alike.size() + " such tasks are past the threshold." : ""))
                .about(name)
                .figure("tasks", alike.size())
                .time("longest", longest.facts().runningNanos())
                .time("threshold", pool.times().slowTask())
                .threads(witnesses.withOwners(alike.stream().map(Witness::facts).toList()))
                .remedy(advice + " If it is meant to run this long, submit it through asLongLived(), or raise"
                        + " slowTaskThreshold.");
    }

    private void lockContention(List<ThreadFacts> workers) {
        List<Sample> span = pool.history().covering(pool.times().steady());
        if (span.isEmpty() || span.stream().anyMatch(sample -> sample.atLocks() < 2)) {
            return;
        }
        Map<String, List<ThreadFacts>> lines = workers.stream()
                .filter(ThreadFacts::waitsAtLock)
                .collect(Collectors.groupingBy(worker -> Objects.requireNonNull(worker.lock())));
        lines.forEach((lock, line) -> {
            if (line.size() >= 2 && 4 * line.size() >= workers.size() && !lock.startsWith("io.millrace.internal.")) {
                List<Witness> threads = witnesses.withOwners(line);
                found.add(new Draft(
                                Kind.LOCK_CONTENTION,
                                line.size() + " of " + count(pool.busyWorkers().size(), "busy worker")
                                        + " stand in line for " + Words.printable(lock)
                                        + threads.get(0).where() + ".")
                        .about(lock)
                        .figure("waiting", line.size())
                        .figure("busy", pool.busyWorkers().size())
                        .time("seenFor", History.rise(span, Sample::at))
                        .threads(threads)
                        .remedy("More threads will not help. Hold the lock for less, and never across I/O; split it;"
                                + " or order these tasks with withKey, so that they wait without a thread."));
            }
        });
    }

    private void allBlocked() {
        List<ThreadFacts> workers = pool.busyWorkers();
        int max = pool.config().maxThreads();
        if (workers.size() < max
                || pool.life().paused()
                || !pool.now().workWaits()
                || pool.life().stalledFor() < pool.times().allBlocked()
                || workers.stream().anyMatch(ThreadFacts::isComputing)) {
            return;
        }
        found.add(stall(
                        Kind.ALL_THREADS_BLOCKED,
                        "Every worker is blocked and the pool is at its maximum of " + count(max, "thread") + ".")
                .remedy("The stacks show what they wait for: give those calls a time limit. If they wait for tasks"
                        + " queued in this pool, chain with thenCompose instead. If the waits are normal, raise the"
                        + " maximum with reconfigure(b -> b.threads(min, max))."));
    }

    private void noProgress() {
        if (pool.life().stalledFor() < pool.times().stall()
                || !pool.now().workWaits()
                || found.stream().anyMatch(draft -> CAUSES_OF_A_STALL.contains(draft.kind()))) {
            return;
        }
        String remedy;
        if (pool.now().behindKeys() == pool.stats().queued() && pool.stats().queued() > 0) {
            remedy = "All that waits is behind a running task of the same key. End that task, or limit it with"
                    + " withRunTimeout.";
        } else if (pool.busyWorkers().size() >= pool.config().maxThreads()) {
            remedy = "Long tasks hold every thread. Raise the maximum, or give them a pool of their own.";
        } else if (found.stream().anyMatch(draft -> draft.kind() == Kind.CANNOT_START_THREADS)) {
            remedy = "The pool needs a thread that it cannot start.";
        } else {
            remedy = "The pool is below its maximum, but " + pool.config().sizing() + " adds no thread for this. Use"
                    + " Sizing.adaptive(), raise the minimum, or wrap blocking calls in pool.blocking().";
        }
        found.add(stall(Kind.NO_PROGRESS, "The pool is not moving.").remedy(remedy));
    }

    private Draft stall(Kind kind, String lead) {
        long queued = pool.stats().queued();
        return new Draft(
                        kind,
                        lead + " No task has ended for " + time(pool.life().stalledFor()) + ", with "
                                + (queued > 0
                                        ? count(queued, "task")
                                        : count(pool.now().waitingSubmitters(), "submitter"))
                                + " waiting.")
                .figure("threads", pool.stats().threads())
                .figure("maxThreads", pool.config().maxThreads())
                .figure("queued", queued)
                .figure("waitingSubmitters", pool.now().waitingSubmitters())
                .time("stalledFor", pool.life().stalledFor())
                .threads(witnesses.withOwners(pool.busyWorkers()));
    }
}
