package io.millrace.monitor;

import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import io.millrace.PoolConfig;
import io.millrace.Sizing;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Settings as an operator types them into a JMX console. Letter case, spaces, hyphens and underscores do not matter. */
final class SettingsText {
    private static final int LONGEST = 1_000;
    private static final String EXAMPLE = "such as threads=8..64, queueCapacity=10000";

    /** A comma inside parentheses separates arguments, not settings. */
    private static final Pattern BETWEEN_SETTINGS = Pattern.compile("[;\\n]|,(?![^(]*\\))");

    private static final Pattern TIME = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,9})?)(us|ms|s|m|min|h)");

    private SettingsText() {}

    static Map<String, String> of(PoolConfig config) {
        OptionalInt capacity = config.queueCapacity();
        return new TreeMap<>(Map.of(
                "threads", config.minThreads() + ".." + config.maxThreads(),
                "queueCapacity", capacity.isPresent() ? String.valueOf(capacity.getAsInt()) : "unbounded",
                "whenFull", config.whenFull().toString(),
                "sizing", config.sizing().toString(),
                "keepAlive", millis(config.keepAlive()),
                "aging", millis(config.aging())));
    }

    private static String millis(Duration time) {
        return BigDecimal.valueOf(TimeUnit.NANOSECONDS.convert(time), 6)
                        .stripTrailingZeros()
                        .toPlainString() + "ms";
    }

    static void apply(@Nullable String text, PoolBuilder builder) {
        if (text == null || text.isBlank() || text.length() > LONGEST) {
            throw new IllegalArgumentException("Give settings in at most " + LONGEST + " characters, " + EXAMPLE);
        }
        BETWEEN_SETTINGS.splitAsStream(text).filter(part -> !part.isBlank()).forEach(part -> {
            int equals = part.indexOf('=');
            if (equals < 0) {
                throw new IllegalArgumentException("'" + part.strip() + "' must be name=value, " + EXAMPLE);
            }
            new Setting(
                            part.substring(0, equals).strip(),
                            part.substring(equals + 1).strip())
                    .applyTo(builder);
        });
    }

    /** A hyphen goes only between letters, so that a negative number stays one. */
    private static String plain(String text) {
        return text.toLowerCase(Locale.ROOT).replaceAll("[\\s_]|(?<=[a-z])-(?=[a-z])", "");
    }

    private record Setting(String name, String typed) {
        void applyTo(PoolBuilder builder) {
            String value = plain(typed);
            switch (plain(name)) {
                case "threads" -> {
                    int dots = value.indexOf("..");
                    String allowed = "a number, or min..max";
                    if (dots < 0) {
                        builder.threads(number(value, allowed));
                    } else {
                        builder.threads(
                                number(value.substring(0, dots), allowed), number(value.substring(dots + 2), allowed));
                    }
                }
                case "queuecapacity" -> {
                    if (value.equals("unbounded")) {
                        builder.unboundedQueue();
                    } else {
                        builder.queueCapacity(number(value, "a number, or unbounded"));
                    }
                }
                case "keepalive" -> builder.keepAlive(time(value));
                case "aging" -> builder.aging(time(value));
                case "slowtaskthreshold" -> builder.slowTaskThreshold(time(value));
                case "diagnosiswindow" -> builder.diagnosisWindow(time(value));
                case "whenfull" -> builder.whenFull(Overflow.parse(typed));
                case "sizing" -> builder.sizing(Sizing.parse(typed));
                default ->
                    throw new IllegalArgumentException(
                            "'" + name + "' is not a setting. They are threads,"
                                    + " queueCapacity, keepAlive, aging, whenFull, sizing, slowTaskThreshold and diagnosisWindow");
            }
        }

        private int number(String text, String allowed) {
            if (!text.matches("-?\\d{1,9}")) {
                throw bad(allowed);
            }
            return Integer.parseInt(text);
        }

        private Duration time(String text) {
            Matcher time = TIME.matcher(text);
            if (!time.matches()) {
                throw bad("a time with a unit, such as 250ms, 1.5s or 2min");
            }
            long nanosInUnit = switch (time.group(2)) {
                case "us" -> 1_000L;
                case "ms" -> 1_000_000L;
                case "s" -> 1_000_000_000L;
                case "h" -> 3_600_000_000_000L;
                default -> 60_000_000_000L;
            };
            BigDecimal nanos = new BigDecimal(time.group(1)).multiply(BigDecimal.valueOf(nanosInUnit));
            return Duration.ofNanos(
                    nanos.min(BigDecimal.valueOf(Long.MAX_VALUE)).longValue());
        }

        private IllegalArgumentException bad(String allowed) {
            return new IllegalArgumentException(name + " is '" + typed + "', but must be " + allowed);
        }
    }
}
