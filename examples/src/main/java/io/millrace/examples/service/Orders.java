package io.millrace.examples.service;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** One customer floods the partner, and neither the other customers nor the database wait for it. */
@EnableAsync
@RestController
@RequestMapping(produces = MediaType.TEXT_PLAIN_VALUE)
class Orders {
    private static final int FLOOD = 2_000;

    private final BackEnds backEnds;

    Orders(BackEnds backEnds) {
        this.backEnds = backEnds;
    }

    @GetMapping("/orders/{customer}")
    String order(@PathVariable("customer") String customer) throws InterruptedException {
        long began = System.nanoTime();
        CompletableFuture<Long> database = backEnds.loadOrder(customer).thenApply(order -> millisSince(began));
        CompletableFuture<Long> partner = backEnds.quoteShipping(customer).thenApply(quote -> millisSince(began));
        return "database " + database.join() + " ms, partner " + partner.join() + " ms\n";
    }

    @PostMapping("/flood/{customer}")
    String flood(@PathVariable("customer") String customer) throws InterruptedException {
        int refused = 0;
        for (int i = 0; i < FLOOD; i++) {
            try {
                var unused = backEnds.quoteShipping(customer);
            } catch (TaskRejectedException full) {
                refused++;
            }
        }
        return (FLOOD - refused) + " calls accepted, " + refused + " refused\n";
    }

    @ExceptionHandler(TaskRejectedException.class)
    @ResponseStatus(HttpStatus.TOO_MANY_REQUESTS)
    String refuse() {
        return "Too many of your calls are waiting\n";
    }

    private static long millisSince(long began) {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - began);
    }
}
