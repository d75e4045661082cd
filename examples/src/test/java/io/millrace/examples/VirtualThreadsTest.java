package io.millrace.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.Priority;
import io.millrace.Sizing;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;

/** Workers that are virtual threads are still bounded and prioritised. */
@EnabledForJreRange(minVersion = 21)
class VirtualThreadsTest {
    private static final int THREADS = 2_000;
    private static final int CAPACITY = 10;

    @Test
    void thousandsBlockAtOnceAndTheRestWaitByPriority() throws Exception {
        Semaphore database = new Semaphore(0);
        List<String> started = new CopyOnWriteArrayList<>();
        try (TaskPool pool = TaskPool.builder("virtual")
                .threadFactory(virtualThreads())
                .threads(0, THREADS)
                .sizing(Sizing.eager())
                .queueCapacity(CAPACITY)
                .aging(Duration.ofDays(1))
                .build()) {
            try {
                for (int i = 0; i < THREADS; i++) {
                    pool.execute(database::acquireUninterruptibly);
                }
                await().atMost(Duration.ofSeconds(60)).until(() -> database.getQueueLength() == THREADS);
                for (int i = 0; i < CAPACITY; i++) {
                    pool.execute(() -> started.add("normal"));
                }
                assertThat(pool.tryExecute(() -> started.add("one too many"))).isFalse();
                pool.withPriority(Priority.HIGH).execute(() -> started.add("urgent on " + Thread.currentThread()));

                database.release();

                await().atMost(Duration.ofSeconds(60)).until(() -> started.size() == CAPACITY + 1);
                assertThat(started.get(0)).startsWith("urgent on VirtualThread");
                assertThat(pool.stats().peakThreads()).isEqualTo(THREADS);
            } finally {
                database.release(THREADS);
            }
        }
    }

    /** {@code Thread.ofVirtual().factory()}, in code that Java 17 compiles. */
    private static ThreadFactory virtualThreads() throws ReflectiveOperationException {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return (ThreadFactory)
                Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    }
}
