package io.millrace.features;

import static io.millrace.testing.Waits.result;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Pools;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Every stage of a {@link TaskFuture} is one too, in its declared type and in fact. */
class StageTypeTest {
    @RegisterExtension
    final Pools pools = new Pools();

    @Test
    void everyStageMethodIsDeclaredToReturnATaskFuture() {
        assertThat(Stream.of(TaskFuture.class.getMethods())
                        .filter(method -> !method.isBridge() && !Modifier.isStatic(method.getModifiers()))
                        .filter(method -> method.getReturnType() == CompletableFuture.class)
                        .map(Method::getName))
                .containsExactly("toCompletableFuture");
    }

    @Test
    void anEitherStageWonByAPlainFutureStaysWithThePool() {
        TaskPool pool = pools.create();
        TaskFuture<Integer> open = pool.newFuture();

        TaskFuture<Integer> atOnce = open.applyToEither(completedFuture(1), value -> value + 1);
        TaskFuture<Integer> async = open.applyToEitherAsync(completedFuture(2), value -> value + 1);

        assertThat(atOnce.getNow(0)).isEqualTo(2);
        assertThat(result(async)).isEqualTo(3);
        String thread =
                result(atOnce.thenApplyAsync(value -> Thread.currentThread().getName()));
        assertThat(thread).startsWith(pool.config().name());
    }

    @Test
    void itCarriesThatFuturesFailure() {
        Exception broken = new IllegalStateException("broken");
        TaskFuture<?> stage = pools.create().newFuture().runAfterEither(failedFuture(broken), () -> {});

        assertThatThrownBy(stage::join)
                .isInstanceOf(CompletionException.class)
                .cause()
                .isSameAs(broken);
    }

    @Test
    void cancellingItKeepsItsFunctionFromStarting() {
        List<Runnable> elsewhere = new ArrayList<>();
        AtomicBoolean ran = new AtomicBoolean();
        TaskFuture<?> stage =
                pools.create().newFuture().runAfterEitherAsync(completedFuture(1), () -> ran.set(true), elsewhere::add);

        assertThat(stage.cancel(false)).isTrue();
        elsewhere.get(0).run();

        assertThat(ran).isFalse();
    }
}
