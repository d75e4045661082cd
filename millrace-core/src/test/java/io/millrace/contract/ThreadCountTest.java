package io.millrace.contract;

import static io.millrace.Priority.LOW;
import static io.millrace.testing.Pools.CORES;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Blocking;
import io.millrace.Overflow;
import io.millrace.Resize;
import io.millrace.Sizing;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 12: when workers start and end. {@link ChildJvmTest} holds what it says of the JVM's exit. */
class ThreadCountTest extends ContractTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 5})
    void buildStartsTheMinimum(int min) {
        AtomicInteger made = new AtomicInteger();
        TaskPool pool = pools.create(b -> b.threads(min, 8).threadFactory(worker -> {
            made.incrementAndGet();
            return new Thread(worker);
        }));
        assertThat(made).hasValue(min);
        assertThat(pool.stats().threads()).isEqualTo(min);
        assertThat(pool.stats().idleThreads()).isEqualTo(min);
    }

    @ParameterizedTest
    @MethodSource(Config.SIZINGS)
    void oneWorkerACoreStartsOnDemand(Sizing sizing) {
        TaskPool pool = pools.create(b -> b.sizing(sizing));
        pools.occupy(pool, CORES);
        assertThat(pool.stats().threads()).isEqualTo(CORES);
        assertThat(resizeReasons(pool)).containsOnly(Resize.Reason.DEMAND);
    }

    @ParameterizedTest
    @MethodSource(Config.SIZINGS)
    void theMaximumIsNeverPassed(Sizing sizing) {
        TaskPool pool = pools.create(b -> b.threads(0, 3).queueCapacity(4).sizing(sizing));
        Set<Thread> workers = ConcurrentHashMap.newKeySet();
        pools.race(
                3,
                lane -> repeat(
                        20,
                        () -> pool.withPriority(priority(lane)).execute(() -> {
                            workers.add(Thread.currentThread());
                            Blocking declared = pool.blocking();
                            sleeping(1).run();
                            declared.close();
                        })));
        awaitIdle(pool);
        assertThat(workers).hasSizeLessThanOrEqualTo(3);
        assertThat(pool.stats().peakThreads()).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void workersAboveTheMinimumEndAfterTheKeepAliveAndNotBefore(int min) {
        Duration keepAlive = Duration.ofMillis(40);
        TaskPool pool =
                pools.create(b -> b.threads(min, 5).sizing(Sizing.eager()).keepAlive(keepAlive));
        Gate gate = pools.occupy(pool, 5);
        long start = System.nanoTime();
        gate.open();
        until("a worker ends", () -> pool.stats().threads() < 5);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(keepAlive);
        until(
                "the threads are gone",
                () -> gate.threads().stream().filter(Thread::isAlive).count() == min);
        stays(
                keepAlive.multipliedBy(2),
                () -> assertThat(pool.stats().threads()).isEqualTo(min));
        assertThat(pool.stats().threadsStarted()).isEqualTo(5);
        awaitResize(pool, Resize.Reason.KEEP_ALIVE);
        pools.occupy(pool, 5);
    }

    @ParameterizedTest
    @MethodSource(Config.SIZINGS)
    void theyEndUnderATrickleOfWorkToo(Sizing sizing) {
        TaskPool pool = pools.create(b -> b.threads(0, 8)
                .queueCapacity(0)
                .whenFull(Overflow.reject())
                .sizing(sizing)
                .keepAlive(Duration.ofMillis(100)));
        pools.occupy(pool, 8).open();
        awaitIdle(pool);
        until("the trickle keeps at most two workers", () -> {
            result(pool.submit(NOTHING));
            return pool.stats().threads() <= 2;
        });
    }

    /** A long keep-alive cannot be waited for, so this looks for the time limit that will end it. */
    @Test
    void idleWorkersSleepNoLongerThanALongKeepAlive() {
        TaskPool pool = pools.create(b -> b.threads(0, 4).sizing(Sizing.eager()));
        Callable<Long> timedSleepers = () -> Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> Pools.owns(pool, thread) && thread.getName().contains("-worker-"))
                .filter(thread -> thread.getState() == Thread.State.TIMED_WAITING)
                .count();
        CompletableFuture<Integer> answer = new CompletableFuture<>();
        pool.execute(answer::join);
        try {
            pools.occupy(pool, 3).open();
            until("those beside a busy worker have a limit", () -> timedSleepers.call() == 3);
        } finally {
            answer.complete(1);
        }
        until("the last has one too", () -> timedSleepers.call() == 4);
    }

    @Test
    void anIdlePoolHasNoThreadThatWakes() {
        List<TaskPool> idle = Config.sizings().stream()
                .map(sizing -> pools.create(b -> b.threads(2, 4).sizing(sizing)))
                .toList();
        for (TaskPool pool : idle) {
            repeat(20, () -> pool.withPriority(LOW).execute(sleeping(1)));
            pool.schedule(MUST_NOT_RUN, FOREVER);
            awaitIdle(pool);
        }

        until(
                "every thread has gone to sleep",
                () -> idle.stream()
                        .flatMap(pool -> Pools.threadsOf(pool).stream())
                        .allMatch(ThreadCountTest::isAsleep));

        Map<Thread, Long> before = parksOf(idle);
        stays(Duration.ofMillis(1200), () -> {
            Map<Thread, Long> now = parksOf(idle);
            assertThat(now).containsOnlyKeys(before.keySet());
            // The watchdog's last act is to remind workers of their keep-alive, and one may not have had a CPU since.
            before.forEach((thread, parks) -> assertThat(now.get(thread))
                    .isLessThanOrEqualTo(thread.getName().contains("worker") ? parks + 1 : parks));
        });
    }

    /** The supervisor and the watchdog also park between their last few looks, which is not yet their sleep. */
    private static boolean isAsleep(Thread thread) {
        boolean looks = thread.getName().matches(".*(supervisor|watchdog).*");
        return (!looks
                        || Stream.of(thread.getStackTrace())
                                .anyMatch(frame -> frame.getMethodName().equals("sleep")))
                && Waits.isWaiting(thread);
    }

    private static Map<Thread, Long> parksOf(List<TaskPool> idle) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        @SuppressWarnings("deprecation") // threadId() is missing from JDK 17
        Map<Thread, Long> parks = idle.stream()
                .flatMap(pool -> Pools.threadsOf(pool).stream())
                .collect(Collectors.toMap(
                        thread -> thread,
                        thread -> threads.getThreadInfo(thread.getId()).getWaitedCount()));
        assertThat(parks).hasSizeGreaterThanOrEqualTo(2 * idle.size());
        return parks;
    }

    @Test
    void helperThreadsAreNotCountedAndCarryThePoolsName() {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        TaskPool pool = pools.create(b -> b.threads(1));
        pools.occupy(pool, 1);
        failure(pool.withQueueTimeout(Duration.ofMillis(1)).submit(MUST_NOT_RUN));
        pool.schedule(MUST_NOT_RUN, FOREVER);
        assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(thread -> !before.contains(thread))
                .hasSizeGreaterThan(1)
                .allMatch(thread -> Pools.owns(pool, thread));
        assertThat(pool.stats().threads()).isEqualTo(1);
        assertThat(pool.stats().peakThreads()).isEqualTo(1);
    }
}
