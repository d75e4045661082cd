package io.millrace.spring;

import static io.millrace.spring.Apps.pool;
import static io.millrace.spring.Apps.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A whole application, with the actuator, on each real server. */
class WebTest {
    @Nested
    class OnTomcat extends OnAServer {
        @BeforeAll
        void start() {
            start(
                    "org.eclipse.jetty",
                    "--server.tomcat.mbeanregistry.enabled=true",
                    "--management.endpoint.millrace.enabled=true");
        }

        @Override
        String busyGauge() {
            return "tomcat.threads.busy";
        }

        @Test
        void theEndpointShowsSettingsStatsAndFindings() {
            TaskPool reports = pool(context, "reports");
            reports.pause();
            reports.execute(() -> {});
            until(() -> get("/actuator/millrace/reports").join().body().contains("\"kind\":\"paused-with-work\""));

            assertThat(get("/actuator/millrace").join().body())
                    .contains("\"application\":", "\"web\":", "\"maxThreads\":3", "\"queued\":1", "\"remedy\":");
            assertThat(get("/actuator/millrace/applicationTaskExecutor").join().body())
                    .contains("\"maxThreads\":8");
            HttpResponse<String> health = get("/actuator/health").join();
            assertThat(health.statusCode()).isEqualTo(200);
            assertThat(health.body()).contains("\"millrace\":", "\"kind\":\"paused-with-work\"");
            assertThat(get("/actuator/millrace/nothing").join().statusCode()).isEqualTo(404);
            reports.resume();
        }

        @Test
        void beingEnabledDoesNotLetTheEndpointChangeAnything() {
            assertThat(post("reports", "{\"maxThreads\": 9}").statusCode()).isEqualTo(405);
            assertThat(post("reports/groups/pdf", "{\"paused\": true}").statusCode())
                    .isEqualTo(405);
            assertThat(get("/actuator/millrace/reports/groups/pdf").join().body())
                    .contains("\"paused\":false", "\"limit\":2");
            assertThat(get("/actuator/millrace/reports").join().body()).contains("\"groups\":{\"pdf\":");
            assertThat(get("/actuator/millrace/reports/groups/none").join().statusCode())
                    .isEqualTo(404);
            assertThat(pool(context, "reports").config().maxThreads()).isEqualTo(3);
        }

        @Test
        void withoutWriteAccessTasksAreListedButNotCancelled() {
            TaskPool reports = pool(context, "reports");
            Future<?> timer = reports.withName("nightly").schedule(() -> {}, Duration.ofHours(1));
            assertThat(get("/actuator/millrace/reports/tasks").join().body())
                    .contains("\"name\":\"nightly\"", "\"state\":\"scheduled\"", "\"dueInMillis\":");
            assertThat(get("/actuator/millrace/reports/tasks?limit=0").join().body())
                    .contains("limit is 0");
            assertThat(get("/actuator/millrace/reports/other").join().statusCode())
                    .isEqualTo(404);

            assertThat(delete("reports/tasks/" + idOf(reports, "nightly")).statusCode())
                    .isIn(404, 405);
            assertThat(timer.cancel(false)).isTrue();
        }
    }

    @Nested
    class OnJetty extends OnAServer {
        @BeforeAll
        void start() {
            start("org.apache.catalina", "--management.endpoint.millrace.access=unrestricted");
        }

        @Override
        String busyGauge() {
            return "jetty.threads.busy";
        }

        @Test
        @ExtendWith(OutputCaptureExtension.class)
        void withWriteAccessTheEndpointChangesAPoolWhollyOrNotAtAll(CapturedOutput output) {
            TaskPool reports = pool(context, "reports");
            HttpResponse<String> changed = post("reports", "{\"maxThreads\": 9, \"whenFull\": \"caller-runs\"}");
            assertThat(changed.body()).contains("\"maxThreads\":9", "\"whenFull\":\"caller-runs\"");

            for (String bad : List.of("\"aging\": \"1s\", \"minThreads\": 10", "\"aging\": \"soon\"", "\"max\": 4")) {
                assertThat(post("reports", "{" + bad + "}").statusCode()).isEqualTo(400);
            }
            assertThat(post("nothing", "{\"maxThreads\": 9}").statusCode()).isEqualTo(400);
            assertThat(reports.config().toString()).contains("threads 0..9", "callerRuns()", "aging 100ms");
            assertThat(post("reports", "{\"aging\": \"soon\"}").body()).contains("aging: 'soon' is not a time");
            assertThat(post("reports", "{\"minThreads\": 10}").body()).contains("threads min is 10");
            assertThat(post("applicationTaskExecutor", "{\"maxThreads\": 9}").statusCode())
                    .isEqualTo(200);
            assertThat(output).contains("threads min is 10", "aging: ", "No setting was given", "no such pool");
        }

        @Test
        void withWriteAccessAGroupIsSteered() {
            TaskGroup pdf = pool(context, "reports").group("pdf");
            String path = "reports/groups/pdf";
            assertThat(post(path, "{\"adaptiveLimit\": \"1..3\", \"rate\": \"50/s\", \"weight\": 2, \"paused\": true}")
                            .body())
                    .contains("\"adaptiveLimit\":\"1..3\"", "\"rate\":\"50/1s\"", "\"paused\":true");
            Future<?> waiting = pdf.submit(() -> {});

            for (String bad : List.of(
                    "\"limit\": 0, \"cancelWaiting\": true", "\"weight\": 5, \"paused\": \"maybe\"", "\"limits\": 1")) {
                assertThat(post(path, "{" + bad + "}").statusCode()).isEqualTo(400);
            }
            assertThat(post("reports/groups/none", "{\"limit\": 1}").body()).contains("The groups are [pdf]");
            assertThat(pdf.config().weight()).isEqualTo(2);

            assertThat(post(path, "{\"paused\": false, \"cancelWaiting\": true}")
                            .body())
                    .contains("\"cancelled\":1}", "\"paused\":false");
            assertThat(waiting).isCancelled();
        }

        @Test
        void withWriteAccessAHungTaskCanBeCancelled() {
            TaskPool reports = pool(context, "reports");
            Semaphore never = new Semaphore(0);
            Future<?> hung = reports.withName("export").submit(() -> never.tryAcquire(1, TimeUnit.HOURS));
            until(never::hasQueuedThreads);
            String path = "reports/tasks/" + idOf(reports, "export");

            assertThat(delete(path).statusCode()).isEqualTo(200);
            assertThat(hung).isCancelled();
            until(() -> reports.stats().busyThreads() == 0);
            assertThat(delete(path).body()).contains("has ended");
            assertThat(delete("reports/tasks/first").statusCode()).isEqualTo(400);
            assertThat(delete("nothing/tasks/1").body()).contains("the pools are");
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class OnAServer {
        private final HttpClient client =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        ConfigurableApplicationContext context;
        private String base;

        abstract String busyGauge();

        static long idOf(TaskPool pool, String name) {
            return pool.listTasks(10).stream()
                    .filter(task -> task.taskName().equals(name))
                    .findAny()
                    .orElseThrow()
                    .id();
        }

        HttpResponse<String> delete(String path) {
            HttpRequest request = HttpRequest.newBuilder(URI.create(base + "/actuator/millrace/" + path))
                    .DELETE()
                    .build();
            return client.sendAsync(request, HttpResponse.BodyHandlers.ofString())
                    .join();
        }

        void start(String otherServer, String... arguments) {
            ClassLoader hiding = new FilteredClassLoader(
                    otherServer, "org.springframework.security", "org.springframework.jdbc", "brave");
            context = new SpringApplicationBuilder(new DefaultResourceLoader(hiding), Service.class)
                    .properties(
                            "spring.main.banner-mode=off",
                            "server.address=127.0.0.1",
                            "server.port=0",
                            "management.endpoints.web.exposure.include=millrace,health",
                            "management.endpoint.health.show-details=always",
                            "millrace.pools.unused.max-threads=1",
                            "millrace.server.pool=web",
                            "millrace.pools.reports.max-threads=3",
                            "millrace.pools.reports.groups.pdf.limit=2",
                            "millrace.pools.reports.diagnosis-window=100ms")
                    .run(arguments);
            base = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port");
        }

        /** A request in flight still has the pools, so they are drained after the server. */
        @AfterAll
        void closeWithARequestInFlight() throws InterruptedException {
            Service service = context.getBean(Service.class);
            TaskPool web = pool(context, "web");
            CompletableFuture<HttpResponse<String>> inFlight = get("/hold");
            until(service.release::hasQueuedThreads);
            Thread closing = new Thread(context::close);
            closing.start();
            until(() -> closing.getState() == Thread.State.TIMED_WAITING);

            assertThat(web.isShutdown()).isFalse();
            service.release.release();
            assertThat(inFlight.join().body()).startsWith("application-worker-");
            closing.join();
            assertThat(web.isTerminated()).isTrue();
        }

        @Test
        void requestsAndAsyncRequestsRunOnTheirPools() {
            assertThat(get("/thread").join().body()).startsWith("web-worker-");
            assertThat(get("/async").join().body()).startsWith("application-worker-");
        }

        @Test
        void overloadGets503AndTheServersGaugeIsRight() throws InterruptedException {
            Service service = context.getBean(Service.class);
            TaskPool web = pool(context, "web");
            CompletableFuture<HttpResponse<String>> held = get("/hold");
            until(service.release::hasQueuedThreads);
            web.reconfigure(settings -> settings.threads(1).queueCapacity(0));
            until(() -> web.stats().threads() == 1);

            assertThat(get("/thread").join().statusCode()).isEqualTo(503);
            assertThat(context.getBean(MeterRegistry.class)
                            .get(busyGauge())
                            .gauge()
                            .value())
                    .isEqualTo(1);

            web.reconfigure(settings -> settings.threads(0, 8).queueCapacity(100));
            service.release.release();
            assertThat(held.join().statusCode()).isEqualTo(200);
            assertThat(web.awaitIdle(Duration.ofSeconds(60))).isTrue();
            assertThat(get("/thread").join().statusCode()).isEqualTo(200);
        }

        @Test
        void everyPoolInUseHasItsMeters() {
            MeterRegistry meters = context.getBean(MeterRegistry.class);
            assertThat(meters.get("executor.pool.max").gauges())
                    .extracting(gauge -> gauge.getId().getTag("name"))
                    .containsExactlyInAnyOrder("applicationTaskExecutor", "reports", "web");
            pool(context, "unused").execute(() -> {});
            until(() -> meters.find("executor.pool.max").tag("name", "unused").gauge() != null);
            assertThat(meters.get("executor.pool.max")
                            .tag("name", "applicationTaskExecutor")
                            .gauge()
                            .value())
                    .isEqualTo(pool(context, "application").config().maxThreads());
            get("/async").join();
            until(() -> meters.get("executor")
                            .tag("name", "applicationTaskExecutor")
                            .timer()
                            .count()
                    > 0);
        }

        CompletableFuture<HttpResponse<String>> get(String path) {
            return send(HttpRequest.newBuilder(URI.create(base + path)));
        }

        HttpResponse<String> post(String pool, String json) {
            return send(HttpRequest.newBuilder(URI.create(base + "/actuator/millrace/" + pool))
                            .header("Content-Type", "application/json")
                            .POST(HttpRequest.BodyPublishers.ofString(json)))
                    .join();
        }

        private CompletableFuture<HttpResponse<String>> send(HttpRequest.Builder request) {
            return client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
        }
    }

    @EnableAutoConfiguration
    @RestController
    @SuppressWarnings("UnusedVariable") // Injecting a pool is what makes it one in use.
    static class Service {
        final Semaphore release = new Semaphore(0);
        private final TaskPool pool;

        Service(TaskPool pool, @Qualifier("reports") TaskPool reports) {
            this.pool = pool;
        }

        @GetMapping("/thread")
        String thread() {
            return Apps.thread();
        }

        @GetMapping("/async")
        Callable<String> async() {
            return Apps::thread;
        }

        @GetMapping("/hold")
        String hold() {
            release.acquireUninterruptibly();
            return pool.submit(Apps::thread).join();
        }
    }
}
