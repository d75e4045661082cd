package io.millrace.features;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.BatchRejectedException;
import io.millrace.Overflow;
import io.millrace.TaskPool;
import io.millrace.testing.Pools;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Guarantees 1 and 2 for a task whose overflow handler throws. */
class HandlerRefusalTest {
    private static final List<Runnable> BATCH = List.of(() -> {}, () -> {}, () -> {});

    @RegisterExtension
    final Pools pools = new Pools();

    @Test
    void itCountsOnlyAsRejectedAndItsFutureIsCancelled() {
        List<Future<?>> seen = new ArrayList<>();
        TaskPool pool = pools.create(b -> b.queueCapacity(0).whenFull(Overflow.handler((task, full) -> {
            seen.add((Future<?>) task);
            throw new RejectedExecutionException();
        })));
        pool.pause();

        assertThatThrownBy(() -> pool.invokeAll(List.of(() -> 1))).isInstanceOf(RejectedExecutionException.class);
        assertThatThrownBy(() -> pool.submit(() -> 1).join()).isInstanceOf(RejectedExecutionException.class);
        assertThat(pool.stats().rejected()).isEqualTo(2);
        assertThat(pool.stats().accepted()).isZero();
        assertThat(seen).hasSize(2).allMatch(Future::isCancelled);
    }

    @Test
    void aRefusalInABatchSaysWhichTasksWereAccepted() {
        RuntimeException refusal = new RejectedExecutionException();
        TaskPool pool = withRoomForOne(refusal);

        assertThatThrownBy(() -> pool.executeAll(BATCH))
                .isInstanceOfSatisfying(BatchRejectedException.class, rest -> assertRestIsRejected(pool, rest))
                .hasRootCause(refusal);
    }

    @Test
    void anyOtherFailureInABatchIsThrownAsItIsAndCarriesTheRest() {
        RuntimeException broken = new IllegalStateException();
        TaskPool pool = withRoomForOne(broken);

        assertThatThrownBy(() -> pool.executeAll(BATCH)).isSameAs(broken);

        assertThat(broken.getSuppressed()).hasSize(1);
        assertRestIsRejected(pool, (BatchRejectedException) broken.getSuppressed()[0]);
        assertThat(broken.getSuppressed()[0]).hasNoCause();
    }

    private TaskPool withRoomForOne(RuntimeException thrown) {
        TaskPool pool = pools.create(b -> b.queueCapacity(1).whenFull(Overflow.handler((task, full) -> {
            throw thrown;
        })));
        pool.pause();
        return pool;
    }

    private static void assertRestIsRejected(TaskPool pool, BatchRejectedException rest) {
        assertThat(rest.acceptedCount()).isOne();
        assertThat(rest.rejected()).isEqualTo(BATCH.subList(1, 3));
        assertThat(pool.stats().rejected()).isEqualTo(2);
    }
}
