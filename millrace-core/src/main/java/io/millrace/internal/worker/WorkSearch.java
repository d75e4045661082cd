package io.millrace.internal.worker;

import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.queue.SpinCredit;
import io.millrace.internal.support.Alerts;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.task.KeyBatch;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * What one worker does between running out of work and finding more: it polls for a while, then parks. Only that worker
 * calls it.
 *
 * <p>It polls for as long as its {@link SpinCredit} allows, which under a trickle of work is seldom at all. One that
 * is woken soon after it parked, and finds nothing, polls for a full spin while another worker runs.
 */
public final class WorkSearch {
    private static final long POLL_NANOS = 400;
    private static final long GATHER_NANOS = 16_000;
    private static final long GATHER_POLL_NANOS = 2_000;
    private static final int SKIPS_AFTER_EMPTY_GATHER = 15;
    private static final int POLLS_PER_YIELD = 4;
    private static final long LATELY_NANOS = 200_000;
    private static final long CROWDED_NANOS = 1_000_000;
    private static final int FLOOD_TASKS = 1_024;
    private static final int SPIN_BACKOFF_FACTOR = 20;
    private static final long MAX_SPIN_BACKOFF_NANOS = 100_000_000;

    private final Worker worker;
    private final Scheduler scheduler;
    private final SpinCredit credit = new SpinCredit();
    private int gathersToSkip;
    private long finishedBefore;
    private boolean flooded;
    private boolean backingOff;
    private long noSpinBefore;

    WorkSearch(Worker worker) {
        this.worker = worker;
        this.scheduler = worker.scheduler;
    }

    /** For a worker that has just found nothing. Gives its next task, or null if it is to end. */
    @Nullable
    Object begin() {
        long finished = worker.picker.finished();
        flooded = credit.ran(finished - finishedBefore);
        // What came while it was off its CPU was a flood, to which the delay matters less than wake-ups would.
        backingOff &= finished - finishedBefore < FLOOD_TASKS || scheduler.queues.prioritiesInUse();
        finishedBefore = finished;
        scheduler.idle.beginSearch(worker);
        return search(false);
    }

    /** For a worker that has just been started. */
    @Nullable
    Object resume() {
        return search(true);
    }

    private @Nullable Object search(boolean woken) {
        Object entry = null;
        boolean pollAtOnce = woken;
        while (entry == null) {
            int state = worker.state;
            if (state == Worker.SEARCHING) {
                entry = poll(pollAtOnce);
                if (entry == null) {
                    scheduler.idle.park(worker);
                    pollAtOnce = true; // It has been woken by the time that it next polls, perhaps by itself.
                }
            } else if (state == Worker.PARKED) {
                sleep();
            } else if (state == Worker.RESERVED) {
                Thread.interrupted();
                LockSupport.park(this);
            } else if (state == Worker.BUSY) {
                entry = worker.takeHandOff();
                if (entry == null) {
                    scheduler.idle.beginSearch(worker);
                }
            } else {
                return null;
            }
        }
        if (scheduler.wakeups.isWatchdogAsleep()) {
            worker.waits.setOnPool(true); // It holds a task, and must not be counted as blocked.
            scheduler.wakeups.wakeWatchdog();
            worker.waits.setOnPool(false);
        }
        Thread.interrupted();
        if (scheduler.context.runState.isInterrupting()) {
            Thread.currentThread().interrupt();
        }
        return entry;
    }

    /**
     * For a worker that has caught up with a stream of keyed tasks, and has little else to do. If it stayed right
     * behind their submitter, each key's queue would be removed and created again for every task or two, at the
     * submitter's cost. So it waits about as long as a wake-up takes, counted as a searcher so that nobody is woken
     * instead. If no keyed task came meanwhile, it skips the next few pauses.
     *
     * @return whether it waited, and other work is now ready
     */
    public boolean letWorkGather() {
        RunQueues queues = scheduler.queues;
        Lane lane = queues.normal.lane;
        if (worker.hasLocalTasks() || lane.countSlots() >= KeyBatch.MOST || !mayGather()) {
            return false;
        }
        long held = lane.heldForTurn();
        scheduler.idle.beginGathering();
        try {
            // No yield: on crowded CPUs that would last a time slice, with nobody woken for new tasks.
            for (long left = GATHER_NANOS; left > 0 && !queues.high.looksReady(); left -= GATHER_POLL_NANOS) {
                Spin.pause(GATHER_POLL_NANOS);
            }
        } finally {
            scheduler.idle.endGathering();
        }
        gathersToSkip = lane.heldForTurn() == held ? SKIPS_AFTER_EMPTY_GATHER : 0;
        return queues.looksReady();
    }

    private boolean mayGather() {
        if (gathersToSkip > 0) {
            gathersToSkip--;
            return false;
        }
        return Spin.USEFUL && scheduler.idle.maySpin();
    }

    /** Polls until it has a task, the budget is spent, or someone has reserved the worker. */
    private @Nullable Object poll(boolean atOnce) {
        RunQueues queues = scheduler.queues;
        boolean maySpin = maySpin();
        long budget = maySpin ? credit.budget() : 0;
        if (budget == 0 && !atOnce) {
            credit.parksAfter(0); // It has just looked, and looks again as it parks.
            return null;
        }
        long spun = 0;
        boolean pause = !atOnce;
        int unpublished = 0;
        int polls = 0;
        while (worker.state == Worker.SEARCHING && !queues.alerts.has(Alerts.HALTED)) {
            if (pause && spun < budget) {
                // Polling without a pause would steal the producer's cache line after each of its tasks.
                Spin.pause(POLL_NANOS);
                spun += POLL_NANOS + (++polls % POLLS_PER_YIELD == 0 ? yieldCpu() : 0);
            }
            pause = true;
            if (queues.looksReady() && worker.changeState(Worker.SEARCHING, Worker.TAKING)) {
                Object entry = worker.picker.next();
                if (entry != null) {
                    scheduler.idle.endSearch(worker);
                    if (spun > 0) {
                        credit.foundWorkAfter(spun);
                    }
                    return entry;
                }
                worker.state = Worker.SEARCHING;
            }
            if (queues.alerts.has(Alerts.SURPLUS)) {
                break;
            }
            if (atOnce && maySpin && polls % POLLS_PER_YIELD == 0) {
                // It was woken for nothing. If it parked, a worker that feeds itself would wake it for each task.
                budget = isAnotherBusy() && parkedLately() ? SpinCredit.LONGEST_SPIN_NANOS : credit.budget();
            }
            if (spun >= budget) {
                if (!queues.hasWork()) {
                    break;
                }
                // A producer has claimed a slot but not filled it, and will not signal twice.
                Thread.interrupted();
                Spin.await(unpublished++);
            }
        }
        credit.parksAfter(spun);
        return null;
    }

    private boolean isAnotherBusy() {
        for (Worker other : scheduler.workers.all()) {
            if (other.holdsTask() && !other.isWaiting()) {
                return true;
            }
        }
        return false;
    }

    private boolean parkedLately() {
        return System.nanoTime() - worker.parkedAt < LATELY_NANOS;
    }

    private boolean maySpin() {
        backingOff = backingOff && System.nanoTime() - noSpinBefore < 0;
        return (Spin.USEFUL || flooded) && !backingOff && scheduler.idle.maySpin();
    }

    /**
     * Lets a thread that was woken onto this CPU run, such as the submitter of the next task. If the yield takes long,
     * the CPUs are oversubscribed. A descheduled searcher delays new tasks, since nobody else is woken for them, so the
     * worker backs off from spinning for a while. Returns how long it took.
     */
    private long yieldCpu() {
        long start = System.nanoTime();
        Thread.yield();
        long away = System.nanoTime() - start;
        if (away >= CROWDED_NANOS) {
            backingOff = true;
            noSpinBefore = start + Math.min(MAX_SPIN_BACKOFF_NANOS, SPIN_BACKOFF_FACTOR * away);
        }
        return away;
    }

    private void sleep() {
        worker.picker.tiny.forget();
        worker.batch.forget();
        for (boolean first = true; worker.state == Worker.PARKED; first = false) {
            Thread.interrupted();
            long nanos = Retirement.retireOrSleepFor(worker, first);
            if (nanos >= LiveSettings.FOREVER) {
                LockSupport.park(this);
            } else if (nanos > 0) {
                LockSupport.parkNanos(this, nanos);
            }
        }
    }
}
