package io.millrace.internal.sizing;

import java.util.ArrayList;
import java.util.List;

/**
 * Finds the waiters that the other guards should overlook. Nobody fails in a line with no time limit, so a longer one
 * costs only threads and their memory. It may be longer where there is a sign that something is gained:
 *
 * <ul>
 *   <li>Tasks arrive behind it, and may not need what it waits for.
 *   <li>It is at a lock, and tasks further back may want another. Each lock that has a line is a sign of more.
 *   <li>Most of its waiters need no turn of their own, as in a group commit.
 *   <li>It is one of consumers, whose producers may be in the queue.
 * </ul>
 */
final class HarmlessWaiters {
    private static final int WAITERS_A_LOCK = 16;

    /** So many more waiters must have needed no turn than have taken one. The count is bounded, so that it can change. */
    private static final int FEWEST_WITH_NO_TURN = 3;

    private static final int MOST_COUNTED = 32;

    /** So many of the tasks that arrive may all join a line before it is taken to be what every task needs. */
    private static final int TRIED_ARRIVALS = 32;

    /** Each task that gets past earns so many more tries. */
    private static final int TRIED_FOR_A_PASS = 16;

    private static final long LASTING_NANOS = 10_000_000;
    private static final long STANDING_NANOS = 50_000_000;
    private static final long MEMORY_NANOS = 250_000_000;

    private long lineSince;
    private long lineAt;
    private boolean hadBacklog;
    private long blockedHolderAt;
    private long computingHolderAt;

    private long arrivedBefore;

    /** Tasks start, line or no line, up to this one in the order of arrival. Zero if none has arrived behind a line. */
    private long reach;

    private boolean servedSinceArrival;

    private long lastAt;
    private long lastFinished;
    private long quietNanos;
    private int withNoTurn;

    private int count;
    private int room;
    private boolean letsTasksPast;
    private boolean hasConsumers;
    private boolean hadConsumers;

    /** Gives the sample as it would be without those waiters. Must see every sample. */
    LoadSample overlook(LoadSample sample) {
        long now = sample.now();
        List<Line> lines = sample.waits().lines();
        boolean hasLine = false;
        boolean standsStill = false;
        int locks = 0;
        for (Line line : lines) {
            hasLine |= !line.canTimeOut();
            standsStill |= !line.canTimeOut() && line.stillNanos() > STANDING_NANOS;
            locks += line.kind() == Line.Kind.LOCK && line.length() > 1 && line.longestWait() > LASTING_NANOS ? 1 : 0;
        }
        // While work waits, a gap between samples is a busy machine or a pause of the JVM, and the line is the same.
        boolean same = lineAt == lastAt ? hadBacklog || now - lineAt <= 4 * MEMORY_NANOS : now - lineAt <= MEMORY_NANOS;
        lineSince = same ? lineSince : now;
        hadBacklog = sample.queued() > 0;
        lineAt = hasLine ? now : lineAt;
        // Where holders only compute briefly, the waiters are soon through, and more of them slow the lock down.
        blockedHolderAt = sample.blocked() > sample.waits().linedUp() ? now : blockedHolderAt;
        computingHolderAt = sample.longRunning() > 0 ? now : computingHolderAt;
        boolean holdersBlock = now - blockedHolderAt < MEMORY_NANOS;
        boolean holdersAreSlow = holdersBlock || now - computingHolderAt < MEMORY_NANOS;

        // Some threads are kept back, so that a line which takes the rest is still seen to limit the pool.
        int most = sample.max() - sample.max() / 8;
        followTurns(sample);
        letsTasksPast = followArrivals(sample, most) && (holdersAreSlow || standsStill);
        int forAny = letsTasksPast || (holdersBlock && withNoTurn >= FEWEST_WITH_NO_TURN) ? most : 0;
        int forLocks = holdersBlock ? WAITERS_A_LOCK * Math.max(1, locks) : 0;

        List<Line> rest = new ArrayList<>();
        hadConsumers = hasConsumers;
        hasConsumers = false;
        count = 0;
        room = hasLine ? most : 0;
        for (Line line : lines) {
            int allowed = switch (line.kind()) {
                case LOAN, TIMED -> 0;
                case LOCK -> Math.max(forAny, forLocks);
                case SEMAPHORE, SIGNAL -> forAny;
                case CONSUMERS -> most;
            };
            int harmless = Math.min(line.length(), Math.min(allowed, most - count));
            count += harmless;
            room = Math.min(room, Math.min(allowed - harmless, most - count));
            hasConsumers |= line.kind() == Line.Kind.CONSUMERS;
            if (harmless < line.length()) {
                rest.add(new Line(line.kind(), line.length() - harmless, line.longestWait(), line.stillNanos()));
            }
        }
        letsTasksPast = count > 0 && (letsTasksPast || hasConsumers);
        return count == 0 ? sample : sample.without(count, rest);
    }

    private void followTurns(LoadSample sample) {
        long elapsed = sample.now() - lastAt;
        Waits waits = sample.waits();
        // A turn could only have been seen if turns last longer than the gap between two samples.
        int noTurn = elapsed <= quietNanos ? waits.served() - waits.seenInTurn() : 0;
        withNoTurn = sample.now() == lineSince ? 0 : withNoTurn + noTurn - waits.seenInTurn();
        withNoTurn = Math.max(-MOST_COUNTED, Math.min(MOST_COUNTED, withNoTurn));
        quietNanos = sample.finished() == lastFinished ? quietNanos + elapsed : 0;
        lastFinished = sample.finished();
        lastAt = sample.now();
    }

    /** Returns whether the next task to start is one of those that arrived behind the line, or is in their way. */
    private boolean followArrivals(LoadSample sample, int most) {
        long started = sample.arrived() - sample.queued();
        if (sample.now() - lineSince < STANDING_NANOS) {
            arrivedBefore = sample.arrived();
            reach = 0;
            servedSinceArrival = false;
        } else if (sample.arrived() > arrivedBefore) {
            boolean withinReach = sample.active() + sample.queued() <= most;
            long earned = Math.max(reach, started)
                    + (long) TRIED_FOR_A_PASS * sample.waits().passed();
            if (withinReach && !servedSinceArrival) {
                reach = sample.arrived() + TRIED_ARRIVALS;
            } else if (sample.waits().passed() > 0) {
                reach = Math.min(earned, sample.arrived() + TRIED_ARRIVALS);
            }
            servedSinceArrival |= reach > 0 && sample.waits().served() > 0;
        }
        return reach > 0 && started < reach;
    }

    /** How many waiters the last sample was rid of. */
    int count() {
        return count;
    }

    /** How many more could join any one of its lines and be overlooked. */
    int room() {
        return room;
    }

    /** Whether the last sample has shown that what looked like a line is one of consumers. */
    boolean foundConsumers() {
        return hasConsumers && !hadConsumers;
    }

    /** Whether they are there so that tasks of another kind can start. */
    boolean letsTasksPast() {
        return letsTasksPast;
    }
}
