package io.millrace.internal.pool;

import io.millrace.internal.task.Origin;
import io.millrace.internal.task.Stage;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** The open futures from {@code newFuture()}, held weakly, so that termination can cancel them. */
final class OpenFutures {
    private static final int FIRST_SWEEP = 64;

    private final Set<Stage<?>> open = Collections.newSetFromMap(new WeakHashMap<>());
    private int sweepAt = FIRST_SWEEP;
    private boolean closed;

    <T extends @Nullable Object> Stage<T> create(Origin origin) {
        Stage<T> future = Stage.open(origin);
        track(future);
        return future;
    }

    void track(Stage<?> future) {
        if (!add(future)) {
            future.cancel(false);
        }
    }

    private synchronized boolean add(Stage<?> future) {
        if (!closed) {
            // Sweeping as the set doubles costs less than a callback on every future.
            if (open.size() >= sweepAt) {
                open.removeIf(Stage::isDone);
                sweepAt = Math.max(FIRST_SWEEP, 2 * open.size());
            }
            open.add(future);
        }
        return !closed;
    }

    void cancelAll() {
        List<Stage<?>> left;
        synchronized (this) {
            closed = true;
            left = List.copyOf(open);
            open.clear();
        }
        for (Stage<?> future : left) {
            future.cancel(false);
        }
    }
}
