package io.millrace.contract;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 8: a consumer that waits on another pool lets a producer pass only if that pool waits for this one. */
class RoomAcrossPoolsTest extends ContractTest {
    private static final int CAPACITY = 4;

    private final TaskPool pool =
            pools.create(b -> b.threads(2).queueCapacity(CAPACITY).whenFull(Overflow.block()));

    @Test
    void aConsumerThatWaitsForSlowWorkElsewhereHoldsTheProducerBack() {
        TaskPool other = pools.create(b -> b.threads(2));
        Gate slow = pools.gate();
        pool.execute(() -> CompletableFuture.runAsync(slow, other).join());
        slow.awaitArrivals(1);

        assertProducerIsHeldBackUntil(slow::open);
    }

    @Test
    void soDoesOneWhoseTaskElsewhereHasEnded() {
        TaskPool other = pools.create(b -> b.threads(2));
        Gate reply = pools.gate();
        pool.execute(() -> {
            other.execute(NOTHING);
            reply.run();
        });
        reply.awaitArrivals(1);

        assertProducerIsHeldBackUntil(reply::open);
    }

    @Test
    void soDoesOneThatWaitsForAStageOfAnIdlePool() {
        TaskPool other = pools.create(b -> b.threads(2));
        CompletableFuture<Void> reply = new CompletableFuture<>();
        CompletableFuture<Void> stage = other.submit(() -> 1).thenCompose(request -> reply);
        pool.execute(stage::join);

        assertProducerIsHeldBackUntil(() -> reply.complete(null));
    }

    private void assertProducerIsHeldBackUntil(Runnable release) {
        AtomicInteger sent = new AtomicInteger();
        TaskFuture<?> producer = pool.submit(() -> repeat(1000, () -> {
            pool.execute(NOTHING);
            sent.incrementAndGet();
        }));
        try {
            until("the queue is full", () -> sent.get() >= CAPACITY);
            stays(Duration.ofMillis(1300), () -> assertThat(sent).hasValue(CAPACITY));
        } finally {
            release.run();
        }
        result(producer);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 1})
    void childrenElsewhereThatFillTheirParentsPoolGetIn(int otherThreads) {
        TaskPool other = pools.create(b -> b.threads(otherThreads));
        TaskPool unrelated = pools.create(b -> b.threads(2));
        Gate started = pools.gate();
        Runnable parent = () -> {
            started.run();
            CompletableFuture<Void> child =
                    CompletableFuture.runAsync(() -> repeat(3000, () -> pool.execute(NOTHING)), other);
            unrelated.execute(NOTHING);
            child.join();
        };
        TaskFuture<?> first = pool.submit(parent);
        TaskFuture<?> second = pool.submit(parent);
        started.awaitArrivals(2).open();

        result(first);
        result(second);
    }

    @Test
    void aChildPassesTheCapacityOfThePoolWhoseWorkerWaitsForItWithATimeLimit() {
        TaskPool home = pools.create(b -> b.threads(1).queueCapacity(0).whenFull(Overflow.block()));
        TaskPool away = pools.create();

        Waits.result(home.submit(() -> away.submit(() -> home.execute(NOTHING)).get(1, TimeUnit.HOURS)));
    }
}
