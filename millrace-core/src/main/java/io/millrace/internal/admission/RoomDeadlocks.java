package io.millrace.internal.admission;

import io.millrace.internal.gate.KeyQueue;
import io.millrace.internal.support.Overdraft;
import io.millrace.internal.worker.Scheduler;
import io.millrace.internal.worker.Worker;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Breaks deadlocks among submitters that wait for room, by letting one <em>pass</em>: queue a task beyond the capacity.
 * That happens only when {@link WaitGraph} finds that nothing else could end the wait.
 *
 * <p>Starting another thread is tried first, unless several such threads have ended up waiting too. Then one waiter
 * passes, a task at a time. The same one keeps passing until its own task ends, so the queue grows by no more than that
 * task needs.
 *
 * <p>When that happens to task after task, the queue is feeding itself, as under a crawl or a tree of tasks. All those
 * tasks must pass in the end, and passing in turn would leave one thread working. So for as long as it lasts, a task
 * that a worker submitted gets <em>credit</em>: it may pass a limited number of times without waiting.
 *
 * <p>A worker that is blocked on something else may come back and make room, however late, so a producer waits for it.
 * Only a task that a worker submitted passes then, on credit, since it is such tasks that fill the queue.
 *
 * <p>A submitter that holds a lock on which workers are blocked passes first, even if it is not a worker.
 */
public final class RoomDeadlocks {
    private static final int TASKS_BEFORE_CREDIT = 3;
    private static final long CREDIT_LAPSES_NANOS = 1_000_000_000;

    private final Set<RoomWait> waits = ConcurrentHashMap.newKeySet();
    private volatile int tasksThatPassed;
    private volatile long lastPassAt;

    /** The latest thread, not a worker, that was found holding such a lock. Other such threads skip the check. */
    private volatile long lockHolder = -1;

    void add(RoomWait wait) {
        waits.add(wait);
    }

    void remove(RoomWait wait) {
        waits.remove(wait);
    }

    /** Whether the current thread's worker may queue one task beyond the capacity with no wait. */
    boolean hasCredit(Worker worker) {
        if (worker.picker.depth() == 0 || !hasCreditAtLast(worker)) {
            return false;
        }
        lastPassAt = System.nanoTime();
        return true;
    }

    /**
     * Uses credit, if there is any. A worker tries this before it times out, since others' credit has kept the queue
     * full.
     */
    boolean hasCreditAtLast(Worker worker) {
        return tasksThatPassed == TASKS_BEFORE_CREDIT
                && System.nanoTime() - lastPassAt <= CREDIT_LAPSES_NANOS
                && worker.overdraft.useCredit(worker.picker.finished());
    }

    /**
     * For a worker that is about to sleep: whether it should pass instead. If another waiter should, wakes that one.
     */
    boolean letsPass(RoomWait wait, Worker worker) {
        WaitGraph graph = WaitGraph.ifStuck(wait);
        RoomWait chosen = choose(wait, graph);
        Overdraft overdraft = worker.overdraft;
        boolean certain = chosen == wait && graph != null && graph.isCertain();
        overdraft.noteLook(worker.picker.finished(), certain);
        if (chosen == wait) {
            overdraft.useCredit(worker.picker.finished());
            if (certain) {
                // The deadlock is certain, so renew its credit: those that it blocks need not wait for a check per
                // task.
                overdraft.renewCredit();
            }
            notePass(worker);
            return true;
        }
        if (chosen != null) {
            chosen.wake();
        }
        return false;
    }

    /** Like {@link #letsPass}, for a thread that is not a worker. */
    boolean letsOutsiderPass(RoomWait wait) {
        return lockHolder == wait.threadId() && choose(wait, WaitGraph.ifStuck(wait)) == wait;
    }

    /**
     * Wakes the waiter that should pass, if any. For a thread whose wait for something else may have closed a cycle.
     */
    public void review(Scheduler pool) {
        if (waits.isEmpty()) {
            if (pool.queues.hasRoomWaiters()) {
                Arrays.stream(pool.workers.all())
                        .map(LockHolders::behind)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .ifPresent(RoomDeadlocks::wakeChosen);
            }
            return;
        }
        Set<@Nullable KeyQueue> followed = new HashSet<>();
        for (RoomWait wait : waits) {
            if (followed.add(wait.onlyKey())) {
                wakeChosen(wait);
            }
        }
    }

    private static void wakeChosen(RoomWait wait) {
        RoomWait chosen = choose(wait, WaitGraph.ifStuck(wait));
        if (chosen != null) {
            chosen.wake();
        }
    }

    private static @Nullable RoomWait choose(RoomWait wait, @Nullable WaitGraph graph) {
        if (graph == null) {
            return null;
        }
        RoomWait holder =
                graph.lockHolders.stream().min(RoomDeadlocks::compareTurns).orElse(null);
        if (holder != null) {
            if (holder.worker == null) {
                holder.deadlocks.lockHolder = holder.threadId();
            }
            return holder;
        }
        long replacedWaiters = graph.roomWaits.stream()
                .filter(other -> other.worker != null && other.worker.inDeclaredWait && other.worker.picker.depth() > 0)
                .count();
        if (graph.replaceable != null && replacedWaiters < wait.route.context.cores + 2) {
            graph.replaceable.replace();
            return null;
        }
        return graph.roomWaits.stream()
                .filter(other -> graph.isCertain() || mayPassOnCredit(other.worker))
                .min(RoomDeadlocks::compareTurns)
                .orElse(null);
    }

    /**
     * The one that is already passing goes first, or else the one that has waited longest. There must be no tie, as a
     * coarse clock can give: each of the two would wake the other to go first, for ever.
     */
    private static int compareTurns(RoomWait a, RoomWait b) {
        int passingFirst = Boolean.compare(isPassing(b.worker), isPassing(a.worker));
        if (passingFirst != 0) {
            return passingFirst;
        }
        return a.began != b.began ? Long.signum(a.began - b.began) : Long.compare(a.threadId(), b.threadId());
    }

    private static boolean isPassing(@Nullable Worker worker) {
        return worker != null && worker.overdraft.isPassing(worker.picker.finished());
    }

    private static boolean mayPassOnCredit(@Nullable Worker worker) {
        return worker != null && worker.picker.depth() > 0 && worker.overdraft.hasCredit(worker.picker.finished());
    }

    private void notePass(Worker worker) {
        boolean creditBegins;
        synchronized (this) {
            long now = System.nanoTime();
            int before = now - lastPassAt > CREDIT_LAPSES_NANOS ? 0 : tasksThatPassed;
            int after = Math.min(
                    TASKS_BEFORE_CREDIT, before + (worker.overdraft.isPassing(worker.picker.finished()) ? 0 : 1));
            creditBegins = after == TASKS_BEFORE_CREDIT && before < after;
            lastPassAt = now;
            tasksThatPassed = after;
        }
        worker.overdraft.notePassing(worker.picker.finished());
        if (creditBegins) {
            waits.forEach(RoomWait::wake);
        }
    }
}
