package io.millrace.spring;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How long one pool is waited for at shutdown.
 *
 * @param grace how long it may drain, or null for as long as any other pool
 * @param afterInterrupt how long to wait for the tasks that were then interrupted
 */
record Patience(@Nullable Duration grace, Duration afterInterrupt) {
    static final Patience USUAL = new Patience(null, Duration.ZERO);

    /** Boot spends its period on draining if it is to await termination, and otherwise after the interrupt. */
    static Patience ofBoots(boolean awaitTermination, long periodMillis) {
        if (periodMillis <= 0) {
            return USUAL;
        }
        Duration period = Duration.ofMillis(periodMillis);
        return awaitTermination ? new Patience(period, Duration.ZERO) : new Patience(null, period);
    }
}
