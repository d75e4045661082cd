package io.millrace.internal.join;

import io.millrace.internal.gate.KeyQueue;
import io.millrace.internal.gate.KeyedJob;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.task.Stage;
import io.millrace.internal.task.TaskStack;
import io.millrace.internal.time.Timer;
import io.millrace.internal.worker.Worker;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a wait that could never end, because it needs a later task of a key that the waiter holds. That task may be
 * submitted only after the wait has begun, as an async stage's is. So the waiter observes every future that it needs,
 * and is woken when one of them comes to need another.
 */
public final class OwnKeyWait implements Consumer<PoolFuture<?>> {
    private final Thread waiter = Thread.currentThread();
    private final PoolFuture<?> awaited;
    private final KeyQueue held;
    private final Queue<PoolFuture<?>> unchecked = new ConcurrentLinkedQueue<>();
    private final Set<PoolFuture<?>> observed = newSet();

    private OwnKeyWait(PoolFuture<?> awaited, KeyQueue held) {
        this.awaited = awaited;
        this.held = held;
        unchecked.add(awaited);
    }

    /** Null unless the current thread holds a key. */
    static @Nullable OwnKeyWait ifPossible(PoolFuture<?> awaited) {
        Worker worker = Worker.current(awaited.origin.context);
        Job<?> holder = worker != null ? worker.keyedJob : TaskStack.keyedJobOfCurrentThread();
        KeyQueue held = holder instanceof KeyedJob<?> job ? job.keyQueue : null;
        return held == null ? null : new OwnKeyWait(awaited, held);
    }

    /** For a task that will keep its key until a future is done: throws if that future is known to need the key. */
    public static void refuseIfHopeless(PoolFuture<?> awaited) {
        OwnKeyWait wait = ifPossible(awaited);
        if (wait != null && wait.reachesOwnKey(wait.unchecked, newSet(), false)) {
            throw KeyQueue.ownKeyRefusal(awaited.origin.context);
        }
    }

    @Override
    public void accept(PoolFuture<?> needed) {
        unchecked.add(needed);
        LockSupport.unpark(waiter);
    }

    boolean hasNews() {
        return !unchecked.isEmpty();
    }

    /** Follows the dependencies that are new, and throws if the wait can now never end. */
    void check() {
        // What was once needed may no longer be, if a stage in between was completed early; hence the second pass.
        if (reachesOwnKey(unchecked, observed, true)) {
            Queue<PoolFuture<?>> all = new ArrayDeque<>();
            all.add(awaited);
            if (reachesOwnKey(all, newSet(), false)) {
                throw KeyQueue.ownKeyRefusal(awaited.origin.context);
            }
        }
    }

    void end() {
        observed.forEach(future -> future.waiters().stopObserving(this));
    }

    private boolean reachesOwnKey(Queue<PoolFuture<?>> open, Set<PoolFuture<?>> needed, boolean observe) {
        boolean reached = false;
        for (PoolFuture<?> future = open.poll(); future != null; future = open.poll()) {
            if (future.isDone()) {
                continue;
            }
            reached |= future instanceof KeyedJob<?> job && isBehindCurrentThread(job);
            if (needed.add(future)) {
                if (observe) {
                    future.waiters().observeDependencies(this);
                }
                if (future instanceof Stage<?> stage && stage.needsAllSources()) {
                    stage.forEachSource(open::add);
                }
            }
        }
        return reached || held.find(job -> job.isUnstarted() && job.isPartOfAny(needed)) != null;
    }

    private static boolean isBehindCurrentThread(KeyedJob<?> job) {
        KeyQueue key = job.timer instanceof Timer timer ? timer.pinnedKey : job.keyQueue;
        return key != null && job.isUnstarted() && key.isHeldByCurrentThread();
    }

    private static Set<PoolFuture<?>> newSet() {
        return Collections.newSetFromMap(new IdentityHashMap<>(4));
    }
}
