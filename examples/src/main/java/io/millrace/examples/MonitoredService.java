package io.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.TaskPool;
import io.millrace.micrometer.TaskPoolMetrics;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Something to point {@code millrace top}, {@code millrace diagnose} and Prometheus at. It has a healthy pool and,
 * without {@code --healthy}, one that is stuck and one that is overloaded. With {@code --groups} it also
 * has a pool whose groups are in trouble. It ends after ten minutes.
 */
public final class MonitoredService {
    private static final Duration LIFETIME = Duration.ofMinutes(10);
    private static final Duration BEAT = Duration.ofMillis(20);
    private static final List<Priority> PRIORITIES = List.of(Priority.values());
    private static final Object TEMPLATES = new Object();

    private MonitoredService() {}

    /** Takes {@code --healthy}, {@code --groups}, and the port for {@code /metrics}: 9464 unless given, or any free one for 0. */
    public static void main(String[] args) throws IOException, InterruptedException {
        List<String> words = new ArrayList<>(List.of(args));
        boolean healthy = words.remove("--healthy");
        List<TaskPool> pools = new ArrayList<>(healthy ? List.of(orders()) : List.of(orders(), reports(), mail()));
        if (words.remove("--groups")) {
            pools.add(shop());
        }

        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        pools.forEach(pool -> new TaskPoolMetrics(pool).bindTo(registry));
        HttpServer server = serve(registry, words.isEmpty() ? 9464 : Integer.parseInt(words.get(0)));
        System.out.println("Process " + ProcessHandle.current().pid() + " serves http://127.0.0.1:"
                + server.getAddress().getPort() + "/metrics");

        try (TaskPool clients = TaskPool.builder("clients").threads(1).build()) {
            for (TaskPool pool : pools) {
                var unused = clients.scheduleWithFixedDelay(() -> request(pool), Duration.ZERO, BEAT);
            }
            Thread.sleep(LIFETIME.toMillis());
        } finally {
            server.stop(0);
            pools.forEach(TaskPool::shutdownNow);
        }
    }

    private static TaskPool orders() {
        return TaskPool.builder("orders").keepAlive(Duration.ofSeconds(15)).build();
    }

    private static TaskPool reports() {
        return TaskPool.builder("reports")
                .threads(0, 3)
                .queueCapacity(50)
                .slowTaskThreshold(Duration.ofSeconds(3))
                .build();
    }

    private static TaskPool mail() {
        TaskPool pool = TaskPool.builder("mail")
                .threads(1)
                .queueCapacity(120)
                .whenFull(Overflow.discardOldest())
                .onFailure(bounce -> {})
                .build();
        // The mistake: each run takes longer than the period, so the job falls ever further behind.
        var unused = pool.withName("flush")
                .scheduleAtFixedRate(() -> callServer(Duration.ofMillis(80)), Duration.ZERO, Duration.ofMillis(50));
        return pool;
    }

    private static TaskPool shop() {
        TaskPool pool = TaskPool.builder("shop").onFailure(bounce -> {}).build();
        pool.group("database", group -> group.limit(8));
        pool.group("partner", group -> group.limit(1).queueCapacity(100));
        pool.group("exports", group -> group.queueCapacity(10_000)).pause();
        return pool;
    }

    private static void request(TaskPool pool) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        switch (pool.config().name()) {
            case "orders" -> {
                double wave = 1 + Math.sin(System.nanoTime() / 3e9);
                for (int i = 0; i < 1 + 3 * wave; i++) {
                    Priority priority = PRIORITIES.get(random.nextInt(PRIORITIES.size()));
                    pool.withPriority(priority).withName("price").execute(() -> callServer(Duration.ofMillis(8)));
                }
            }
            case "reports" -> pool.withName("render").tryExecute(MonitoredService::render);
            case "shop" -> {
                pool.group("database").withName("load").execute(() -> callServer(Duration.ofMillis(8)));
                pool.group("partner").withName("send").withTenant("bigco").tryExecute(MonitoredService::send);
                pool.group("exports").withName("export").tryExecute(() -> callServer(Duration.ofMillis(8)));
            }
            default -> pool.withName("send").execute(MonitoredService::send);
        }
    }

    /** The mistake: it holds a lock across a call that has no useful time limit. */
    private static void render() {
        synchronized (TEMPLATES) {
            callServer(LIFETIME);
        }
    }

    private static void send() {
        callServer(Duration.ofMillis(80));
        if (ThreadLocalRandom.current().nextInt(3) == 0) {
            throw new IllegalStateException("mailbox full");
        }
    }

    private static void callServer(Duration delay) {
        LockSupport.parkNanos(delay.toNanos());
    }

    @SuppressWarnings("AddressSelection") // The address is a literal.
    private static HttpServer serve(PrometheusMeterRegistry registry, int port) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
        server.createContext("/metrics", exchange -> {
            try (exchange) {
                byte[] body = registry.scrape().getBytes(UTF_8);
                exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
                exchange.sendResponseHeaders(200, body.length);
                exchange.getResponseBody().write(body);
            }
        });
        server.start();
        return server;
    }
}
