package io.millrace.features;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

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
}
