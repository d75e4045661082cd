package io.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.TaskPool;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.artemis.api.core.client.ActiveMQClient;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.apache.activemq.artemis.api.core.client.ServerLocator;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Makes pools, nodes and brokers for a test, all on loopback, and closes them afterwards, last first. */
abstract class Rig {
    static final String NAME = "test";
    static final Names NAMES = new Names(NAME);
    static final Duration PATIENCE = Duration.ofSeconds(90);
    static final TaskType<String, String> ECHO = TaskType.of("echo", String.class, String.class);
    static final TaskType<String, String> OTHER = TaskType.of("other", String.class, String.class);

    @TempDir
    Path folder;

    /** What the handlers {@link #record} and {@link #hold} were given, in order. */
    final List<String> ran = new CopyOnWriteArrayList<>();

    final CountDownLatch release = new CountDownLatch(1);

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    @AfterEach
    void closeAll() throws Exception {
        release.countDown();
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    <T extends AutoCloseable> T own(T resource) {
        opened.push(resource);
        return resource;
    }

    TaskPool pool(int threads) {
        return own(TaskPool.builder("handlers").threads(threads).build());
    }

    ClusterBuilder host() {
        return host(pool(2));
    }

    ClusterBuilder host(TaskPool pool) {
        return Cluster.builder(NAME, pool).embedded(folder.resolve("data"));
    }

    /** A broker that handles nothing. */
    Cluster hub() {
        return start(host().listen(0));
    }

    ClusterBuilder guest(String url) {
        return guest(url, pool(2));
    }

    ClusterBuilder guest(String url, TaskPool pool) {
        return Cluster.builder(NAME, pool).connect(url);
    }

    Cluster start(ClusterBuilder builder) {
        return own(builder.build());
    }

    /** A session that goes round the library. */
    ClientSession rawSession(String url) throws Exception {
        ServerLocator locator = own(ActiveMQClient.createServerLocator(url));
        return locator.createSessionFactory().createSession().start();
    }

    String record(String data) {
        ran.add(data);
        return data;
    }

    /** Waits for {@link #release} if the data begins with "hold". */
    String hold(String data) throws InterruptedException {
        ran.add(data);
        if (data.startsWith("hold")) {
            release.await();
        }
        return data;
    }

    static ConditionFactory await() {
        return Awaitility.await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(10));
    }

    static <T> T get(Future<T> future) throws Exception {
        return future.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }

    static void getAll(Collection<? extends Future<?>> futures) throws Exception {
        for (Future<?> future : futures) {
            get(future);
        }
    }

    static <T> ClusterFuture<T> stored(ClusterFuture<T> future) throws Exception {
        get(future.stored());
        return future;
    }

    static Throwable failureOf(Future<?> future) {
        Throwable thrown = catchThrowable(() -> get(future));
        assertThat(thrown).isInstanceOf(ExecutionException.class);
        return thrown.getCause();
    }
}
