package io.millrace.spring;

import io.millrace.ReportedException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A call that only gives its outcome to the pool, which may then run it again. Its runs never overlap. */
final class Attempt<T extends @Nullable Object> extends Call {
    private final AtomicReference<@Nullable T> result;
    private final boolean reported;

    /** @param reported whether someone else logs the last failure, so that the pool need only tell {@code onFailure} */
    Attempt(String name, TaskContext context, Callable<T> method, boolean reported) {
        this(name, context, method, reported, new AtomicReference<>());
    }

    private Attempt(
            String name,
            TaskContext context,
            Callable<T> method,
            boolean reported,
            AtomicReference<@Nullable T> result) {
        super(name, context::forOneRun, () -> {
            try {
                result.set(method.call());
                return null;
            } catch (Throwable thrown) {
                return thrown;
            }
        });
        this.result = result;
        this.reported = reported;
    }

    /** What the method threw, given the failure of the pool's future. */
    static Throwable thrown(Throwable failure) {
        Throwable inner =
                failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
        return inner instanceof ReportedException && inner.getCause() != null ? inner.getCause() : inner;
    }

    @Nullable
    T result() {
        return result.get();
    }

    @Override
    void showToPool(Throwable thrown) {
        Dispatcher.<RuntimeException>rethrow(reported ? new ReportedException(thrown) : thrown);
    }
}
