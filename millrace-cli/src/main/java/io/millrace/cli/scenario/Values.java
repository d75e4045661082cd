package io.millrace.cli.scenario;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the single values of flags and scenarios, as loosely as is unambiguous. Each method throws {@link BadValue}. */
public final class Values {
    /** A millisecond, in nanoseconds. */
    public static final long MILLISECOND = 1_000_000;

    /** A second, in nanoseconds. */
    public static final long SECOND = 1_000_000_000;

    /** The longest time that any setting, or a whole run, may take. */
    public static final long MAX_TIME = 3600 * SECOND;

    /** The most characters in a name. */
    public static final int MAX_NAME_LENGTH = 60;

    /** The most tasks a second. */
    public static final double MAX_RATE = 10_000_000;

    private static final String NUMBER = "\\+?((?:\\d[\\d_]{0,24}\\.?\\d{0,24}|\\.\\d{1,24})(?:e[+-]?\\d{1,2})?)";
    private static final Pattern WITH_UNIT = Pattern.compile(NUMBER + " ?(.*)");
    private static final Pattern RATE_UNIT =
            Pattern.compile("(k)? ?(?:(?:/|per) ?(?:s|sec|second)\\b|rps)? ?((?:/|per) ?core)?");
    private static final Pattern COUNT_UNIT = Pattern.compile("(k)? ?((?:/|per) ?core)?");
    private static final Map<Pattern, Long> TIME_UNITS = Map.of(
            Pattern.compile("ns|nanos(econds?)?"),
            1L,
            Pattern.compile("[u\u00b5\u03bc]s|micros(econds?)?"),
            1_000L,
            Pattern.compile("ms|msecs?|millis(econds?)?"),
            MILLISECOND,
            Pattern.compile("s|secs?|seconds?"),
            SECOND,
            Pattern.compile("m|mins?|minutes?"),
            60 * SECOND,
            Pattern.compile("h|hours?"),
            3600 * SECOND);

    private Values() {}

    /** Reads a time such as {@code 1.5s} or {@code 1500 ms}, as nanoseconds. */
    public static long time(String text) {
        Matcher parts = WITH_UNIT.matcher(tidy(text));
        if (parts.matches()) {
            double amount = amount(parts);
            if (amount == 0 && parts.group(2).isEmpty()) {
                return 0;
            }
            for (Map.Entry<Pattern, Long> unit : TIME_UNITS.entrySet()) {
                if (unit.getKey().matcher(parts.group(2)).matches() && amount * unit.getValue() <= MAX_TIME) {
                    return Math.round(amount * unit.getValue());
                }
            }
        }
        throw BadValue.of(text, "a time from 0 to 1h with a unit (ns, us, ms, s, m or h), such as 9ms or 1.5s");
    }

    /** Reads a time that must be more than zero. */
    public static long positiveTime(String text) {
        long nanos = time(text);
        if (nanos == 0) {
            throw BadValue.of(text, "a time of more than 0");
        }
        return nanos;
    }

    /** Reads tasks a second, such as {@code 500}, {@code 2k/s} or {@code 250 per core}. */
    public static double rate(String text) {
        double rate = scaled(text, RATE_UNIT);
        if (!(rate <= MAX_RATE)) {
            throw BadValue.of(text, "tasks a second from 0 to 10000000, such as 500, 2.5k or 250 per core");
        }
        return rate;
    }

    /** Reads a whole number, such as {@code 64}, {@code 10k} or {@code 8 per core}. */
    public static int count(String text, int min, int max) {
        double count = scaled(text, COUNT_UNIT);
        if (!(count >= min && count <= max && count == Math.rint(count))) {
            throw BadValue.of(text, "a whole number from " + min + " to " + max);
        }
        return (int) count;
    }

    /** Reads a weight, such as {@code 3}, {@code 0.25} or {@code 80%}, which is 0.8. */
    static double share(String text) {
        Matcher parts = WITH_UNIT.matcher(tidy(text));
        if (!parts.matches() || !parts.group(2).matches("%?") || amount(parts) > 1e9) {
            throw BadValue.of(text, "a share of 0 or more, such as 80% or 3");
        }
        return amount(parts) / (isPercentage(text) ? 100 : 1);
    }

    /** Reads how many times longer something takes, such as {@code 5x} or {@code 2.5}. */
    static double factor(String text) {
        Matcher parts = WITH_UNIT.matcher(tidy(text).replaceFirst("^[x\u00d7] ?", ""));
        if (!parts.matches()
                || !parts.group(2).matches("[x\u00d7]?|times")
                || amount(parts) < 1
                || amount(parts) > 10_000) {
            throw BadValue.of(text, "a factor from 1x to 10000x, such as 5x");
        }
        return amount(parts);
    }

    /** Reads a name that the user chose. */
    static String name(String text) {
        String name = text.replaceAll("\\h+", " ").strip();
        if (name.isEmpty() || name.length() > MAX_NAME_LENGTH) {
            throw BadValue.of(text, "a name of 1 to " + MAX_NAME_LENGTH + " characters");
        }
        return name;
    }

    /** Finds a name among those that a scenario lists under {@code key}, whatever its letter case. */
    static int indexOf(String text, List<String> names, String key) {
        int index = names.stream().map(Values::tidy).toList().indexOf(tidy(text));
        if (index < 0) {
            throw BadValue.of(
                    text,
                    names.isEmpty()
                            ? "a name from " + key + ", which this file lacks"
                            : "one of " + String.join(", ", names));
        }
        return index;
    }

    static boolean yesOrNo(String text) {
        return switch (tidy(text)) {
            case "true", "yes", "on" -> true;
            case "false", "no", "off" -> false;
            default -> throw BadValue.of(text, "true or false");
        };
    }

    static boolean isPercentage(String text) {
        return tidy(text).endsWith("%");
    }

    /** Reads one of an enum's constants, whatever its letter case and word separators. */
    public static <E extends Enum<E>> E choice(String text, Class<E> choices) {
        for (E choice : choices.getEnumConstants()) {
            if (sameWord(text, choice.name())) {
                return choice;
            }
        }
        throw BadValue.of(
                text,
                "one of "
                        + Arrays.stream(choices.getEnumConstants())
                                .map(Values::word)
                                .collect(joining(", ")));
    }

    /** Spells a constant as a user types it: {@code caller-runs}. */
    public static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Writes a time so that {@link #time} reads it back, to three figures. */
    public static String showTime(double nanos) {
        if (nanos >= SECOND) {
            return threeFigures(nanos / SECOND) + "s";
        }
        return nanos >= MILLISECOND || nanos == 0
                ? threeFigures(nanos / MILLISECOND) + "ms"
                : threeFigures(nanos / 1000) + "us";
    }

    /** Rounds a number for a person to read. */
    public static String threeFigures(double value) {
        return BigDecimal.valueOf(value)
                .round(new MathContext(3))
                .stripTrailingZeros()
                .toPlainString();
    }

    /** True of {@code queue-capacity}, {@code Queue Capacity}, {@code queue_capacity} and {@code queueCapacity}. */
    static boolean sameWord(String one, String other) {
        return tidy(one).replaceAll("[-_ ]", "").equals(tidy(other).replaceAll("[-_ ]", ""));
    }

    /** Returns text as it is compared: in lower case, with single spaces. */
    public static String tidy(String text) {
        return text.replaceAll("[\\h\\v]+", " ").strip().toLowerCase(Locale.ROOT);
    }

    /** The number times its suffixes, or NaN if it is not one. */
    private static double scaled(String text, Pattern unit) {
        Matcher parts = WITH_UNIT.matcher(tidy(text));
        if (!parts.matches()) {
            return Double.NaN;
        }
        Matcher suffixes = unit.matcher(parts.group(2));
        if (!suffixes.matches()) {
            return Double.NaN;
        }
        long thousands = suffixes.group(1) == null ? 1 : 1000;
        long cores = suffixes.group(2) == null ? 1 : Runtime.getRuntime().availableProcessors();
        return decimal(parts).multiply(BigDecimal.valueOf(thousands * cores)).doubleValue();
    }

    private static double amount(Matcher parts) {
        return decimal(parts).doubleValue();
    }

    private static BigDecimal decimal(Matcher parts) {
        return new BigDecimal(parts.group(1).replace("_", ""));
    }
}
