package io.millrace.parity;

import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/** The stuff that the programs' tasks are made of. */
final class Work {
    private Work() {}

    /** Stands for a call to another machine. */
    static <T> T call(int millis, T answer) {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
        return answer;
    }

    static void compute(int millis) {
        long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        while (System.nanoTime() - end < 0) {
            Thread.onSpinWait();
        }
    }

    /** Waits until a producer has finished, or has made no progress for a while. */
    static void awaitStandstill(Thread producer, LongSupplier progress) throws InterruptedException {
        for (long before = -1; producer.isAlive() && progress.getAsLong() != before; ) {
            before = progress.getAsLong();
            producer.join(250);
        }
    }

    static void drain(ExecutorService pool) throws InterruptedException {
        pool.shutdown();
        if (!pool.awaitTermination(1, TimeUnit.HOURS)) {
            throw new IllegalStateException("still running");
        }
    }

    /** How many of the numbers are not at their own index. */
    static int misplaced(List<Integer> numbers) {
        int wrong = 0;
        int index = 0;
        for (int number : numbers) {
            wrong += number == index++ ? 0 : 1;
        }
        return wrong;
    }
}
