package io.millrace.features;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * When the caller of a loop runs some of it. It does so only if it comes within microseconds of a worker, so each test first
 * runs loops until the caller is seen to take part in them.
 */
class BriefLoopTest {
    private static final int SIZE = 20_000;
    private static final int LOOPS = 100;

    @RegisterExtension
    final Pools pools = new Pools();

    private final ThreadLocal<String> user = new ThreadLocal<>();
    private final int[] visits = new int[SIZE];
    private Thread caller;
    private TaskPool pool;
    private int loops;
    private volatile boolean callerWorked;

    /** What the one action of these tests does besides counting. */
    private IntConsumer body = index -> {};

    private final IntConsumer action = this::visit;

    @BeforeEach
    void runLoopsUntilTheCallerTakesPart() {
        assumeTrue(Pools.CORES > 1);
        caller = Thread.currentThread();
        pool = pools.create(b -> b.propagate(user));
        Waits.until("the caller takes part", () -> callerWorks(pool, TaskFuture::join));
    }

    @Test
    void eachIndexIsStillVisitedOnce() {
        assertThat(Arrays.stream(visits).distinct()).containsExactly(loops);
    }

    @Test
    void theCallersPartHasTheContextInWhichTheLoopBegan() {
        AtomicInteger asAnother = new AtomicInteger();
        body = index -> {
            if (index % 16 == 0 && !"alice".equals(user.get())) {
                asAnother.incrementAndGet();
            }
        };
        user.set("alice");
        boolean unused = callerWorks(pool, loop -> {
            user.set("bob");
            loop.join();
            user.set("alice");
        });

        assertThat(asAnother).hasValue(0);
    }

    @Test
    void notWhenTheSameLambdaHasBegunToBlock() {
        body = index -> LockSupport.parkNanos(1_000);
        callerWorked = false;
        pool.forEach(0, SIZE, action).join();

        assertThat(callerWorked).isFalse();
    }

    @Test
    void notInATimedWait() {
        assertThat(callerWorks(pool, Waits::result)).isFalse();
    }

    @Test
    void notUnderOrTimeout() {
        assertThat(callerWorks(pool, loop -> loop.orTimeout(1, TimeUnit.HOURS).join()))
                .isFalse();
    }

    @Test
    void notBeyondAMaximumThatTheUserSet() {
        assertThat(callerWorks(pools.create(b -> b.threads(4)), TaskFuture::join))
                .isFalse();
    }

    @Test
    void notOutsideItsGroup() {
        assertThat(callerWorks(pool.group("db", g -> g.limit(2)), TaskFuture::join))
                .isFalse();
    }

    private void visit(int index) {
        visits[index]++;
        if (!callerWorked && Thread.currentThread() == caller) {
            callerWorked = true;
        }
        body.accept(index);
    }

    private boolean callerWorks(Submitter on, Consumer<TaskFuture<Void>> wait) {
        callerWorked = false;
        for (int i = 0; i < LOOPS; i++) {
            wait.accept(on.forEach(0, SIZE, action));
            loops++;
        }
        return callerWorked;
    }
}
