package io.millrace.internal.engine;

import io.millrace.internal.diagnosis.ThreadFacts;
import io.millrace.internal.diagnosis.ThreadSource;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Asks the JVM about a pool's busy workers, for one diagnosis. States and locks are read without stopping any thread.
 * Stacks and the proof of a deadlock need a safepoint, so they are taken only when a rule has found something.
 */
final class ThreadInspector implements ThreadSource {
    private final Map<Long, Seen> seen = new HashMap<>();
    private final List<ThreadFacts> workers = new ArrayList<>();

    private record Seen(Worker worker, Thread thread, long finished) {}

    ThreadInspector(Map<Worker, Examiner.Run> runs, long now) {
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
        ThreadInfo info = bean().getThreadInfo(thread.getId());
        ThreadFacts facts = info != null ? facts(info, task) : factsOfVirtualThread(thread, thread.getId(), task);
        String lock = facts.lock();
        // A worker that picked a task just as the pool paused waits there, and has not begun it.
        if (lock == null || !lock.startsWith(Lifecycle.class.getName())) {
            seen.put(facts.id(), new Seen(worker, thread, finished));
            workers.add(facts);
        }
    }

    private static ThreadFacts facts(ThreadInfo info, ThreadFacts.@Nullable Task task) {
        return new ThreadFacts(
                info.getThreadId(),
                info.getThreadName(),
                info.getThreadState(),
                info.isInNative(),
                info.getLockName(),
                info.getLockOwnerId(),
                info.getLockOwnerName(),
                task);
    }

    private static ThreadFacts factsOfVirtualThread(Thread thread, long id, ThreadFacts.Task task) {
        Object blocker = LockSupport.getBlocker(thread);
        String lock = blocker == null
                ? null
                : blocker.getClass().getName() + '@' + Integer.toHexString(System.identityHashCode(blocker));
        return new ThreadFacts(id, thread.getName(), thread.getState(), false, lock, -1, null, task);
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
        ThreadInfo info = id > 0 ? bean().getThreadInfo(id) : null;
        return info == null ? null : facts(info, null);
    }

    @Override
    public boolean hasMovedOn(long id) {
        Seen earlier = seen.get(id);
        return earlier != null && earlier.worker().picker.finished() != earlier.finished();
    }

    @Override
    public Set<Long> deadlocked() {
        long[] ids = bean().findDeadlockedThreads();
        return ids == null ? Set.of() : Arrays.stream(ids).boxed().collect(Collectors.toSet());
    }

    @Override
    public Map<Long, List<StackTraceElement>> stacks(List<Long> ids) {
        ThreadInfo[] infos =
                bean().getThreadInfo(ids.stream().mapToLong(Long::longValue).toArray(), Integer.MAX_VALUE);
        Map<Long, List<StackTraceElement>> stacks = new HashMap<>();
        for (int i = 0; i < infos.length; i++) {
            Seen worker = seen.get(ids.get(i));
            if (infos[i] != null) {
                stacks.put(ids.get(i), List.of(infos[i].getStackTrace()));
            } else if (worker != null) {
                stacks.put(ids.get(i), List.of(worker.thread().getStackTrace()));
            }
        }
        return stacks;
    }

    private static ThreadMXBean bean() {
        return ManagementFactory.getThreadMXBean();
    }
}
