package io.millrace.stress.chaos;

import io.millrace.PoolStats;
import io.millrace.TaskFailure;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/** What one round asked of its pool and saw of it, kept outside the pool. */
final class Ledger {
    private static final int MOST_FINDINGS = 8;

    final Queue<String> findings = new ConcurrentLinkedQueue<>();
    final Queue<Runnable> handedBack = new ConcurrentLinkedQueue<>();
    final Queue<Runnable> handedBackByBorrowers = new ConcurrentLinkedQueue<>();
    final Queue<Future<?>> mustEnd = new ConcurrentLinkedQueue<>();
    final List<WatchedGroup> groups = new CopyOnWriteArrayList<>();

    /** The virtual threads that are in a task, which the JVM does not list. */
    final Set<Thread> virtualThreads = ConcurrentHashMap.newKeySet();

    final LongAdder cancelledWaiting = new LongAdder();
    final AtomicInteger mostThreads = new AtomicInteger();
    final LongAdder acceptances = new LongAdder();
    final LongAdder refusals = new LongAdder();

    // Each is set before the pool can act on it.
    volatile boolean virtual;
    volatile boolean propagates;
    volatile boolean mayDrop;
    volatile boolean mayShed;
    volatile boolean mayInterrupt;
    volatile boolean mayCancelTimers;
    volatile boolean ending;

    /** Set once a call to shut down has returned. */
    volatile boolean shutDown;

    /** Whether the pool has been given work of which only it knows how many tasks that makes. */
    volatile boolean uncountable;

    private final String poolName;
    private final Thread auditor = Thread.currentThread();
    private final Queue<Task> tasks = new ConcurrentLinkedQueue<>();
    private final Queue<Bulk> bulks = new ConcurrentLinkedQueue<>();
    private final AtomicInteger numbers = new AtomicInteger();
    private final LongAdder expiries = new LongAdder();
    private boolean runningHandBacks;

    Ledger(String poolName) {
        this.poolName = poolName;
    }

    Task newTask(Move move) {
        Task task = new Task(this, move, numbers.incrementAndGet());
        tasks.add(task);
        return task;
    }

    Bulk newBulk(int size, Place place) {
        Bulk bulk = new Bulk(this, size, place);
        bulks.add(bulk);
        return bulk;
    }

    long accepted() {
        return acceptances.sum() + acceptedInBulk();
    }

    long acceptedInBulk() {
        return bulks.stream().mapToLong(bulk -> bulk.accepted).sum();
    }

    /** The stats count those with the workers. */
    boolean usesVirtualThreads() {
        return virtual || groups.stream().anyMatch(group -> group.virtual);
    }

    boolean isOnPoolThread() {
        return isPoolThread(Thread.currentThread());
    }

    boolean isPoolThread(Thread thread) {
        return thread.getName().startsWith(poolName);
    }

    boolean isRunningHandBacks() {
        return Thread.currentThread() == auditor && runningHandBacks;
    }

    void reported(TaskFailure failure) {
        if (failure.cause() instanceof Mischief mischief && mischief.task != null) {
            // A stage inherits its source's failure, and is reported under its own name.
            if (failure.kind() == TaskFailure.Kind.THROWN || !mischief.task.read) {
                mischief.task.reports.incrementAndGet();
            }
        } else if (failure.kind() == TaskFailure.Kind.EXPIRED) {
            expiries.increment();
        } else if (failure.kind() == TaskFailure.Kind.THROWN && !(failure.cause() instanceof Mischief)) {
            fail("onFailure was told of an exception that no task threw", failure.cause());
        }
    }

    void require(boolean condition, String otherwise) {
        if (!condition) {
            fail(otherwise, null);
        }
    }

    void fail(String finding, Throwable cause) {
        if (findings.size() < MOST_FINDINGS) {
            StringWriter text = new StringWriter().append(finding);
            if (cause != null) {
                cause.printStackTrace(new PrintWriter(text.append(": ")));
            }
            findings.add(text.toString());
        }
    }

    /** Call once the pool has terminated and every actor has ended. */
    void audit(PoolStats stats) throws InterruptedException {
        runHandBacks(handedBack);
        runHandBacks(handedBackByBorrowers);
        long vanished = 0;
        for (Task task : tasks) {
            vanished += task.audit() ? 1 : 0;
        }
        for (Bulk bulk : bulks) {
            require(bulk.loop == null || bulk.loop.isDone(), "a loop has an open future");
            vanished += bulk.audit(bulk.loop instanceof CompletableFuture<?> loop
                    && loop.isDone()
                    && !loop.isCompletedExceptionally());
        }
        require(mustEnd.stream().allMatch(Future::isDone), "a periodic task or a graph has an open future");
        require(
                vanished <= stats.dropped() + expiries.sum() + cancelledWaiting.sum(),
                vanished + " tasks vanished, more than were counted as dropped or cancelled, or reported as expired");
        groups.forEach(WatchedGroup::audit);
        auditCounts(stats);
    }

    private void runHandBacks(Collection<Runnable> entries) {
        runningHandBacks = true;
        for (Runnable entry : entries) {
            try {
                entry.run();
            } catch (Mischief fromALoop) {
                // Its other indices are owed to nobody: the loop's future is cancelled.
            }
        }
    }

    private void auditCounts(PoolStats stats) {
        require(stats.accepted() == stats.ended(), "accepted is not the sum of the outcomes");
        require(stats.queued() == 0 && stats.pendingTimers() == 0, "capacity was not given back");
        require(
                usesVirtualThreads() || stats.peakThreads() <= mostThreads.get(),
                "there were more workers than " + mostThreads);
        require(stats.handedBack() >= handedBack.size(), "more tasks were handed back than were counted");
        require(
                uncountable ? stats.accepted() >= accepted() : stats.accepted() == accepted(),
                "the ledger has " + accepted() + " tasks accepted");
        require(
                uncountable ? stats.rejected() >= refusals.sum() : stats.rejected() == refusals.sum(),
                "the ledger has " + refusals.sum() + " tasks refused");
    }
}
