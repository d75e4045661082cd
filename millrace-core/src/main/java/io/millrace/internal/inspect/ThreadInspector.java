package io.millrace.internal.inspect;

import io.millrace.internal.diagnosis.ThreadFacts;
import io.millrace.internal.diagnosis.ThreadSource;
import io.millrace.internal.support.ManagedThreads;
import io.millrace.internal.support.RunState;
import io.millrace.internal.worker.Worker;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
    private final Map<Long, Seen> seen = new HashMap<>();
    private final List<ThreadFacts> workers = new ArrayList<>();

    private record Seen(Worker worker, Thread thread, long finished) {}

    ThreadInspector(Map<Worker, DiagnosisSampler.Run> runs, long now) {
        runs.forEach((worker, run) -> inspect(worker, run.finished(), now - run.since()));
    }

    /** Whether it waits for a monitor or one of the JDK's locks, and not for a latch, a condition or a future. */
    static boolean waitsAtLock(@Nullable Thread thread) {
        if (thread == null) {
            return false;
        }
        Object blocker = LockSupport.getBlocker(thread);
        return thread.getState() == Thread.State.BLOCKED
                || (blocker != null
                        && ThreadFacts.isLockClass(blocker.getClass().getName()));
    }

    @SuppressWarnings("deprecation") // threadId() needs JDK 19.
    private void inspect(Worker worker, long finished, long runningNanos) {
        Thread thread = worker.thread;
        if (thread == null) {
            return;
        }
        var task = new ThreadFacts.Task(worker.taskName, worker.longLived, runningNanos);
        ThreadFacts managed = ManagedThreads.facts(thread.getId(), task);
        ThreadFacts facts = managed != null ? managed : factsFromStack(thread, thread.getId(), task);
        String lock = facts.lock();
        // A worker that picked a task just as the pool paused waits there, and has not begun it.
        if (lock == null || !lock.startsWith(RunState.class.getName())) {
            seen.put(facts.id(), new Seen(worker, thread, finished));
            workers.add(facts);
        }
    }

    private static ThreadFacts factsFromStack(Thread thread, long id, ThreadFacts.Task task) {
        Thread.State state = thread.getState();
        Object blocker = LockSupport.getBlocker(thread);
        if (blocker != null) {
            String lock = blocker.getClass().getName() + '@' + Integer.toHexString(System.identityHashCode(blocker));
            return new ThreadFacts(id, thread.getName(), state, false, lock, -1, null, task);
        }
        StackTraceElement[] stack = thread.getStackTrace();
        boolean inNative = state == Thread.State.RUNNABLE && stack.length > 0 && stack[0].isNativeMethod();
        return new ThreadFacts(id, thread.getName(), state, inNative, monitorOf(state, stack), -1, null, task);
    }

    /** Names a monitor by the place where it is wanted. */
    private static @Nullable String monitorOf(Thread.State state, StackTraceElement[] stack) {
        boolean waits = stack.length > 0 && stack[0].getMethodName().startsWith("wait");
        if (state != Thread.State.BLOCKED && !(state == Thread.State.WAITING && waits)) {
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
        for (ThreadFacts worker : workers) {
            if (worker.id() == id) {
                return worker;
            }
        }
        return ManagedThreads.facts(id, null);
    }

    @Override
    public boolean hasMovedOn(long id) {
        Seen earlier = seen.get(id);
        return earlier != null && earlier.worker().picker.finished() != earlier.finished();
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
            if (worker != null && !stacks.containsKey(id)) {
                stacks.put(id, List.of(worker.thread().getStackTrace()));
            }
        }
        return stacks;
    }
}
