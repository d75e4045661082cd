package io.millrace.internal.control;

import io.millrace.internal.sizing.Line;
import io.millrace.internal.sizing.Waits;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.ManagedThreads;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Sorts the blocked workers of one census by what they wait for. Waiters are grouped by the object that they park on.
 * All borrowers make one line. So do all those that wait to enter a monitor, where the JVM does not say which.
 *
 * <p>Groups go by identity hash, so that none of the user's objects is kept alive.
 */
final class WaitCensus {
    private static final int AT_MONITOR = -1;
    private static final int BORROWING = -2;

    /** A younger task's stack is read only before a large backlog, which could make a long line at once. */
    private static final long BRIEF_NANOS = 20_000_000;

    private static final int FEW = 16;

    /** A line at a queue that has stood for this long, with no worker elsewhere, is one of consumers. */
    private static final long UNHELD_NANOS = 50_000_000;

    private enum Sort {
        LOAN,
        LOCK,
        SEMAPHORE,
        LATCH,
        BARRIER,
        UNKNOWN
    }

    private static final class Group {
        Sort sort = Sort.UNKNOWN;
        int length;
        boolean timed;
        long oldest;
        long movedAt;
        boolean wasLine;

        /** Whether a waiter has begun to wait again while all stood in line: its time ran out, and it did not give up. */
        boolean polls;

        boolean consumes;
    }

    private final WaitSites sites = new WaitSites();
    private final Map<Integer, Group> groups = new HashMap<>();
    private long[] ages = new long[16];
    private long queued;
    private int mostWorkers;
    private int workers;
    private int blocked;
    private int alone;
    private long longestEnded;
    private int served;
    private int seenInTurn;
    private int passed;

    /** Whether every worker stood in line at the last census, since when, and for how long. */
    private boolean unheld;

    private long unheldSince;
    private long unheldNanos;

    /** The number of the present spell in which some line has always been too slow to get through unseen; or zero. */
    private int spell;

    private int spells;

    /** Begins a census of a pool that had so many active workers at the last, and in which so many tasks wait. */
    void begin(int active, long backlog) {
        if (active > mostWorkers && active <= FEW && backlog > FEW) {
            sites.lookAgain();
        }
        mostWorkers = Math.max(mostWorkers, active);
        workers = active;
        queued = backlog;
    }

    /** The worker is new or parked, so it holds nothing that a line waits for. */
    void comesIn(WorkerSample sample) {
        sample.cameInSpell = spell;
    }

    /** The worker has ended so many tasks, the first being that in which it was last seen. */
    void taskEnded(WorkerSample sample, long count, long lasted, long now) {
        longestEnded = Math.max(longestEnded, Math.max(1, lasted));
        Group group = sample.line == 0 ? null : groups.get(sample.line);
        if (group != null) {
            group.movedAt = now;
            group.polls = false;
            group.consumes = false;
        }
        if (sample.line != 0) {
            served++;
            seenInTurn += sample.inLineAt == sample.blockedAt ? 0 : 1;
            sample.cameInSpell = 0;
        } else if (!sample.hasBlocked || !sample.blockedInBacklog || (spell != 0 && sample.cameInSpell == spell)) {
            // With a backlog, a worker that gives a lock back often takes it again ahead of the line. One that came
            // in behind the line has had none to give back.
            passed++;
        }
        long seenElsewhere = sample.blockedAt - (sample.line == 0 ? sample.taskSeenAt : sample.inLineAt);
        if (count > 1 && sample.hasBlocked && seenElsewhere > now - sample.blockedAt) {
            passed++; // The next was over in less time than a turn takes.
        }
        sample.hasBlocked = false;
        sample.waitsBegun = 0;
        sample.monitor = 0;
        sample.line = 0;
        sample.site = null;
    }

    void inSystemCall(WorkerSample sample, long now) {
        noteAge(sample, now);
        sample.site = null;
        sample.monitor = 0;
    }

    /** Counts a worker that Java shows as waiting. */
    void waiting(WorkerSample sample, Thread thread, Thread.State state, @Nullable Object blocker, long now) {
        noteAge(sample, now);
        if (state == Thread.State.BLOCKED) {
            int monitor = monitorOf(sample, thread, state);
            join(monitor == 0 ? AT_MONITOR : monitor, Sort.LOCK, sample, state, now);
            return;
        }
        Sort sort = blocker == null ? Sort.UNKNOWN : sortOf(blocker);
        boolean hasWaited = now - sample.taskSeenAt > BRIEF_NANOS;
        boolean worthReading = hasWaited ? queued > 0 : queued > FEW && (blocker != null || workers <= FEW);
        Group before = blocker == null ? null : groups.get(System.identityHashCode(blocker));
        boolean suspect = hasWaited
                && before != null
                && before.wasLine
                && before.sort == Sort.UNKNOWN
                && !before.consumes
                && state == Thread.State.TIMED_WAITING;
        WaitSite site = sites.find(sample, thread, blocker, worthReading && sort != Sort.BARRIER, suspect, now);
        if (site == null && sites.resemblesALoan(blocker, now)) {
            // There was no time to look. It is taken for a borrower once it has waited, and is suspect until then.
            site = hasWaited ? WaitSite.LOAN : WaitSite.MONITOR_WAIT;
        }
        int monitor = blocker == null && state == Thread.State.WAITING ? monitorOf(sample, thread, state) : 0;
        sample.monitor = monitor;
        if (site == WaitSite.LOAN) {
            join(BORROWING, Sort.LOAN, sample, state, now);
        } else if (blocker != null) {
            // A phaser gives each waiter a blocker of its own.
            int key = System.identityHashCode(sort == Sort.BARRIER ? blocker.getClass() : blocker);
            Group group = join(key, site == WaitSite.BARRIER ? Sort.BARRIER : sort, sample, state, now);
            if (group.timed && group.sort == Sort.UNKNOWN && !group.polls) {
                group.polls = waitsAgain(sample, thread);
            }
        } else if (monitor != 0) {
            join(~monitor - 2, Sort.UNKNOWN, sample, state, now); // Apart from those that wait to enter it.
        } else if (site == WaitSite.MONITOR_WAIT || state == Thread.State.WAITING) {
            alone++;
        }
    }

    private int monitorOf(WorkerSample sample, Thread thread, Thread.State state) {
        if (sample.monitor == 0 || sample.monitorState != state) {
            sample.monitor = queued > 0 || workers > FEW ? ManagedThreads.monitorOf(thread) : 0;
            sample.monitorState = state;
        }
        return sample.monitor;
    }

    private boolean waitsAgain(WorkerSample sample, Thread thread) {
        long before = sample.waitsBegun;
        sample.waitsBegun = unheld && queued > 0 ? ManagedThreads.countWaits(thread) : 0;
        return before > 0 && sample.waitsBegun > before;
    }

    private static Sort sortOf(Object blocker) {
        if (blocker instanceof Future) {
            return Sort.LATCH; // Its waiters need no turns, as when they share one load of a cache.
        }
        Class<?> host = blocker.getClass().getNestHost();
        return switch (host.getName()) {
            case "java.util.concurrent.Semaphore" -> Sort.SEMAPHORE;
            case "java.util.concurrent.locks.ReentrantLock",
                    "java.util.concurrent.locks.ReentrantReadWriteLock",
                    "java.util.concurrent.locks.StampedLock" -> Sort.LOCK;
            case "java.util.concurrent.CountDownLatch" -> Sort.LATCH;
            case "java.util.concurrent.Phaser" -> Sort.BARRIER;
            default -> Sort.UNKNOWN;
        };
    }

    private void noteAge(WorkerSample sample, long now) {
        if (blocked == ages.length) {
            ages = Arrays.copyOf(ages, 2 * blocked);
        }
        sample.blockedInBacklog = sample.hasBlocked ? sample.blockedInBacklog : queued > 0;
        sample.hasBlocked = true;
        sample.blockedAt = now;
        ages[blocked++] = now - sample.taskSeenAt;
    }

    private Group join(int key, Sort sort, WorkerSample sample, Thread.State state, long now) {
        Group group = groups.get(key);
        if (group == null) {
            group = new Group();
            group.movedAt = now - LiveSettings.FOREVER;
            groups.put(key, group);
        }
        if (sample.line != key) {
            sample.line = key;
            sample.inLineSince = now;
        }
        group.sort = sort == Sort.UNKNOWN ? group.sort : sort;
        sample.inLineAt = now;
        blocked -= group.consumes ? 1 : 0; // A consumer's age says nothing of how long tasks take.
        group.length++;
        group.timed |= state == Thread.State.TIMED_WAITING;
        group.oldest = Math.max(group.oldest, now - sample.inLineSince);
        return group;
    }

    /** Gives what has been counted, and begins afresh. */
    Waits end(int active, long now) {
        sites.endCensus(now);
        List<Line> lines = new ArrayList<>();
        int meeting = 0;
        int linedUp = 0;
        boolean slowLine = false;
        for (var each = groups.values().iterator(); each.hasNext(); ) {
            Group group = each.next();
            boolean shared = group.length > 1 || (group.sort != Sort.LATCH && group.sort != Sort.UNKNOWN);
            group.wasLine = false;
            if (group.sort == Sort.BARRIER || (group.sort == Sort.LATCH && shared)) {
                meeting += group.length;
            } else if (!shared) {
                alone += group.length;
            } else if (group.length > 0) {
                group.wasLine = group.length > 1 || group.timed || group.sort == Sort.LOAN;
                long still = Math.min(group.oldest, now - group.movedAt);
                group.consumes |= group.sort == Sort.UNKNOWN
                        && (group.polls || !group.timed)
                        && Math.min(still, unheldNanos) > UNHELD_NANOS;
                lines.add(new Line(kindOf(group), group.length, group.oldest, still));
                linedUp += group.length;
                slowLine |= group.oldest > BRIEF_NANOS;
            }
            if (group.length == 0) {
                each.remove();
            }
            group.length = 0;
            group.timed = false;
            group.oldest = 0;
        }
        Arrays.sort(ages, 0, blocked);
        Waits waits = new Waits(
                lines, meeting, alone, blocked == 0 ? 0 : ages[blocked / 2], longestEnded, served, seenInTurn, passed);
        if (slowLine != (spell != 0)) {
            spell = slowLine ? ++spells : 0;
        }
        boolean wasUnheld = unheld;
        unheld = linedUp == active;
        unheldSince = unheld && wasUnheld ? unheldSince : now;
        unheldNanos = now - unheldSince;
        served = 0;
        seenInTurn = 0;
        passed = 0;
        blocked = 0;
        alone = 0;
        longestEnded = 0;
        return waits;
    }

    /** Of the last census. A lone waiter at a lock is too common to count. */
    boolean standsInLine(WorkerSample sample) {
        Group group = groups.get(sample.line);
        return group != null && group.wasLine;
    }

    private static Line.Kind kindOf(Group group) {
        if (group.sort == Sort.LOAN) {
            return Line.Kind.LOAN;
        }
        if (group.consumes) {
            return Line.Kind.CONSUMERS;
        }
        if (group.sort == Sort.LOCK || group.timed) {
            return group.timed ? Line.Kind.TIMED : Line.Kind.LOCK;
        }
        return group.sort == Sort.SEMAPHORE ? Line.Kind.SEMAPHORE : Line.Kind.SIGNAL;
    }

    void rest() {
        mostWorkers = 0;
    }
}
