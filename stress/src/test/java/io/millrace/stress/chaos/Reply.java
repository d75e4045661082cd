package io.millrace.stress.chaos;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** The stage of an asynchronous call. It comes at once or after a moment, and may not be cancellable. */
final class Reply<T> extends CompletableFuture<T> {
    private final boolean cancellable;
    private Runnable beforeEnd;

    private Reply(boolean cancellable, Runnable beforeEnd) {
        this.cancellable = cancellable;
        this.beforeEnd = beforeEnd;
    }

    /** {@code beforeEnd} runs once, before anyone can see the stage complete. */
    static <T> Reply<T> of(T value, Throwable failure, Dice dice, Runnable beforeEnd) {
        Reply<T> reply = new Reply<>(!dice.oneIn(4), beforeEnd);
        Executor when = dice.oneIn(4)
                ? Runnable::run
                : delayedExecutor(dice.moment().toNanos() / 4, TimeUnit.NANOSECONDS, Runnable::run);
        when.execute(() -> {
            reply.end();
            boolean unused = failure == null ? reply.complete(value) : reply.completeExceptionally(failure);
        });
        return reply;
    }

    private synchronized void end() {
        beforeEnd.run();
        beforeEnd = () -> {};
    }

    @Override
    public boolean cancel(boolean interrupt) {
        if (cancellable) {
            end();
        }
        return cancellable && super.cancel(interrupt);
    }
}
