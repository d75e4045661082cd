package io.millrace.spring;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.convert.ConversionService;

/** Reads times as Boot does, and also {@code 1.5s}, {@code 30 s} and those that a properties file leaves spaces after. */
final class Durations {
    static final ConversionService CONVERSIONS = conversions();

    private static final Pattern AMOUNT_AND_UNIT = Pattern.compile("([+-]?\\d*\\.?\\d+)\\s*([a-zA-Z]{1,2})");

    private Durations() {}

    @SuppressWarnings("NullAway") // A converter may give null, which means that the property is not set.
    private static ConversionService conversions() {
        ApplicationConversionService conversions = new ApplicationConversionService();
        conversions.addConverter(String.class, Duration.class, Durations::parse);
        return conversions;
    }

    /** Null for a blank text. */
    static @Nullable Duration parse(String written) {
        String text = written.strip();
        if (text.isEmpty()) {
            return null;
        }
        try {
            Matcher parts = AMOUNT_AND_UNIT.matcher(text);
            if (!parts.matches()) {
                return DurationStyle.detectAndParse(text);
            }
            long unit = DurationStyle.SIMPLE.parse("1" + parts.group(2)).toNanos();
            BigDecimal[] seconds = new BigDecimal(parts.group(1))
                    .multiply(BigDecimal.valueOf(unit))
                    .divideAndRemainder(BigDecimal.valueOf(1_000_000_000));
            return Duration.ofSeconds(seconds[0].longValueExact(), seconds[1].longValue());
        } catch (IllegalArgumentException | ArithmeticException invalid) {
            throw new IllegalArgumentException("'" + text + "' is not a time such as 500ms, 1.5s, 2m or 1h");
        }
    }
}
