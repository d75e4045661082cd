package io.millrace.internal.pool;

import static java.util.Objects.requireNonNull;

import io.millrace.internal.events.Tasks;
import io.millrace.internal.join.OwnKeyWait;
import io.millrace.internal.support.Log;
import io.millrace.internal.support.RunState;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.task.RichJob;
import java.lang.System.Logger.Level;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The work of a {@code submitAsync}. Its job stays open after the call has returned, and keeps its key, its permit and its
 * run timeout until the stage completes. What would interrupt a running task cancels the stage.
 */
final class AsyncCall implements Callable<Object>, Tasks.Wrapper {
    private final Engine engine;
    private final Callable<? extends CompletionStage<?>> call;

    /** That of the latest attempt. */
    private volatile @Nullable CompletionStage<?> latestStage;

    AsyncCall(Engine engine, Callable<? extends CompletionStage<?>> call) {
        this.engine = engine;
        this.call = call;
    }

    @Override
    public Object call() throws Exception {
        CompletionStage<?> stage = requireNonNull(call.call(), "the task of submitAsync returned null, not a stage");
        if (stage instanceof PoolFuture<?> own) {
            OwnKeyWait.refuseIfHopeless(own);
        }
        latestStage = stage;
        return new Job.Remainder() {
            @Override
            protected Runnable keep(Job<?> job) {
                RichJob<?> rich = (RichJob<?>) job;
                rich.stayOpen(stage);
                return new Open(rich, stage, rich.keepKey(), rich.keepPermit(stage))::watch;
            }
        };
    }

    @Override
    public void interruptParts() {
        CompletionStage<?> stage = latestStage;
        try {
            if (stage != null) {
                stage.toCompletableFuture().cancel(true);
            }
        } catch (UnsupportedOperationException notCancellable) {
            // Like a task that ignores its interrupt, it is waited for.
        } catch (RuntimeException failure) {
            Log.write(Level.WARNING, engine.context.name, "could not cancel the stage of a task", failure);
        }
    }

    @Override
    public Object userTask() {
        return call;
    }

    @Override
    public Runnable handBack() {
        return Tasks.handBack(call, true);
    }

    /** A call that has returned, and whose stage is awaited. */
    final class Open {
        final RichJob<?> job;
        final long since = System.nanoTime();
        private final CompletionStage<?> stage;
        private final Runnable releaseKey;
        private final Runnable releasePermit;
        private final AtomicBoolean ended = new AtomicBoolean();

        private Open(RichJob<?> job, CompletionStage<?> stage, Runnable releaseKey, Runnable releasePermit) {
            this.job = job;
            this.stage = stage;
            this.releaseKey = releaseKey;
            this.releasePermit = releasePermit;
        }

        private void watch() {
            engine.openCalls.add(this);
            try {
                CompletionStage<?> unused = stage.handle(this::end);
            } catch (RuntimeException | Error broken) {
                end(null, broken);
            }
            // Both may have come too early to find the stage.
            if (engine.runState.isInterrupting()) {
                abandon();
            } else if (job.wasInterrupted() && !ended.get()) {
                job.interruptIfOutlived();
            }
        }

        /** For a pool that is stopped, which must not depend on a stage's being cancellable. */
        void abandon() {
            if (!ended.get()) {
                job.cancel(true);
                job.interruptIfOutlived();
                end(null, null);
            }
        }

        /** Returns false if the call had been ended before. */
        private boolean end(@Nullable Object value, @Nullable Throwable failure) {
            if (!ended.compareAndSet(false, true)) {
                return false;
            }
            RunState runState = engine.runState;
            runState.hold();
            try {
                if (failure != null && !job.isCancelled()) {
                    job.noteAsyncFailure();
                }
                releasePermit.run();
                job.endOpen(value, failure);
            } catch (RuntimeException | Error escaped) {
                Log.write(Level.ERROR, engine.context.name, "could not record the end of a task", escaped);
            } finally {
                releaseKey.run();
                engine.openCalls.remove(this);
                runState.release();
            }
            return true;
        }
    }
}
