package io.millrace.internal.evidence;

import java.util.HashMap;
import java.util.Map;

/**
 * Follows the task of each busy worker from one sample to the next. That gives a task's age, and the time for which
 * tasks are blocked, with no clock reading on a worker. Not thread-safe.
 *
 * @param <W> whatever stands for a worker
 */
public final class RunTracker<W> {
    /** How much of a task's blocked share each sample replaces. */
    private static final double WEIGHT_OF_A_SAMPLE = 0.25;

    /** A task changes between blocked and computing only this far from an even share, so a mixed one stays put. */
    private static final double MARGIN = 0.35;

    private static final long NOT_AT_LOCK = -1;

    private Map<W, Run> runs = Map.of();
    private long lastAt;
    private long blockedRuns;
    private long blockedNanos;

    /** A busy worker now, in the task that it began after it had finished so many others. */
    public record Reading(long finished, Activity activity, boolean longLived) {}

    /**
     * A task in progress.
     *
     * @param since when it was first seen
     * @param mostlyBlocked whether it has lately been blocked more than it has computed
     * @param signalLead how many more samples have found it {@link Activity#AT_SIGNAL} than have not
     * @param stoodNanos how long it has stood at a lock with nobody ahead of it moving on; negative if it is at none
     */
    public record Run(
            long finished,
            long since,
            long blockedNanos,
            double blockedShare,
            boolean mostlyBlocked,
            long signalLead,
            long stoodNanos) {
        /** Whether it has spent most of its time waiting as a borrower would. */
        public boolean mostlyAtSignal() {
            return signalLead > 0;
        }

        private Run after(Activity activity, long countedNanos, long stood) {
            boolean blocked = activity.isBlocked();
            double share = blockedShare + WEIGHT_OF_A_SAMPLE * ((blocked ? 1 : 0) - blockedShare);
            boolean mostly = share > (mostlyBlocked ? 0.5 - MARGIN : 0.5 + MARGIN);
            return new Run(
                    finished,
                    since,
                    blockedNanos + countedNanos,
                    share,
                    mostly,
                    signalLead + (activity == Activity.AT_SIGNAL ? 1 : -1),
                    activity == Activity.AT_LOCK ? stood : NOT_AT_LOCK);
        }
    }

    /** Begins after a gap, for which nobody is taken to have been blocked. */
    public void resume(long now) {
        lastAt = now;
    }

    /**
     * Takes in what each busy worker is doing now.
     *
     * @param weight how many each stands for, if not all were looked at
     */
    public Sample.Workers update(Map<W, Reading> busy, double weight, long now) {
        long interval = now - lastAt;
        long elapsed = (long) (weight * interval);
        lastAt = now;
        long longestEndedStand = longestEndedStand(busy);
        Map<W, Run> current = new HashMap<>();
        int atLocks = 0;
        int mayBorrow = 0;
        for (Map.Entry<W, Reading> worker : busy.entrySet()) {
            Reading reading = worker.getValue();
            Activity activity = reading.activity();
            boolean blocked = activity.isBlocked();
            Run run = runs.get(worker.getKey());
            if (run == null || run.finished() != reading.finished()) {
                run = new Run(reading.finished(), now, 0, blocked ? 1 : 0, blocked, 0, NOT_AT_LOCK);
            }
            boolean onDownstream = blocked && activity != Activity.AT_POOL && !reading.longLived();
            long stood = run.stoodNanos() > longestEndedStand ? run.stoodNanos() + interval : 0;
            current.put(worker.getKey(), run.after(activity, onDownstream ? elapsed : 0, stood));
            atLocks += activity == Activity.AT_LOCK ? 1 : 0;
            mayBorrow += activity == Activity.AT_SIGNAL && !reading.longLived() ? 1 : 0;
        }
        for (Map.Entry<W, Run> before : runs.entrySet()) {
            Run run = before.getValue();
            Run next = current.get(before.getKey());
            if (run.blockedNanos() > 0 && (next == null || next.finished() != run.finished())) {
                blockedRuns++;
                blockedNanos += run.blockedNanos();
            }
        }
        runs = current;
        return new Sample.Workers(busy.size(), atLocks, mayBorrow, blockedRuns, blockedNanos);
    }

    /**
     * The longest that any task had stood at a lock which it has now left. Those that came no sooner may be behind it in a
     * line that moves, so their stands begin again. Which lock each wants is not known, and need not be: tasks that never
     * get theirs come to have stood longer than all that do.
     */
    private long longestEndedStand(Map<W, Reading> busy) {
        long longest = NOT_AT_LOCK;
        for (Map.Entry<W, Run> before : runs.entrySet()) {
            Run run = before.getValue();
            Reading reading = busy.get(before.getKey());
            if (reading == null || reading.finished() != run.finished() || reading.activity() != Activity.AT_LOCK) {
                longest = Math.max(longest, run.stoodNanos());
            }
        }
        return longest;
    }

    /** The tasks in progress at the last update. Later updates do not change the map. */
    public Map<W, Run> runs() {
        return runs;
    }
}
