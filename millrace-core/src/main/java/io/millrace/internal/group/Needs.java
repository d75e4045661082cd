package io.millrace.internal.group;

import io.millrace.internal.task.Job;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.task.Stage;
import io.millrace.internal.worker.Worker;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Follows waits back from a future to the tasks that must start before it can end. The caller must hold no group's lock. */
public final class Needs {
    private Needs() {}

    /** The nearest waiting job that passes the test. It looks through stages, waiting tasks and the holders of full groups. */
    static @Nullable GroupJob<?> find(PoolFuture<?> awaited, Predicate<GroupJob<?>> test) {
        Set<PoolFuture<?>> seen = Collections.newSetFromMap(new IdentityHashMap<>(4));
        ArrayDeque<PoolFuture<?>> open = new ArrayDeque<>(List.of(awaited));
        for (PoolFuture<?> future = open.poll(); future != null; future = open.poll()) {
            if (future.isDone() || !seen.add(future)) {
                continue;
            }
            if (future instanceof Job<?> job) {
                if (job.nextToRun() instanceof GroupJob<?> next && test.test(next)) {
                    return next;
                }
                forEachAwaited(job, open::add);
            }
            if (!(future instanceof Stage<?> stage) || stage.needsAllSources()) {
                future.forEachSource(open::add);
            }
            forEachLingering(future, job -> forEachAwaited(job, open::add));
        }
        return null;
    }

    /** What a future needs through tasks that are on no worker: those on virtual threads, and those with an open stage. */
    public static void forEachAwaitedOffWorkers(PoolFuture<?> future, Consumer<PoolFuture<?>> action) {
        Consumer<Job<?>> follow = job -> forEachAwaitedByHolders(job, holder -> holder.worker() == null, action);
        if (future instanceof Job<?> job) {
            follow.accept(job);
        }
        forEachLingering(future, follow);
    }

    /** The tasks that a scope waits for although their futures are done. */
    private static void forEachLingering(PoolFuture<?> future, Consumer<Job<?>> action) {
        if (future instanceof Stage<?> stage && stage.awaitsReturns()) {
            future.forEachSource(source -> {
                if (source.isDone() && source instanceof Job<?> job) {
                    action.accept(job);
                }
            });
        }
    }

    private static void forEachAwaited(Job<?> job, Consumer<PoolFuture<?>> action) {
        forEachAwaitedByHolders(job, holder -> true, action);
        Worker runner = Worker.running(job);
        PoolFuture<?> awaited = runner == null ? null : runner.waits.future();
        if (awaited != null) {
            action.accept(awaited);
        }
    }

    /** What the job waits for if it has started, or else what those wait for whose permits it needs, if all of them do. */
    private static void forEachAwaitedByHolders(Job<?> job, Predicate<Permit> test, Consumer<PoolFuture<?>> action) {
        Permit own = job instanceof GroupJob<?> started ? started.permit() : null;
        List<Permit> holders = own != null
                ? List.of(own)
                : job.nextToRun() instanceof GroupJob<?> next ? next.group.outOfTurn.holdersInTheWay(next) : List.of();
        if (holders.stream().allMatch(holder -> holder.awaited != null)) {
            for (Permit holder : holders) {
                PoolFuture<?> awaited = holder.awaited;
                if (awaited != null && test.test(holder)) {
                    action.accept(awaited);
                }
            }
        }
    }

    /** Whether only tasks that themselves wait for room could make any in the group. */
    static boolean isOutOfRoomForGood(Group group) {
        return isOutOfRoomForGood(group, new HashSet<>());
    }

    private static boolean isOutOfRoomForGood(Group group, Set<Group> seen) {
        if (!seen.add(group)) {
            return true;
        }
        if (group.isHeldBack() || group.hasStartable() || !group.hasPermits()) {
            return false;
        }
        boolean anyWaitsForRoom = false;
        for (Permit holder : group.permits(PermitLoans.MOST_HOLDERS)) {
            Group full = holder.awaitsRoomIn;
            PoolFuture<?> awaited = holder.awaited;
            boolean waitsHere = holder.borrower != null || (awaited instanceof GroupJob<?> job && job.group == group);
            if (full != null ? !isOutOfRoomForGood(full, seen) : !waitsHere) {
                return false;
            }
            anyWaitsForRoom |= full != null;
        }
        return anyWaitsForRoom;
    }
}
