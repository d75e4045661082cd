package io.millrace.internal.engine;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a wait that could never end, because it needs a later task of a key that the waiter holds. That task may be
 * submitted only after the wait has begun, as an async stage's is, so the waiter asks again and again.
 */
final class OwnKeyWait {
    private OwnKeyWait() {}

    /** Whether the current thread may hold a key of this pool: as its worker, or as a caller that runs its own task. */
    static boolean isPossible(Engine engine, @Nullable Worker ownWorker) {
        return ownWorker != null
                ? ownWorker.heldKey != null
                : !engine.keys.isEmpty() && engine.lifecycle.waitsForCurrentThread();
    }

    static void refuse(PoolFuture<?> awaited, @Nullable Worker ownWorker) {
        Set<PoolFuture<?>> needed = Collections.newSetFromMap(new IdentityHashMap<>(4));
        ArrayDeque<PoolFuture<?>> open = new ArrayDeque<>(4);
        boolean hopeless = false;
        for (PoolFuture<?> future = awaited; future != null && !hopeless; future = open.poll()) {
            if (future.isDone() || !needed.add(future)) {
                continue;
            }
            hopeless = future instanceof RichJob<?> job && isBehindCurrentThread(job);
            if (future instanceof Stage<?> stage && stage.needsAllSources()) {
                stage.forEachSource(open::push);
            }
        }
        KeyQueue held = ownWorker == null ? null : ownWorker.heldKey;
        if (hopeless || (held != null && held.find(job -> job.isUnstarted() && job.isPartOfAny(needed)) != null)) {
            throw new IllegalStateException("A task of pool " + Log.quote(awaited.view.engine.name)
                    + " waits for a later task of its own key, which cannot start until this one ends");
        }
    }

    private static boolean isBehindCurrentThread(RichJob<?> job) {
        Timer timer = job.timer;
        KeyQueue key = timer != null ? timer.pinnedKey : job.keyQueue;
        return key != null && job.isUnstarted() && key.isHeldByCurrentThread();
    }
}
