package io.millrace.internal.evidence;

import java.util.Locale;

/** Figures and users' names, as they read in a finding, the log or an exception. */
public final class Text {
    private static final int LONGEST_NAME = 200;

    private Text() {}

    public static String time(long nanos) {
        double seconds = nanos / 1e9;
        if (seconds < 1) {
            return nanos / 1_000_000 + " ms";
        }
        if (seconds < 120) {
            return String.format(Locale.ROOT, "%.1f s", seconds);
        }
        return seconds < 7_200 ? (long) (seconds / 60) + " min" : String.format(Locale.ROOT, "%.1f h", seconds / 3_600);
    }

    public static String number(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    public static String count(long count, String noun) {
        return number(count) + " " + noun + (count == 1 ? "" : "s");
    }

    /** A user's name in quotes, {@linkplain #printable printable} and of bounded length. */
    public static String quote(String name) {
        return "'" + printable(shorten(name)) + "'";
    }

    public static String shorten(String text) {
        if (text.length() <= LONGEST_NAME) {
            return text;
        }
        boolean splitsAPair = Character.isHighSurrogate(text.charAt(LONGEST_NAME - 1));
        return text.substring(0, splitsAPair ? LONGEST_NAME - 1 : LONGEST_NAME) + "...";
    }

    /** Escapes whatever could forge a line of the log or steer a terminal. */
    public static String printable(String text) {
        StringBuilder printable = new StringBuilder();
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            int type = Character.getType(c);
            if (Character.isISOControl(c)
                    || type == Character.FORMAT
                    || type == Character.LINE_SEPARATOR
                    || type == Character.PARAGRAPH_SEPARATOR) {
                printable.append(String.format("\\u%04x", (int) c));
            } else {
                printable.append(c);
            }
        }
        return printable.toString();
    }

    /** A frame without its class loader and module, which only add width. */
    public static String frame(StackTraceElement frame) {
        return printable(bare(frame).toString());
    }

    /** A copy of a frame with only its names and line, which keeps no class alive. */
    public static StackTraceElement bare(StackTraceElement frame) {
        return new StackTraceElement(
                frame.getClassName(), frame.getMethodName(), frame.getFileName(), frame.getLineNumber());
    }

    /** A frame without its package too, for the middle of a sentence. */
    public static String shortFrame(StackTraceElement frame) {
        return frame(frame).substring(frame.getClassName().lastIndexOf('.') + 1);
    }
}
