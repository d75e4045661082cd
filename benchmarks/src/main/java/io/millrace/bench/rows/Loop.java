package io.millrace.bench.rows;

import io.millrace.TaskPool;
import java.util.concurrent.ExecutionException;
import java.util.function.IntConsumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A parallel loop over a range, in which each index adds to an element of an array. */
final class Loop implements Workload {
    private final @Nullable TaskPool pool;
    private final IntUnaryOperator stepsAt;
    private final long[] sums;
    private long rounds;

    Loop(Contender contender, int size, IntUnaryOperator stepsAt) {
        this.pool = contender.isMillrace() ? Pools.millrace(contender).build() : null;
        this.stepsAt = stepsAt;
        this.sums = new long[size];
    }

    @Override
    public void round(int caller) throws InterruptedException, ExecutionException {
        IntConsumer action = index -> sums[index] += term(index);
        if (pool == null) {
            IntStream.range(0, sums.length).parallel().forEach(action);
        } else {
            pool.forEach(0, sums.length, action).get();
        }
        rounds++;
    }

    /** Checks here, off the clock, that every index was visited once a round. */
    @Override
    public void close() {
        if (pool != null) {
            Pools.stop(pool);
        }
        for (int index = 0; index < sums.length; index++) {
            Waits.check(sums[index] == rounds * term(index), "an index was skipped or repeated");
        }
    }

    private long term(int index) {
        return Work.scramble(index + 1L, stepsAt.applyAsInt(index));
    }
}
