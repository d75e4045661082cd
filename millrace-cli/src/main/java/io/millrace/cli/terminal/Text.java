package io.millrace.cli.terminal;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jline.utils.AttributedString;

/** Turns values into words for a terminal. */
public final class Text {
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\u202a-\\u202e\\u2066-\\u2069]");

    private Text() {}

    /** Spells out control characters, so that a name can neither break a line nor command the terminal. */
    public static String printable(String text) {
        return CONTROL.matcher(text)
                .replaceAll(control -> format("\\\\u%04x", (int) control.group().charAt(0)));
    }

    /** Spells out the controls that JSON lets stand in a string. The result is JSON with the same meaning. */
    public static String printableJson(String json) {
        return json.lines().map(Text::printable).collect(Collectors.joining(System.lineSeparator()));
    }

    /** Returns the columns that text takes on a terminal, where some characters take two and some none. */
    public static int width(String text) {
        return new AttributedString(text).columnLength();
    }

    /** Adds spaces to fill this many columns. */
    public static String padded(String text, int columns) {
        return text + " ".repeat(Math.max(0, columns - width(text)));
    }

    /** Breaks text into lines of at most this many columns, at spaces where it can. */
    public static List<String> wrap(String text, int columns) {
        List<String> lines = new ArrayList<>();
        int start = 0;
        int used = 0;
        int space = -1;
        for (int at = 0; at < text.length(); at = text.offsetByCodePoints(at, 1)) {
            int character = text.codePointAt(at);
            int width = width(Character.toString(character));
            space = character == ' ' ? at : space;
            used += width;
            if (used > columns && space >= start) {
                lines.add(text.substring(start, space));
                start = space + 1;
                used = start > at ? 0 : width(text.substring(start, at)) + width;
            }
            if (used > columns && at > start) {
                lines.add(text.substring(start, at));
                start = at;
                used = width;
            }
        }
        lines.add(text.substring(start));
        return lines;
    }

    /** Formats the same way in every locale. */
    @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency for this one use.
    public static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }

    /** Says why a file could not be used, without repeating its name. */
    public static String reason(IOException failure) {
        if (failure instanceof AccessDeniedException) {
            return "Permission denied";
        } else if (failure instanceof NoSuchFileException) {
            return "No such file or directory";
        } else if (failure instanceof NotDirectoryException) {
            return "Not a directory";
        }
        String reason = failure instanceof FileSystemException named ? named.getReason() : failure.getMessage();
        return Objects.requireNonNullElse(reason, failure.getClass().getSimpleName());
    }
}
