package io.millrace.cli.terminal;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;

/** Turns values into words for a terminal. */
public final class Text {
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\u202a-\\u202e\\u2066-\\u2069]");

    private Text() {}

    /** Spells out control characters, so that a name can neither break a line nor command the terminal. */
    public static String printable(String text) {
        return CONTROL.matcher(text)
                .replaceAll(control -> format("\\\\u%04x", (int) control.group().charAt(0)));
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
