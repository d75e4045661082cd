package io.millrace.cluster;

import java.util.concurrent.TimeUnit;

/**
 * Decides when a node gives its keys back to the broker, so that one that has joined gets a share. The node holds
 * starts back until no keyed task runs, and then replaces its consumer. If a long task keeps that from happening, it
 * lets the other keys go on, and tries again later with more patience. The worker's lock guards it.
 *
 * <p>Artemis can rebalance groups itself, but not safely: while it waits for the tasks in flight, a node that gives
 * some back lets a key's later tasks out ahead of them.
 */
final class Handover {
    private static final long FIRST_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** So that keys are held back for at most a fifth of the time. */
    private static final int REST_FACTOR = 4;

    private boolean wanted;
    private long holdFrom;
    private long patience;

    void request(long from) {
        if (!wanted) {
            wanted = true;
            holdFrom = from;
            patience = FIRST_PATIENCE_NANOS;
        }
    }

    boolean shouldHold(long now) {
        if (wanted && now - holdFrom > patience) {
            holdFrom = now + REST_FACTOR * patience;
            patience *= 2;
        }
        return wanted && now - holdFrom >= 0;
    }

    void done() {
        wanted = false;
    }
}
