package io.millrace.internal.engine;

import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.timer.TimerWheel;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The pool's timer wheel, and the thread that keeps its time. Callers add and remove alarms themselves, under this
 * object's lock, so a cancelled timer is gone at once and the thread wakes only when something is due.
 *
 * <p>The thread exists only while there are alarms, and a moment longer, since it may be what keeps the JVM alive.
 */
final class Timers {
    static final int MAX_PENDING = 1 << 24;

    private static final long LINGER_NANOS = 100_000_000;
    private static final int FIRE_AT_ONCE = 256;

    /** Held while due alarms are out of the wheel but not yet in a queue. */
    final Object firing = new Object();

    private final Engine engine;
    private final long origin = System.nanoTime();
    private @Nullable TimerWheel wheel;
    private @Nullable Thread thread;

    /** When the thread will next look at the wheel; zero while it is awake. */
    private long wakeAt;

    private boolean sleepsLong;
    private boolean usedSinceLook;
    private boolean inFlight;
    private boolean closed;
    private int pendingTasks;
    private long cancelledTasks;

    Timers(Engine engine) {
        this.engine = engine;
    }

    /** Nanoseconds since the pool began; a delay of up to {@link Limits#FOREVER} can be added without overflow. */
    long now() {
        return System.nanoTime() - origin;
    }

    /** Sets a task's timer, or says why not. Throws what starting the thread threw. */
    synchronized @Nullable Reason addTask(Timer timer, long deadline, boolean evenWhileDraining) {
        if (!engine.lifecycle.accepts(evenWhileDraining)) {
            return Reason.SHUT_DOWN;
        }
        if (pendingTasks >= MAX_PENDING && !timer.isPeriodicInProgress()) {
            return Reason.LIMIT_REACHED;
        }
        addBell(timer, deadline);
        pendingTasks++;
        return null;
    }

    /** Throws what starting the thread threw. */
    synchronized void addBell(Alarm alarm, long deadline) {
        if (closed) {
            return;
        }
        if (thread == null) {
            wakeAt = 0;
            thread = engine.threads.startHelper("timer", engine.threads.isDaemon(), this::keepTime);
        }
        wheel().add(alarm, deadline);
        usedSinceLook = true;
        if (deadline < wakeAt) {
            wakeThread();
        }
    }

    boolean tryAdd(Alarm alarm, long deadline) {
        try {
            addBell(alarm, deadline);
            return true;
        } catch (OutOfMemoryError noThread) {
            return false;
        }
    }

    synchronized boolean remove(Alarm alarm) {
        if (!alarm.isPending() || !wheel().remove(alarm)) {
            return false;
        }
        if (alarm.isTask()) {
            pendingTasks--;
        }
        if (sleepsLong && wheel().size() == 0) {
            wakeThread();
        }
        return true;
    }

    /** Removes a timer that has no job, and counts it as cancelled. The caller holds this lock. */
    boolean removeAsCancelled(Timer timer) {
        boolean removed = remove(timer);
        if (removed) {
            cancelledTasks++;
        }
        return removed;
    }

    /** Removes a timer whose job will count its outcome. */
    boolean removeWithJob(Timer timer) {
        if (!remove(timer)) {
            return false;
        }
        engine.counters.acceptedUnqueued.increment();
        timer.leftWheelForGood();
        engine.lifecycle.advance();
        return true;
    }

    /** Removes a timer that has no job, because its work is being handed back. The caller holds this lock. */
    boolean removeAsHandedBack(Timer timer) {
        boolean removed = remove(timer);
        if (removed) {
            engine.counters.acceptedUnqueued.increment();
            engine.counters.count(Outcome.HANDED_BACK);
        }
        return removed;
    }

    /** The timers of tasks that are pending. The list is the caller's own. */
    synchronized List<Timer> pending() {
        List<Timer> timers = new ArrayList<>(pendingTasks);
        if (wheel != null) {
            wheel.forEach(entry -> {
                if (entry instanceof Timer timer) {
                    timers.add(timer);
                }
            });
        }
        return timers;
    }

    /** Like {@link #pending}, earliest first. */
    synchronized List<Timer> pendingInOrder() {
        List<Timer> timers = pending();
        timers.sort((a, b) -> Long.compare(a.deadline(), b.deadline()));
        return timers;
    }

    synchronized int pendingTasks() {
        return pendingTasks;
    }

    synchronized long cancelledTasks() {
        return cancelledTasks;
    }

    /** Whether a task's timer is pending, or is on its way to a queue. */
    synchronized boolean holdsTasks() {
        return pendingTasks > 0 || inFlight;
    }

    /** Whether a timer is due and not yet in a queue. */
    synchronized boolean isFiring() {
        return inFlight;
    }

    synchronized void close() {
        closed = true;
        wakeThread();
    }

    private TimerWheel wheel() {
        if (wheel == null) {
            wheel = new TimerWheel();
        }
        return wheel;
    }

    private void wakeThread() {
        wakeAt = 0;
        sleepsLong = false;
        LockSupport.unpark(thread);
    }

    private void keepTime() {
        while (true) {
            fireDue();
            boolean retry = !engine.expiries.ensureThread();
            long nanos = planSleep(retry);
            if (nanos < 0) {
                return;
            }
            Thread.interrupted();
            LockSupport.parkNanos(this, nanos);
        }
    }

    /** Moves whatever is due into the queues. */
    void fireDue() {
        List<Alarm> due = new ArrayList<>(FIRE_AT_ONCE); // Never grows with an alarm in hand.
        synchronized (firing) {
            do {
                due.clear();
                takeDue(due);
                for (int i = 0; i < due.size(); ) {
                    try {
                        due.get(i).fire();
                    } catch (OutOfMemoryError exhausted) {
                        Heap.awaitRoom();
                        continue;
                    } catch (Throwable failure) {
                        Log.write(Level.ERROR, engine.name, "could not fire a timer", failure);
                    }
                    i++;
                }
            } while (!due.isEmpty());
        }
        engine.lifecycle.advanceOnHelper();
    }

    private synchronized void takeDue(List<Alarm> due) {
        try {
            wheel().advance(now(), FIRE_AT_ONCE, entry -> {
                Alarm alarm = (Alarm) entry;
                pendingTasks -= alarm.isTask() ? 1 : 0;
                due.add(alarm);
            });
        } catch (OutOfMemoryError exhausted) {
            if (due.isEmpty()) {
                throw exhausted; // Otherwise those in hand are fired first.
            }
        } finally {
            inFlight = !due.isEmpty();
        }
    }

    /** How long the thread may sleep; negative if it is to end. */
    private synchronized long planSleep(boolean retrySoon) {
        boolean empty = wheel().size() == 0;
        if (closed || (empty && !usedSinceLook && !retrySoon)) {
            thread = null;
            return -1;
        }
        usedSinceLook = !empty;
        long now = now();
        wakeAt = wheel().nextAdvance();
        if (empty || retrySoon) {
            wakeAt = Math.min(wakeAt, now + LINGER_NANOS);
        }
        sleepsLong = wakeAt - now > LINGER_NANOS;
        return Math.max(0, wakeAt - now);
    }
}
