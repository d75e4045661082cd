package io.millrace.servers;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that one server has running. A server that stops interrupts its own pool's threads; on a borrowed pool it
 * must interrupt these tasks, and no others.
 */
final class InFlight {
    private final Set<Tracked> running = ConcurrentHashMap.newKeySet();
    private volatile boolean stopping;
    private volatile boolean interrupting;

    Runnable track(Runnable task) {
        return new Tracked(task);
    }

    void start() {
        stopping = false;
        interrupting = false;
    }

    /** Lets the tasks run for {@code patience}, then interrupts those left, and waits for them for {@code afterwards}. */
    void stop(Duration patience, Duration afterwards) {
        stopping = true;
        awaitOthers(patience);
        interrupting = true;
        running.forEach(Tracked::interrupt);
        awaitOthers(afterwards);
    }

    /** A handler may itself be what stops the server. */
    private synchronized void awaitOthers(Duration limit) {
        long deadline = System.nanoTime() + limit.toNanos();
        try {
            while (running.stream().anyMatch(Tracked::runsElsewhere) && deadline - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void wakeStopper() {
        notifyAll();
    }

    private final class Tracked implements Runnable {
        private final Runnable task;

        /** Cleared under this object's lock, so that no interrupt comes after the task has ended. */
        private volatile @Nullable Thread thread;

        Tracked(Runnable task) {
            this.task = task;
        }

        @Override
        public void run() {
            thread = Thread.currentThread();
            running.add(this);
            try {
                if (interrupting) {
                    // It was still queued at the stop. It has a connection to release, but must not settle down to
                    // wait.
                    Thread.currentThread().interrupt();
                }
                task.run();
            } finally {
                synchronized (this) {
                    thread = null;
                }
                running.remove(this);
                if (stopping) {
                    wakeStopper();
                }
            }
        }

        boolean runsElsewhere() {
            return !Thread.currentThread().equals(thread);
        }

        synchronized void interrupt() {
            Thread runner = thread;
            if (runner != null && runsElsewhere()) {
                runner.interrupt();
            }
        }
    }
}
