package io.millrace.testing;

import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/** A thread of the test's own. What it throws fails the test, unless the test takes it with {@link #failure()}. */
public final class Actor<T> {
    private final FutureTask<T> outcome;
    private final Thread thread;
    private volatile boolean failureTaken;

    Actor(String name, Callable<T> body) {
        outcome = new FutureTask<>(body);
        thread = new Thread(outcome, name);
        thread.start();
    }

    public Thread thread() {
        return thread;
    }

    public boolean isDone() {
        return outcome.isDone();
    }

    /** Waits until the thread is parked; fails if it ends instead. */
    public Actor<T> awaitWaiting() {
        Waits.until(thread.getName() + " waits", () -> isDone() || Waits.isWaiting(thread));
        if (isDone()) {
            throw new AssertionError(thread.getName() + " did not wait, and gave " + result());
        }
        return this;
    }

    /** Waits for the thread's result. */
    public T result() {
        return Waits.result(outcome);
    }

    /** Waits for what the thread throws. */
    public Throwable failure() {
        failureTaken = true;
        return Waits.failure(outcome);
    }

    void finish() throws InterruptedException {
        if (!failureTaken) {
            result();
        }
        thread.join();
    }
}
