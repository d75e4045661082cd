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
 * Lets a worker pass this pool's capacity when nothing else could end its wait for room, as {@link WaitGraph} finds.
 * A thread that can still be started is tried first, unless several such have only come to wait as well. Then one waiter passes, a task at a time, and the same one for as
 * long as its own task lasts, so the queue grows by no more than that task needs.
 *
 * <p>When that happens to task after task, the queue is feeding itself, as under a crawl or a tree of tasks. All those
 * tasks must pass in the end, and passing in turn would leave one thread working. So for as long as it lasts, a task
 * that a worker submitted gets credit: a limited number of places, with no wait.
 *
 * <p>A worker that is blocked on something else may come back and make room, however late, so a producer waits for
 * it. Only a task that a worker submitted passes then, on credit, since its own kind fills the queue.
 *
 * <p>A submitter that holds a lock at which the workers wait passes before anyone, also if it is no worker itself.
 */
public final class RoomDeadlocks {
    private static final int TASKS_BEFORE_CREDIT = 3;
    private static final long CREDIT_LAPSES_NANOS = 1_000_000_000;

    private final Set<RoomWait> waits = ConcurrentHashMap.newKeySet();
    private volatile int tasksThatPassed;
    private volatile long lastPassAt;

    /** The latest thread, not a worker, that was found holding such a lock. Other outsiders spare themselves the look. */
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

    /** For a worker whose time is up: while others pass on credit, the queue will have had no room for it. */
    boolean hasCreditAtLast(Worker worker) {
        return tasksThatPassed == TASKS_BEFORE_CREDIT
                && System.nanoTime() - lastPassAt <= CREDIT_LAPSES_NANOS
                && worker.overdraft.useCredit(worker.picker.finished());
    }

    /** For a worker that is about to sleep: whether it is to pass instead. If another is to, that one is woken. */
    boolean letsPass(RoomWait wait, Worker worker) {
        WaitGraph graph = WaitGraph.ifStuck(wait);
        RoomWait chosen = choose(wait, graph);
        Overdraft overdraft = worker.overdraft;
        boolean certain = chosen == wait && graph != null && graph.isCertain();
        overdraft.noteLook(worker.picker.finished(), certain);
        if (chosen == wait) {
            overdraft.useCredit(worker.picker.finished());
            if (certain) {
                // It has shown that it needs more, and those that it holds up need not wait for each look.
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

    /** For whoever may have completed a deadlock without waiting for room itself. The one to pass looks again. */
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
        long fruitless = graph.roomWaits.stream()
                .filter(other -> other.worker != null && other.worker.inDeclaredWait && other.worker.picker.depth() > 0)
                .count();
        if (graph.replaceable != null && fruitless < wait.route.context.cores + 2) {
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
