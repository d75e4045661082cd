package io.millrace.internal.diagnosis;

import io.millrace.Finding.Kind;
import io.millrace.internal.diagnosis.Draft.Role;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Sorts the signs of trouble into causes and their effects, so that one cause gives one finding and one remedy. */
final class Causes {
    /** A kind can be the effect only of one before it. */
    private static final List<Kind> DEEPEST_FIRST = List.of(
            Kind.PAUSED_WITH_WORK,
            Kind.DEADLOCK,
            Kind.SHUTDOWN_STUCK,
            Kind.ALL_THREADS_BLOCKED,
            Kind.NO_PROGRESS,
            Kind.BUSY_WITHOUT_RESULT,
            Kind.WAITING_ON_OWN_KEY,
            Kind.CANNOT_START_THREADS,
            Kind.RESOURCE_CONTENTION,
            Kind.LOCK_CONTENTION,
            Kind.STUCK_TASK,
            Kind.SLOW_TASK,
            Kind.HOT_KEY,
            Kind.SLOW_DOWNSTREAM,
            Kind.TASKS_TIMING_OUT,
            Kind.TASKS_FAILING,
            Kind.TENANT_FLOODING,
            Kind.GROUP_AT_LIMIT,
            Kind.GROUP_STARVED,
            Kind.REFUSALS,
            Kind.SUBMITTERS_BLOCKED,
            Kind.TASKS_EXPIRING,
            Kind.GROWING_BACKLOG,
            Kind.STANDING_BACKLOG,
            Kind.LATE_TIMERS,
            Kind.STARVED_PRIORITY);

    private Causes() {}

    /** A cause, and what follows from it. */
    record Cause(Draft draft, List<Draft> effects) {
        private boolean explains(Draft other) {
            return Causes.explains(draft, other) || effects.stream().anyMatch(effect -> Causes.explains(effect, other));
        }
    }

    static List<Cause> of(List<Draft> drafts) {
        List<Draft> sorted = new ArrayList<>(drafts);
        sorted.sort(
                Comparator.comparing((Draft draft) -> draft.is(Role.QUEUEING)).thenComparing(Causes::rank));
        List<Cause> causes = new ArrayList<>();
        for (Draft draft : sorted) {
            causes.stream()
                    .filter(cause -> cause.explains(draft))
                    .findFirst()
                    .ifPresentOrElse(
                            cause -> cause.effects().add(draft), () -> causes.add(new Cause(draft, new ArrayList<>())));
        }
        return causes;
    }

    /** A possible deadlock comes just before the lines. */
    private static double rank(Draft draft) {
        return draft.is(Role.MAY_BE_DEADLOCK)
                ? DEEPEST_FIRST.indexOf(Kind.RESOURCE_CONTENTION) - 0.5
                : DEEPEST_FIRST.indexOf(draft.kind);
    }

    private static boolean explains(Draft cause, Draft other) {
        if (other.kind.severity().compareTo(cause.kind.severity()) < 0 || other.kind == Kind.DEADLOCK) {
            return false;
        }
        long shared =
                other.accountsFor.stream().filter(cause.accountsFor::contains).count();
        boolean sameTasks = cause.group.equals(other.group);
        return 2 * shared > other.accountsFor.size()
                || (other.is(Role.QUEUEING) && delays(cause, other))
                || (other.is(Role.SLOWNESS) && cause.is(Role.SLOWS_TASKS) && (sameTasks || cause.ofWholePool))
                || (cause.kind == Kind.RESOURCE_CONTENTION && waitedIn(cause, other))
                || (other.kind == cause.kind && isLine(other.kind) && other.subject.equals(cause.subject))
                || (other.kind == Kind.TASKS_FAILING && cause.kind == Kind.BUSY_WITHOUT_RESULT)
                || (other.kind == Kind.CANNOT_START_THREADS && cause.kind == Kind.NO_PROGRESS);
    }

    /** Trouble in one workload delays another only by way of the threads that they share. */
    private static boolean delays(Draft cause, Draft other) {
        if (cause.group.equals(other.group)) {
            return cause.is(Role.BOTTLENECK) || cause.is(Role.QUEUEING);
        }
        return other.waitsForThreads
                && ((cause.is(Role.BOTTLENECK) && cause.holdsTheThreads)
                        || (cause.is(Role.QUEUEING) && cause.waitsForThreads));
    }

    private static boolean isLine(Kind kind) {
        return kind == Kind.LOCK_CONTENTION || kind == Kind.RESOURCE_CONTENTION;
    }

    /** An unfair line can pass one borrower over for long, and it may have been served by the time the line is seen. */
    private static boolean waitedIn(Draft line, Draft task) {
        String resource = task.waitedAt;
        return resource != null && (resource.isEmpty() ? line.group.equals(task.group) : resource.equals(line.subject));
    }
}
