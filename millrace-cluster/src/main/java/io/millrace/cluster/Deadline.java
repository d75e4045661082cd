package io.millrace.cluster;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** The time that a closing thread may still wait. An interrupt ends it, and stays hidden from Artemis until the end. */
final class Deadline {
    private static final long POLL_MILLIS = 5;

    private long end;
    private boolean interrupted;

    Deadline(Duration grace) {
        end = System.nanoTime() + Check.nanos(grace);
    }

    /** Returns whether the condition came true. */
    boolean await(BooleanSupplier condition) {
        if (Thread.interrupted()) {
            interrupt();
        }
        while (!condition.getAsBoolean()) {
            if (!pause()) {
                return false;
            }
        }
        return true;
    }

    /** Waits a moment, unless the time is up. */
    boolean pause() {
        if (System.nanoTime() - end >= 0) {
            return false;
        }
        try {
            Thread.sleep(POLL_MILLIS);
        } catch (InterruptedException e) {
            interrupt();
        }
        return true;
    }

    /** Leaves at least this much time from now, even after an interrupt. */
    void allow(Duration time) {
        long later = System.nanoTime() + time.toNanos();
        end = later - end > 0 ? later : end;
    }

    private void interrupt() {
        interrupted = true;
        end = System.nanoTime();
    }

    void restoreInterrupt() {
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
