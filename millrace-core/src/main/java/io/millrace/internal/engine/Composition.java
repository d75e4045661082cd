package io.millrace.internal.engine;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The function of a composed stage, which tells that stage what it now waits for. Either may come first. */
final class Composition<A, R> implements Function<A, CompletionStage<R>> {
    private final Function<? super A, ? extends CompletionStage<R>> function;
    private volatile @Nullable CompletionStage<R> inner;
    private volatile @Nullable CompletableFuture<R> outer;

    Composition(Function<? super A, ? extends CompletionStage<R>> function) {
        this.function = Objects.requireNonNull(function);
    }

    @Override
    public CompletionStage<R> apply(A input) {
        CompletionStage<R> result = function.apply(input);
        inner = result;
        CompletableFuture<R> stage = outer;
        if (stage != null) {
            CompletableFuture<R> unused = Stage.needsAlso(result, stage);
        }
        return result;
    }

    CompletableFuture<R> feeds(CompletableFuture<R> stage) {
        outer = stage;
        return Stage.needsAlso(inner, stage);
    }
}
