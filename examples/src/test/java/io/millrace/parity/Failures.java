package io.millrace.parity;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;

/** Programs whose tasks throw. Each failure reaches whoever listens for it, and one that was handled raises no alarm. */
final class Failures {
    static final List<Program> PROGRAMS = List.of(
            new Program("a crash reporter is the default exception handler", Failures::crashReporter),
            new Program("failures are read from futures", Failures::readFromFutures),
            new Program("a periodic task's future tells of its failure", Failures::periodic));

    private Failures() {}

    private static void crashReporter(Trial trial) throws InterruptedException {
        Semaphore reports = new Semaphore(0);
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> reports.release());
        ExecutorService pool = trial.fixed(4);
        for (int i = 0; i < 50; i++) {
            pool.execute(() -> {
                throw new IllegalStateException("bug");
            });
        }
        Work.drain(pool);
        // The JDK calls the handler as the thread dies, which can be after its pool has terminated.
        trial.expect(reports.tryAcquire(50, 10, SECONDS), Harm.LOST_FAILURE);
    }

    private static void readFromFutures(Trial trial) throws InterruptedException {
        ExecutorService pool = trial.fixed(4);
        List<Exception> failures = List.of(
                new IOException(),
                new CancellationException(),
                new CompletionException(new IOException()),
                new InterruptedException());
        for (Exception failure : failures) {
            Callable<Object> task = () -> {
                throw failure;
            };
            trial.expect(failsWith(pool.submit(task), failure), Harm.LOST_FAILURE);
            trial.expect(failsWith(pool.invokeAll(List.of(task)).get(0), failure), Harm.LOST_FAILURE);
        }
        Work.drain(pool);
        trial.count(Harm.FALSE_ALARM, trial.failuresLogged());
    }

    private static void periodic(Trial trial) throws InterruptedException {
        RuntimeException failure = new IllegalStateException("third run");
        AtomicInteger runs = new AtomicInteger();
        ScheduledExecutorService pool = trial.scheduled(1);
        Runnable task = () -> {
            if (runs.incrementAndGet() == 3) {
                throw failure;
            }
        };
        trial.expect(failsWith(pool.scheduleAtFixedRate(task, 0, 1, MILLISECONDS), failure), Harm.LOST_FAILURE);
        Work.drain(pool);
        trial.expect(runs.get() == 3, Harm.WRONG_RESULT);
    }

    private static boolean failsWith(Future<?> future, Exception failure) throws InterruptedException {
        try {
            future.get();
            return false;
        } catch (ExecutionException e) {
            return failure.equals(e.getCause());
        }
    }
}
