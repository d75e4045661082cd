package io.millrace.internal.support;

import java.lang.System.Logger.Level;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A thread that runs an action of a new pool {@link #DELAY_NANOS} later, so that a pool which is soon closed starts no
 * helper of its own. Pools share it if they have the same thread group and want the same daemon flag. It ends when no
 * {@link Entry} is set, and until then keeps the JVM alive unless it is a daemon.
 *
 * <p>All entries have the same delay, so they are due in the order of their list. The class's lock guards everything,
 * and no other lock of a pool is taken under it. Every pool depends on this state, so it is changed with no allocation
 * and no call, and the class has no initializer that a full heap or stack could fail.
 */
public final class SharedTimer implements Runnable {
    public static final long DELAY_NANOS = 100_000_000;

    /** How long the JVM's exit may be delayed. */
    private static final long LONGEST_LINGER_NANOS = 20_000_000;

    private static final long LINGER_STEP_NANOS = 2_000_000;

    /** The timers whose threads have not decided to end. */
    private static @Nullable SharedTimer live;

    /** The first thread ends at once, for the sake of a short program. Each later one waits longer for the next pool. */
    private static long nextLinger;

    private static long nextDaemonLinger;

    private final ThreadGroup group;
    private final boolean daemon;
    private final long linger;
    private @Nullable SharedTimer older;
    private @Nullable Thread thread;
    private @Nullable Entry first;
    private @Nullable Entry last;
    private long emptiedAt;
    private long wakeAt;

    /** One action of one pool. Any thread may set it or close it. */
    @SuppressWarnings("LockOnNonEnclosingClassLiteral") // A lock object would need an initializer.
    public abstract static class Entry {
        private final Threads threads;
        private final boolean daemon;
        private @Nullable SharedTimer timer;
        private @Nullable Entry previous;
        private @Nullable Entry next;
        private long dueAt;
        private boolean closed;

        protected Entry(Threads threads, boolean daemon) {
            this.threads = threads;
            this.daemon = daemon;
        }

        /** Runs no user code and does not block. If it runs out of memory, the entry is set again. */
        protected abstract void fire();

        /** Does nothing if it is set or closed. Returns false if there was no thread, and none could be started. */
        public final boolean set() {
            synchronized (SharedTimer.class) {
                try {
                    if (timer == null && !closed) {
                        timerFor(threads, daemon).link(this, System.nanoTime());
                    }
                    return true;
                } catch (OutOfMemoryError noThread) {
                    return false;
                }
            }
        }

        /** It may still be firing, or about to, when this returns. */
        public final void close() {
            synchronized (SharedTimer.class) {
                closed = true;
                if (timer != null) {
                    timer.remove(this);
                }
            }
        }
    }

    private SharedTimer(ThreadGroup group, boolean daemon) {
        this.group = group;
        this.daemon = daemon;
        linger = daemon ? nextDaemonLinger : nextLinger;
        emptiedAt = System.nanoTime();
        wakeAt = emptiedAt;
    }

    @SuppressWarnings("ReferenceEquality") // A group's equals may be user code.
    private static SharedTimer timerFor(Threads threads, boolean daemon) {
        for (SharedTimer timer = live; timer != null; timer = timer.older) {
            if (timer.group == threads.group() && timer.daemon == daemon) {
                return timer;
            }
        }

        SharedTimer timer = new SharedTimer(threads.group(), daemon);
        long longer = Math.min(2 * timer.linger + LINGER_STEP_NANOS, daemon ? DELAY_NANOS : LONGEST_LINGER_NANOS);
        // If this throws and the thread runs all the same, it finds no entry and ends.
        timer.thread = threads.startShared(daemon ? "millrace-shared-daemon" : "millrace-shared", daemon, timer);
        timer.older = live;
        live = timer;
        if (daemon) {
            nextDaemonLinger = longer;
        } else {
            nextLinger = longer;
        }
        return timer;
    }

    /** The thread never sleeps for longer than the delay, and so need not be woken. */
    private void link(Entry entry, long now) {
        entry.timer = this;
        entry.dueAt = now + DELAY_NANOS;
        entry.previous = last;
        if (last == null) {
            first = entry;
        } else {
            last.next = entry;
        }
        last = entry;
    }

    private void unlink(Entry entry, long now) {
        if (entry.previous == null) {
            first = entry.next;
        } else {
            entry.previous.next = entry.next;
        }
        if (entry.next == null) {
            last = entry.previous;
        } else {
            entry.next.previous = entry.previous;
        }
        entry.timer = null;
        entry.previous = null;
        entry.next = null;
        if (first == null) {
            emptiedAt = now;
        }
    }

    private void remove(Entry entry) {
        long now = System.nanoTime();
        unlink(entry, now);
        if (first == null && wakeAt - now > linger) {
            wakeAt = now;
            LockSupport.unpark(thread);
        }
    }

    @Override
    public void run() {
        for (boolean goesOn = true; goesOn; ) {
            try {
                goesOn = fireOrSleep();
            } catch (OutOfMemoryError exhausted) {
                HeapRetry.pause(); // The first use of a class can need memory.
            }
        }
    }

    /** Returns false if the thread is to end. */
    private boolean fireOrSleep() {
        Entry due = null;
        long nanos = 0;
        synchronized (SharedTimer.class) {
            long now = System.nanoTime();
            long lingerLeft = emptiedAt + linger - now;
            if (first == null && lingerLeft <= 0) {
                unlist();
                return false;
            } else if (first == null) {
                nanos = lingerLeft;
            } else if (first.dueAt - now > 0) {
                // While pools come and go one at a time, it looks often enough that none has to wake it.
                nanos = lingerLeft > 0 ? Math.min(lingerLeft, first.dueAt - now) : first.dueAt - now;
            } else {
                due = first;
                unlink(due, now);
            }
            wakeAt = now + nanos;
        }

        if (due != null) {
            fire(due);
        } else {
            Thread.interrupted();
            LockSupport.parkNanos(this, nanos);
        }
        return true;
    }

    private static void fire(Entry entry) {
        try {
            entry.fire();
        } catch (OutOfMemoryError exhausted) {
            boolean unused = entry.set(); // It finds this thread.
        } catch (Throwable failure) {
            Log.write(Level.ERROR, entry.threads.poolName(), "could not start a helper", failure);
        }
    }

    private void unlist() {
        if (live == this) {
            live = older;
        }
        for (SharedTimer timer = live; timer != null; timer = timer.older) {
            if (timer.older == this) {
                timer.older = older;
            }
        }
    }
}
