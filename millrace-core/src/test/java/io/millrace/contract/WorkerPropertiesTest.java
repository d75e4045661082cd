package io.millrace.contract;

import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilWaiting;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 13: workers inherit nothing from whoever happens to start them. */
class WorkerPropertiesTest extends ContractTest {
    private static final InheritableThreadLocal<String> USER = new InheritableThreadLocal<>();

    private record Traits(ClassLoader loader, boolean daemon, int priority, String user) {
        static Traits current() {
            Thread thread = Thread.currentThread();
            return new Traits(thread.getContextClassLoader(), thread.isDaemon(), thread.getPriority(), USER.get());
        }
    }

    private static ClassLoader newLoader() {
        return new ClassLoader() {};
    }

    /** Calls from a thread that has every property that a new thread can inherit. */
    private static <T> T onPeculiarThread(ClassLoader loader, boolean daemon, Callable<T> body) {
        FutureTask<T> task = new FutureTask<>(() -> {
            USER.set("alice");
            return body.call();
        });
        ThreadGroup lowly = new ThreadGroup("lowly");
        lowly.setMaxPriority(Thread.MIN_PRIORITY);
        Thread thread = new Thread(lowly, task);
        thread.setContextClassLoader(loader);
        thread.setDaemon(daemon);
        thread.start();
        return result(task);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWorkerInheritsNothingFromASubmitter(boolean daemon) {
        ClassLoader buildersLoader = newLoader();
        Thread.currentThread().setContextClassLoader(buildersLoader);
        TaskPool pool = pools.create(b -> b.daemon(daemon));
        Traits seen = onPeculiarThread(
                newLoader(), !daemon, () -> pool.submit(Traits::current).get());
        assertThat(seen).isEqualTo(new Traits(buildersLoader, daemon, Thread.NORM_PRIORITY, null));
    }

    @Test
    void aWorkerGetsOnlyTheClassLoaderFromTheBuilder() {
        ClassLoader loader = newLoader();
        TaskPool pool = onPeculiarThread(loader, true, () -> pools.create(b -> b.threads(1)));
        assertThat(result(pool.submit(Traits::current)))
                .isEqualTo(new Traits(loader, false, Thread.NORM_PRIORITY, null));
    }

    @Test
    void noThreadOfThePoolKeepsASubmittersClassLoader() {
        TaskPool pool = pools.create();
        ClassLoader foreign = newLoader();
        onPeculiarThread(
                foreign,
                true,
                () -> pool.schedule(NOTHING, Duration.ofMillis(1)).get());
        assertThat(Pools.threadsOf(pool))
                .isNotEmpty()
                .noneMatch(thread -> foreign.equals(thread.getContextClassLoader()));
    }

    @Test
    void workersHaveDistinctNamesThatContainThePools() {
        TaskPool pool = pools.adopt(
                TaskPool.builder(Pools.uniqueName() + " 100%d {0}").threads(3).build());
        assertThat(pools.occupy(pool, 3).threads())
                .extracting(Thread::getName)
                .doesNotHaveDuplicates()
                .allMatch(name -> name.contains(pool.config().name()));
    }

    @Test
    void aFactoryMakesWorkersOnlyAndDecidesTheirProperties() {
        ClassLoader loader = newLoader();
        List<Thread> made = new CopyOnWriteArrayList<>();
        TaskPool pool = pools.create(b -> b.threads(0, 1).threadFactory(worker -> {
            Thread thread = new Thread(worker, "mine");
            thread.setContextClassLoader(loader);
            thread.setDaemon(true);
            thread.setPriority(3);
            made.add(thread);
            return thread;
        }));
        assertThat(result(pool.schedule(Traits::current, Duration.ofMillis(1))))
                .isEqualTo(new Traits(loader, true, 3, null));
        Gate gate = pools.occupy(pool, 1);
        failure(pool.withQueueTimeout(Duration.ofMillis(1)).submit(MUST_NOT_RUN));
        assertThat(made).isEqualTo(gate.threads()).extracting(Thread::getName).containsExactly("mine");
    }

    @Test
    void terminationWaitsForAFactorysOwnCodeAroundTheWorker() {
        Gate cleanUp = pools.gate();
        TaskPool pool = pools.create(b -> b.threads(1)
                .threadFactory(worker -> new Thread(() -> {
                    worker.run();
                    cleanUp.run();
                })));
        Actor<Void> closer = pools.run(pool::close);
        cleanUp.awaitArrivals(1);
        stays(() -> assertThat(closer.isDone()).isFalse());
        cleanUp.open();
        closer.result();
        assertThat(cleanUp.threads()).noneMatch(Thread::isAlive);
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void oneTasksInterruptNeverReachesTheNext(Config config) {
        TaskPool pool = pools.create(config);
        Runnable task = () -> {
            assertThat(Thread.currentThread().isInterrupted()).isFalse();
            Thread.currentThread().interrupt();
        };
        repeat(100, () -> {
            pool.execute(task);
            pool.submit(task);
        });
        awaitIdle(pool);
        assertThat(pool.stats().completed()).isEqualTo(200);
    }

    @Test
    void anIdleWorkerShrugsOffAnInterrupt() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Thread worker = result(pool.submit(Thread::currentThread));
        untilWaiting(worker);
        worker.interrupt();
        until("it parks again", () -> !worker.isInterrupted() && Waits.isWaiting(worker));
        assertThat(result(pool.submit(Thread::interrupted))).isFalse();
        assertThat(result(pool.submit(Thread::currentThread))).isSameAs(worker);
    }
}
