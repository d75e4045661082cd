package io.millrace.internal.group;

import static io.millrace.testing.Waits.result;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PermitLoansTest {
    @RegisterExtension
    final Pools pools = new Pools();

    /** Only a permit's end shows that its loan has helped. Unless that is seen, every later guess waits a second. */
    @Test
    void aBorrowerThatOutlivesItsLenderDoesNotPassItsPermitOn() {
        TaskGroup group = pools.create().group("one", g -> g.limit(1));
        CompletableFuture<TaskFuture<?>> child = new CompletableFuture<>();
        CompletableFuture<Permit> borrowed = new CompletableFuture<>();
        CompletableFuture<Boolean> mayEnd = new CompletableFuture<>();
        group.submit(() -> {
            child.complete(group.submit(() -> {
                borrowed.complete(requireNonNull(Permit.current()));
                return mayEnd.join();
            }));
            return child.join().get();
        });
        Permit borrower = result(borrowed);
        TaskFuture<Permit> next = group.submit(Permit::current);

        result(child).complete(null);
        Waits.until("the lender has ended", () -> borrower.group.countPermits() == 1);
        mayEnd.complete(true);

        assertThat(borrower.borrowed).isTrue();
        assertThat(result(next)).isNotSameAs(borrower);
    }
}
