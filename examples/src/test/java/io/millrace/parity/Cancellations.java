package io.millrace.parity;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;

/** Programs that give up on tasks. */
final class Cancellations {
    private static final Callable<String> HANGS = () -> new LinkedBlockingQueue<String>().take();

    static final List<Program> PROGRAMS = List.of(
            new Program("the first replica to answer wins", Cancellations::firstWins),
            new Program("invokeAll gives up on the slow", Cancellations::invokeAllWithLimit),
            new Program("every other task is cancelled as it runs", Cancellations::everyOther),
            new Program("queued tasks are cancelled", Cancellations::queued));

    private Cancellations() {}

    static boolean endsCancelled(Future<?> future) throws InterruptedException {
        try {
            future.get();
            return false;
        } catch (ExecutionException e) {
            return false;
        } catch (CancellationException e) {
            return future.isCancelled();
        }
    }

    private static void firstWins(Trial trial) throws Exception {
        ExecutorService pool = trial.cached();
        Callable<String> broken = () -> {
            throw new IOException("down");
        };
        for (int i = 0; i < 20; i++) {
            String answer = pool.invokeAny(List.of(HANGS, HANGS, broken, HANGS, () -> "fast"), 20, SECONDS);
            trial.expect(answer.equals("fast"), Harm.WRONG_RESULT);
        }
        Work.drain(pool); // Ends only if the losers were interrupted.
        trial.count(Harm.FALSE_ALARM, trial.failuresLogged());
    }

    private static void invokeAllWithLimit(Trial trial) throws Exception {
        ExecutorService pool = trial.fixed(4);
        for (Future<String> future : pool.invokeAll(Collections.nCopies(20, HANGS), 50, MILLISECONDS)) {
            trial.expect(endsCancelled(future), Harm.WRONG_RESULT);
        }
        Work.drain(pool);
    }

    private static void everyOther(Trial trial) throws Exception {
        ExecutorService pool = trial.fixed(4);
        for (int i = 0; i < 1000; i++) {
            CountDownLatch began = new CountDownLatch(1);
            Future<?> doomed = pool.submit(began::countDown);
            Future<Boolean> bystander = pool.submit(() -> Thread.currentThread().isInterrupted());
            began.await();
            doomed.cancel(true);
            trial.expect(!bystander.get(), Harm.STRAY_INTERRUPT);
        }
    }

    private static void queued(Trial trial) throws Exception {
        ExecutorService pool = trial.single();
        Future<String> first = pool.submit(HANGS);
        AtomicInteger ran = new AtomicInteger();
        for (int i = 0; i < 100_000; i++) {
            Future<?> task = pool.submit(ran::incrementAndGet);
            trial.expect(i % 10 == 0 || task.cancel(false), Harm.WRONG_RESULT);
        }
        first.cancel(true);
        Work.drain(pool);
        trial.count(Harm.WRONG_RESULT, ran.get() - 10_000);
    }
}
