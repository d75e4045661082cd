package io.millrace.bench.rows;

import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Keeps many timers pending, and again and again cancels one and sets another. */
final class TimerChurn implements Workload {
    private static final Scheduler.Alarm NEVER_DUE = () -> {};
    private static final long TEN_MINUTES = TimeUnit.MINUTES.toNanos(10);

    /** Which timer is cancelled, and what delay the new one has. */
    enum Order {
        /** The oldest, and always ten minutes: request timeouts. */
        OLDEST,
        /** Any, and from ten to twenty minutes. */
        RANDOM
    }

    private final SplittableRandom random = new SplittableRandom(1);
    private final Scheduler scheduler;
    private final Object[] timers;
    private final int replacements;
    private final Order order;
    private CountDownLatch previousRound;
    private int oldest;

    /** Fills {@code timers} with pending timers. */
    TimerChurn(Scheduler scheduler, Object[] timers, int replacements, Order order) {
        this.scheduler = scheduler;
        this.timers = timers;
        this.replacements = replacements;
        this.order = order;
        for (int i = 0; i < timers.length; i++) {
            timers[i] = scheduler.set(NEVER_DUE, delay());
        }
        previousRound = scheduler.checkpoint();
        Waits.await(previousRound);
    }

    @Override
    public void round(int caller) {
        for (int i = 0; i < replacements; i++) {
            int victim = victim();
            Waits.check(scheduler.cancel(timers[victim]), "a pending timer could not be cancelled");
            timers[victim] = scheduler.set(NEVER_DUE, delay());
        }
        // Work left to a timer thread counts too: it may fall one round behind, and no more.
        Waits.await(previousRound);
        previousRound = scheduler.checkpoint();
    }

    @Override
    public void close() {
        scheduler.close();
    }

    private int victim() {
        if (order == Order.RANDOM) {
            return random.nextInt(timers.length);
        }
        int victim = oldest;
        oldest = victim + 1 == timers.length ? 0 : victim + 1;
        return victim;
    }

    private long delay() {
        return order == Order.RANDOM ? TEN_MINUTES + random.nextLong(TEN_MINUTES) : TEN_MINUTES;
    }
}
