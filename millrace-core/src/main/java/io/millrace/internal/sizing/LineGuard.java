package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;

/**
 * Keeps lines at locks, semaphores and connection pools short. A task waits in the pool's queue at no cost, but in such
 * a line it holds a thread and its memory, and may time out.
 *
 * <p>A line is long if it has two waiters, and half as many as there are workers elsewhere. Those need not be
 * holders, so where waiters can time out, two are also many once they have waited a while. One sample of a long line
 * stops growth. If it lasts, the pool is capped at the workers elsewhere plus a short line. The cap rises only once in
 * a task's time, since a new worker may need that long to reach the line.
 *
 * <p>A line that stands still may be waiting for a task that is still queued, so more and more of it is exempt.
 * A line that never empties, and in which waiters can time out, is left to {@link ExactFit}.
 */
final class LineGuard {
    private static final int SHORTEST_LINE = 2;
    private static final long WINDOW_NANOS = 50_000_000;
    private static final long LONGEST_WINDOW_NANOS = 1_000_000_000;
    private static final long OVERDUE_NANOS = 20_000_000;
    private static final long SLOW_NANOS = 100_000_000;
    private static final long FORGET_NANOS = 5_000_000_000L;
    private static final long PATIENCE_NANOS = 500_000_000;
    private static final long LONG_PATIENCE_NANOS = 3_000_000_000L;
    private static final double QUICK_DOUBLING_NANOS = 250e6;
    private static final double SLOW_DOUBLING_NANOS = 1e9;

    private final ExactFit fit = new ExactFit();
    private int cap = NO_LIMIT;
    private long longAt;
    private long lastAt;
    private long timedAt;
    private long progressAt;
    private long arrivedAtProgress;
    private int room;
    private int exempt;
    private int growthLimit;
    private int slowLineCap = NO_LIMIT;
    private boolean isLong;
    private boolean wasLong;

    /** Whether two or more wait where they can time out, and whether that is taking long. */
    private boolean atRiskOfTimeout;

    private boolean slow;

    /** Whether nobody has left that line and tasks arrive while none ends, as when the back end has frozen. */
    private boolean stuck;

    /** Whether a task has got through a line since the cap was set. */
    private boolean movedSinceCap;

    private boolean hasHolders;
    private boolean atLender;

    private long windowStart;
    private int samples;
    private long waitingSum;
    private long elsewhereSum;

    /** Takes a sample from which the harmless waiters have been removed. */
    void observe(LoadSample sample, long taskNanos, HarmlessWaiters harmless) {
        long now = sample.now();
        int elsewhere = sample.active() - sample.waits().linedUp();
        hasHolders = elsewhere > 0;
        if (sample.waits().hasProgress() || sample.blocked() == 0 || now - lastAt > PATIENCE_NANOS) {
            progressAt = now;
            arrivedAtProgress = sample.arrived();
        }
        int waiting = countWaiting(sample, taskNanos);
        // Nobody knows which line the next task joins.
        room = now - timedAt > FORGET_NANOS ? harmless.room() : 0;
        // Each worker that takes another task may join it, so a slow line is capped at once, not after a window.
        slowLineCap = stuck || (slow && waiting > 2 * SHORTEST_LINE) ? elsewhere + SHORTEST_LINE : NO_LIMIT;
        if (atRiskOfTimeout && sample.queued() == 0) {
            // Otherwise tasks that arrive would get workers, and join it, before the next sample.
            slowLineCap = Math.min(slowLineCap, sample.active());
        }
        wasLong = isLong;
        isLong = waiting >= shortLine(elsewhere);
        growthLimit = elsewhere == sample.active() && harmless.count() == 0
                ? NO_LIMIT
                : sample.active() + room + Math.max(0, shortLine(elsewhere) - waiting);
        // A barrier looks like a line until a stack has been read.
        boolean wasAMeeting = sample.waits().lines().isEmpty() && sample.waits().meeting() > 0 && !movedSinceCap;
        if (now - longAt > FORGET_NANOS || wasAMeeting) {
            cap = NO_LIMIT;
        }
        movedSinceCap = cap != NO_LIMIT && (movedSinceCap || sample.waits().served() > 0);
        longAt = isLong || atRiskOfTimeout ? now : longAt;
        fit.observe(sample, taskNanos);
        if (atRiskOfTimeout && cap == NO_LIMIT) {
            cap = Math.max(sample.active(), elsewhere + shortLine(elsewhere));
        }
        boolean matters = cap == NO_LIMIT ? isLong : isLong || sample.queued() > 0;
        if (samples == 0 || !matters || now - lastAt > LONGEST_WINDOW_NANOS) {
            startWindow(now);
        }
        lastAt = now;
        samples++;
        waitingSum += waiting;
        elsewhereSum += elsewhere;
        // Tasks may reach the line in waves, so it is judged over the time of a whole task.
        long window = Math.max(taskNanos, 2 * sample.waits().medianAge());
        if (now - windowStart >= Math.max(WINDOW_NANOS, Math.min(LONGEST_WINDOW_NANOS, window))) {
            adjustCap(sample);
        }
    }

    /** The most workers that should run. */
    int ceiling() {
        int limit = Math.min(fit.limit(), cap == NO_LIMIT ? NO_LIMIT : Math.min(cap, slowLineCap));
        return limit == NO_LIMIT ? NO_LIMIT : limit + exempt + room;
    }

    /** For how long a standstill is no reason to add a worker, because it would only join a line and time out. */
    long patienceNanos() {
        return fit.limit() == NO_LIMIT && !(atLender && hasHolders) ? 0 : ExactFit.PATIENCE_NANOS;
    }

    /** Whether a line has lasted long enough to limit the pool. */
    boolean isEstablished() {
        return cap != NO_LIMIT || fit.limit() != NO_LIMIT;
    }

    /** The size up to which workers may be added now: if all of them join a line, it is still short. */
    int growthLimit() {
        return growthLimit;
    }

    /** Whether two samples in a row have shown a long line. */
    boolean persists() {
        return isLong && wasLong;
    }

    /** Whether there is a long line for something that other workers may be holding. */
    boolean isCertain() {
        return persists() && hasHolders;
    }

    /** The first in each further line is not counted: with many locks, a waiter at each keeps them all in use. */
    private int countWaiting(LoadSample sample, long taskNanos) {
        exempt = 0;
        atRiskOfTimeout = false;
        slow = false;
        stuck = false;
        atLender = false;
        boolean overdue = sample.now() - progressAt > OVERDUE_NANOS && sample.arrived() > arrivedAtProgress;
        int waiting = 0;
        for (Line line : sample.waits().lines()) {
            int counted = (int) Math.max(0, line.length() - Math.floor(exemptWaiters(line, taskNanos)));
            boolean atRisk = line.canTimeOut() && counted >= SHORTEST_LINE;
            timedAt = line.canTimeOut() ? sample.now() : timedAt;
            atRiskOfTimeout |= atRisk;
            atLender |= line.kind() == Line.Kind.LOAN;
            stuck |= (atRisk || line.kind() == Line.Kind.LOAN) && overdue && line.stillNanos() >= line.longestWait();
            slow |= stuck || (atRisk && line.longestWait() > SLOW_NANOS);
            if (waiting > 0 && counted > 0) {
                counted--;
            }
            waiting += counted;
            exempt += line.length() - counted;
        }
        return waiting;
    }

    private double exemptWaiters(Line line, long taskNanos) {
        long usual = Math.max(PATIENCE_NANOS, 2 * taskNanos);
        // A holder will give back what it holds, and a lender that has nothing to lend is not helped by a crowd.
        double slowly = 3 * Math.sqrt(Math.max(0, line.stillNanos() - usual) / 1e9);
        double quickly = doubling(line.stillNanos() - PATIENCE_NANOS, QUICK_DOUBLING_NANOS);
        return switch (line.kind()) {
            case LOAN -> 0;
            case TIMED, LOCK -> hasHolders ? slowly : quickly;
            case SEMAPHORE ->
                hasHolders
                        ? slowly + doubling(line.stillNanos() - usual - LONG_PATIENCE_NANOS, SLOW_DOUBLING_NANOS)
                        : quickly;
            case SIGNAL, CONSUMERS -> quickly;
        };
    }

    private static double doubling(long overdue, double period) {
        return overdue <= 0 ? 0 : Math.pow(2, 1 + overdue / period);
    }

    private void adjustCap(LoadSample sample) {
        double waiting = (double) waitingSum / samples;
        int elsewhere = (int) Math.round((double) elsewhereSum / samples);
        int allowed = shortLine(elsewhere);
        if (waiting >= allowed) {
            cap = Math.min(cap, elsewhere + allowed);
        } else if (cap != NO_LIMIT && sample.active() >= cap) {
            cap = waiting < 0.25 ? 2 * sample.active() : Math.max(cap, elsewhere + allowed);
        }
        startWindow(sample.now());
    }

    private int shortLine(int elsewhere) {
        return slow ? SHORTEST_LINE : Math.max(SHORTEST_LINE, elsewhere / 2);
    }

    private void startWindow(long now) {
        windowStart = now;
        samples = 0;
        waitingSum = 0;
        elsewhereSum = 0;
    }
}
