package io.millrace.internal.task;

import io.millrace.internal.events.PoolContext;
import io.millrace.internal.queue.Handles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** One of a pool's own threads, as the task that it runs sees it. */
public abstract class Runner {
    private static final VarHandle TASK_NAME = Handles.field(MethodHandles.lookup(), "taskName", String.class);
    private static final ThreadLocal<Runner> ON_USER_THREAD = new ThreadLocal<>();

    /**
     * Lets submitters skip the thread-local unless a user's thread factory is in use. Only a runner needs to see it
     * true, and each sets it itself.
     */
    private static boolean anyUserThread;

    public final PoolContext context;
    public final TaskStack stack = new TaskStack(this);

    public volatile @Nullable Thread thread;

    /** The name of the task that it is running, if the user gave one. */
    public volatile @Nullable String taskName;

    /** Whether that task is meant to run for long. Other threads read it long after it was written. */
    public boolean longLived;

    /** How many tasks it is running on top of another. Its own thread only. */
    public int nesting;

    protected Runner(PoolContext context) {
        this.context = context;
        setTaskName(null); // The first use of a VarHandle needs memory, and must not come with a task in hand.
    }

    /** The runner, of any pool, that the current thread is. */
    public static @Nullable Runner ofCurrentThread() {
        if (Thread.currentThread() instanceof WorkerThread own) {
            return own.runner;
        }
        return anyUserThread ? ON_USER_THREAD.get() : null;
    }

    /** Makes a thread for it, unless the user has given a factory. */
    public final Thread newThread(ThreadGroup group, Runnable body, String name) {
        return new WorkerThread(group, body, name, this);
    }

    /** For its own thread. Others read the name long after, so the write need not wait to be seen. */
    public final void setTaskName(@Nullable String name) {
        TASK_NAME.setOpaque(this, name);
    }

    /** Its thread calls this first. */
    protected final void attach() {
        Thread self = Thread.currentThread();
        if (!(self instanceof WorkerThread)) {
            anyUserThread = true;
            ON_USER_THREAD.set(this);
        }
        thread = self;
    }

    /** Its thread calls this last. */
    protected final void detach() {
        if (Thread.currentThread() instanceof WorkerThread own) {
            own.runner = null;
        } else {
            ON_USER_THREAD.remove();
        }
    }

    /** Counts a task that ran and returned. */
    protected abstract void countCompleted();

    /** Counts a run that ended in some other way, and whose outcome is counted elsewhere. */
    protected abstract void countOtherRun();

    /** Whether tasks that it has submitted wait in its own deque. */
    protected abstract boolean hasQueuedChildren();

    /** Says that its task will not use a core for a while, so that another thread may take its place. Calls nest. */
    public abstract void beginBlocking();

    public abstract void endBlocking();

    /** Lets a submitter find its worker without a thread-local. */
    private static final class WorkerThread extends Thread {
        /** Cleared when the worker ends, since users keep references to threads. */
        @Nullable
        Runner runner;

        WorkerThread(ThreadGroup group, Runnable body, String name, Runner runner) {
            super(group, body, name, 0, false);
            this.runner = runner;
        }

        @Override
        public void interrupt() {
            Runner own = runner;
            if (own == null || currentThread() == this) {
                super.interrupt();
            } else {
                own.stack.receiveInterrupt(super::interrupt);
            }
        }
    }
}
