package io.millrace.internal.group;

import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Priority;
import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.internal.gate.Key;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The test's own thread takes a group's tasks, as a worker would. */
class TakingTasksTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private volatile boolean stackIsFull;

    /** All have one hash, so that sorting them calls {@code equals}. */
    private final class DeepTenant {
        @Override
        public boolean equals(Object other) {
            if (stackIsFull) {
                throw new StackOverflowError();
            }
            return this == other;
        }

        @Override
        public int hashCode() {
            return 1;
        }
    }

    @Test
    void aPermitIsGivenBackIfTheStackOverflowsBeforeItHasATask() {
        TaskPool pool = pools.create();
        Group group = result(pool.group("one", g -> g.limit(1)).submit(Permit::current)).group;
        Pools.awaitIdle(pool);
        GroupLevel level = group.queue.level(Priority.NORMAL);
        CountDownLatch ran = new CountDownLatch(2);

        synchronized (group.lock) {
            assertThat(group.queue.offerBare(level, ran::countDown, new Key(new DeepTenant())))
                    .isTrue();
            assertThat(group.queue.offerBare(level, ran::countDown, new Key(new DeepTenant())))
                    .isTrue();

            stackIsFull = true;
            assertThatThrownBy(() -> group.startNext(-1)).isInstanceOf(StackOverflowError.class);
            stackIsFull = false;

            assertThat(group.countPermits()).isZero();
        }
        group.wakeAll();
        await(ran);
    }

    @Test
    void aJobThatIsTakenTwiceUsesOneStartOfTheRate() {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskGroup mail = pool.group("mail", g -> g.rate(2, Duration.ofHours(1)));
        Gate busy = pools.occupy(pool, 1);
        GroupJob<?> job = (GroupJob<?>) mail.submit(() -> "first");
        Permit ofWorker = requireNonNull(job.group.startNext(-1));
        Permit ofJoiner = requireNonNull(job.group.outOfTurn.takeFromQueue(job, null));
        TaskFuture<String> second = mail.submit(() -> "second");
        TaskFuture<String> third = mail.submit(() -> "third");
        assertThat(job.group.startNext(-1)).isNull();

        ofJoiner.run(() -> job.run(null));
        ofWorker.run(() -> job.run(null));
        busy.open();

        assertThat(result(second)).isEqualTo("second");
        until("the rate is used up", job.group::waitsForRate);
        assertThat(third.cancel(false)).isTrue();
    }
}
