package io.millrace.cluster;

import static java.util.Objects.requireNonNull;

import java.time.Duration;

/** Checks settings, and words their errors alike: the setting, the value, and what is allowed. */
final class Check {
    /** A century: as good as for ever, and safe to add to a clock in milliseconds or nanoseconds. */
    private static final Duration LONGEST = Duration.ofDays(36_500);

    private Check() {}

    static void that(boolean valid, String setting, Object value, String allowed) {
        if (!valid) {
            throw new IllegalArgumentException(setting + " is " + value + ", but must be " + allowed);
        }
    }

    static Duration positive(String setting, Duration value) {
        that(!value.isNegative() && !value.isZero(), setting, value, "more than zero");
        return value;
    }

    static String text(String setting, String value, int longest) {
        int length = requireNonNull(value, setting).length();
        that(length >= 1 && length <= longest, setting, length + " characters long", "from 1 to " + longest);
        return value;
    }

    static long nanos(Duration duration) {
        return duration.isNegative() ? 0 : (duration.compareTo(LONGEST) > 0 ? LONGEST : duration).toNanos();
    }

    /** Rounds up, so that a short time does not become none. */
    static long millis(Duration duration) {
        return (nanos(duration) + 999_999) / 1_000_000;
    }
}
