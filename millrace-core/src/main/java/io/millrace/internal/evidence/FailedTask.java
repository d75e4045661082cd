package io.millrace.internal.evidence;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A failure as text, which keeps none of the user's objects alive.
 *
 * @param site the innermost frame of the program
 */
public record FailedTask(
        String task,
        String type,
        @Nullable String message,
        @Nullable StackTraceElement site) {

    /** Calls the exception's own methods, and lets through what they throw. */
    public static FailedTask of(String task, Throwable cause) {
        String message = cause.getMessage();
        return new FailedTask(
                task,
                cause.getClass().getName(),
                message == null ? null : Text.shorten(message),
                ThreadSnapshot.innermostUserFrame(List.of(cause.getStackTrace()))
                        .map(Text::bare)
                        .orElse(null));
    }

    /** Whether it says that something took too long, as clients and connection pools do in many ways. */
    public boolean isTimeout() {
        String text = (type + " " + message).toLowerCase(Locale.ROOT);
        return text.contains("timeout") || text.contains("timed out");
    }

    /** One line, though the messages of databases often have several. */
    public String describe() {
        return Text.printable(
                        message == null ? type : type + ": " + message.strip().replaceAll("\\s+", " "))
                + (site == null ? "" : ", at " + Text.shortFrame(site));
    }
}
