package io.millrace;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A policy as someone has typed it, split into a name and arguments: {@code block(5s)}, or {@code watermarks 1 9}. */
final class PolicyText {
    private static final int LONGEST = 200;
    private static final Pattern CALL =
            Pattern.compile("([a-z](?:[a-z\\s]|-(?=[a-z]))*+)(?:\\((.*)\\)|[:=]?(.*))", Pattern.DOTALL);
    private static final Pattern SEPARATOR = Pattern.compile("\\s*[,:]\\s*|\\s+(?=[-.\\d])");
    private static final Pattern TIME = Pattern.compile("(-?\\d*\\.?\\d+)\\s*(\\p{L}+)");

    private final String setting;
    private final String typed;
    private final String allowed;
    private final String name;
    private final List<String> arguments;

    PolicyText(String setting, String typed, String allowed) {
        Objects.requireNonNull(typed, setting);
        Settings.check(typed.length() <= LONGEST, setting, typed.length() + " characters long", allowed);
        this.setting = setting;
        this.typed = typed;
        this.allowed = allowed;
        Matcher call = CALL.matcher(typed.strip().toLowerCase(Locale.ROOT).replace("_", ""));
        if (!call.matches()) {
            throw invalid();
        }
        name = call.group(1).replaceAll("[\\s-]", "");
        String rest = Objects.requireNonNullElse(call.group(2), call.group(3)).strip();
        arguments = rest.isEmpty() ? List.of() : List.of(SEPARATOR.split(rest, -1));
    }

    /** The name in lower case and the number of arguments, as in {@code block/1}. */
    String signature() {
        return name + "/" + arguments.size();
    }

    int number(int index) {
        try {
            return Integer.parseInt(arguments.get(index));
        } catch (NumberFormatException notANumber) {
            throw invalid();
        }
    }

    Duration time(int index) {
        Matcher time = TIME.matcher(arguments.get(index));
        String unitInSeconds = switch (time.matches() ? time.group(2) : "") {
            case "ns" -> "1e-9";
            case "us", "µs" -> "1e-6";
            case "ms", "millis" -> "1e-3";
            case "s", "sec", "second", "seconds" -> "1";
            case "m", "min", "minute", "minutes" -> "60";
            case "h", "hour", "hours" -> "3600";
            default -> throw invalid("given a time with a unit, such as 250ms, 1.5s or 2min");
        };
        BigDecimal[] seconds = new BigDecimal(time.group(1))
                .multiply(new BigDecimal(unitInSeconds))
                .setScale(9, RoundingMode.UP)
                .divideAndRemainder(BigDecimal.ONE);
        try {
            return Duration.ofSeconds(
                    seconds[0].longValueExact(), seconds[1].movePointRight(9).longValueExact());
        } catch (ArithmeticException tooLong) {
            throw invalid("given a time that a Duration can hold");
        }
    }

    IllegalArgumentException invalid() {
        return invalid(allowed);
    }

    private IllegalArgumentException invalid(String expected) {
        return Settings.invalid(setting, "'" + typed.replaceAll("\\p{Cc}", "?") + "'", expected);
    }
}
