package io.millrace.testing;

import static java.util.concurrent.TimeUnit.DAYS;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Looks, on a waiter's stack, like a connection pool with nothing to lend. */
public final class EmptyPool {
    private final BlockingQueue<String> things = new LinkedBlockingQueue<>();

    public String borrow() throws InterruptedException {
        return String.valueOf(things.poll(1, DAYS));
    }
}
