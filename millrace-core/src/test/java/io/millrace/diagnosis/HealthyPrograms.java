package io.millrace.diagnosis;

import static io.millrace.diagnosis.Program.healthy;
import static io.millrace.diagnosis.Service.call;
import static io.millrace.diagnosis.Service.submit;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.Periodic;
import io.millrace.Priority;
import io.millrace.Sizing;
import io.millrace.TaskPool;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Programs with nothing wrong, most of which look like one that has. */
final class HealthyPrograms {
    private HealthyPrograms() {}

    static List<Program> all() {
        return Stream.of(services(), batches(), timers()).flatMap(List::stream).toList();
    }

    private static List<Program> services() {
        return List.of(
                healthy("an idle pool", Service::pool),
                healthy("a steady stream of calls", s -> s.serve(s.pool(), 20, call(150))),
                healthy("a stream of socket reads", s -> s.serve(s.pool(), 100, s.socketRead(200))),
                healthy("load that rises tenfold", s -> {
                    TaskPool pool = s.pool(b -> b.sizing(Sizing.eager()));
                    s.every(50, () -> {
                        submit(pool, s.hasRunFor(7) ? 10 : 1, call(150));
                        pool.awaitIdle(Waits.PATIENCE);
                    });
                }),
                healthy("bursts that drain", s -> {
                    TaskPool pool = s.pool(b -> b.threads(8));
                    s.every(3_000, () -> {
                        submit(pool, 100, call(100));
                        pool.awaitIdle(Waits.PATIENCE);
                    });
                }),
                healthy("one task in fifty throws", s -> {
                    AtomicInteger serial = new AtomicInteger();
                    s.serve(s.pool(), 20, () -> {
                        if (serial.incrementAndGet() % 50 == 0) {
                            throw new IOException("not found");
                        }
                    });
                }),
                healthy("callers cancel what they no longer need", s -> {
                    TaskPool pool = s.pool();
                    s.every(
                            50,
                            () -> pool.submit(() -> LockSupport.parkNanos(1_000_000_000))
                                    .cancel(true));
                }),
                healthy(
                        "a connection pool with room to spare",
                        s -> s.serve(s.pool(), 50, new Connections.SharedQueue(40, 60_000).query(150))),
                healthy(
                        "clients of an asynchronous driver",
                        s -> s.serve(
                                s.pool(),
                                50,
                                () -> new CompletableFuture<>()
                                        .completeOnTimeout("row", 400, MILLISECONDS)
                                        .get())),
                healthy("many keys", s -> {
                    TaskPool pool = s.pool();
                    AtomicInteger serial = new AtomicInteger();
                    s.every(0, () -> {
                        for (int i = 0; i < 10; i++) {
                            submit(pool.withKey(serial.incrementAndGet() % 50), 2, call(100));
                        }
                        pool.awaitIdle(Waits.PATIENCE);
                    });
                }),
                healthy("a keyed task fans out without its key", s -> {
                    TaskPool pool = s.pool();
                    submit(
                            pool,
                            1,
                            () -> submit(
                                    pool.withKey("report"),
                                    4,
                                    () -> pool.submit(() -> LockSupport.parkNanos(6_000_000_000L))
                                            .get()));
                }),
                healthy("long-lived consumers wait for messages", s -> {
                    TaskPool pool = s.pool();
                    Semaphore messages = new Semaphore(0);
                    submit(pool.asLongLived(), 6, messages::acquire);
                    s.serve(pool, 100, call(100));
                }),
                healthy("a pool for each of twenty shards", s -> {
                    for (int shard = 0; shard < 20; shard++) {
                        s.pool("-" + shard, b -> {});
                    }
                }),
                healthy("a paused pool with nothing to do", s -> s.pool().pause()));
    }

    private static List<Program> batches() {
        return List.of(
                healthy(
                        "one thread does jobs of two seconds",
                        s -> submit(s.pool(b -> b.threads(1)), 100, call(2_000))),
                healthy("a batch with a deep queue", s -> submit(s.pool(b -> b.threads(4)), 5_000, call(100))),
                healthy("a batch that computes", s -> submit(s.pool(b -> b.threads(1)), 1_000, s.compute(200))),
                healthy("a batch over many keys", s -> {
                    TaskPool pool = s.pool(b -> b.threads(4));
                    for (int key = 0; key < 100; key++) {
                        submit(pool.withKey(key), 40, call(100));
                    }
                }),
                healthy("a batch whose tasks submit a second step", s -> {
                    TaskPool pool = s.pool(b -> b.threads(4));
                    submit(pool, 5_000, () -> {
                        Thread.sleep(100);
                        submit(pool, 1, () -> {});
                    });
                }),
                healthy("a batch beside a heartbeat", s -> {
                    TaskPool pool = s.pool(b -> b.threads(4));
                    submit(pool, 5_000, call(100));
                    pool.scheduleWithFixedDelay(() -> {}, 0, 50, MILLISECONDS);
                }),
                healthy("a low-priority batch behind requests", s -> {
                    TaskPool pool = s.pool(b -> b.threads(8));
                    submit(pool.withPriority(Priority.LOW), 5_000, call(100));
                    s.serve(pool, 100, call(100));
                }),
                healthy("back-pressure paces one producer", s -> {
                    TaskPool pool = s.pool(b -> b.threads(4).queueCapacity(200));
                    s.every(0, () -> submit(pool, 1_000, call(100)));
                }),
                healthy("a shutdown works off jobs of three seconds", s -> {
                    TaskPool pool = s.pool(b -> b.threads(1));
                    submit(pool, 100, call(3_000));
                    pool.shutdown();
                }));
    }

    private static List<Program> timers() {
        return List.of(
                healthy("timers on time", s -> s.pool().scheduleAtFixedRate(() -> {}, 0, 500, MILLISECONDS)),
                healthy(
                        "a schedule that was cancelled",
                        s -> s.pool()
                                .scheduleAtFixedRate(() -> {}, 0, 100, MILLISECONDS)
                                .cancel(true)),
                healthy(
                        "a slow task that skips its missed runs",
                        s -> s.pool()
                                .withPeriodic(Periodic.SKIP_MISSED_RUNS)
                                .scheduleAtFixedRate(
                                        () -> LockSupport.parkNanos(500_000_000),
                                        Duration.ZERO,
                                        Duration.ofMillis(100))));
    }
}
