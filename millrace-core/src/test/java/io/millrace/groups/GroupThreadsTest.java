package io.millrace.groups;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.Sizing;
import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantees 24 and 25 at the default maximum: a group and the rest of the pool cannot use up each other's threads. */
class GroupThreadsTest {
    @RegisterExtension
    final Pools pools = new Pools();

    @Test
    void parentsInNoGroupLeaveAGroupItsThreads() {
        TaskPool pool = pools.create();
        int most = pool.config().maxThreads();
        TaskGroup db = pool.group("db", g -> g.limit(8));
        Gate gate = pools.gate();
        AtomicInteger begun = new AtomicInteger();
        db.pause();
        List<TaskFuture<?>> parents = Stream.<TaskFuture<?>>generate(() -> pool.submit(() -> {
                    begun.incrementAndGet();
                    db.submit(gate).join();
                }))
                .limit(most + 50)
                .toList();
        until("the parents fill the pool", () -> begun.get() >= most);

        db.resume();

        gate.awaitArrivals(8);
        assertThat(begun).hasValue(most);
        assertThat(gate.threads())
                .allMatch(thread -> Stream.of(thread.getStackTrace())
                        .noneMatch(frame -> frame.getMethodName().equals("join")));
        gate.open();
        parents.forEach(Waits::result);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHungGroupWithNoLimitLeavesOtherWorkItsThreads(boolean eager) {
        TaskPool pool = pools.create(b -> b.sizing(eager ? Sizing.eager() : Sizing.adaptive()));
        int most = pool.config().maxThreads();
        TaskGroup hung = pool.group("hung", g -> {});
        TaskGroup other = pool.group("other", g -> {});
        Gate gate = pools.gate();
        AtomicInteger calls = new AtomicInteger();
        for (int i = 0; i < most + 50; i++) {
            hung.execute(() -> {
                calls.incrementAndGet();
                while (!gate.isOpen()) {
                    LockSupport.parkNanos(50_000_000);
                }
            });
        }
        until("the group fills the pool", () -> calls.get() == most);

        assertThat(result(other.submit(() -> "ran"))).isEqualTo("ran");
        pools.occupy(pool, 10);

        stays(() -> assertThat(calls).hasValue(most));
    }

    @Test
    void aBusyGroupDoesNotDisableTheRescueOfOtherParents() {
        TaskPool pool = pools.create();
        TaskGroup busy = pool.group("busy", g -> g.limit(1));
        Gate gate = pools.gate();
        busy.execute(new Runnable() {
            @Override
            public void run() {
                LockSupport.parkNanos(200_000);
                if (!gate.isOpen()) {
                    busy.execute(this);
                }
            }
        });
        int depth = pool.config().maxThreads() + 20;

        assertThat(result(pool.submit(() -> nest(pool, depth)))).isEqualTo(depth);

        gate.open();
        Pools.awaitIdle(pool);
    }

    @Test
    void aHolderPassesAQueueThatIsFullOfTasksBehindOneThatNeedsItsPermit() {
        TaskPool pool = pools.create();
        TaskGroup db = pool.group("db", g -> g.limit(1));
        TaskGroup mail = pool.group("mail", g -> g.limit(1).queueCapacity(2).whenFull(Overflow.block()));

        result(db.submit(() -> {
            db.withKey("key").execute(() -> {});
            for (int i = 0; i < 20; i++) {
                mail.withKey("key").execute(() -> {});
            }
        }));
    }

    private static int nest(TaskPool pool, int depth) {
        return depth == 0 ? 0 : 1 + pool.submit(() -> nest(pool, depth - 1)).join();
    }
}
