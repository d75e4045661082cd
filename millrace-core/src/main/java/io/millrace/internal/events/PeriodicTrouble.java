package io.millrace.internal.events;

import io.millrace.internal.evidence.FailedTask;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Sample;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What periodic tasks tell diagnosis: that one has died, or is behind its schedule. Any thread may call any method. */
public final class PeriodicTrouble {
    private static final int MAX_DEAD = 16;

    /** By the task's name, or else its class, so that the same task scheduled anew takes its entry away. */
    private final Map<String, PoolFacts.DeadSchedule> dead = new LinkedHashMap<>();

    private volatile boolean anyDead;
    private Sample.@Nullable Overrun overrun;

    /** Calls the exception's own methods. */
    public void died(String identity, String taskName, Throwable cause, long periodNanos) {
        FailedTask text = RecentFailures.textOf(taskName, cause);
        FailedTask failure =
                text != null ? text : new FailedTask(taskName, cause.getClass().getName(), null, null);
        synchronized (this) {
            dead.put(identity, new PoolFacts.DeadSchedule(failure, periodNanos, System.nanoTime()));
            if (dead.size() > MAX_DEAD) {
                dead.remove(dead.keySet().iterator().next());
            }
            anyDead = true;
        }
    }

    public void forget(String identity) {
        if (anyDead) {
            synchronized (this) {
                dead.remove(identity);
                anyDead = !dead.isEmpty();
            }
        }
    }

    public synchronized List<PoolFacts.DeadSchedule> deadSchedules() {
        return List.copyOf(dead.values());
    }

    public synchronized void fellBehind(String taskName, long periodNanos, long behindNanos) {
        if (overrun == null || behindNanos > overrun.behindNanos()) {
            overrun = new Sample.Overrun(taskName, periodNanos, behindNanos);
        }
    }

    /** The task that has been furthest behind since {@link #forgetOverrun}. */
    public synchronized Sample.@Nullable Overrun overrun() {
        return overrun;
    }

    public synchronized void forgetOverrun() {
        overrun = null;
    }
}
