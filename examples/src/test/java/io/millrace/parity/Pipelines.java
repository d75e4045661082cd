package io.millrace.parity;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionService;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Programs made of CompletableFutures and completion services. */
final class Pipelines {
    static final List<Program> PROGRAMS = List.of(
            new Program("stages hop between two pools", Pipelines::twoPools),
            new Program("calls that time out are tried again", Pipelines::retryOnTimeout),
            new Program("delayedExecutor sends to a pool with a backlog", Pipelines::delayedIntoBacklog),
            new Program("results are taken as they complete", Pipelines::completionService));

    private Pipelines() {}

    private static void twoPools(Trial trial) throws Exception {
        ExecutorService cpu = trial.workStealing();
        ExecutorService io = trial.fixed(8);
        List<CompletableFuture<Integer>> results = new ArrayList<>();
        for (int i = 0; i < 100_000; i++) {
            String line = i % 1000 == 0 ? "bad" : "20";
            results.add(CompletableFuture.supplyAsync(() -> line, io)
                    .thenApplyAsync(Integer::parseInt, cpu)
                    .thenComposeAsync(id -> CompletableFuture.supplyAsync(() -> id + 1, io), cpu)
                    .exceptionally(failure -> failure.getCause() instanceof NumberFormatException ? 21 : -1));
        }
        for (CompletableFuture<Integer> result : results) {
            trial.expect(result.get() == 21, Harm.WRONG_RESULT);
        }
    }

    private static void retryOnTimeout(Trial trial) throws Exception {
        ExecutorService pool = trial.cached();
        CountDownLatch outage = new CountDownLatch(1);
        List<CompletableFuture<String>> answers = Stream.generate(
                        () -> CompletableFuture.runAsync(trial.guarded(outage::await), pool)
                                .thenApply(nothing -> "late")
                                .orTimeout(30, MILLISECONDS)
                                .exceptionallyCompose(timeout -> CompletableFuture.supplyAsync(() -> "retried", pool)))
                .limit(60)
                .toList();
        for (CompletableFuture<String> answer : answers) {
            trial.expect(answer.get().equals("retried"), Harm.WRONG_RESULT);
        }
        outage.countDown();
        Work.drain(pool);
    }

    /** The JVM has one thread for all delays and timeouts, which must not be kept waiting. */
    private static void delayedIntoBacklog(Trial trial) throws Exception {
        ExecutorService pool = trial.fixed(4);
        CountDownLatch outage = new CountDownLatch(1);
        Runnable call = trial.guarded(outage::await);
        AtomicLong sent = new AtomicLong();
        Thread clients = trial.thread(() -> {
            while (sent.incrementAndGet() < 70_000) {
                pool.execute(call);
            }
        });
        Work.awaitStandstill(clients, sent::get);
        Executor later = CompletableFuture.delayedExecutor(1, MILLISECONDS, pool);
        List<CompletableFuture<Void>> retries = Stream.generate(() -> CompletableFuture.runAsync(() -> {}, later))
                .limit(300)
                .toList();
        try {
            new CompletableFuture<String>()
                    .completeOnTimeout("unrelated", 20, MILLISECONDS)
                    .get(10, SECONDS);
        } finally {
            outage.countDown();
        }
        for (CompletableFuture<Void> retry : retries) {
            retry.get();
        }
        clients.join();
        Work.drain(pool);
    }

    private static void completionService(Trial trial) throws Exception {
        CompletionService<Integer> downloads = new ExecutorCompletionService<>(trial.fixed(16));
        for (int i = 0; i < 500; i++) {
            int size = i;
            Future<?> unused = downloads.submit(() -> Work.call(size % 3, size));
        }
        int total = 0;
        for (int i = 0; i < 500; i++) {
            total += downloads.take().get();
        }
        trial.expect(total == 499 * 250 && downloads.poll() == null, Harm.WRONG_RESULT);
    }
}
