package io.millrace.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import io.millrace.TaskPool;
import jakarta.servlet.AsyncContext;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What every HTTP adapter promises, checked against the real server. */
abstract class HttpServerContract {
    static final String LOOPBACK = InetAddress.getLoopbackAddress().getHostAddress();
    static final int THREADS = 2;
    static final int CAPACITY = 3;

    final Application application = new Application();
    TaskPool pool;
    private HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private int port;

    /** Starts the server, with HTTP/1.1 and h2c, and returns its port. */
    abstract int startServer() throws Exception;

    abstract void stopServer() throws Exception;

    abstract long refusedRequests();

    abstract int threadsGauge() throws Exception;

    abstract int busyGauge() throws Exception;

    @AfterEach
    void stop() throws Exception {
        application.release.release(1000);
        stopServer();
        assertThat(pool.shutdownWithin(Duration.ofSeconds(60)).allFinished()).isTrue();
    }

    @ParameterizedTest
    @MethodSource(Policies.ALL)
    void aFullPoolAnswers503AndRecovers(Overflow policy) throws Exception {
        start(small().whenFull(policy));
        assertRefusesWhileFull();
    }

    @Test
    void anHttp2StreamIsRefusedLikeAnyRequest() throws Exception {
        client = HttpClient.newHttpClient();
        start(small().queueCapacity(0));
        until(() -> get("/").join().statusCode() == 200);
        List<CompletableFuture<HttpResponse<String>>> held = new ArrayList<>();
        // With no queue, the task that read a stream's headers may itself be what leaves no room.
        until(() -> {
            int before = application.held.get();
            CompletableFuture<HttpResponse<String>> response = get("/hold");
            until(() -> response.isDone() || application.held.get() > before);
            return !response.isDone() && held.add(response) && held.size() == THREADS - 1;
        });
        pool.reconfigure(settings -> settings.threads(THREADS - 1));
        until(() -> pool.stats().threads() == THREADS - 1);

        HttpResponse<String> refused = get("/").get();
        assertThat(refused.version()).isEqualTo(HttpClient.Version.HTTP_2);
        assertThat(refused.statusCode()).isEqualTo(503);
        assertServed(held);
    }

    @Test
    void aSuspendedRequestResumesOnThePoolThoughItIsFull() throws Exception {
        start(small().whenFull(Overflow.reject()));
        CompletableFuture<HttpResponse<String>> suspended = get("/suspend");
        AsyncContext context = application.suspended.take();
        List<CompletableFuture<HttpResponse<String>>> admitted = fill();

        context.dispatch("/");
        until(() -> pool.stats().queued() == CAPACITY + 1);

        admitted.add(suspended);
        assertServed(admitted);
    }

    @Test
    void theBodyOfAnAdmittedRequestIsReadThoughThePoolIsFull() throws Exception {
        start(small());
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            String head = "POST /echo HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: 4\r\n\r\n";
            socket.getOutputStream().write(head.getBytes(UTF_8));
            application.suspended.take();
            List<CompletableFuture<HttpResponse<String>>> admitted = fill();
            long rejected = pool.stats().rejected();

            socket.getOutputStream().write("late".getBytes(UTF_8));
            until(() -> pool.stats().rejected() > rejected || pool.stats().queued() > CAPACITY);

            assertServed(admitted);
            assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                    .startsWith("HTTP/1.1 200")
                    .contains("late");
        }
    }

    @Test
    void anotherSubmitterCannotEvictARequest() throws Exception {
        start(small().whenFull(Overflow.discardOldest()));
        List<CompletableFuture<HttpResponse<String>>> admitted = fill();

        assertThat(pool.submit(() -> {})).isCancelled();
        assertServed(admitted);
    }

    @Test
    void aPoolThatHasShutDownAnswers503() throws Exception {
        start(small());
        pool.close();
        assertThat(get("/").get().statusCode()).isEqualTo(503);
    }

    @Test
    void aSheddingPoolRefusesRequestsThatWaitedTooLong() throws Exception {
        start(small().queueCapacity(100).shedding(Duration.ofNanos(1), Duration.ofNanos(1)));
        pool.pause();
        List<CompletableFuture<HttpResponse<String>>> late =
                IntStream.range(0, 20).mapToObj(i -> get("/")).toList();
        until(() -> pool.stats().queued() >= late.size());
        pool.resume();

        assertThat(late.stream().map(response -> response.join().statusCode()))
                .contains(503)
                .isSubsetOf(200, 503);
        assertThat(pool.stats().rejected()).isZero();
    }

    @Test
    void aBurstGetsNothingBut200And503() throws Exception {
        start(small());
        List<CompletableFuture<HttpResponse<String>>> burst =
                IntStream.range(0, 60).mapToObj(i -> get("/hold")).toList();
        until(() -> refusedRequests() >= 30);
        application.release.release(burst.size());

        List<Integer> statuses =
                burst.stream().map(response -> response.join().statusCode()).toList();
        assertThat(statuses).isSubsetOf(200, 503).filteredOn(s -> s == 503).hasSize((int) refusedRequests());
    }

    @Test
    void theServersGaugesShowThePool() throws Exception {
        start(small());
        List<CompletableFuture<HttpResponse<String>>> admitted = fill();
        assertThat(threadsGauge()).isEqualTo(THREADS);
        assertThat(busyGauge()).isEqualTo(THREADS);

        assertServed(admitted);
        until(() -> busyGauge() == 0);
    }

    @Test
    void stoppingInterruptsAWaitingHandlerAndNoOtherTaskOfThePool() throws Exception {
        start(small());
        CountDownLatch stopped = new CountDownLatch(1);
        Future<Boolean> bystander = pool.submit(() -> stopped.await(1, TimeUnit.HOURS));
        get("/wait");
        until(() -> application.held.get() == 1);

        stopServer();

        application.interrupted.await();
        stopped.countDown();
        assertThat(bystander.get()).isTrue();
    }

    @Test
    void aStuckRequestIsCalledOne() throws Exception {
        start(small().slowTaskThreshold(Duration.ofMillis(1)));
        get("/hold");
        until(() -> application.held.get() == 1);
        until(() -> pool.diagnose().findings().stream()
                .anyMatch(finding -> finding.subject().equals("HTTP request")));
    }

    private void assertRefusesWhileFull() throws Exception {
        List<CompletableFuture<HttpResponse<String>>> admitted = fill();
        for (int i = 0; i < 3; i++) {
            HttpResponse<String> refused = get("/hold").get();
            assertThat(refused.statusCode()).isEqualTo(503);
            assertThat(refused.headers().firstValue("Retry-After")).contains("1");
        }
        assertThat(refusedRequests()).isEqualTo(3);
        assertThat(application.held).hasValue(THREADS);

        assertServed(admitted);
        until(() -> get("/").join().statusCode() == 200);
        assertThat(pool.stats().ranInCaller()).isZero();
    }

    static PoolBuilder small() {
        return TaskPool.builder("web").threads(THREADS).queueCapacity(CAPACITY);
    }

    void start(PoolBuilder settings) throws Exception {
        pool = settings.build();
        port = startServer();
    }

    /** Takes every worker and every place in the queue, one request at a time. */
    List<CompletableFuture<HttpResponse<String>>> fill() throws InterruptedException {
        assertThat(pool.awaitIdle(Duration.ofSeconds(60))).isTrue();
        List<CompletableFuture<HttpResponse<String>>> admitted = new ArrayList<>();
        while (admitted.size() < THREADS + CAPACITY) {
            admitted.add(get("/hold"));
            int running = Math.min(THREADS, admitted.size());
            until(() -> application.held.get() == running && pool.stats().queued() == admitted.size() - running);
        }
        return admitted;
    }

    void assertServed(List<CompletableFuture<HttpResponse<String>>> admitted) throws Exception {
        // Room for what each connection still has to submit, such as Jetty's first read after the accept.
        pool.reconfigure(settings -> settings.queueCapacity(100));
        application.release.release(1000);
        for (CompletableFuture<HttpResponse<String>> response : admitted) {
            assertThat(response.get().statusCode()).isEqualTo(200);
            assertThat(response.get().body()).startsWith("web-worker-");
        }
    }

    CompletableFuture<HttpResponse<String>> get(String path) {
        URI uri = URI.create("http://" + LOOPBACK + ":" + port + path);
        return client.sendAsync(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());
    }

    static void until(Callable<Boolean> condition) {
        await().pollInSameThread()
                .pollInterval(Duration.ofMillis(2))
                .atMost(Duration.ofSeconds(60))
                .until(condition);
    }
}
