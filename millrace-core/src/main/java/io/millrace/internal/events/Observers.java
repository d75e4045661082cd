package io.millrace.internal.events;

import io.millrace.PoolMonitor;
import io.millrace.PoolObserver;
import io.millrace.Priority;
import io.millrace.Resize;
import io.millrace.Subscription;
import io.millrace.TaskGroup;
import io.millrace.TaskInfo;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.TaskTiming;
import io.millrace.internal.support.Log;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A pool's {@link PoolObserver}s, and the samplers that are on while there are any. Nothing here throws. */
public final class Observers {
    private static @Nullable List<PoolMonitor> monitors;

    /** A sampler for each priority and one for timers, so that a flood of one does not thin out the others. */
    private final List<Sampler> samplers = List.of(new Sampler(), new Sampler(), new Sampler(), new Sampler());

    private final String poolName;
    private final FailureLog log;
    private final List<Entry> entries = new CopyOnWriteArrayList<>();
    private final Queue<Resize> pendingResizes = new ConcurrentLinkedQueue<>();
    private boolean closed;

    private final class Entry implements Subscription {
        final PoolObserver observer;

        Entry(PoolObserver observer) {
            this.observer = observer;
        }

        @Override
        public void close() {
            synchronized (Observers.this) {
                if (entries.remove(this) && entries.isEmpty()) {
                    resetSamplers();
                }
            }
        }
    }

    Observers(String poolName, FailureLog log) {
        this.poolName = poolName;
        this.log = log;
    }

    /** Shows the new pool to the monitors on the class path. */
    public void attachMonitors(TaskPool pool) {
        for (PoolMonitor monitor : monitors(poolName)) {
            try {
                monitor.attach(pool);
            } catch (RuntimeException | LinkageError failure) {
                Log.write(Level.WARNING, poolName, "a monitor could not attach", failure);
            }
        }
    }

    private static synchronized List<PoolMonitor> monitors(String poolName) {
        if (monitors == null) {
            List<PoolMonitor> found = new ArrayList<>();
            try {
                for (PoolMonitor monitor : ServiceLoader.load(PoolMonitor.class, PoolMonitor.class.getClassLoader())) {
                    found.add(monitor);
                }
            } catch (ServiceConfigurationError | LinkageError failure) {
                Log.write(Level.WARNING, poolName, "a monitor could not be loaded", failure);
            }
            monitors = List.copyOf(found);
        }
        return monitors;
    }

    public Subscription add(PoolObserver observer) {
        Entry entry = new Entry(observer);
        synchronized (this) {
            if (!closed) {
                entries.add(entry);
                resetSamplers();
                return entry;
            }
        }
        log.tell("an observer", observer, PoolObserver::onTerminated);
        return entry;
    }

    public Sampler samplerFor(Priority priority) {
        return samplers.get(priority.ordinal());
    }

    public @Nullable Timing drawForTimer() {
        return samplers.get(samplers.size() - 1).draw();
    }

    public void adjustSamplers(long elapsedNanos) {
        samplers.forEach(sampler -> sampler.adjust(elapsedNanos));
    }

    public synchronized void resetSamplers() {
        for (Sampler sampler : samplers) {
            sampler.reset(!entries.isEmpty());
        }
    }

    public void timingStarts() {
        tellAll(PoolObserver::onTimingStart);
    }

    void timed(TaskTiming timing) {
        tellAll(observer -> observer.onTiming(timing));
    }

    public boolean any() {
        return !entries.isEmpty();
    }

    public void refused(TaskInfo task, Reason reason) {
        tellAll(observer -> observer.onRefused(task, reason));
    }

    /** Called under the idle lock, so it only queues the event for {@link #tellResizes}. */
    public void resized(int from, int to, Resize.Reason reason) {
        if (!entries.isEmpty()) {
            pendingResizes.add(new ResizeLog.Entry(Instant.now(), from, to, reason));
        }
    }

    public boolean hasUntoldResizes() {
        return !pendingResizes.isEmpty();
    }

    /** Called by the watchdog, and by a worker as it ends. */
    public void tellResizes() {
        if (entries.isEmpty()) {
            if (hasUntoldResizes()) {
                pendingResizes.clear();
            }
            return;
        }
        // One thread at a time delivers, which keeps them in order, and ahead of the termination.
        synchronized (pendingResizes) {
            for (Resize next = pendingResizes.poll(); next != null; next = pendingResizes.poll()) {
                Resize resize = next;
                tellAll(observer -> observer.onResize(resize));
            }
        }
    }

    public void terminated() {
        tellResizes();
        synchronized (this) {
            closed = true;
        }
        if (any()) {
            tellAll(PoolObserver::onTerminated);
        }
        entries.clear();
        resetSamplers();
    }

    private void tellAll(Consumer<PoolObserver> event) {
        for (Entry entry : entries) {
            log.tell("an observer", entry.observer, event);
        }
    }

    public void groupDeclared(TaskGroup group) {
        tellAll(observer -> observer.onGroup(group));
    }
}
