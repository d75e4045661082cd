package io.millrace.internal.gate;

import io.millrace.internal.events.CapturedContext;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.KeyBatch;
import io.millrace.internal.task.Origin;
import io.millrace.internal.task.Owner;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.task.RichJob;
import io.millrace.internal.task.Runner;
import io.millrace.internal.task.TaskStack;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.Worker;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A job that runs only once the earlier tasks of its key have. Its links and flags are guarded by the key's lock. */
public class KeyedJob<T extends @Nullable Object> extends RichJob<T> {
    public final LevelQueue level;

    /** Volatile, since a canceller reads it without the lock, to find the lock. */
    public volatile @Nullable KeyQueue keyQueue;

    @Nullable
    KeyedJob<?> previousOfKey;

    @Nullable
    KeyedJob<?> nextOfKey;

    @Nullable
    KeyBatch keyBatch;

    boolean linked;
    /** Whether it waits for its turn, with a place in the capacity but no slot in a queue. */
    boolean held;

    /** How many calls of {@link #keepKey} are yet to be released. */
    volatile int keepers;

    /** Whether its run is over, so that the last keeper passes the key on. */
    boolean leftToKeepers;

    boolean runsWithoutWorker;

    /** Whether a worker submitted it. */
    boolean fromWorker;

    /** When it was first seen waiting, or zero. Only those who ask for ages read a clock. */
    long seenAt;

    public KeyedJob(
            Origin origin,
            LevelQueue level,
            Object work,
            boolean callable,
            boolean detached,
            @Nullable CapturedContext context) {
        super(origin, work, callable, detached, context);
        this.level = level;
    }

    @Override
    public boolean isHeld() {
        return held;
    }

    @Override
    public void onQueued() {
        super.onQueued();
        if (origin.options.scope != null) {
            origin.options.scope.notifyDependency(this);
        }
        for (Owner.Aggregate aggregate = origin.options.aggregate;
                aggregate != null && keyQueue != null;
                aggregate = aggregate.outer()) {
            if (aggregate.future() instanceof PoolFuture<?> future) {
                future.notifyDependency(this);
            }
        }
    }

    @Override
    public void run(@Nullable Runner runner) {
        KeyQueue key = keyQueue;
        if (key != null && !key.takeTurn(this)) {
            return;
        }
        if (key == null) {
            super.run(runner);
        } else if (!(runner instanceof Worker worker)) {
            runWithoutWorker(key);
        } else if (!expireIfLate()) {
            KeyTurn.take(worker, key, this);
        }
    }

    private void runWithoutWorker(KeyQueue key) {
        key.beginWithoutWorker(this);
        TaskStack stack = TaskStack.acquire();
        Job<?> outer = stack.swapKeyedJob(this);
        try {
            super.run(null);
        } finally {
            Job<?> unused = stack.swapKeyedJob(outer);
            stack.release();
        }
    }

    @Override
    protected void cleanUp(@Nullable Runner runner) {
        super.cleanUp(runner);
        KeyQueue key = keyQueue;
        if (key != null && !(runner instanceof Worker)) {
            key.leave(this, null); // A worker does so when its KeyTurn ends.
        }
    }

    @Override
    public @Nullable Job<?> nextToRun() {
        Job<?> self = super.nextToRun();
        KeyQueue key = keyQueue;
        return self == null || key == null ? self : key.nextToRun();
    }

    @Override
    public Runnable keepKey() {
        KeyQueue key = keyQueue;
        return key == null ? super.keepKey() : key.keep(this);
    }

    /** Behind a task that keeps the key after its run, it waits for that task's later attempts or stage. */
    @Override
    public void forEachSource(Consumer<PoolFuture<?>> action) {
        super.forEachSource(action);
        KeyQueue key = keyQueue;
        KeyedJob<?> keeper = key != null && isUnstarted() ? key.keeper() : null;
        if (keeper != null) {
            action.accept(keeper.currentAttempt());
        }
    }
}
