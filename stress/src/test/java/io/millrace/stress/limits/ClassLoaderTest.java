package io.millrace.stress.limits;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.GroupBuilder;
import io.millrace.TaskPool;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class ClassLoaderTest {
    /** As when a server undeploys an application that bundles the pool, and its own threads live on. */
    @Test
    void theLoaderOfAClosedPoolIsCollected() throws Exception {
        WeakReference<ClassLoader> loader = deployAndUndeploy();
        await().atMost(Duration.ofSeconds(30)).until(() -> {
            System.gc();
            return loader.get() == null;
        });
    }

    private static WeakReference<ClassLoader> deployAndUndeploy() throws Exception {
        URL[] path = {locationOf(TaskPool.class), locationOf(Application.class)};
        Thread thread = Thread.currentThread();
        ClassLoader own = thread.getContextClassLoader();
        try (URLClassLoader loader = new URLClassLoader(path, ClassLoader.getPlatformClassLoader())) {
            thread.setContextClassLoader(loader);
            Object application = loader.loadClass(Application.class.getName())
                    .getConstructor()
                    .newInstance();
            assertThat(((Callable<?>) application).call()).isSameAs(loader);
            return new WeakReference<>(loader);
        } finally {
            thread.setContextClassLoader(own);
        }
    }

    private static URL locationOf(Class<?> type) {
        return type.getProtectionDomain().getCodeSource().getLocation();
    }

    /** Starts every kind of helper thread, and gives the loader of its pool's classes. */
    public static final class Application implements Callable<ClassLoader> {
        private static final int WORKERS = Runtime.getRuntime().availableProcessors() + 4;

        @Override
        public ClassLoader call() throws Exception {
            try (TaskPool pool =
                    TaskPool.builder("application").onFailure(expected -> {}).build()) {
                pool.submit(() -> 1).thenApplyAsync(one -> one + 1).get();
                pool.withKey(this).submit(() -> Integer.parseInt("unread"));
                pool.withQueueTimeout(Duration.ofNanos(1)).execute(() -> {});
                pool.scheduleAtFixedRate(() -> {}, Duration.ZERO, Duration.ofMillis(1));
                pool.schedule(() -> {}, Duration.ofMillis(1)).get();
                pool.forEach(0, 1000, index -> {}).get();
                // Blocked workers make it grow, and give the diagnosis something to see.
                CountDownLatch blocked = new CountDownLatch(WORKERS);
                CompletableFuture<Void> release = new CompletableFuture<>();
                for (int i = 0; i < WORKERS; i++) {
                    pool.execute(() -> {
                        blocked.countDown();
                        release.join();
                    });
                }
                blocked.await();
                while (Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread -> thread.getName().equals("application-watchdog"))) {
                    Thread.sleep(10);
                }
                if (Runtime.version().feature() >= 21) {
                    pool.group("virtual", GroupBuilder::virtualThreads)
                            .submit(() -> {})
                            .get();
                }
                pool.diagnose();
                pool.diagnose();
                // This calls the generated methods of records, which JDK 17 caches with their types. Later JDKs
                // hold them softly, until memory is short.
                boolean unused =
                        Runtime.version().feature() == 17 && pool.listTasks(10).equals(pool.listTasks(10));
                release.complete(null);
                return pool.getClass().getClassLoader();
            }
        }
    }
}
