package io.millrace.bench.rows;

import java.util.concurrent.Executor;

/** One producer's tasks, all of one size, and the means to wait for them. */
final class Burst {
    final Tally tally = new Tally();
    final Runnable task;
    final Runnable marker;

    Burst(double taskMicros) {
        int steps = Work.steps(taskMicros);
        task = steps == 0
                ? tally::count
                : () -> {
                    Work.compute(steps);
                    tally.count();
                };
        marker = () -> {
            Work.compute(steps);
            tally.countMarker();
        };
    }

    /** Executes one task object many times over, without waiting. */
    void send(Executor pool, int tasks) {
        tally.expect(tasks, 1);
        for (int i = 1; i < tasks; i++) {
            pool.execute(task);
        }
        pool.execute(marker);
    }

    /** Like {@link #send}, with a new object for each task, which the collector's write barrier treats differently. */
    void sendFresh(Executor pool, int tasks) {
        tally.expect(tasks, 1);
        for (int i = 1; i < tasks; i++) {
            pool.execute(tally::count);
        }
        pool.execute(marker);
    }
}
