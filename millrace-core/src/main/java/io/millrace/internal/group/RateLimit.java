package io.millrace.internal.group;

import io.millrace.internal.limit.StartLog;
import io.millrace.internal.support.Alarm;
import io.millrace.internal.support.Alarms;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A group's rate: its {@link StartLog}, and the alarm that ends a wait for the next start. */
final class RateLimit {
    /** Guarded by the group's lock. */
    final StartLog log = new StartLog();

    private final Object lock;
    private final Supplier<Alarms> alarms;
    private final Runnable onWaitEnded;
    private final Runnable onAlarm;

    /** Set while the rate is used up and a task has found that. Written under the group's lock. */
    private volatile @Nullable Alarm alarm;

    /** @param onAlarm follows {@code onWaitEnded} if the wait has lasted its time */
    RateLimit(Object lock, Supplier<Alarms> alarms, Runnable onWaitEnded, Runnable onAlarm) {
        this.lock = lock;
        this.alarms = alarms;
        this.onWaitEnded = onWaitEnded;
        this.onAlarm = onAlarm;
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

    /** Returns false if there is no rate. Needs the group's lock. */
    boolean reserveStart() {
        boolean on = log.isOn();
        if (on) {
            log.reserve();
        }
        return on;
    }

    /** Holds the group's tasks back until the next may start. The caller must not hold the group's lock. */
    void waitForStart() {
        Alarm next = new Alarm() {
            @Override
            public void fire() {
                endWait();
                onAlarm.run();
            }
        };
        long nanos;
        synchronized (lock) {
            if (alarm != null) {
                return;
            }
            // Asked again, since the rate may have been changed after the caller found it used up.
            long now = System.nanoTime();
            nanos = log.isOn() && log.available(now) == 0 ? log.nanosUntilNext(now) : 0;
            alarm = next;
        }
        Alarms timers = alarms.get();
        try {
            timers.add(next, timers.now() + nanos);
            if (alarm != next) {
                timers.remove(next); // The wait was ended before the alarm could be found.
            }
        } catch (OutOfMemoryError noThread) {
            alarm = null; // The supervisor keeps trying.
        }
    }

    /** Has the rate asked again. An alarm that stayed set would keep the JVM alive. */
    void endWait() {
        Alarm set;
        synchronized (lock) {
            set = alarm;
            alarm = null;
        }
        if (set != null) {
            alarms.get().remove(set);
        }
        onWaitEnded.run();
    }
}
