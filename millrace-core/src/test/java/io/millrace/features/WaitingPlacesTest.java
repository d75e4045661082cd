package io.millrace.features;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What ends a waiting task reaches it wherever it waits, in every configuration that has a queue. */
@ParameterizedClass(name = "{0}: {1}")
@MethodSource("configurationsAndPlaces")
class WaitingPlacesTest {
    private static final Duration SHORT = Duration.ofMillis(2);

    @RegisterExtension
    final Pools pools = new Pools();

    private final AtomicInteger runs = new AtomicInteger();
    private final Config config;
    private final Place place;

    enum Place {
        SHARED_QUEUE,
        BEHIND_A_KEY,
        WITH_A_WORKER
    }

    WaitingPlacesTest(Config config, Place place) {
        this.config = config;
        this.place = place;
    }

    static Stream<Arguments> configurationsAndPlaces() {
        return Config.all().stream()
                .filter(Config::hasQueue)
                .flatMap(config -> Stream.of(Place.values()).map(place -> Arguments.of(config, place)));
    }

    @Test
    void aQueueTimeout() {
        TaskPool pool = pools.create(config);

        List<Future<?>> waiting = strand(pool, view(pool).withQueueTimeout(SHORT)::submit);

        waiting.forEach(future -> assertThat(failure(future)).isInstanceOf(TimeoutException.class));
        until("all are counted", () -> pool.stats().expired() == waiting.size());
        assertNoneRanOrWaits(pool);
    }

    @Test
    void shedding() {
        TaskPool pool = pools.create(config.andThen(b -> b.shedding(SHORT, SHORT)));

        List<Future<?>> waiting = strand(pool, view(pool)::submit);

        waiting.forEach(future -> assertThat(failure(future)).isInstanceOf(TimeoutException.class));
        until("all are counted", () -> pool.stats().shed() == waiting.size());
        assertNoneRanOrWaits(pool);
    }

    @Test
    void theStopOfAnUnownedExecutor() {
        TaskPool pool = pools.create(config);
        ScheduledExecutorService executor = view(pool).unowned();
        List<Future<?>> waiting = strand(pool, executor::submit);

        assertThat(executor.shutdownNow()).hasSameSizeAs(waiting);

        assertThat(waiting).allMatch(Future::isCancelled);
        assertThat(executor.isTerminated()).isTrue();
        assertThat(pool.stats().handedBack()).isEqualTo(waiting.size());
        assertNoneRanOrWaits(pool);
    }

    private Submitter view(TaskPool pool) {
        return place == Place.BEHIND_A_KEY ? pool.withKey("key") : pool;
    }

    /** Leaves a few tasks waiting in the place, until the test has ended. */
    private List<Future<?>> strand(TaskPool pool, Function<Runnable, Future<?>> submit) {
        int count = Math.min(3, pool.config().queueCapacity().orElse(3));
        Supplier<List<Future<?>>> submitAll =
                () -> Stream.<Future<?>>generate(() -> submit.apply(runs::incrementAndGet))
                        .limit(count)
                        .toList();
        if (place == Place.BEHIND_A_KEY) {
            pools.occupy(pool.withKey("key"), 1);
            return submitAll.get();
        }

        // The default maximum would take too long to fill.
        int workers = Math.min(pool.config().maxThreads(), 8);
        pool.reconfigure(b -> b.threads(pool.config().minThreads(), workers));
        Gate gate = pools.gate();
        for (int i = 1; i < workers; i++) {
            pool.asLongLived().execute(gate);
            gate.awaitArrivals(i);
        }
        CompletableFuture<List<Future<?>>> submitted = new CompletableFuture<>();
        pool.asLongLived().execute(() -> {
            if (place == Place.WITH_A_WORKER) {
                submitted.complete(submitAll.get());
            }
            gate.run();
        });
        gate.awaitArrivals(workers);
        return place == Place.WITH_A_WORKER ? result(submitted) : submitAll.get();
    }

    private void assertNoneRanOrWaits(TaskPool pool) {
        assertThat(pool.stats().queued()).isZero();
        assertThat(runs).hasValue(0);
    }
}
