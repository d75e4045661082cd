package io.millrace.stress.chaos;

import static java.util.concurrent.TimeUnit.HOURS;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionService;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;

/** Parents that wait for children, which may be on another pool and have children of their own (guarantee 16). */
final class Families {
    private enum Wait {
        GET,
        INVOKE_ALL,
        TIMED_GET,
        ALL_OF,
        PLAIN_FUTURE,
        LATCH,
        COMPLETION_SERVICE
    }

    /** Where a generation runs, and how its parents wait for it. */
    private record Generation(ExecutorService pool, Wait how, int children) {}

    private final Scene scene;
    private final List<Generation> generations = new ArrayList<>();
    private final boolean leavesBlock;
    private final boolean parentsBlockFirst;

    private Families(Scene scene, Dice dice, List<Wait> waits, List<? extends ExecutorService> pools) {
        this.scene = scene;
        leavesBlock = dice.oneIn(2);
        parentsBlockFirst = dice.oneIn(4);
        for (int i = dice.of(1, 1, 2, 3); i > 0; i--) {
            generations.add(new Generation(dice.of(pools), dice.of(waits), dice.of(1, 2)));
        }
    }

    static void inEveryForm(Scene scene, Dice dice) throws InterruptedException {
        new Families(scene, dice, List.of(Wait.values()), scene.executors())
                .raise(dice.of(scene.executors()), dice.of(5, 40, 400));
    }

    /** An untimed wait for the pool's own future ends however few threads there are. */
    static void withGetAlone(Scene scene, Dice dice) throws InterruptedException {
        new Families(scene, dice, List.of(Wait.GET, Wait.INVOKE_ALL), scene.pools())
                .raise(dice.of(scene.executors()), dice.of(5, 40, 300));
    }

    /** The parents hold every permit (guarantee 29). */
    static void inOneGroup(Scene scene, Dice dice) throws InterruptedException {
        ExecutorService group = limited(scene, dice);
        new Families(scene, dice, List.of(Wait.values()), List.of(group)).raise(group, dice.of(2, 6));
    }

    static void acrossGroups(Scene scene, Dice dice) throws InterruptedException {
        List<ExecutorService> groups = List.of(limited(scene, dice), limited(scene, dice));
        new Families(scene, dice, List.of(Wait.GET), groups).raise(groups.get(0), dice.of(5, 40));
    }

    private static ExecutorService limited(Scene scene, Dice dice) {
        return scene.group(scene.pools().get(0), dice, g -> g.limit(dice.of(1, 2, 4)))
                .group
                .unowned();
    }

    private void raise(ExecutorService first, int parents) throws InterruptedException {
        scene.referee.note(
                parents + " parents on " + first + ": " + generations + (parentsBlockFirst ? ", blocking first" : ""));
        int leaves = generations.stream().mapToInt(Generation::children).reduce(1, Math::multiplyExact);
        CountDownLatch done = new CountDownLatch(parents);
        for (int i = 0; i < parents; i++) {
            first.execute(() -> {
                scene.task(() -> {
                            if (countLeaves(0) != leaves) {
                                throw new IllegalStateException("a parent did not get its children's results");
                            }
                        })
                        .run();
                done.countDown();
            });
        }
        done.await();
    }

    private int countLeaves(int depth) throws Exception {
        if (depth == generations.size()) {
            LockSupport.parkNanos(leavesBlock ? 200_000 : 0);
            return 1;
        }
        LockSupport.parkNanos(parentsBlockFirst && depth == 0 ? 3_000_000 : 0);
        Generation next = generations.get(depth);
        int sum = 0;
        for (Future<Integer> child : start(next, Collections.nCopies(next.children(), () -> countLeaves(depth + 1)))) {
            sum += next.how() == Wait.TIMED_GET ? child.get(1, HOURS) : child.get();
        }
        return sum;
    }

    private static List<? extends Future<Integer>> start(Generation generation, List<Callable<Integer>> children)
            throws Exception {
        ExecutorService pool = generation.pool();
        return switch (generation.how()) {
            case GET, TIMED_GET -> children.stream().map(pool::submit).toList();
            case INVOKE_ALL -> pool.invokeAll(children);
            case PLAIN_FUTURE ->
                children.stream().map(child -> plain(pool, child, () -> {})).toList();
            case ALL_OF -> {
                var futures = children.stream()
                        .map(child -> plain(pool, child, () -> {}))
                        .toList();
                CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
                        .get();
                yield futures;
            }
            case LATCH -> {
                CountDownLatch done = new CountDownLatch(children.size());
                var futures = children.stream()
                        .map(child -> plain(pool, child, done::countDown))
                        .toList();
                done.await();
                yield futures;
            }
            case COMPLETION_SERVICE -> {
                CompletionService<Integer> service = new ExecutorCompletionService<>(pool);
                List<Future<Integer>> futures =
                        children.stream().map(service::submit).toList();
                for (int i = 0; i < futures.size(); i++) {
                    service.take();
                }
                yield futures;
            }
        };
    }

    private static CompletableFuture<Integer> plain(Executor pool, Callable<Integer> child, Runnable afterwards) {
        CompletableFuture<Integer> future = new CompletableFuture<>();
        pool.execute(() -> {
            try {
                future.complete(child.call());
            } catch (Exception failure) {
                future.completeExceptionally(failure);
            }
            afterwards.run();
        });
        return future;
    }
}
