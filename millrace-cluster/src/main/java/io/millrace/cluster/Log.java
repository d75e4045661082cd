package io.millrace.cluster;

import java.lang.System.Logger.Level;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The module's log. */
final class Log {
    private static final System.Logger LOGGER = System.getLogger("io.millrace.cluster");
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(10);

    private Log() {}

    static void info(String message) {
        LOGGER.log(Level.INFO, printable(message));
    }

    static void warn(String message, @Nullable Throwable cause) {
        LOGGER.log(Level.WARNING, printable(message), cause);
    }

    /** Ids and keys come from outside, and must not be able to forge a line or steer a terminal. */
    private static String printable(String text) {
        return text.replaceAll("\\p{Cc}", " ");
    }

    /** Gives the first of many like warnings in full, and counts the rest. */
    static final class Throttle {
        private long quietUntil = System.nanoTime();
        private long heldBack;

        void warn(Supplier<String> message, @Nullable Throwable cause) {
            long earlier;
            synchronized (this) {
                long now = System.nanoTime();
                if (now - quietUntil < 0) {
                    heldBack++;
                    return;
                }
                quietUntil = now + QUIET_NANOS;
                earlier = heldBack;
                heldBack = 0;
            }
            Log.warn(message.get() + (earlier == 0 ? "" : " (and " + earlier + " more since the last report)"), cause);
        }
    }
}
