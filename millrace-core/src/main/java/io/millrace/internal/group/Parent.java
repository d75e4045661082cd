package io.millrace.internal.group;

import io.millrace.internal.events.Tasks;
import io.millrace.internal.evidence.WaitingCode;
import io.millrace.internal.task.Job;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.Worker;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One run of a task that has submitted to a group, and may come to wait for those children. When it ends, the run that
 * submitted it inherits them, since that may be waiting for a chain of stages.
 */
final class Parent {
    /** For a worker's task that holds no permit. */
    private static final ThreadLocal<@Nullable Parent> OF_WORKER = new ThreadLocal<>();

    final @Nullable Permit permit;

    private final Thread thread = Thread.currentThread();
    private final @Nullable Worker worker;
    private final long task;
    private final @Nullable Parent grandparent;
    private volatile boolean ended;

    /** When the supervisor first saw it waiting with none of its children starting, or zero. */
    volatile long waitingSince;

    // The supervisor's own: where it waits, and when that was looked up.
    @Nullable
    WaitingCode site;

    long siteSeenAt;

    Parent(@Nullable Permit permit, @Nullable Worker worker, @Nullable Parent grandparent) {
        this.permit = permit;
        this.worker = worker;
        this.task = worker == null ? 0 : worker.picker.finished();
        this.grandparent = grandparent == null ? null : grandparent.heir();
    }

    /** Null unless the current thread runs a task of some pool. */
    static @Nullable Parent ofCurrentThread() {
        Permit held = Permit.current();
        if (held != null) {
            return held.asParent();
        }
        Worker worker = Worker.current();
        if (worker == null) {
            return null;
        }
        Parent known = OF_WORKER.get();
        if (known == null || known.hasEnded()) {
            known = new Parent(null, worker, null);
            OF_WORKER.set(known);
        }
        return known;
    }

    void end() {
        ended = true;
    }

    private boolean hasEnded() {
        return ended || (worker != null && worker.picker.finished() != task);
    }

    /** Itself while it runs, and otherwise the nearest of its ancestors that does. */
    @Nullable
    Parent heir() {
        Parent parent = this;
        while (parent != null && parent.hasEnded()) {
            parent = parent.grandparent;
        }
        return parent;
    }

    /** Whether it is parked until something happens. A sleep ends by itself, and one that waits for room is still submitting. */
    boolean isWaiting() {
        if (permit != null && permit.isKept()) {
            return true;
        }
        Object blocker = LockSupport.getBlocker(thread);
        return !(blocker instanceof LevelQueue) && (blocker != null || thread.getState() == Thread.State.WAITING);
    }

    /** Where it waits. It takes the thread's stack, which can stop the JVM for a moment. */
    WaitingCode waitingCode(GroupJob<?> child) {
        if (permit != null && permit.isKept()) {
            return WaitingCode.OWN;
        }
        Object own = permit == null ? null : permit.entry();
        List<String> tasks = Stream.of(own instanceof Job<?> job ? job.work : own, child.work)
                .map(Tasks::unwrap)
                .filter(Objects::nonNull)
                .map(task -> task.getClass().getName())
                .toList();
        return WaitingCode.of(thread.getStackTrace(), tasks);
    }

    /** The task of a pool that it is parked on, if any. */
    @Nullable
    Job<?> parkedOnJob() {
        return LockSupport.getBlocker(thread) instanceof Job<?> job ? job : null;
    }

    /** Whether it waits on a future, as far as the object that it is parked on shows. */
    boolean waitsForAFuture() {
        return (permit != null && permit.isKept()) || LockSupport.getBlocker(thread) instanceof Future;
    }
}
