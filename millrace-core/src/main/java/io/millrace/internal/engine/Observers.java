package io.millrace.internal.engine;

import io.millrace.PoolMonitor;
import io.millrace.PoolObserver;
import io.millrace.Priority;
import io.millrace.Resize;
import io.millrace.Subscription;
import io.millrace.TaskInfo;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.TaskTiming;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A pool's {@link PoolObserver}s, and the samplers that are on while there are any. Nothing here throws. */
final class Observers {
    private static @Nullable List<PoolMonitor> monitors;

    /** A sampler for each priority and one for timers, so that a flood of one does not thin out the others. */
    private final List<Sampler> samplers = List.of(new Sampler(), new Sampler(), new Sampler(), new Sampler());

    private final Engine engine;
    private final List<Entry> entries = new CopyOnWriteArrayList<>();
    private final Queue<Resize> untold = new ConcurrentLinkedQueue<>();
    private boolean closed;

    private final class Entry implements Subscription {
        final PoolObserver observer;

        /** One that throws for every task must not flood the log. */
        volatile boolean hasThrown;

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

    /** Works out the task's name only if asked, since refusals come in floods. */
    private record Refused(View view, @Nullable Object work) implements TaskInfo {
        @Override
        public String poolName() {
            return view.engine.name;
        }

        @Override
        public String taskName() {
            return view.nameOf(work);
        }

        @Override
        public Priority priority() {
            return view.backlog.priority;
        }
    }

    Observers(Engine engine) {
        this.engine = engine;
    }

    /** Shows the new pool to the monitors on the class path. */
    void attachMonitors() {
        for (PoolMonitor monitor : monitors(engine.name)) {
            try {
                monitor.attach(engine.pool);
            } catch (RuntimeException | LinkageError failure) {
                Log.write(Level.WARNING, engine.name, "a monitor could not attach", failure);
            }
        }
    }

    private static synchronized List<PoolMonitor> monitors(String poolName) {
        if (monitors == null) {
            List<PoolMonitor> found = new ArrayList<>();
            try {
                Iterator<PoolMonitor> providers = ServiceLoader.load(
                                PoolMonitor.class, PoolMonitor.class.getClassLoader())
                        .iterator();
                providers.forEachRemaining(found::add);
            } catch (ServiceConfigurationError | LinkageError failure) {
                Log.write(Level.WARNING, poolName, "a monitor could not be loaded", failure);
            }
            monitors = List.copyOf(found);
        }
        return monitors;
    }

    Subscription add(PoolObserver observer) {
        Entry entry = new Entry(observer);
        synchronized (this) {
            if (!closed) {
                entries.add(entry);
                resetSamplers();
                return entry;
            }
        }
        tell(entry, PoolObserver::onTerminated);
        return entry;
    }

    Sampler samplerFor(Priority priority) {
        return samplers.get(priority.ordinal());
    }

    @Nullable
    Timing drawForTimer(Timer timer) {
        Timing timing = samplers.get(samplers.size() - 1).draw();
        return timing == null ? null : timing.dueAgo(engine.timers.now() - timer.deadline());
    }

    void adjustSamplers(long elapsedNanos) {
        samplers.forEach(sampler -> sampler.adjust(elapsedNanos));
    }

    synchronized void resetSamplers() {
        for (Sampler sampler : samplers) {
            sampler.reset(!entries.isEmpty());
        }
    }

    void timed(TaskTiming timing) {
        tellAll(observer -> observer.onTiming(timing));
    }

    void refused(View view, Object entry, Reason reason) {
        if (!entries.isEmpty()) {
            TaskInfo task = new Refused(view, entry instanceof Job<?> job ? job.work : entry);
            tellAll(observer -> observer.onRefused(task, reason));
        }
    }

    /** Called under the idle lock, so it only takes a note for {@link #tellResizes}. */
    void resized(int from, int to, Resize.Reason reason) {
        if (!entries.isEmpty()) {
            untold.add(new ResizeLog.Entry(Instant.now(), from, to, reason));
        }
    }

    boolean hasUntoldResizes() {
        return !untold.isEmpty();
    }

    /** Called by the watchdog, and by a worker as it ends. */
    void tellResizes() {
        if (entries.isEmpty()) {
            untold.clear();
            return;
        }
        // One teller at a time keeps them in order, and ahead of the termination.
        synchronized (untold) {
            for (Resize next = nextUntold(); next != null; next = nextUntold()) {
                Resize resize = next;
                tellAll(observer -> observer.onResize(resize));
            }
        }
    }

    private @Nullable Resize nextUntold() {
        // Whoever retired the calling worker may still be taking the note.
        synchronized (engine.idle) {
            return untold.poll();
        }
    }

    void terminated() {
        tellResizes();
        synchronized (this) {
            closed = true;
        }
        tellAll(PoolObserver::onTerminated);
        entries.clear();
        resetSamplers();
    }

    private void tellAll(Consumer<PoolObserver> event) {
        for (Entry entry : entries) {
            tell(entry, event);
        }
    }

    private void tell(Entry entry, Consumer<PoolObserver> event) {
        try {
            event.accept(entry.observer);
        } catch (Throwable failure) {
            if (!entry.hasThrown) {
                entry.hasThrown = true;
                Log.write(Level.WARNING, engine.name, "an observer threw; it will not be logged again", failure);
            }
        }
    }
}
