package io.millrace.testing;

import java.lang.ref.Reference;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;
import org.awaitility.core.ThrowingRunnable;

/** Ways to wait that never hang: each fails with a thread dump after {@link #PATIENCE}. */
public final class Waits {
    /** Far longer than anything that works needs, even on a loaded machine. */
    public static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("millrace.test.patience", 30));

    private Waits() {}

    /** Waits until a condition holds. */
    public static void until(String what, Callable<Boolean> condition) {
        try {
            Awaitility.await(what)
                    .atMost(PATIENCE)
                    .pollInSameThread()
                    .pollDelay(Duration.ZERO)
                    .pollInterval(Duration.ofMillis(1))
                    .dontCatchUncaughtExceptions()
                    .until(condition);
        } catch (ConditionTimeoutException e) {
            throw hang(what);
        }
    }

    /** Waits for a latch. An interrupt is a failure. */
    public static void await(CountDownLatch latch) {
        try {
            if (!latch.await(PATIENCE.toNanos(), TimeUnit.NANOSECONDS)) {
                throw hang(latch.toString());
            }
        } catch (InterruptedException e) {
            throw new AssertionError("Interrupted while waiting for " + latch, e);
        }
    }

    /** Gives the result of a future that must succeed. This is a timed wait, so on a worker it runs no task. */
    public static <T> T result(Future<T> future) {
        try {
            return get(future);
        } catch (ExecutionException e) {
            throw new AssertionError("The future failed", e.getCause());
        }
    }

    /** Gives the cause of a future that must fail. */
    public static Throwable failure(Future<?> future) {
        try {
            throw new AssertionError("Expected a failure, but the result is " + get(future));
        } catch (ExecutionException e) {
            return e.getCause();
        }
    }

    /** Waits until a thread is parked, asleep or in {@code wait}. */
    public static void untilWaiting(Thread thread) {
        until(thread.getName() + " waits", () -> isWaiting(thread));
    }

    /** Says whether a thread is parked, asleep or in {@code wait}. */
    public static boolean isWaiting(Thread thread) {
        Thread.State state = thread.getState();
        return state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
    }

    /** Collects garbage until the referent is gone. */
    public static void untilCollected(Reference<?> reference) {
        until("the object is collected", () -> {
            System.gc();
            return reference.refersTo(null);
        });
    }

    /** Checks again and again that something does not change. A slow machine can only make this pass. */
    public static void stays(Duration period, ThrowingRunnable assertion) {
        long start = System.nanoTime();
        boolean last;
        do {
            last = System.nanoTime() - start >= period.toNanos();
            unchecked(assertion);
            LockSupport.parkNanos(1_000_000);
        } while (!last);
    }

    /** Like {@link #stays(Duration, ThrowingRunnable)}, for many times the pool's sampling period. */
    public static void stays(ThrowingRunnable assertion) {
        stays(Duration.ofMillis(40), assertion);
    }

    /** Runs code that throws checked exceptions from a {@code Runnable}. */
    public static void unchecked(ThrowingRunnable code) {
        try {
            code.run();
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    /** Makes the error for a wait that took too long. */
    public static AssertionError hang(String what) {
        String dump = Thread.getAllStackTraces().entrySet().stream()
                .limit(100)
                .map(entry -> describe(entry.getKey(), entry.getValue()))
                .sorted()
                .collect(Collectors.joining("\n"));
        return new AssertionError("Gave up waiting: " + what + "\n" + dump);
    }

    private static String describe(Thread thread, StackTraceElement[] stack) {
        return '"' + thread.getName() + "\" " + thread.getState()
                + Arrays.stream(stack).limit(20).map(frame -> "\n    " + frame).collect(Collectors.joining());
    }

    private static <T> T get(Future<T> future) throws ExecutionException {
        try {
            return future.get(PATIENCE.toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            throw hang(future.toString());
        } catch (InterruptedException e) {
            throw new AssertionError("Interrupted while waiting for " + future, e);
        }
    }
}
