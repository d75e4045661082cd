package io.millrace;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Objects;

/** Checks settings, and gives their errors one form: the setting, the value, and what is allowed. */
final class Settings {
    private Settings() {}

    static Duration positive(String setting, Duration value) {
        Objects.requireNonNull(value, setting);
        if (value.isNegative() || value.isZero()) {
            throw invalid(setting, describe(value), "more than zero");
        }
        return value;
    }

    static void check(boolean valid, String setting, Object value, String allowed) {
        if (!valid) {
            throw invalid(setting, value, allowed);
        }
    }

    static IllegalArgumentException invalid(String setting, Object value, String allowed) {
        return new IllegalArgumentException(setting + " is " + value + ", but must be " + allowed);
    }

    static String describe(Duration duration) {
        BigDecimal seconds = BigDecimal.valueOf(duration.getSeconds()).add(BigDecimal.valueOf(duration.getNano(), 9));
        boolean small = seconds.abs().compareTo(BigDecimal.ONE) < 0;
        return (small ? seconds.movePointRight(3) : seconds)
                        .stripTrailingZeros()
                        .toPlainString()
                + (small ? "ms" : "s");
    }

    static void requireVirtualThreads() {
        int java = Runtime.version().feature();
        if (java < 21) {
            throw new UnsupportedOperationException(
                    "virtualThreads() needs Java 21 or later, and this is Java " + java);
        }
    }
}
