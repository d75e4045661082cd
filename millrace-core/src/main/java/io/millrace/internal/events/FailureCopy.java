package io.millrace.internal.events;

import io.millrace.internal.evidence.Text;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Stands in for an exception that the pool could not keep. It prints like the original, and refers to nothing. */
final class FailureCopy extends Exception {
    private static final long serialVersionUID = 1L;
    private static final int MAX_THROWABLES = 16;
    private static final int MAX_SUMMARY = 200;
    private static final int MAX_MESSAGE = 4_000;

    private final String type;

    private FailureCopy(String type, @Nullable String message, @Nullable FailureCopy cause, boolean traced) {
        super(message, cause, traced, traced);
        this.type = type;
    }

    /** With stack traces, causes and suppressed exceptions. */
    static FailureCopy of(Throwable original) {
        try {
            return copy(original, Collections.newSetFromMap(new IdentityHashMap<>()));
        } catch (RuntimeException brokenException) {
            return brief(original);
        }
    }

    /** The type and the start of the message. */
    static FailureCopy brief(Throwable original) {
        return new FailureCopy(typeOf(original), messageOf(original, MAX_SUMMARY), null, false);
    }

    private static FailureCopy copy(Throwable original, Set<Throwable> seen) {
        seen.add(original);
        Throwable cause = original.getCause();
        FailureCopy copy = new FailureCopy(
                typeOf(original),
                messageOf(original, MAX_MESSAGE),
                cause != null && isWanted(cause, seen) ? copy(cause, seen) : null,
                true);
        copy.setStackTrace(original.getStackTrace());
        for (Throwable suppressed : original.getSuppressed()) {
            if (isWanted(suppressed, seen)) {
                copy.addSuppressed(copy(suppressed, seen));
            }
        }
        return copy;
    }

    private static boolean isWanted(Throwable next, Set<Throwable> seen) {
        return seen.size() < MAX_THROWABLES && !seen.contains(next);
    }

    static String typeOf(Throwable failure) {
        return failure instanceof FailureCopy copy
                ? copy.type
                : failure.getClass().getName();
    }

    /** One short line. */
    static String summary(Throwable failure) {
        String message = messageOf(failure, MAX_SUMMARY);
        return message == null ? typeOf(failure) : typeOf(failure) + " " + Text.quote(message);
    }

    private static @Nullable String messageOf(Throwable failure, int limit) {
        try {
            String message = failure.getMessage();
            return message == null || message.length() <= limit ? message : message.substring(0, limit) + "...";
        } catch (RuntimeException brokenMessage) {
            return null;
        }
    }

    @Override
    public synchronized Throwable fillInStackTrace() {
        return this;
    }

    @Override
    @SuppressWarnings("OverrideThrowableToString") // The name of the class is the part to replace.
    public String toString() {
        return getMessage() == null ? type : type + ": " + getMessage();
    }
}
