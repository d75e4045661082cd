package io.millrace.features;

import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.millrace.ContextPropagator;
import io.millrace.ListedTask;
import io.millrace.ListedTask.State;
import io.millrace.Overflow;
import io.millrace.TaskFailure;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A task from {@code execute} that has only a name or a context has no job, and must be none the worse for it. */
class NamedExecuteTest {
    private static final ThreadLocal<String> REQUEST = new ThreadLocal<>();

    @RegisterExtension
    final Pools pools = new Pools();

    private TaskPool oneThread() {
        return pools.create(b -> b.threads(1).propagate(ContextPropagator.of(REQUEST::get, REQUEST::set)));
    }

    @Test
    void itIsListedByItsNameWhichTheNextTaskDoesNotInherit() {
        TaskPool pool = oneThread();
        Gate first = pools.occupy(pool.withName("first"), 1);
        Gate second = pools.gate();
        pool.execute(second);
        pool.withName("third").execute(() -> {});

        assertThat(pool.listTasks(10))
                .extracting(ListedTask::taskName, ListedTask::state)
                .containsExactly(
                        tuple("first", State.RUNNING),
                        tuple(Gate.class.getName(), State.WAITING),
                        tuple("third", State.WAITING));
        first.open();
        second.awaitArrivals(1);
        assertThat(pool.listTasks(10))
                .extracting(ListedTask::taskName)
                .hasSize(2)
                .doesNotContain("first");
        second.open();
    }

    @Test
    void itsFailureCarriesItsName() {
        RuntimeException thrown = new IllegalStateException();
        oneThread().withName("refund").execute(() -> {
            throw thrown;
        });
        TaskFailure failure = pools.takeFailure();
        assertThat(failure.taskName()).isEqualTo("refund");
        assertThat(failure.cause()).isSameAs(thrown);
    }

    @Test
    void cancellingItEndsTheUsersFutureAndSparesOneThatIsHidden() {
        TaskPool pool = oneThread();
        pool.pause();
        FutureTask<Integer> visible = new FutureTask<>(() -> 1);
        pool.withName("visible").execute(visible);
        CompletableFuture<Integer> hidden = CompletableFuture.supplyAsync(() -> 2, pool.withName("hidden"));

        assertThat(pool.listTasks(10))
                .extracting(task -> pool.cancelTask(task.id()))
                .containsExactly(true, false);
        pool.resume();
        assertThat(visible).isCancelled();
        assertThat(result(hidden)).isEqualTo(2);
    }

    @Test
    void theUsersOwnObjectGoesToAHandlerAndIsHandedBack() {
        List<Runnable> overflowed = new ArrayList<>();
        TaskPool pool = oneThread();
        pool.reconfigure(b -> b.queueCapacity(1).whenFull(Overflow.handler((task, full) -> overflowed.add(task))));
        pools.occupy(pool, 1);
        Runnable queued = new FutureTask<>(() -> 1);
        Runnable extra = new FutureTask<>(() -> 2);
        pool.withName("queued").execute(queued);
        pool.withName("extra").execute(extra);

        assertThat(overflowed).containsExactly(extra);
        assertThat(pool.shutdownNow()).containsExactly(queued);
    }

    @Test
    void aPropagatorThatSkipsItIsReported() {
        TaskPool pool = pools.create(b -> b.propagate(task -> () -> {}));
        pool.execute(() -> {});
        assertThat(pools.takeFailure().cause()).hasMessageContaining("did not run the task");
        awaitIdle(pool);
        assertThat(pool.stats().failed()).isEqualTo(1);
    }
}
