package io.millrace.contract;

import static io.millrace.TaskRejectedException.Reason.NO_THREAD;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.PoolBuilder;
import io.millrace.Sizing;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Gate;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import javax.management.JMException;
import javax.management.ObjectName;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Guarantee 14: a thread that cannot be started loses no task, and the pool recovers by itself. */
@ParameterizedClass
@EnumSource(ThreadStartFailureTest.Fault.class)
class ThreadStartFailureTest extends ContractTest {
    enum Fault {
        FACTORY_THROWS,
        FACTORY_GIVES_NULL,
        START_THROWS,
        /** No system has the address space for this stack, so the JVM's own thread creation fails. */
        NO_NATIVE_THREAD
    }

    @Parameter
    Fault fault;

    private final RuntimeException cause = new IllegalStateException("no threads today");
    private volatile boolean broken;

    /** The JVM writes its warning straight to standard output, which the build reads as its own channel. */
    @BeforeAll
    static void silenceTheJvmsWarning() throws JMException {
        ManagementFactory.getPlatformMBeanServer()
                .invoke(
                        new ObjectName("com.sun.management:type=DiagnosticCommand"),
                        "vmLog",
                        new Object[] {new String[] {"what=os+thread=off"}},
                        new String[] {String[].class.getName()});
    }

    @AfterEach
    void repair() {
        broken = false;
    }

    private Thread newThread(Runnable worker) {
        if (!broken) {
            return new Thread(worker);
        }
        return switch (fault) {
            case FACTORY_THROWS -> throw cause;
            case FACTORY_GIVES_NULL -> null;
            case START_THROWS ->
                new Thread(worker) {
                    @Override
                    public synchronized void start() {
                        throw cause;
                    }
                };
            case NO_NATIVE_THREAD -> new Thread(null, worker, "too-large", 1L << 50);
        };
    }

    private TaskPool create(Consumer<PoolBuilder> settings) {
        return pools.create(settings.andThen(b -> b.threadFactory(this::newThread)));
    }

    private void assertNamesTheCause(TaskRejectedException refusal) {
        assertRefusal(NO_THREAD, refusal);
        switch (fault) {
            case FACTORY_THROWS, START_THROWS -> assertThat(refusal.getCause()).isSameAs(cause);
            case FACTORY_GIVES_NULL -> assertThat(refusal.getCause()).hasMessageContaining("null");
            case NO_NATIVE_THREAD -> assertThat(refusal.getCause()).isInstanceOf(OutOfMemoryError.class);
        }
    }

    @Test
    void aSubmissionIsRefusedWithTheCauseOrRunLater() {
        broken = true;
        TaskPool pool = create(b -> {});
        AtomicInteger ran = new AtomicInteger();
        int accepted = 0;
        for (int i = 0; i < 3; i++) {
            try {
                pool.execute(ran::incrementAndGet);
                accepted++;
            } catch (TaskRejectedException e) {
                assertNamesTheCause(e);
            }
        }
        until("the failure is counted", () -> pool.stats().threadStartFailures() > 0);
        assertThat(pool.stats().threadsStarted()).isZero();
        broken = false;
        awaitIdle(pool);
        assertThat(ran).hasValue(accepted);
        assertThat(pool.stats().rejected()).isEqualTo(3 - accepted);
        assertThat(result(pool.submit(() -> "recovered"))).isEqualTo("recovered");
    }

    @Test
    void withNoWorkerAtAllEveryWayInIsRefusedWithTheCause() {
        broken = true;
        TaskPool pool = create(b -> {});
        List<ThrowingCallable> ways = List.of(
                () -> pool.execute(MUST_NOT_RUN),
                () -> pool.submit(MUST_NOT_RUN),
                () -> pool.executeAll(List.of(MUST_NOT_RUN)),
                () -> pool.schedule(MUST_NOT_RUN, Duration.ZERO),
                () -> pool.group("db", g -> g.limit(1)).execute(MUST_NOT_RUN));

        ways.forEach(way -> assertRefused(NO_THREAD, way));
    }

    @Test
    void theMinimumIsLoggedAndReachedLater() {
        broken = true;
        TaskPool pool = create(b -> b.threads(3));
        assertThat(pool.stats().threadsStarted()).isZero();
        assertThat(pool.stats().threadStartFailures()).isPositive();
        assertThat(pools.logs()).isNotEmpty();
        broken = false;
        until("three have started", () -> pool.stats().threadsStarted() == 3);
        assertThat(pool.stats().threads()).isEqualTo(3);
    }

    @Test
    void growthThatFailedIsTriedAgain() {
        TaskPool pool = create(b -> b.threads(1, 3).sizing(Sizing.eager()));
        Gate gate = pools.occupy(pool, 1);
        broken = true;
        repeat(2, () -> pool.execute(gate));
        until("the failure is counted", () -> pool.stats().threadStartFailures() > 0);
        assertThat(pool.stats().peakThreads()).isEqualTo(1);
        broken = false;
        gate.awaitArrivals(3);
    }

    /** A paused pool that has accepted the task, has no worker, and can start none. */
    private TaskPool strand(Runnable task) {
        TaskPool pool = create(b -> b.keepAlive(Duration.ZERO));
        pool.pause();
        pool.execute(task);
        awaitThreads(pool, 0);
        broken = true;
        return pool;
    }

    @Test
    void acceptedWorkIsStillDrainedAfterShutdown() {
        CountDownLatch ran = new CountDownLatch(1);
        TaskPool pool = strand(ran::countDown);
        pool.shutdown();
        until("the failure is counted", () -> pool.stats().threadStartFailures() > 0);
        assertThat(pool.isTerminated()).isFalse();
        broken = false;
        await(ran);
    }

    @Test
    void aPoolThatCannotStartAThreadCanBeStopped() {
        TaskPool pool = strand(MUST_NOT_RUN);
        pool.resume();
        assertThat(pool.shutdownNow()).hasSize(1);
        awaitTermination(pool);
    }

    @Test
    void waitingNeverThrowsForLackOfAReplacement() {
        TaskPool pool = create(b -> b.threads(1, 4));
        broken = true;
        TaskFuture<Integer> outer = pool.submit(() -> pool.submit(() -> 1).get() + 1);
        until("the failure is counted", () -> pool.stats().threadStartFailures() > 0);
        broken = false;
        assertThat(result(outer)).isEqualTo(2);
    }
}
