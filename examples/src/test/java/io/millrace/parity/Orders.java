package io.millrace.parity;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Programs that rely on tasks starting in the order that they were submitted. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Orders {
    static final List<Program> PROGRAMS = List.of(
            new Program("one thread writes a log", Orders::log),
            new Program("one thread's task queues more than the queue holds", Orders::ownQueue),
            new Program("timers with one delay keep their order", Orders::timers),
            new Program("each block waits to be written after the one before", trial -> blocks(trial, trial.fixed(4))),
            new Program("a task's blocks each wait for the one before", trial -> {
                ExecutorService pool = trial.fixed(4);
                trial.runAll(pool, 1, index -> blocks(trial, pool));
            }));

    private Orders() {}

    private static void log(Trial trial) throws Exception {
        ExecutorService writer = trial.single();
        List<Integer> lines = new ArrayList<>();
        for (int i = 0; i < 100_000; i++) {
            int line = i;
            if (i % 3 == 0) {
                writer.submit(() -> lines.add(line));
            } else {
                writer.execute(() -> lines.add(line));
            }
        }
        Work.drain(writer);
        trial.count(Harm.LOST, 100_000 - lines.size());
        trial.count(Harm.OUT_OF_ORDER, Work.misplaced(lines));
    }

    private static void ownQueue(Trial trial) throws Exception {
        ExecutorService loop = trial.single();
        List<Integer> events = new ArrayList<>();
        loop.submit(() -> IntStream.range(0, 100_000).forEach(event -> loop.execute(() -> events.add(event))))
                .get();
        Work.drain(loop);
        trial.count(Harm.LOST, 100_000 - events.size());
        trial.count(Harm.OUT_OF_ORDER, Work.misplaced(events));
    }

    private static void timers(Trial trial) throws Exception {
        ScheduledExecutorService clock = trial.single();
        List<Integer> fired = new ArrayList<>();
        IntStream.range(0, 5000).forEach(timer -> clock.schedule(() -> fired.add(timer), 10, MILLISECONDS));
        Work.drain(clock);
        trial.count(Harm.LOST, 5000 - fired.size());
        trial.count(Harm.OUT_OF_ORDER, Work.misplaced(fired));
    }

    /** As a parallel compressor does. It cannot deadlock while the oldest task starts first. */
    private static void blocks(Trial trial, ExecutorService pool) throws InterruptedException {
        List<CountDownLatch> written =
                Stream.generate(() -> new CountDownLatch(1)).limit(2000).toList();
        trial.runAll(pool, written.size(), block -> {
            if (block > 0) {
                written.get(block - 1).await();
            }
            written.get(block).countDown();
        });
    }
}
