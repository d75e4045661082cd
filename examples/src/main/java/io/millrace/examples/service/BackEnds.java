package io.millrace.examples.service;

import io.millrace.spring.TaskOptions;
import java.util.concurrent.CompletableFuture;
import org.springframework.scheduling.annotation.Async;
import org.springframework.stereotype.Component;

/** Stands for a database and a slow partner. Both are called on one pool; {@code application.properties} has their groups. */
@Component
class BackEnds {
    private static final long QUERY_MILLIS = 20;
    private static final long PARTNER_MILLIS = 200;

    @Async
    @TaskOptions(group = "database")
    CompletableFuture<String> loadOrder(String customer) throws InterruptedException {
        Thread.sleep(QUERY_MILLIS);
        return CompletableFuture.completedFuture("order of " + customer);
    }

    @Async
    @TaskOptions(group = "partner", tenant = "#p0", runTimeout = "2s", attempts = 3)
    CompletableFuture<String> quoteShipping(String customer) throws InterruptedException {
        Thread.sleep(PARTNER_MILLIS);
        return CompletableFuture.completedFuture("quote for " + customer);
    }
}
