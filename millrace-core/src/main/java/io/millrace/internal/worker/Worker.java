package io.millrace.internal.worker;

import io.millrace.Resize;
import io.millrace.TaskFailure;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.queue.Handles;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.queue.WorkDeque;
import io.millrace.internal.support.Alerts;
import io.millrace.internal.support.HeapRetry;
import io.millrace.internal.support.Log;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.support.Overdraft;
import io.millrace.internal.support.Threads;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.KeyBatch;
import io.millrace.internal.task.Runner;
import java.lang.System.Logger.Level;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One worker: its loop, and the state through which other threads deal with it.
 *
 * <pre>
 * STARTING  -&gt; SEARCHING | RESERVED   its thread has started   (by the starter or itself, under the idle lock)
 * BUSY      -&gt; SEARCHING   it found nothing to do              (itself)
 * SEARCHING -&gt; TAKING      it saw work, and is taking it       (itself, by CAS)
 * TAKING    -&gt; BUSY | SEARCHING                                (itself)
 * SEARCHING -&gt; PARKED      it gave up                          (itself, by CAS under the idle lock)
 * PARKED    -&gt; SEARCHING   it is woken                         (under the idle lock)
 * SEARCHING | PARKED -&gt; RESERVED   it is about to get a task   (by CAS under the idle lock)
 * RESERVED  -&gt; BUSY        a task has been handed to it        (whoever reserved it)
 * PARKED    -&gt; RETIRED     it is to end                        (under the idle lock)
 * </pre>
 *
 * A worker that is SEARCHING or PARKED holds no task, and must change state to get one. So admission can reserve it,
 * and count it exactly as room for one task.
 */
public final class Worker extends Runner implements Runnable {
    static final int STARTING = 0;
    static final int BUSY = 1;
    static final int SEARCHING = 2;
    static final int TAKING = 3;
    public static final int PARKED = 4;
    static final int RESERVED = 5;
    public static final int RETIRED = 6;

    private static final int DEEP_NESTING = 48;
    private static final VarHandle STATE = Handles.field(MethodHandles.lookup(), "state", int.class);

    public final Scheduler scheduler;
    public final WorkDeque deque = WorkDeque.create(WorkDeque.CAPACITY);
    public final Prefetch batch;

    /** Its deque, and the lane that takes over when that is full. */
    public final Outbox outbox;

    public final Picker picker;
    public final StallClock stall = new StallClock(this);
    public final OtherPools otherPools = new OtherPools(this);
    public final WorkerWaits waits = new WorkerWaits();
    public final Overdraft overdraft = new Overdraft();

    final Resize.Reason startedFor;
    public final WorkSearch search;
    final LocalQueues.Ages ages = new LocalQueues.Ages();
    private final Alerts alerts;

    /** Allocated by the thread that starts the worker, since the heap may be full by the time the new one runs. */
    private final Runnable loop = this::loop;

    public volatile int state;

    /** The thread that runs the factory for this worker, while it does. */
    volatile @Nullable Thread starter = Thread.currentThread();

    /** The file in which the operating system shows this thread's state, if there is one. */
    public volatile @Nullable String statusPath;

    /** The state that follows STARTING. Guarded by the idle lock. */
    int firstState;

    /** When it last parked. Guarded by the idle lock. */
    long parkedAt;

    /** Whether it may be sleeping with no regard to its keep-alive. See {@link Retirement}. */
    volatile boolean needsReminder;

    /** Whether it is in a declared wait (managed blocking), and so is not active. Written under the idle lock. */
    public volatile boolean inDeclaredWait;

    /** Whether it works for a group that has threads of its own. That counts as a declared wait. Written under the idle lock. */
    volatile boolean outsideSizing;

    /** Whether its task has said that it waits for something outside the pool. It may not have been replaced. */
    public volatile boolean waitsOutside;

    /** The tasks of one key that it has taken to run in a row. */
    public volatile @Nullable KeyBatch keyBatch;

    /** The innermost task with a key that it is running. Other threads read it long after it was written. */
    public @Nullable Job<?> keyedJob;

    /** The outermost task that it is running, if that has a job. Other threads read it long after it was written. */
    public @Nullable Job<?> outermostJob;

    /** Whether {@link #interruptTask} has been called since its last task began. */
    private volatile boolean interruptSent;

    /** How many declared waits it is inside. Its own thread only. */
    int waitDepth;

    // Written before the store to state that ends RESERVED, and read after it.
    private @Nullable Object handOff;
    private @Nullable LevelQueue handOffSource;
    private int handOffDepth;
    private boolean handOffRescues;

    public Worker(Scheduler scheduler, Resize.Reason startedFor) {
        super(scheduler.context);
        this.scheduler = scheduler;
        alerts = context.runState.alerts;
        this.startedFor = startedFor;
        batch = new Prefetch(context, scheduler.queues.normal, scheduler.idle);
        outbox = new Outbox(scheduler.queues.outboxes, scheduler.queues.normal, new WeakReference<>(this), deque);
        picker = Picker.create(this, scheduler.queues);

        search = new WorkSearch(this);
    }

    /** The worker, of any pool, that the current thread is. */
    public static @Nullable Worker current() {
        return ofCurrentThread() instanceof Worker worker ? worker : null;
    }

    /** The worker of this pool that the current thread is. */
    public static @Nullable Worker current(PoolContext pool) {
        Worker worker = current();
        return worker != null && worker.context == pool ? worker : null;
    }

    boolean changeState(int from, int to) {
        return STATE.compareAndSet(this, from, to);
    }

    /** Its own thread only: queues a task in its deque. False if that is full, or the task must not go there. */
    public boolean push(Object entry, boolean fork) {
        Picker own = picker;
        Outbox box = outbox;
        if ((!fork && box.diverts(entry, own)) || !deque.push(entry)) {
            return false;
        }
        // A stop may have emptied this deque just before the push.
        if (alerts.has(Alerts.STOPPED) && deque.popIfNewest(entry)) {
            return false;
        }
        own.countPushed(1);
        own.noteSubmission();
        box.pushed();
        if (fork) {
            stack.wakeHelpers();
        }
        scheduler.idle.signal();
        return true;
    }

    @Override
    public void run() {
        attach();
        statusPath = Threads.statusPathOfCurrentThread();
        try {
            HeapRetry.retryOnOutOfMemory(loop);
        } finally {
            detach();
            context.observers.tellResizes();
            context.runState.advance();
        }
    }

    private void loop() {
        for (int round = 0; !workUntilRetired(); round++) {
            Spin.await(round);
        }
    }

    /** Returns false if it was cut short outside a task, as by an exhausted heap, and is to be called again. */
    private boolean workUntilRetired() {
        try {
            scheduler.idle.confirmStart(this);
            scheduler.wakeups.workerStarted();
            changeState(TAKING, SEARCHING);
            boolean working = start(search.resume());
            while (working) {
                working = runNext();
            }
            return true;
        } catch (Throwable failure) {
            Log.write(Level.ERROR, context.name, "a worker failed between tasks, and carries on", failure);
            return false;
        }
    }

    /** A method of its own, so that no frame refers to a finished task while the worker is parked. */
    private boolean runNext() {
        runPlain();
        Object entry = picker.next();
        return start(entry != null ? entry : search.begin());
    }

    private boolean start(@Nullable Object entry) {
        if (entry instanceof GroupedWork.Turn turn) {
            turn.run(this);
            return true;
        }
        return perform(entry);
    }

    /** The hottest loop has no rare case in it, so the JIT compiles it once, and not again for each that turns up. */
    private void runPlain() {
        do {
            // Cleared before the pick reads the alerts: an interrupt from shutdownNow is then either kept or seen
            // there.
            Thread.interrupted();
        } while (perform(picker.nextIfPlain()));
    }

    /** Runs a key's next task straight after the last. False if there is none, or other work comes first. */
    public boolean runNextOf(KeyBatch tasks) {
        Thread.interrupted();
        return picker.mayStayOnKey(false) && perform(tasks.take());
    }

    /** Runs a job or a bare Runnable as its current task. Returns false if there is none. */
    public boolean perform(@Nullable Object entry) {
        if (entry == null) {
            return false;
        }
        beginRun();
        try {
            if (entry instanceof Job<?> job) {
                outermostJob = job;
                job.run(this);
                outermostJob = null;
            } else {
                ((Runnable) entry).run();
                picker.countCompleted();
            }
        } catch (Throwable failure) {
            failed(entry, failure);
        }
        closeLeftOverWait();
        return true;
    }

    /** Call before each task that is not run on top of another. */
    public void beginRun() {
        awaitResume();
        if (interruptSent) {
            dropInterruptOfLastTask();
        }
    }

    /** For a task that was picked as a pause began, and may have been submitted after. */
    public void awaitResume() {
        if (alerts.has(Alerts.PAUSED)) {
            context.runState.awaitResume();
        }
    }

    /** For a task that it has run some other way than by {@link #perform}, and whose outcome is counted elsewhere. */
    public void endOtherRun() {
        picker.countOtherRun();
        closeLeftOverWait();
    }

    /** A task may have ended without closing a declared wait. */
    private void closeLeftOverWait() {
        if (waitDepth != 0) {
            waitDepth = 1;
            endBlocking();
        }
    }

    public boolean isOutsideSizing() {
        return outsideSizing;
    }

    /**
     * Reports what a bare Runnable threw. A job catches its task's failure itself, so from one this is the pool's own.
     */
    private void failed(Object entry, Throwable failure) {
        picker.countOtherRun();
        if (entry instanceof Job) {
            outermostJob = null;
            Log.write(Level.ERROR, context.name, "could not record the end of a task", failure);
            return;
        }
        context.counters.count(Outcome.FAILED);
        try {
            if (context.failures.recent.thrown.count()) {
                context.failures.recent.thrown.describe(Tasks.nameOf(entry), failure);
            }
            var task = new Tasks.Info(context.name, Tasks.nameOf(entry), picker.lastPriority(), Optional.empty());
            context.failures.report(task, TaskFailure.Kind.THROWN, failure);
        } catch (OutOfMemoryError exhausted) {
            Log.write(Level.ERROR, context.name, "a task failed, and there is no memory to report it", failure);
        }
    }

    /** Whether the stack is worth checking before another nested task. Shallow nesting is spared the cost. */
    public boolean isNestedDeeply() {
        return nesting >= DEEP_NESTING;
    }

    /** Runs a task on top of the one that is running, and keeps their interrupts apart. */
    public void runNested(Job<?> job) {
        stack.runNested(job);
    }

    /** Ends a reservation. With no entry, the worker just looks for work as if it had finished a task. */
    public void deliver(@Nullable Object entry, @Nullable LevelQueue source) {
        handOff = entry;
        handOffSource = source;
        state = BUSY;
        LockSupport.unpark(thread);
    }

    /** For whoever has reserved it: the {@link Picker#depth} of the task that it is about to get. */
    public void setHandOffDepth(int depth) {
        handOffDepth = depth;
    }

    /** Ends a reservation with the oldest task of an outbox. The worker then continues with other awaited outboxes. */
    public void deliverAsRescuer(Outbox source) {
        Object entry = null;
        try {
            handOffDepth = source.childDepth();
            entry = source.poll();
            handOffRescues = entry != null;
        } finally {
            deliver(entry, source.level);
        }
    }

    @Nullable
    Object takeHandOff() {
        Object entry = handOff;
        if (handOffSource != null) {
            picker.noteGiven(handOffSource.priority, handOffDepth, handOffRescues);
        }
        handOff = null;
        handOffSource = null;
        handOffDepth = 0;
        handOffRescues = false;
        return entry;
    }

    /** Whether tasks wait with this worker, which therefore must not end. */
    public boolean hasLocalTasks() {
        return !deque.isEmpty() || !batch.isEmpty();
    }

    public boolean holdsTask() {
        return state == BUSY;
    }

    /** Whether it has parked or retired. Its thread may still run a callback, but has no outbox meanwhile. */
    boolean isAtRest() {
        int now = state;
        return now == PARKED || now == RETIRED;
    }

    /** Whether its task is waiting, by its thread's state or by its own declaration. */
    boolean isWaiting() {
        Thread own = thread;
        return own != null && (own.getState() != Thread.State.RUNNABLE || taskDeclaresAWait()) && holdsTask();
    }

    /** Whether its task has said that it blocks. Being outside the sizing is not that. */
    public boolean taskDeclaresAWait() {
        return waitsOutside || (inDeclaredWait && !longLived && waitDepth > 0);
    }

    /** Whether its task has submitted others to this pool, and now waits for something other than room. */
    public boolean isWaitingParent() {
        return isWaiting() && waits.room() == null && picker.submittedInThisTask();
    }

    /** The worker, of any pool, that is running the job, if one is. */
    public static @Nullable Worker running(Job<?> job) {
        return job.runner() instanceof Worker worker ? worker : null;
    }

    /**
     * For any thread: interrupts the task that it began after finishing so many others, unless that has ended.
     *
     * <p>This writes {@code interruptSent} and then reads the count. The worker writes the count, takes its next task by
     * an atomic step, and then reads {@code interruptSent}. So an interrupt that comes too late is cleared in time.
     */
    public boolean interruptTask(long finished) {
        synchronized (stack) {
            interruptSent = true;
            VarHandle.fullFence();
            boolean stillRuns = holdsTask() && picker.finished() == finished;
            if (stillRuns) {
                stack.interruptOutermost();
            }
            return stillRuns;
        }
    }

    private void dropInterruptOfLastTask() {
        synchronized (stack) {
            interruptSent = false;
            Thread.interrupted();
            stack.interruptIfStopping();
        }
    }

    public void setKeyedJob(@Nullable Job<?> job) {
        keyedJob = job;
    }

    public void setKeyBatch(@Nullable KeyBatch tasks) {
        keyBatch = tasks;
    }

    @Override
    protected void countCompleted() {
        picker.countCompleted();
    }

    @Override
    protected void countOtherRun() {
        picker.countOtherRun();
    }

    @Override
    protected boolean hasQueuedChildren() {
        return !deque.isEmpty();
    }

    @Override
    public void beginBlocking() {
        scheduler.idle.waits.begin(this);
    }

    /** Begins a wait for something outside this pool. {@link #endBlocking} ends it. */
    public void beginOutsideWait() {
        scheduler.idle.waits.beginOutside(this);
    }

    @Override
    public void endBlocking() {
        scheduler.idle.waits.end(this);
    }
}
