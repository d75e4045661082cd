package io.millrace.internal.inspect;

import io.millrace.internal.evidence.Activity;
import io.millrace.internal.evidence.RunTracker;
import io.millrace.internal.evidence.ThreadFacts;
import io.millrace.internal.evidence.ThreadSource;
import io.millrace.internal.support.ManagedThreads;
import io.millrace.internal.support.RunState;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Asks the JVM about a pool's busy workers, for one diagnosis. States and locks are read without stopping any thread.
 * Stacks and the proof of a deadlock need a safepoint, so they are taken only when a rule has found something.
 *
 * <p>Where {@link ManagedThreads} knows nothing, the thread's own stack stands in. That cannot show who holds a lock.
 */
final class ThreadInspector implements ThreadSource {
    private final Map<Long, Seen> seen = new LinkedHashMap<>();
    private final List<ThreadFacts> workers;

    private record Seen(RunningTask task, Thread thread, long finished, ThreadFacts facts) {}

    ThreadInspector(Map<RunningTask, RunTracker.Run> runs, Map<RunningTask, Activity> activities, long now) {
        activities.forEach((task, activity) -> inspect(task, Objects.requireNonNull(runs.get(task)), activity, now));
        workers = seen.values().stream().map(Seen::facts).toList();
    }

    private ThreadInspector(List<ThreadInspector> parts) {
        parts.forEach(part -> seen.putAll(part.seen));
        workers = seen.values().stream().map(Seen::facts).toList();
    }

    /** One that knows the threads of all of these. */
    static ThreadInspector union(List<ThreadInspector> parts) {
        return new ThreadInspector(parts);
    }

    @SuppressWarnings("deprecation") // threadId() needs JDK 19.
    private void inspect(RunningTask running, RunTracker.Run run, Activity sampled, long now) {
        Thread thread = running.thread();
        if (thread == null || !thread.isAlive()) {
            return;
        }
        ThreadFacts.Task task = running.describe(run, now);
        ThreadFacts managed = task.virtual() ? null : ManagedThreads.facts(thread.getId(), sampled, task);
        ThreadFacts facts = managed != null ? managed : factsFromStack(thread, thread.getId(), sampled, task);
        String lock = facts.lock();
        // A worker that picked a task just as the pool paused waits there, and has not begun it.
        if (lock == null || !lock.startsWith(RunState.class.getName())) {
            seen.put(facts.id(), new Seen(running, thread, run.finished(), facts));
        }
    }

    private static ThreadFacts factsFromStack(Thread thread, long id, Activity sampled, ThreadFacts.Task task) {
        Thread.State state = thread.getState();
        Object blocker = LockSupport.getBlocker(thread);
        String lock = null;
        if (blocker != null) {
            lock = blocker.getClass().getName() + '@' + Integer.toHexString(System.identityHashCode(blocker));
        } else if (state == Thread.State.BLOCKED || state == Thread.State.WAITING) {
            lock = monitorOf(state, thread.getStackTrace());
        }
        Activity activity = state == Thread.State.RUNNABLE ? sampled : Activity.of(state, lock);
        return new ThreadFacts(id, thread.getName(), state, activity, lock, -1, null, task);
    }

    /** Names a monitor by the place where it is wanted. */
    private static @Nullable String monitorOf(Thread.State state, StackTraceElement[] stack) {
        boolean waits = stack.length > 0 && stack[0].getMethodName().startsWith("wait");
        if (state != Thread.State.BLOCKED && !waits) {
            return null;
        }
        return Arrays.stream(stack)
                .filter(frame -> !frame.getClassName().equals("java.lang.Object"))
                .findFirst()
                .map(frame -> frame.getClassName() + "'s monitor in " + frame.getMethodName())
                .orElse(null);
    }

    @Override
    public List<ThreadFacts> busyWorkers() {
        return workers;
    }

    @Override
    public @Nullable ThreadFacts thread(long id) {
        Seen worker = seen.get(id);
        return worker != null ? worker.facts() : ManagedThreads.facts(id, null, null);
    }

    @Override
    public boolean hasMovedOn(long id) {
        Seen earlier = seen.get(id);
        return earlier != null && earlier.task().finished() != earlier.finished();
    }

    @Override
    public Set<Long> deadlocked() {
        return ManagedThreads.deadlocked();
    }

    @Override
    public Map<Long, List<StackTraceElement>> stacks(List<Long> ids) {
        Map<Long, List<StackTraceElement>> stacks = ManagedThreads.stacks(ids);
        for (Long id : ids) {
            Seen worker = seen.get(id);
            if (worker != null) {
                List<StackTraceElement> whole = stacks.get(id);
                stacks.put(
                        id,
                        TaskFrames.cut(
                                whole != null ? whole : List.of(worker.thread().getStackTrace())));
            }
        }
        return stacks;
    }
}
