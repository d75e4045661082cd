package io.millrace.monitor;

import io.millrace.GroupBuilder;
import io.millrace.GroupConfig;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Settings as an operator types them into a JMX console. Letter case, spaces, hyphens and underscores do not matter. */
final class SettingsText {
    private static final int LONGEST = 1_000;
    private static final String NONE = "none";

    /** A comma inside parentheses separates arguments, not settings. */
    private static final Pattern BETWEEN_SETTINGS = Pattern.compile("[;\\n]|,(?![^(]*\\))");

    private static final Pattern TIME = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,9})?)(us|ms|s|m|min|h)");

    private SettingsText() {}

    static Map<String, String> of(PoolConfig config) {
        OptionalInt capacity = config.queueCapacity();
        return new TreeMap<>(Map.of(
                "threads", config.minThreads() + ".." + config.maxConcurrency(),
                "queueCapacity", capacity.isPresent() ? String.valueOf(capacity.getAsInt()) : "unbounded",
                "whenFull", config.whenFull().toString(),
                "sizing", config.sizing().toString(),
                "keepAlive", millis(config.keepAlive()),
                "aging", millis(config.aging())));
    }

    /** Those that are set: a group with no capacity or overflow policy follows its pool's. */
    static Map<String, String> of(GroupConfig config) {
        Map<String, String> settings = new TreeMap<>();
        OptionalInt lowest = config.adaptiveMinimum();
        String from = lowest.isPresent() ? lowest.getAsInt() + ".." : "";
        config.limit().ifPresent(limit -> settings.put("limit", from + limit));
        config.limitPerTenant().ifPresent(limit -> settings.put("limitPerTenant", String.valueOf(limit)));
        config.rateStarts().ifPresent(starts -> settings.put("rate", rateOf(config)));
        settings.put("weight", String.valueOf(config.weight()));
        config.queueCapacity().ifPresent(capacity -> settings.put("queueCapacity", String.valueOf(capacity)));
        config.whenFull().ifPresent(policy -> settings.put("whenFull", policy.toString()));
        return settings;
    }

    private static String millis(Duration time) {
        return BigDecimal.valueOf(TimeUnit.NANOSECONDS.convert(time), 6)
                        .stripTrailingZeros()
                        .toPlainString() + "ms";
    }

    static void apply(@Nullable String text, PoolBuilder builder) {
        split(text, "threads=8..64, queueCapacity=10000").forEach(setting -> setting.applyTo(builder));
    }

    static void apply(@Nullable String text, GroupBuilder builder) {
        split(text, "limit=8, rate=50/1s").forEach(setting -> setting.applyTo(builder));
    }

    static void applyRate(@Nullable String rate, GroupBuilder builder) {
        new Setting("rate", checked(rate, "50/1s")).applyTo(builder);
    }

    /** In the form that {@link #applyRate} reads. */
    static String rateOf(GroupConfig config) {
        return config.ratePeriod()
                .map(per -> config.rateStarts().orElseThrow() + "/" + describe(per))
                .orElse(NONE);
    }

    private static String describe(Duration time) {
        BigDecimal seconds = BigDecimal.valueOf(time.getSeconds()).add(BigDecimal.valueOf(time.getNano(), 9));
        return time.getSeconds() == 0
                ? seconds.movePointRight(3).stripTrailingZeros().toPlainString() + "ms"
                : seconds.stripTrailingZeros().toPlainString() + "s";
    }

    private static String checked(@Nullable String text, String example) {
        if (text == null || text.isBlank() || text.length() > LONGEST) {
            throw new IllegalArgumentException(
                    "Give settings in at most " + LONGEST + " characters, such as " + example);
        }
        return text;
    }

    private static Stream<Setting> split(@Nullable String text, String example) {
        return BETWEEN_SETTINGS
                .splitAsStream(checked(text, example))
                .filter(part -> !part.isBlank())
                .map(part -> {
                    int equals = part.indexOf('=');
                    if (equals < 0) {
                        throw new IllegalArgumentException(
                                "'" + part.strip() + "' must be name=value, such as " + example);
                    }
                    return new Setting(
                            part.substring(0, equals).strip(),
                            part.substring(equals + 1).strip());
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

        void applyTo(GroupBuilder builder) {
            String value = plain(typed);
            switch (plain(name)) {
                case "limit", "adaptivelimit" -> applyLimit(value, builder);
                case "limitpertenant" -> {
                    if (value.equals(NONE)) {
                        builder.noLimitPerTenant();
                    } else {
                        builder.limitPerTenant(number(value, "a number, or none"));
                    }
                }
                case "rate" -> applyRate(value, builder);
                case "weight" -> builder.weight(number(value, "a number"));
                case "queuecapacity" ->
                    builder.queueCapacity(
                            value.equals("unbounded") ? Integer.MAX_VALUE : number(value, "a number, or unbounded"));
                case "whenfull" -> builder.whenFull(Overflow.parse(typed));
                default ->
                    throw new IllegalArgumentException("'" + name + "' is not a setting of a group. They are limit,"
                            + " adaptiveLimit, limitPerTenant, rate, weight, queueCapacity and whenFull");
            }
        }

        private void applyLimit(String value, GroupBuilder builder) {
            String allowed = "a number, min..max, or none";
            int dots = value.indexOf("..");
            if (value.equals(NONE)) {
                builder.noLimit();
            } else if (dots >= 0) {
                builder.adaptiveLimit(
                        number(value.substring(0, dots), allowed), number(value.substring(dots + 2), allowed));
            } else if (plain(name).equals("limit")) {
                builder.limit(number(value, allowed));
            } else {
                throw bad("min..max, or none");
            }
        }

        private void applyRate(String value, GroupBuilder builder) {
            String allowed = "starts in a time, such as 50/1s or 600/min, or none";
            String[] parts = value.split("/|per", -1);
            if (value.equals(NONE)) {
                builder.noRate();
            } else if (parts.length == 2) {
                builder.rate(number(parts[0], allowed), time(parts[1].matches("[a-z]+") ? "1" + parts[1] : parts[1]));
            } else {
                throw bad(allowed);
            }
        }

        private int number(String text, String allowed) {
            try {
                return Integer.parseInt(text);
            } catch (NumberFormatException notANumber) {
                throw bad(allowed);
            }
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
