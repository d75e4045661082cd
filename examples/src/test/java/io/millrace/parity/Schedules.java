package io.millrace.parity;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;

/** Heartbeats, retries and other uses of a scheduler. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Schedules {
    static final List<Program> PROGRAMS = List.of(
            new Program("a lease is renewed beside a batch", Schedules::leaseBesideBatch),
            new Program("a scheduler cancels calls that hang", Schedules::cancelHungCalls),
            new Program("retries back off", Schedules::retries),
            new Program("each event puts a timer off", Schedules::debounce),
            new Program("a poller cancels itself", Schedules::poller));

    private Schedules() {}

    /** The lease is measured in the batch's own progress, so that a slow machine does not make it lapse. */
    private static void leaseBesideBatch(Trial trial) throws InterruptedException {
        ExecutorService workers = trial.fixed(Trial.CORES);
        int jobs = 300 * Trial.CORES;
        AtomicInteger sinceRenewal = new AtomicInteger();
        trial.schedulerBeside(workers).scheduleAtFixedRate(() -> sinceRenewal.set(0), 0, 10, MILLISECONDS);
        trial.runAll(workers, jobs, index -> {
            Work.compute(2);
            trial.expect(sinceRenewal.incrementAndGet() != jobs * 2 / 3, Harm.LOST);
        });
    }

    private static void cancelHungCalls(Trial trial) throws InterruptedException {
        ExecutorService workers = trial.fixed(8);
        ScheduledExecutorService scheduler = trial.schedulerBeside(workers);
        List<Future<?>> calls = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            Future<?> call = workers.submit(() -> new LinkedBlockingQueue<>().take());
            scheduler.schedule(() -> call.cancel(true), 50, MILLISECONDS);
            calls.add(call);
        }
        for (Future<?> call : calls) {
            trial.expect(Cancellations.endsCancelled(call), Harm.WRONG_RESULT);
        }
        Work.drain(workers);
    }

    private static void retries(Trial trial) throws InterruptedException {
        ScheduledExecutorService pool = trial.scheduled(4);
        CountDownLatch succeeded = new CountDownLatch(500);
        for (int i = 0; i < 500; i++) {
            attempt(trial, pool, 0, succeeded);
        }
        succeeded.await();
    }

    private static void attempt(Trial trial, ScheduledExecutorService pool, int number, CountDownLatch succeeded) {
        long delay = MILLISECONDS.toNanos(2L << number);
        long due = System.nanoTime() + delay;
        Runnable call = trial.guarded(() -> {
            trial.expect(System.nanoTime() - due >= 0, Harm.WRONG_RESULT);
            if (number < 3) {
                attempt(trial, pool, number + 1, succeeded);
            } else {
                succeeded.countDown();
            }
        });
        pool.schedule(call, delay, NANOSECONDS);
    }

    private static void debounce(Trial trial) throws Exception {
        ScheduledExecutorService pool = trial.scheduled(1);
        AtomicInteger saves = new AtomicInteger();
        Future<?> pending = pool.schedule(saves::incrementAndGet, 1, HOURS);
        for (int event = 20_000; event >= 0; event--) {
            trial.expect(pending.cancel(false), Harm.WRONG_RESULT);
            pending = pool.schedule(saves::incrementAndGet, event > 0 ? 3600 : 0, SECONDS);
        }
        pending.get();
        Work.drain(pool);
        trial.expect(saves.get() == 1, Harm.WRONG_RESULT);
    }

    private static void poller(Trial trial) throws Exception {
        ScheduledExecutorService pool = trial.scheduled(2);
        CompletableFuture<Future<?>> self = new CompletableFuture<>();
        AtomicInteger polls = new AtomicInteger();
        Runnable poll = () -> {
            if (polls.incrementAndGet() == 10) {
                self.join().cancel(false);
            }
        };
        self.complete(pool.scheduleWithFixedDelay(poll, 0, 1, MILLISECONDS));
        trial.expect(Cancellations.endsCancelled(self.get()), Harm.WRONG_RESULT);
        Work.drain(pool);
        trial.expect(polls.get() == 10, Harm.WRONG_RESULT);
    }
}
