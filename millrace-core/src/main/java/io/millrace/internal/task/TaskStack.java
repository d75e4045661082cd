package io.millrace.internal.task;

import io.millrace.internal.queue.Handles;
import io.millrace.internal.queue.WorkDeque;
import io.millrace.internal.support.WaitList;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that one thread is running, one on top of another: a joined fork, a piece of a loop, a rescue from
 * deadlock, or a task run by its caller. A thread has one interrupt status, and it belongs to the top task alone. An
 * interrupt for a task further down is kept in its {@link Frame} until that task is on top again.
 *
 * <p>A worker has a stack for life; any other thread has one only while it runs a task. Only that thread calls a
 * method, unless the method says otherwise.
 */
public final class TaskStack {
    private static final ThreadLocal<@Nullable TaskStack> OF_OTHER_THREAD = new ThreadLocal<>();

    final @Nullable Runner runner;

    /** Workers that have joined a fork which this one runs, and wait for it to fork again. */
    public final WaitList helpers = new WaitList();

    private final @Nullable Thread otherThread;
    /** Written under the lock. */
    private Frame[] frames = {new Frame(null)};

    private int depth;
    private boolean bottomFrameIsFree;
    private int users;

    /** The innermost job whose key the thread holds, of a pool of which it is not a worker. */
    private @Nullable Job<?> keyedJob;

    /** Whether a plain {@link Thread#interrupt} has come since the top task began. Set under the lock. */
    private volatile boolean interruptedFromOutside;

    /** Whether the interrupt being sent is a frame's own. Guarded by the lock. */
    private boolean sending;

    /**
     * One level of the stack, which its tasks use in turn. The thread writes {@code covered} and then reads {@code
     * signalled}, and an interrupter does the reverse, so the thread takes the lock only after an interrupt. Two fences
     * more would slow a fork by a third, so a plain job's own CASes serve as the fences between that write and that
     * read.
     */
    final class Frame {
        private static final VarHandle COVERED = Handles.field(MethodHandles.lookup(), "covered", boolean.class);

        private final @Nullable Frame below;
        /** Whether another task is running on top of this frame's. */
        private boolean covered;

        private volatile boolean signalled;

        /** Whether its task is another pool's, which this thread runs as the caller. Written under the lock. */
        private boolean runByCaller;

        /** Guarded by the stack's lock. */
        private boolean deferred;

        /** The scope of its task, if that has one. */
        @Nullable
        Scope scope;

        private Frame(@Nullable Frame below) {
            this.below = below;
        }

        private boolean isCovered() {
            return (boolean) COVERED.getVolatile(this);
        }

        private void setCovered(boolean value) {
            COVERED.setOpaque(this, value);
        }

        /** For a plain job that has returned, and will run no more of the user's code. A fence must follow. */
        void uncoverBelow() {
            if (below != null) {
                below.setCovered(false);
            }
        }

        @Nullable
        Runner runner() {
            return runner;
        }

        @Nullable
        Thread thread() {
            return runner != null ? runner.thread : otherThread;
        }

        /** For any thread, which must keep the task from leaving this frame meanwhile. */
        void interrupt() {
            synchronized (TaskStack.this) {
                signalled = true;
                Thread thread = thread();
                if (isCovered()) {
                    deferred = true;
                } else if (thread != null) {
                    sending = true;
                    try {
                        thread.interrupt();
                    } finally {
                        sending = false;
                    }
                }
            }
        }

        /** Once it is covered: waits for any interrupter to finish, and says whether an interrupt was deferred. */
        private boolean takeDeferred() {
            return signalled && clear();
        }

        /** Once it is uncovered: says whether an interrupt has come meanwhile, whether deferred or already cleared. */
        private boolean takeSignal() {
            if (!signalled) {
                return false;
            }
            clear();
            return true;
        }

        private boolean clear() {
            synchronized (TaskStack.this) {
                boolean kept = deferred;
                deferred = false;
                signalled = false;
                return kept;
            }
        }
    }

    TaskStack(@Nullable Runner runner) {
        this.runner = runner;
        this.otherThread = runner == null ? Thread.currentThread() : null;
    }

    /** The current thread's stack, which the caller must {@link #release}. */
    public static TaskStack acquire() {
        TaskStack stack = ofCurrentThread();
        if (stack == null) {
            stack = new TaskStack(null);
            OF_OTHER_THREAD.set(stack);
        }
        stack.users++;
        return stack;
    }

    private static @Nullable TaskStack ofCurrentThread() {
        Runner runner = Runner.ofCurrentThread();
        return runner != null ? runner.stack : OF_OTHER_THREAD.get();
    }

    public void release() {
        if (--users == 0 && runner == null) {
            OF_OTHER_THREAD.remove();
        }
    }

    /** Sets the {@link #keyedJob}, and returns the one before, which the caller must put back. */
    public @Nullable Job<?> swapKeyedJob(@Nullable Job<?> job) {
        Job<?> outer = keyedJob;
        keyedJob = job;
        return outer;
    }

    public static @Nullable Job<?> keyedJobOfCurrentThread() {
        TaskStack stack = ofCurrentThread();
        return stack == null ? null : stack.keyedJob;
    }

    public Frame top() {
        return frames[depth];
    }

    /** Runs a task of the worker's own pool on top of the one that it is running. */
    public void runNested(Job<?> job) {
        runNested(job, null);
    }

    /** Given the worker's deque, it also pops the job, which must be plain and the newest there. */
    @SuppressWarnings("NullAway") // Only a worker's stack is asked to.
    public void runNested(Job<?> job, @Nullable WorkDeque newestOf) {
        runner.nesting++;
        try {
            runOnTop(job, runner, newestOf);
        } finally {
            runner.nesting--;
        }
    }

    /** Runs a task on a thread that is not a worker of the task's pool. */
    static void runAsCaller(Job<?> job) {
        TaskStack stack = acquire();
        try {
            if (stack.bottomFrameIsFree) {
                stack.bottomFrameIsFree = false;
                job.runInFrame(stack.top());
            } else {
                stack.runOnTop(job, null, null);
            }
        } finally {
            stack.release();
        }
    }

    /** For a thread that has no task yet: the next that it runs as a caller is its own. */
    void offerBottomFrame() {
        bottomFrameIsFree = true;
    }

    private void runOnTop(Job<?> job, @Nullable Runner runner, @Nullable WorkDeque newestOf) {
        int below = depth;
        Frame outer = frames[below];
        if (below + 1 == frames.length || frames[below + 1].runByCaller != (runner == null)) {
            prepareFrame(below + 1, runner == null);
        }
        boolean interrupted = false;
        boolean fromOutside = false;
        try {
            outer.setCovered(true);
            boolean claimed = runner != null
                    && (newestOf != null ? newestOf.popWhileClaiming(job, runner) : job.isPlain() && job.claim(runner));
            if (!claimed) {
                VarHandle.fullFence();
            }
            interrupted = outer.takeDeferred();
            fromOutside = takeInterruptedFromOutside();
            interrupted |= Thread.interrupted();
            depth = below + 1;
            if (interrupted) {
                interruptIfStopping();
            }
            if (runner == null) {
                job.runInFrame(top());
            } else if (claimed) {
                job.runClaimed(runner, top());
            } else {
                job.run(runner);
            }
        } finally {
            depth = below;
            if (outer.covered) {
                outer.covered = false; // With no call, since the stack may have overflowed.
                VarHandle.fullFence();
            }
            interrupted |= Thread.interrupted() && mayBeMeantForThread();
            if (outer.takeSignal() || interrupted) {
                Thread.currentThread().interrupt();
            }
            if (fromOutside && interrupted) {
                interruptedFromOutside = true;
            }
        }
    }

    private synchronized void prepareFrame(int level, boolean runByCaller) {
        if (level == frames.length) {
            Frame[] more = Arrays.copyOf(frames, 2 * level);
            for (int i = level; i < more.length; i++) {
                more[i] = new Frame(more[i - 1]);
            }
            frames = more;
        }
        frames[level].runByCaller = runByCaller;
    }

    private boolean takeInterruptedFromOutside() {
        if (!interruptedFromOutside) {
            return false;
        }
        synchronized (this) {
            interruptedFromOutside = false;
            return true;
        }
    }

    /**
     * Whether an interrupt status left by a nested task may be from {@link Thread#interrupt}, as when a FutureTask
     * further down is cancelled, and so must be kept. On a thread that is not a worker it always may.
     */
    private boolean mayBeMeantForThread() {
        return runner == null || interruptedFromOutside;
    }

    /** Gives the top task the interrupt of a stop, after the status has been cleared for some other reason. */
    public void interruptIfStopping() {
        if (runner != null && runner.context.runState.isInterrupting() && !top().runByCaller) {
            Thread.currentThread().interrupt();
        }
    }

    /** For any thread, which must keep the next task from getting the interrupt. */
    public synchronized void interruptOutermost() {
        frames[0].interrupt();
    }

    /** For any thread: interrupts every task here that belongs to the worker's pool. */
    public synchronized void interruptForStop() {
        for (Frame frame : frames) {
            if (!frame.runByCaller) {
                frame.interrupt();
            }
            if (!frame.isCovered()) {
                return;
            }
        }
    }

    /** For any other thread that calls {@link Thread#interrupt} on this one. */
    synchronized void receiveInterrupt(Runnable deliver) {
        if (!sending) {
            interruptedFromOutside = true;
        }
        deliver.run();
    }

    /** Call after pushing a task on the worker's deque. */
    public void wakeHelpers() {
        helpers.wakeAll();
    }
}
