package io.millrace.internal.task;

import static java.util.Objects.requireNonNull;

import io.millrace.internal.events.CapturedContext;
import io.millrace.internal.events.Hooks;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Wraps a stage's function. CompletableFuture may call it on any thread, in the middle of any task. So the context of
 * whoever added the stage goes around the function itself, and around nothing else.
 */
final class Callback {
    /** For a function that needs nothing around it. */
    static final Callback PLAIN = new Callback(null, null, null);

    private final @Nullable CapturedContext ofSource;
    private final @Nullable CapturedContext ofTarget;
    private final @Nullable StageRun run;

    private Callback(@Nullable CapturedContext ofSource, @Nullable CapturedContext ofTarget, @Nullable StageRun run) {
        this.ofSource = ofSource;
        this.ofTarget = ofTarget;
        this.run = run;
    }

    static Callback sync(Hooks source) {
        CapturedContext context = source.captureForCallback();
        return context == null ? PLAIN : new Callback(context, null, null);
    }

    /** The source's context is needed on any executor, since that may run the function on the completing thread. */
    static Callback async(Hooks source, @Nullable Hooks target, StageRun run) {
        return new Callback(
                source.captureForCallback(),
                target == null || target == source ? null : target.captureForCallback(),
                run);
    }

    <R extends @Nullable Object> R call(Supplier<R> function) {
        Supplier<R> inContext = within(ofSource, within(ofTarget, function));
        return run == null ? inContext.get() : run.call(inContext);
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // The context gives back the function's own result.
    private static <R extends @Nullable Object> Supplier<R> within(
            @Nullable CapturedContext context, Supplier<R> function) {
        return context == null ? function : () -> (R) context.call(function::get);
    }

    private void run(Runnable action) {
        boolean unused = call(() -> {
            action.run();
            return true;
        });
    }

    <A extends @Nullable Object, R extends @Nullable Object> Function<A, R> function(Function<A, R> fn) {
        requireNonNull(fn);
        return this == PLAIN ? fn : a -> call(() -> fn.apply(a));
    }

    <A extends @Nullable Object, B extends @Nullable Object, R extends @Nullable Object> BiFunction<A, B, R> biFunction(
            BiFunction<A, B, R> fn) {
        requireNonNull(fn);
        return this == PLAIN ? fn : (a, b) -> call(() -> fn.apply(a, b));
    }

    <A extends @Nullable Object> Consumer<A> consumer(Consumer<A> fn) {
        requireNonNull(fn);
        return this == PLAIN ? fn : a -> run(() -> fn.accept(a));
    }

    <A extends @Nullable Object, B extends @Nullable Object> BiConsumer<A, B> biConsumer(BiConsumer<A, B> fn) {
        requireNonNull(fn);
        return this == PLAIN ? fn : (a, b) -> run(() -> fn.accept(a, b));
    }

    Runnable runnable(Runnable fn) {
        requireNonNull(fn);
        return this == PLAIN ? fn : () -> run(fn);
    }
}
