package io.millrace;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Objects;

/** Checks settings, and words their errors alike: the setting, the value, and what is allowed. */
final class Settings {
    private Settings() {}

    static Duration positive(String setting, Duration value) {
        Objects.requireNonNull(value, setting);
        check(!value.isNegative() && !value.isZero(), setting, describe(value), "more than zero");
        return value;
    }

    static void check(boolean valid, String setting, Object value, String allowed) {
        if (!valid) {
            throw new IllegalArgumentException(setting + " is " + value + ", but must be " + allowed);
        }
    }

    static String describe(Duration duration) {
        BigDecimal seconds = BigDecimal.valueOf(duration.getSeconds()).add(BigDecimal.valueOf(duration.getNano(), 9));
        boolean small = seconds.abs().compareTo(BigDecimal.ONE) < 0;
        return (small ? seconds.movePointRight(3) : seconds)
                        .stripTrailingZeros()
                        .toPlainString()
                + (small ? "ms" : "s");
    }
}
