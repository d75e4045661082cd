package io.millrace.features;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.Overflow;
import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.TaskScope;
import io.millrace.testing.Config;
import io.millrace.testing.Pools;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Scopes of retried, keyed, grouped and asynchronous tasks, against cancels, timeouts and every way to shut down. */
class ScopeRaceTest {
    private static final int KEYS = 3;
    private static final int ROUNDS = Integer.getInteger("millrace.test.rounds", 40);
    private static final Retry RETRY = Retry.upTo(3).backoff(Duration.ZERO, Duration.ofMillis(1));
    private static final List<Consumer<TaskPool>> ENDINGS =
            List.of(TaskPool::shutdown, TaskPool::close, TaskPool::shutdownNow, TaskPool::shutdownAfterRunning);

    @RegisterExtension
    final Pools pools = new Pools();

    private final AtomicIntegerArray runningByKey = new AtomicIntegerArray(KEYS);
    private final Queue<String> violations = new ConcurrentLinkedQueue<>();
    private final AtomicInteger joined = new AtomicInteger();

    @ParameterizedTest
    @MethodSource(Config.ALL)
    void noTaskOutlivesItsScopeAndNoFutureStaysOpen(Config config) {
        TaskPool pool = pools.create(config.andThen(b -> b.onFailure(failure -> {})));
        Consumer<TaskPool> ending = ENDINGS.get(Math.floorMod(config.name().hashCode(), ENDINGS.size()));

        List<Submitter> views = List.of(
                pool,
                pool.withTenant("t"),
                pool.group("g", g -> g.limit(2).limitPerTenant(1)),
                pool.group("g").withTenant("t"));

        pools.race(3, thread -> {
            SplittableRandom random = new SplittableRandom(thread);
            for (int round = 0; round < ROUNDS; round++) {
                useScope(pool, views.get(random.nextInt(views.size())), random);
                if (thread == 0 && round == ROUNDS * 3 / 4) {
                    ending.accept(pool);
                }
            }
        });

        assertThat(violations).isEmpty();
        assertThat(joined).hasPositiveValue();
    }

    private void useScope(TaskPool pool, Submitter view, SplittableRandom random) throws InterruptedException {
        AtomicInteger running = new AtomicInteger();
        AtomicBoolean closed = new AtomicBoolean();
        List<Future<?>> futures = new ArrayList<>();
        List<Future<?>> wanted = new ArrayList<>();
        try (TaskScope scope = view.openScope()) {
            for (int i = random.nextInt(1, 6); i > 0; i--) {
                Future<?> future = submit(pool, scope, random, running, closed);
                futures.add(future);
                if (random.nextInt(10) == 0) {
                    future.cancel(random.nextBoolean());
                } else {
                    wanted.add(future);
                }
            }
            switch (random.nextInt(5)) {
                case 0 -> wanted.clear();
                case 1 -> scope.join(Duration.ofNanos(random.nextInt(2_000_000)));
                default -> scope.join();
            }
            joined.addAndGet(wanted.size());
            for (Future<?> future : wanted) {
                check(
                        future.isDone() && catchThrowable(future::get) == null,
                        "join returned though a task had not succeeded");
            }
        } catch (ExecutionException | TimeoutException | TaskRejectedException expected) {
            // Each is a way for the block to end, after which the same must hold.
        }
        closed.set(true);
        check(running.get() == 0, "a task outlived its scope");
        check(futures.stream().allMatch(Future::isDone), "a future stayed open");
    }

    private Future<?> submit(
            TaskPool pool, Submitter scope, SplittableRandom random, AtomicInteger running, AtomicBoolean closed) {
        // A handler that runs a task itself takes it out of its key's order.
        int key = pool.config().whenFull().kind() == Overflow.Kind.HANDLER ? KEYS : random.nextInt(2 * KEYS);
        AtomicInteger failuresLeft = new AtomicInteger(random.nextBoolean() ? 0 : random.nextInt(4));
        long nanos = random.nextInt(4) == 0 ? random.nextInt(1_500_000) : 0;
        Callable<Integer> work = () -> {
            running.incrementAndGet();
            try {
                check(!closed.get(), "a task started after its scope was closed");
                check(key >= KEYS || runningByKey.incrementAndGet(key) == 1, "two tasks of one key overlapped");
                LockSupport.parkNanos(nanos);
                if (failuresLeft.getAndDecrement() > 0) {
                    throw new IllegalStateException();
                }
                return 1;
            } finally {
                if (key < KEYS) {
                    runningByKey.decrementAndGet(key);
                }
                running.decrementAndGet();
            }
        };
        Submitter view = key < KEYS ? scope.withKey(key) : scope;
        view = random.nextInt(4) > 0 ? view.withRetry(RETRY) : view;
        view = random.nextInt(5) == 0 ? view.withRunTimeout(Duration.ofNanos(500_000)) : view;
        view = random.nextInt(9) == 0 ? view.withQueueTimeout(Duration.ofMillis(1)) : view;
        return switch (random.nextInt(4)) {
            case 0 ->
                view.submitAsync(() ->
                        new CompletableFuture<Integer>().completeOnTimeout(work.call(), nanos, TimeUnit.NANOSECONDS));
            case 1 -> view.schedule(work, Duration.ofNanos(nanos));
            default -> view.submit(work);
        };
    }

    private void check(boolean condition, String violation) {
        if (!condition) {
            violations.add(violation);
        }
    }
}
