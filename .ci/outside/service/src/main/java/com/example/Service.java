package com.example;

import io.millrace.TaskPool;
import io.millrace.spring.TaskOptions;
import io.opentelemetry.api.GlobalOpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.Scope;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Starts, prints where its work ran or, given "trace", where a trace arrived, and stops. */
@SpringBootApplication
@EnableAsync
@EnableScheduling
public class Service {
    private static final CompletableFuture<String> JOB = new CompletableFuture<>();

    public static void main(String[] args) throws IOException {
        try (ConfigurableApplicationContext context = SpringApplication.run(Service.class, args)) {
            System.out.println(args.length > 0 && args[0].equals("trace") ? traces(context) : pools(context));
        }
    }

    private static String pools(ConfigurableApplicationContext context) throws IOException {
        Orders orders = context.getBean(Orders.class);
        String base = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port");
        return String.join(
                " ",
                orders.byDefault().join(),
                orders.named().join(),
                orders.grouped("acme").join(),
                JOB.join(),
                get(base + "/pool"),
                "max=" + context.getBean(TaskPool.class).config().maxThreads(),
                "endpoint=" + get(base + "/actuator/millrace/orders").contains("\"maxThreads\":7"),
                "health=" + get(base + "/actuator/health").contains("\"millrace\""));
    }

    private static String traces(ConfigurableApplicationContext context) {
        Span span = GlobalOpenTelemetry.getTracer("service").spanBuilder("request").startSpan();
        String id = span.getSpanContext().getTraceId();
        TaskPool starters = context.getBean(TaskPool.class);
        try (Scope scope = span.makeCurrent();
                TaskPool bare = TaskPool.builder("bare").build();
                TaskPool own = TaskPool.builder("own")
                        .propagate(task -> Context.current().wrap(task))
                        .build()) {
            return "agent=" + span.getSpanContext().isValid()
                    + " async=" + id.equals(context.getBean(Orders.class).trace().join())
                    + " injected=" + id.equals(starters.submit(Service::traceId).join())
                    + " own=" + id.equals(own.submit(Service::traceId).join())
                    + " bare=" + id.equals(bare.submit(Service::traceId).join());
        }
    }

    private static String traceId() {
        return Span.current().getSpanContext().getTraceId();
    }

    private static String pool() {
        return Thread.currentThread().getName().replaceAll("-worker-.*", "");
    }

    private static String get(String url) throws IOException {
        try (InputStream body = URI.create(url).toURL().openStream()) {
            return new String(body.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    @Component
    public static class Orders {
        @Async
        public CompletableFuture<String> byDefault() {
            return CompletableFuture.completedFuture(pool());
        }

        @Async("orders")
        public CompletableFuture<String> named() {
            return CompletableFuture.completedFuture(pool());
        }

        @Async
        public CompletableFuture<String> trace() {
            return CompletableFuture.completedFuture(traceId());
        }

        @Async
        @TaskOptions(group = "db", tenant = "#p0", attempts = 2)
        public CompletableFuture<String> grouped(String customer) {
            return CompletableFuture.completedFuture(pool());
        }

        @Scheduled(fixedDelay = 60_000)
        public void job() {
            JOB.complete(pool());
        }
    }

    @RestController
    public static class Api {
        @GetMapping("/pool")
        public String requestPool() {
            return pool();
        }
    }
}
