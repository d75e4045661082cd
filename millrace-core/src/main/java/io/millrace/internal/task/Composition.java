package io.millrace.internal.task;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Links a {@code thenCompose} stage to the future that its function returns. The function may return before or after
 * the stage exists.
 */
final class Composition<R> {
    final StageRun run = new StageRun();

    private volatile @Nullable CompletionStage<R> inner;
    private volatile @Nullable CompletableFuture<R> outer;

    <A extends @Nullable Object> Function<A, CompletionStage<R>> function(
            Function<A, ? extends CompletionStage<R>> function) {
        return input -> waitFor(function.apply(input));
    }

    private CompletableFuture<R> waitFor(CompletionStage<R> given) {
        run.expectDelay();
        try {
            CompletableFuture<R> result = given instanceof PoolFuture<R> own ? own : given.toCompletableFuture();
            inner = PoolFuture.followed(result);
            CompletableFuture<R> stage = outer;
            if (stage != null) {
                CompletableFuture<R> unused = Stage.needsAlso(result, stage);
            }
            // If it is done by the time that CompletableFuture looks, that completes the stage on this very thread.
            if (result instanceof PoolFuture<R> own) {
                own.onCompletion((value, failure) -> run.expectCompletion());
            } else {
                CompletableFuture<?> unused = result.handle((value, failure) -> {
                    run.expectCompletion();
                    return true;
                });
            }
            return result;
        } catch (RuntimeException | Error unusable) {
            run.expectCompletion();
            throw unusable;
        }
    }

    CompletableFuture<R> feeds(CompletableFuture<R> stage) {
        outer = stage;
        return Stage.needsAlso(inner, stage);
    }
}
