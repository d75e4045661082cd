package io.millrace.internal.time;

import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.admission.Admission;
import io.millrace.internal.admission.Placement;
import io.millrace.internal.admission.Refusals;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.gate.Keys;
import io.millrace.internal.support.Alarm;
import io.millrace.internal.support.Alarms;
import io.millrace.internal.support.Counters;
import io.millrace.internal.support.HeapRetry;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Log;
import io.millrace.internal.task.TaskStore;
import io.millrace.internal.task.UnstartedTasks;
import io.millrace.internal.timer.TimerWheel;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The pool's timer wheel, and the thread that keeps its time. Callers add and remove alarms themselves, under its
 * lock, so a cancelled timer is gone at once and the thread wakes only when something is due.
 *
 * <p>The thread exists only while there are alarms, and a moment longer, since it may be what keeps the JVM alive.
 */
public final class Timers implements Alarms, TaskStore {

    private static final long LINGER_NANOS = 100_000_000;
    private static final int FIRE_BATCH = 256;

    /** Linux lets a sleep run over by this much, its default timer slack, and nearly always does. */
    private static final long OVERSLEEP_NANOS = 50_000;

    /** Held while due alarms are out of the wheel but not yet in a queue. */
    private final Object firing = new Object();

    final Object lock = new Object();
    public final TimerShutdown shutdown;

    final PoolContext context;
    final Keys keys;
    final Refusals refusals;
    final Placement placement;
    final Admission admission;
    final CallbackExecutor callbacks;
    private final long origin = System.nanoTime();
    private @Nullable TimerWheel wheel;
    private @Nullable Thread thread;

    /** When the thread will next look at the wheel; zero while it is awake. */
    private long wakeAt;

    private boolean sleepsLong;
    private boolean usedSinceCheck;

    /** Whether the wheel has kept a removed entry since the thread last planned its sleep. Then more may follow. */
    private boolean removedLazily;

    private boolean inFlight;
    private boolean closed;
    private int pendingTasks;

    public Timers(
            PoolContext context,
            Keys keys,
            Refusals refusals,
            Placement placement,
            Admission admission,
            CallbackExecutor callbacks) {
        this.context = context;
        this.keys = keys;
        this.refusals = refusals;
        this.placement = placement;
        this.admission = admission;
        this.callbacks = callbacks;
        shutdown = new TimerShutdown(context, this);
    }

    @Override
    public long now() {
        return System.nanoTime() - origin;
    }

    @Override
    public void runCallback(Runnable action) {
        callbacks.execute(action);
    }

    /** Sets a task's timer, or says why not. Throws what starting the thread threw. */
    @Nullable
    Reason addTask(Timer timer, long deadline, boolean evenWhileDraining) {
        synchronized (lock) {
            if (!context.runState.accepts(evenWhileDraining)) {
                return Reason.SHUT_DOWN;
            }
            if (pendingTasks >= LiveSettings.MAX_TIMERS && !timer.isPeriodicInProgress()) {
                return Reason.LIMIT_REACHED;
            }
            add(timer, deadline);
            countPending(timer, 1);
            return null;
        }
    }

    @Override
    public void add(Alarm alarm, long deadline) {
        synchronized (lock) {
            if (closed || alarm.isPending()) {
                return;
            }
            if (thread == null) {
                wakeAt = 0;
                thread = context.threads.startHelper("timer", context.threads.isDaemon(), this::keepTime);
            }
            wheel().add(alarm, deadline);
            usedSinceCheck = true;
            if (deadline < wakeAt) {
                wakeThread();
            }
        }
    }

    @Override
    public boolean remove(Alarm alarm) {
        synchronized (lock) {
            if (!alarm.isPending() || !wheel().remove(alarm)) {
                return false;
            }
            countPending(alarm, -1);
            if (sleepsLong && wheel().size() == 0) {
                wakeThread();
            }
            return true;
        }
    }

    /** Removes a timer that is about to let go of its task. Its entry may stay for a moment. Needs the lock. */
    boolean removeCancelled(Timer timer) {
        if (!timer.isPending() || !wheel().removeLazily(timer)) {
            return false;
        }
        countPending(timer, -1);
        removedLazily |= wheel().holdsRemoved();
        if (sleepsLong && (removedLazily || wheel().size() == 0)) {
            wakeThread();
        }
        return true;
    }

    /** Removes a timer whose job will count its outcome. */
    boolean removeWithJob(Timer timer) {
        if (!remove(timer)) {
            return false;
        }
        timer.route.counters.acceptedUnqueued.increment();
        timer.leftWheelForGood();
        context.runState.advance();
        return true;
    }

    /** The timers of tasks that are pending. The list is the caller's own. */
    List<Timer> pending() {
        synchronized (lock) {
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
    }

    /** Like {@link #pending}, earliest first. */
    private List<Timer> pendingInOrder() {
        synchronized (lock) {
            List<Timer> timers = pending();
            timers.sort((a, b) -> Long.compare(a.deadline(), b.deadline()));
            return timers;
        }
    }

    private void countPending(Alarm alarm, int change) {
        if (alarm instanceof Timer timer) {
            pendingTasks += change;
            timer.route.counters.addPendingTimers(change);
        }
    }

    /** The timers that are pending, of those that the given counters count. */
    public int pendingTasks(Counters of) {
        synchronized (lock) {
            return of.pendingTimers();
        }
    }

    public long cancelledTasks(Counters of) {
        synchronized (lock) {
            return of.cancelledTimers();
        }
    }

    @Override
    public boolean holdsTasks() {
        synchronized (lock) {
            return pendingTasks > 0 || inFlight;
        }
    }

    /** At most so many of the pending timers, the soonest first. */
    public List<Timer> soonest(int limit) {
        Comparator<Timer> byDeadline = Comparator.comparingLong(Timer::deadline);
        PriorityQueue<Timer> latestFirst = new PriorityQueue<>(byDeadline.reversed());
        synchronized (lock) {
            if (wheel != null) {
                wheel.forEach(entry -> {
                    if (entry instanceof Timer timer
                            && (latestFirst.size() < limit
                                    || timer.deadline() < latestFirst.element().deadline())) {
                        latestFirst.add(timer);
                        if (latestFirst.size() > limit) {
                            latestFirst.remove();
                        }
                    }
                });
            }
            return latestFirst.stream().sorted(byDeadline).toList();
        }
    }

    @Override
    public void takeForStop(UnstartedTasks into) {
        synchronized (firing) {
            List<Timer> timers = pendingInOrder();
            into.expect(timers.size());
            for (Timer timer : timers) {
                Runnable work = into.handsBack() ? timer.handBackWithoutJob() : null;
                if (work != null) {
                    into.addHandedBack(work);
                } else {
                    into.withdraw(timer.pendingJob());
                }
            }
        }
    }

    /** Whether a timer is due and not yet in a queue. */
    public boolean isFiring() {
        synchronized (lock) {
            return inFlight;
        }
    }

    public void close() {
        synchronized (lock) {
            closed = true;
            wakeThread();
        }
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
            boolean retry = !callbacks.ensureThread();
            long nanos = planSleep(retry);
            if (nanos < 0) {
                return;
            }
            Thread.interrupted();
            LockSupport.parkNanos(this, Math.max(nanos - OVERSLEEP_NANOS, nanos / 2));
        }
    }

    /** Moves whatever is due into the queues. */
    void fireDue() {
        List<Alarm> due = new ArrayList<>(FIRE_BATCH); // Presized: growing could fail with an alarm out of the wheel.
        synchronized (firing) {
            do {
                due.clear();
                takeDue(due);
                for (int i = 0; i < due.size(); ) {
                    try {
                        due.get(i).fire();
                    } catch (OutOfMemoryError exhausted) {
                        HeapRetry.pause();
                        continue;
                    } catch (Throwable failure) {
                        Log.write(Level.ERROR, context.name, "could not fire a timer", failure);
                    }
                    i++;
                }
            } while (!due.isEmpty());
        }
        context.runState.advanceWithoutUserCode();
    }

    private void takeDue(List<Alarm> due) {
        synchronized (lock) {
            try {
                wheel().advance(now(), FIRE_BATCH, entry -> {
                    Alarm alarm = (Alarm) entry;
                    countPending(alarm, -1);
                    due.add(alarm);
                });
            } catch (OutOfMemoryError exhausted) {
                if (due.isEmpty()) {
                    throw exhausted; // Otherwise those already taken are fired first.
                }
            } finally {
                inFlight = !due.isEmpty();
            }
        }
    }

    /** How long the thread may sleep; negative if it is to end. */
    private long planSleep(boolean retrySoon) {
        synchronized (lock) {
            boolean empty = wheel().size() == 0;
            if (closed || (empty && !usedSinceCheck && !retrySoon)) {
                thread = null;
                return -1;
            }
            usedSinceCheck = !empty;
            long now = now();
            wakeAt = wheel().nextAdvance();
            if (empty || retrySoon || removedLazily) {
                wakeAt = Math.min(wakeAt, now + LINGER_NANOS);
            }
            removedLazily = false;
            sleepsLong = wakeAt - now > LINGER_NANOS;
            return Math.max(0, wakeAt - now);
        }
    }
}
