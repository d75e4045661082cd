package io.millrace.cli.inspect;

import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A call to another JVM with a time limit, which attaching lacks: a stopped process never answers. */
final class Patience<T> {
    private static final long SECONDS = 20;

    private final FutureTask<T> call;
    private final long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(SECONDS);

    /** Begins the call. */
    Patience(Callable<T> body) {
        call = new FutureTask<>(body);
        Thread thread = new Thread(call, "millrace-attach");
        thread.setDaemon(true);
        thread.start();
    }

    T result() throws IOException {
        try {
            return call.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException silent) {
            throw new IOException("it did not answer within " + SECONDS + " s", silent);
        } catch (InterruptedException stop) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", stop);
        } catch (ExecutionException failed) {
            Throwable cause = failed.getCause() != null ? failed.getCause() : failed;
            throw new IOException(cause.getMessage() != null ? cause.getMessage() : cause.toString(), failed);
        }
    }
}
