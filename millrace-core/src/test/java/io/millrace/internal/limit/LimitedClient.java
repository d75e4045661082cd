package io.millrace.internal.limit;

import io.millrace.testing.BackEnd;
import java.util.ArrayDeque;
import java.util.function.IntSupplier;
import java.util.random.RandomGenerator;

/** Calls a {@link BackEnd} from an endless backlog, as many at once as a limit allows, on the back end's clock. */
final class LimitedClient {
    private static final long MILLI = 1_000_000;

    /** Hears of the end of each call. */
    interface Listener {
        void ended(long startedAt, long now, boolean failed, int running, boolean tasksWait);
    }

    private final BackEnd backEnd;
    private final RandomGenerator random;
    private final IntSupplier limit;
    private final Listener listener;
    private final ArrayDeque<Long> refusedAt = new ArrayDeque<>();
    private int running;

    /** With this many calls inside, the back end refuses another, which takes a millisecond. */
    int refusesAt = Integer.MAX_VALUE;

    /** The share of calls that fail whatever the load. */
    double businessFailures;

    /** The most calls that the client has to make at once. */
    int demand = Integer.MAX_VALUE;

    long succeeded;
    long failed;

    /** The mean number of calls under way in the last run. */
    double meanRunning;

    LimitedClient(BackEnd backEnd, RandomGenerator random, IntSupplier limit, Listener listener) {
        this.backEnd = backEnd;
        this.random = random;
        this.limit = limit;
        this.listener = listener;
    }

    int limit() {
        return limit.getAsInt();
    }

    /** Runs for a while, counting afresh, and gives the calls a second that succeeded. */
    double run(int millis) {
        succeeded = 0;
        failed = 0;
        meanRunning = 0;
        for (int i = 0; i < millis; i++) {
            startCalls();
            backEnd.advanceTo(backEnd.now() + MILLI);
            while (!refusedAt.isEmpty() && backEnd.now() - refusedAt.peek() >= MILLI) {
                end(refusedAt.remove(), true);
            }
            meanRunning += (double) running / millis;
        }
        return succeeded * 1_000.0 / millis;
    }

    private void startCalls() {
        while (running < Math.min(demand, limit.getAsInt())) {
            running++;
            long startedAt = backEnd.now();
            if (backEnd.inside() >= refusesAt) {
                refusedAt.add(startedAt);
            } else {
                backEnd.call(
                        (timedOut, hadToWait) -> end(startedAt, timedOut || random.nextDouble() < businessFailures));
            }
        }
    }

    private void end(long startedAt, boolean failure) {
        succeeded += failure ? 0 : 1;
        failed += failure ? 1 : 0;
        listener.ended(startedAt, backEnd.now(), failure, running, demand > running);
        running--;
        startCalls();
    }
}
