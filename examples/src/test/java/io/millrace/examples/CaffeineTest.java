package io.millrace.examples;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.AsyncLoadingCache;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Scheduler;
import io.millrace.Priority;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Caffeine's loads, upkeep and expiry on the pool, and not on the common pool. */
class CaffeineTest {
    @AutoClose
    private final TaskPool pool = TaskPool.builder("cache").build();

    @Test
    void aLoadRunsOnceAtTheViewsPriority() {
        AsyncLoadingCache<String, String> cache = Caffeine.newBuilder()
                .executor(pool.withPriority(Priority.LOW).asContinuation())
                .buildAsync(key -> Thread.currentThread().getName());

        pool.pause();
        CompletableFuture<String> loaded = cache.get("price");
        assertThat(cache.get("price")).isSameAs(loaded);
        assertThat(pool.stats().queued(Priority.LOW)).isEqualTo(1);
        pool.resume();

        assertThat(loaded.join()).startsWith("cache-worker-");
    }

    @Test
    void anEntryExpiresOnThePoolsTimerWithNobodyTouchingTheCache() {
        CompletableFuture<String> removal = new CompletableFuture<>();
        Cache<String, String> cache = Caffeine.newBuilder()
                .executor(pool.asContinuation())
                .scheduler(Scheduler.forScheduledExecutorService(pool))
                .expireAfterWrite(Duration.ofMillis(100))
                .removalListener((key, value, cause) ->
                        removal.complete(cause + " on " + Thread.currentThread().getName()))
                .build();

        cache.put("price", "9.99");

        assertThat(removal.join()).startsWith("EXPIRED on cache-worker-");
        assertThat(cache.asMap()).isEmpty();
    }
}
