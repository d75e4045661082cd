package io.millrace.stress.chaos;

import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.TaskScope;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;

/** Scopes within scopes, whose leaves end only when cancelled. One failure at the top ends them all (guarantee 31). */
final class ScopeTree {
    private final Submitter view;
    private final AtomicInteger running = new AtomicInteger();

    private ScopeTree(Submitter view) {
        this.view = view;
    }

    static void fell(Scene scene, Dice dice) throws Exception {
        TaskPool pool = scene.pools().get(0);
        ScopeTree tree =
                new ScopeTree(dice.oneIn(2) ? pool : scene.group(pool, dice, g -> g.limit(dice.of(1, 3, 50))).group);
        for (int i = 0; i < 10; i++) {
            CountDownLatch felled = new CountDownLatch(1);
            Future<?> outsider = pool.submit(scene.task(felled::await));
            try (TaskScope top = pool.openScope()) {
                Dice own = dice.split();
                top.submit(() -> tree.grow(own, 2));
                top.schedule(ScopeTree::fail, dice.moment());
                top.join();
                scene.ledger.fail("a scope hid a failure", null);
            } catch (ExecutionException failure) {
                scene.ledger.require(failure.getCause() instanceof Mischief, "a scope failed with " + failure);
            }
            scene.ledger.require(tree.running.get() == 0, "a task outlived the scope around its own");
            felled.countDown();
            outsider.get();
        }
    }

    private static Object fail() {
        throw new Mischief(null);
    }

    @SuppressWarnings("MustBeClosedChecker") // A scope that is left open ends with the one around it.
    private Object grow(Dice dice, int depth) throws ExecutionException {
        running.incrementAndGet();
        try {
            if (depth == 0) {
                new CountDownLatch(1).await();
            }
            TaskScope scope = view.openScope();
            for (int i = dice.below(3); i >= 0; i--) {
                Dice own = dice.split();
                Future<?> unused = dice.oneIn(4)
                        ? scope.submitAsync(CompletableFuture::new)
                        : scope.submit(() -> grow(own, depth - 1));
            }
            if (!dice.oneIn(3)) {
                try (scope) {
                    scope.join();
                }
            }
        } catch (InterruptedException | CancellationException expected) {
            // The cancellation has come.
        } finally {
            running.decrementAndGet();
        }
        return depth;
    }
}
