package io.millrace.features;

import static io.millrace.testing.Waits.result;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.BatchRejectedException;
import io.millrace.ContextPropagator;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A callback runs in the context of whoever added it, and never in another submitter's. */
class StageContextTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private final ThreadLocal<String> user = new ThreadLocal<>();
    private final Queue<String> seen = new ConcurrentLinkedQueue<>();

    private boolean look() {
        return seen.add(String.valueOf(user.get()));
    }

    static Stream<Method> everyWayToAddAStage() {
        return Arrays.stream(CompletionStage.class.getMethods()).filter(method -> method.getParameterCount() > 0);
    }

    private Object argument(Class<?> type, Method method) {
        if (type == Executor.class) {
            return (Executor) Runnable::run;
        }
        if (type == CompletionStage.class) {
            return method.getName().contains("Either")
                    ? new CompletableFuture<>()
                    : CompletableFuture.completedFuture(0);
        }
        return Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {type}, (proxy, called, args) -> {
            look();
            return CompletableFuture.completedFuture(0);
        });
    }

    @ParameterizedTest
    @MethodSource("everyWayToAddAStage")
    void aFutureThatAnotherUserCompletesRunsTheCallbackAsItsOwn(Method method) throws Exception {
        TaskFuture<String> shared = pools.create(b -> b.propagate(user)).newFuture();
        user.set("second");
        Object stage = method.invoke(
                shared,
                Arrays.stream(method.getParameterTypes())
                        .map(type -> argument(type, method))
                        .toArray());

        user.set("first");
        if (method.getName().startsWith("exceptionally")) {
            shared.completeExceptionally(new IllegalStateException());
            shared.handle((value, failure) -> null);
        } else {
            shared.complete("value");
        }

        result((Future<?>) stage);
        assertThat(seen).containsExactly("second");
        assertThat(user.get()).isEqualTo("first");
    }

    @Test
    void aCallbackAddedWithNoContextHasNone() {
        TaskPool pool = pools.create(b -> b.threads(1).propagate(user));
        Gate gate = pools.gate();
        CompletableFuture<TaskFuture<?>> fork = new CompletableFuture<>();
        user.set("first");
        pool.execute(() -> {
            TaskFuture<?> nested = pool.fork(gate);
            fork.complete(nested);
            nested.join();
        });
        user.remove();
        Future<?> callback = result(fork).thenRun(this::look);
        gate.open();
        result(callback);
        assertThat(seen).containsExactly("null");
    }

    @Test
    void plainDependentsOfAStageOrASupplierRunOutsideItsContext() {
        TaskPool pool = pools.create(b -> b.propagate(user));
        pool.pause();
        user.set("first");
        List<CompletableFuture<?>> shared = List.of(
                pool.submit(() -> 1).thenRunAsync(this::look), pool.newFuture().completeAsync(this::look));
        user.set("second");
        List<CompletableFuture<Void>> callbacks = shared.stream()
                .map(future -> CompletableFuture.allOf(future).thenRun(this::look))
                .toList();
        pool.resume();
        Pools.awaitIdle(pool);
        assertThat(callbacks).allMatch(CompletableFuture::isDone);
        assertThat(seen).containsExactlyInAnyOrder("first", "first", "null", "null");
    }

    @Test
    void theCallbackOfATimeLimitHasItsOwnContext() {
        TaskFuture<String> never = pools.create(b -> b.propagate(user)).newFuture();
        user.set("second");
        Future<Boolean> callback = never.handle((value, failure) -> look());
        user.set("first");
        never.orTimeout(1, MILLISECONDS);
        result(callback);
        assertThat(seen).containsExactly("second");
    }

    @Test
    void aPropagatorCanLeavePeriodicTasksOut() {
        ContextPropagator carry = ContextPropagator.of(user::get, user::set);
        TaskPool pool = pools.create(b -> b.propagate(new ContextPropagator() {
            @Override
            public Runnable wrap(Runnable task) {
                return carry.wrap(task);
            }

            @Override
            public Runnable wrapPeriodic(Runnable task) {
                return task;
            }
        }));
        user.set("first");
        CompletableFuture<Optional<String>> periodic = new CompletableFuture<>();
        pool.scheduleAtFixedRate(() -> periodic.complete(Optional.ofNullable(user.get())), 0, 1, MILLISECONDS);
        assertThat(result(periodic)).isEmpty();
        assertThat(result(pool.schedule(user::get, 1, MILLISECONDS))).isEqualTo("first");
    }

    @Test
    void aPropagatorThatThrowsInABatchIsNotAFullQueue() {
        RuntimeException noTenant = new RejectedExecutionException("no tenant");
        AtomicInteger calls = new AtomicInteger();
        TaskPool pool = pools.create(b -> b.propagate(task -> {
            if (calls.incrementAndGet() > 3) {
                throw noTenant;
            }
            return task;
        }));

        assertThat(catchThrowable(() -> pool.executeAll(Collections.nCopies(10, () -> {}))))
                .isSameAs(noTenant);

        BatchRejectedException rest = (BatchRejectedException) noTenant.getSuppressed()[0];
        assertThat(rest.reason()).isEqualTo(Reason.PROPAGATOR_FAILED);
        assertThat(rest.acceptedCount()).isEqualTo(3);
        assertThat(pool.stats().rejected()).isEqualTo(7);
        assertThat(pool.diagnose().toString()).contains("propagator").doesNotContain("queue full", "queueCapacity");
    }
}
