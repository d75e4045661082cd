package io.millrace.bench.rows;

import io.netty.util.HashedWheelTimer;
import io.netty.util.Timeout;
import io.netty.util.TimerTask;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** What the timer rows need of a scheduled pool or a timer wheel. */
interface Scheduler extends AutoCloseable {
    /** One object that suits both kinds, so that neither pays for a wrapper. */
    interface Alarm extends Runnable, TimerTask {
        @Override
        default void run(Timeout timeout) {
            run();
        }
    }

    Object set(Alarm alarm, long delayNanos);

    boolean cancel(Object timer);

    @Override
    void close();

    /** Sets a timer that is due now. Once it fires, a scheduler that defers its work has caught up to here. */
    default CountDownLatch checkpoint() {
        CountDownLatch fired = new CountDownLatch(1);
        set(fired::countDown, 1);
        return fired;
    }

    static Scheduler start(Contender pool) {
        // A tick of 1 ms is the wheel's finest, and the nearest to the others' precision.
        return pool == Contender.NETTY
                ? new Wheel(new HashedWheelTimer(1, TimeUnit.MILLISECONDS, 16_384))
                : new Service((ScheduledExecutorService) Pools.start(pool));
    }

    record Service(ScheduledExecutorService pool) implements Scheduler {
        @Override
        public Object set(Alarm alarm, long delayNanos) {
            return pool.schedule(alarm, delayNanos, TimeUnit.NANOSECONDS);
        }

        @Override
        public boolean cancel(Object timer) {
            return ((Future<?>) timer).cancel(false);
        }

        @Override
        public void close() {
            Pools.stop(pool);
        }
    }

    record Wheel(HashedWheelTimer wheel) implements Scheduler {
        @Override
        public Object set(Alarm alarm, long delayNanos) {
            return wheel.newTimeout(alarm, delayNanos, TimeUnit.NANOSECONDS);
        }

        @Override
        public boolean cancel(Object timer) {
            return ((Timeout) timer).cancel();
        }

        @Override
        public void close() {
            wheel.stop();
        }
    }
}
