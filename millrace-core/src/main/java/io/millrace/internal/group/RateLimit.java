package io.millrace.internal.group;

import io.millrace.internal.limit.StartLog;
import io.millrace.internal.support.Alarm;
import io.millrace.internal.support.Alarms;
import org.jspecify.annotations.Nullable;

/** A group's rate: its {@link StartLog}, and the alarm that ends a wait for the next start. */
final class RateLimit {
    /** Guarded by the group's lock. */
    final StartLog log = new StartLog();

    private final Group group;

    /** Set while the rate is used up and a task has found that. Written under the group's lock. */
    private volatile @Nullable Alarm alarm;

    RateLimit(Group group) {
        this.group = group;
    }

    boolean isUsedUp() {
        return alarm != null;
    }

    /** Zero if a start may be reserved now. Needs the group's lock. */
    long nanosUntilStart() {
        if (!log.isOn()) {
            return 0;
        }
        long now = System.nanoTime();
        if (log.available(now) == 0) {
            return log.nanosUntilNext(now);
        }
        log.makeRoom();
        return 0;
    }

    /** Needs the group's lock. */
    void reserveStart(Permit permit) {
        if (log.isOn()) {
            log.reserve();
            permit.hasReservedStart = true;
        }
    }

    /** Holds the group's tasks back until the next may start. The caller must not hold the group's lock. */
    void waitForStart() {
        Alarm next = new Alarm() {
            @Override
            public void fire() {
                endWait();
                if (!group.mayStart()) {
                    group.groups.wakeups.tickNow(); // A loan had to wait, and the supervisor retries those.
                }
            }
        };
        long nanos;
        synchronized (group.lock) {
            if (alarm != null) {
                return;
            }
            // Asked again, since the rate may have been changed after the caller found it used up.
            long now = System.nanoTime();
            nanos = log.isOn() && log.available(now) == 0 ? log.nanosUntilNext(now) : 0;
            alarm = next;
        }
        Alarms alarms = group.groups.alarms();
        try {
            alarms.add(next, alarms.now() + nanos);
            if (alarm != next) {
                alarms.remove(next); // The wait was ended before the alarm could be found.
            }
        } catch (OutOfMemoryError noThread) {
            alarm = null; // The supervisor keeps trying.
        }
    }

    /** Has the rate asked again. An alarm that stayed set would keep the JVM alive. */
    void endWait() {
        Alarm set;
        synchronized (group.lock) {
            set = alarm;
            alarm = null;
        }
        if (set != null) {
            group.groups.alarms().remove(set);
        }
        group.wakeAll();
    }
}
