package io.millrace.internal.worker;

/**
 * Keeps {@linkplain Outboxes awaited outboxes} from starving other work, as a parent that never stops submitting would.
 * Only the supervisor calls it.
 *
 * <p>Once some queue has not moved for the aging time, each awaited outbox may start the tasks that it holds at that
 * moment. If the queue still has not moved, the outbox then loses its precedence for as long as the queue has waited.
 */
public final class OutboxTurns {
    private static final long UNMARKED = -1;

    private final RunQueues queues;
    private final Seen[] mainLanes = {new Seen(), new Seen(), new Seen()};

    /** What the supervisor last saw of one queue. */
    static final class Seen {
        private long departures = -1;
        private long movedAt;
        private boolean idle;

        /** The count of departures at which the tasks that it was allowed have all started. */
        private long mark = UNMARKED;

        private long yieldsUntil;

        /** Returns how long its oldest task has stood at the front. */
        long update(long departed, boolean empty, long now) {
            idle = empty && departed == departures;
            if (empty || departed != departures) {
                departures = departed;
                movedAt = now;
            }
            return now - movedAt;
        }
    }

    public OutboxTurns(RunQueues queues) {
        this.queues = queues;
    }

    public void tick(long now, long agingNanos) {
        long longestStall = 0;
        for (LevelQueue level : queues.all) {
            Seen seen = mainLanes[level.priority.ordinal()];
            longestStall = Math.max(longestStall, seen.update(level.lane.headIndex(), level.lane.isEmpty(), now));
        }
        Outbox[] listed = queues.outboxes.listed();
        boolean anyIdle = false;
        for (Outbox outbox : listed) {
            longestStall = Math.max(longestStall, outbox.seen.update(outbox.departures(), outbox.size() == 0, now));
            anyIdle |= isIdle(outbox);
        }
        for (Outbox outbox : listed) {
            decide(outbox, longestStall >= agingNanos ? longestStall : 0, now);
        }
        if (anyIdle) {
            queues.outboxes.prune(OutboxTurns::isIdle);
        }
    }

    private static boolean isIdle(Outbox outbox) {
        return outbox.seen.idle && outbox.seen.mark == UNMARKED && !outbox.yielding;
    }

    private static void decide(Outbox outbox, long starvedFor, long now) {
        Seen seen = outbox.seen;
        if (outbox.yielding) {
            outbox.yielding = now - seen.yieldsUntil < 0;
        } else if (starvedFor == 0) {
            seen.mark = UNMARKED;
        } else if (seen.mark == UNMARKED) {
            seen.mark = outbox.waitingOwner() != null ? outbox.departures() + outbox.size() : UNMARKED;
        } else if (seen.departures >= seen.mark || outbox.size() == 0) {
            seen.mark = UNMARKED;
            seen.yieldsUntil = now + starvedFor;
            outbox.yielding = true;
        }
    }

    /** Forgets all observations, which go stale while the supervisor sleeps. */
    public void reset() {
        for (Seen seen : mainLanes) {
            seen.departures = -1;
        }
        for (Outbox outbox : queues.outboxes.listed()) {
            outbox.seen.departures = -1;
            outbox.seen.mark = UNMARKED;
            outbox.yielding = false;
        }
        queues.outboxes.prune(outbox -> true);
    }
}
