package io.millrace.internal.diagnosis;

import java.util.Locale;

/** Figures and users' names, as they read in a finding. */
final class Words {
    private static final int LONGEST_NAME = 200;

    private Words() {}

    static String time(long nanos) {
        double seconds = nanos / 1e9;
        if (seconds < 1) {
            return nanos / 1_000_000 + " ms";
        }
        if (seconds < 120) {
            return String.format(Locale.ROOT, "%.1f s", seconds);
        }
        return seconds < 7_200 ? (long) (seconds / 60) + " min" : String.format(Locale.ROOT, "%.1f h", seconds / 3_600);
    }

    static String number(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    static String count(long count, String noun) {
        return number(count) + " " + noun + (count == 1 ? "" : "s");
    }

    static String quote(String name) {
        return "'" + printable(name.length() > LONGEST_NAME ? name.substring(0, LONGEST_NAME) + "..." : name) + "'";
    }

    /** A name must not forge a line of the log, or steer a terminal. */
    static String printable(String text) {
        StringBuilder printable = new StringBuilder();
        text.chars().forEach(c -> {
            int type = Character.getType(c);
            boolean hidden = Character.isISOControl(c)
                    || type == Character.FORMAT
                    || type == Character.LINE_SEPARATOR
                    || type == Character.PARAGRAPH_SEPARATOR;
            printable.append(hidden ? String.format("\\u%04x", c) : String.valueOf((char) c));
        });
        return printable.toString();
    }
}
