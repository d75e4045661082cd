package io.millrace.parity;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionService;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;

/** Parents that wait for their children, in every way that people write it. There are more than a pool has threads. */
final class NestedWaits {
    private static final int PARENTS = 600;
    private static final Callable<Integer> CHILD = () -> Work.call(2, 1);

    static final List<Program> PROGRAMS = List.of(
            parents("get", pool -> {
                Future<Integer> first = pool.submit(CHILD);
                Future<Integer> second = pool.submit(CHILD);
                return first.get() + second.get();
            }),
            parents(
                    "a timed get",
                    pool -> pool.submit(CHILD).get(8, SECONDS)
                            + pool.submit(CHILD).get(8, SECONDS)),
            parents("allOf", pool -> {
                CompletableFuture<Integer> first = supply(pool);
                CompletableFuture<Integer> second = supply(pool);
                CompletableFuture.allOf(first, second).get();
                return first.join() + second.join();
            }),
            parents(
                    "thenCombine",
                    pool -> supply(pool)
                            .thenCombineAsync(supply(pool), Integer::sum, pool)
                            .get()),
            parents("allOf, after a call of their own", pool -> {
                CompletableFuture<Integer> child = supply(Work.call(30, pool));
                CompletableFuture.allOf(child).get();
                return 1 + child.join();
            }),
            parents("a latch", NestedWaits::withLatch),
            parents("a FutureTask", pool -> {
                FutureTask<Integer> child = new FutureTask<>(CHILD);
                pool.execute(child);
                return 1 + child.get();
            }),
            parents("invokeAll", pool -> {
                List<Future<Integer>> children = pool.invokeAll(List.of(CHILD, CHILD));
                return children.get(0).get() + children.get(1).get();
            }),
            parents("invokeAny", pool -> 1 + pool.invokeAny(List.of(CHILD, CHILD))),
            parents("a completion service", pool -> {
                CompletionService<Integer> children = new ExecutorCompletionService<>(pool);
                Future<?> unused = children.submit(CHILD);
                unused = children.submit(CHILD);
                return children.take().get() + children.take().get();
            }),
            new Program("parents wait beside an idle consumer", NestedWaits::besideConsumer),
            new Program("one pool waits for another, which waits for the first", NestedWaits::acrossPools),
            new Program("a recursion joins its halves", NestedWaits::recursion));

    private NestedWaits() {}

    /** Gives 2. */
    private interface Parent {
        int run(ExecutorService pool) throws Exception;
    }

    private static Program parents(String how, Parent parent) {
        return new Program("parents wait with " + how, trial -> runParents(trial, trial.cached(), parent));
    }

    private static void runParents(Trial trial, ExecutorService pool, Parent parent) throws InterruptedException {
        trial.runAll(pool, PARENTS, index -> trial.expect(parent.run(pool) == 2, Harm.WRONG_RESULT));
    }

    private static CompletableFuture<Integer> supply(Executor pool) {
        return CompletableFuture.supplyAsync(() -> Work.call(2, 1), pool);
    }

    private static int withLatch(ExecutorService pool) throws InterruptedException {
        AtomicInteger sum = new AtomicInteger();
        CountDownLatch children = new CountDownLatch(2);
        for (int i = 0; i < 2; i++) {
            pool.execute(() -> {
                sum.addAndGet(Work.call(2, 1));
                children.countDown();
            });
        }
        children.await();
        return sum.get();
    }

    private static void besideConsumer(Trial trial) throws InterruptedException {
        ExecutorService pool = trial.cached();
        Future<?> unused = pool.submit(() -> new LinkedBlockingQueue<>().take());
        runParents(trial, pool, same -> 1 + same.submit(CHILD).get());
    }

    private static void acrossPools(Trial trial) throws InterruptedException {
        ExecutorService backEnd = trial.cached();
        runParents(
                trial,
                trial.cached(),
                front -> backEnd.submit(() -> 1 + front.submit(CHILD).get()).get());
    }

    private static void recursion(Trial trial) throws Exception {
        ExecutorService pool = trial.workStealing();
        trial.expect(pool.submit(() -> leaves(pool, 10)).get() == 1024, Harm.WRONG_RESULT);
    }

    private static int leaves(ExecutorService pool, int depth) throws Exception {
        if (depth == 0) {
            return 1;
        }
        Future<Integer> left = pool.submit(() -> leaves(pool, depth - 1));
        Future<Integer> right = pool.submit(() -> leaves(pool, depth - 1));
        return right.get() + left.get();
    }
}
