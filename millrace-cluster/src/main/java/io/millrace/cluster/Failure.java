package io.millrace.cluster;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.concurrent.TimeoutException;

/** Why a task ended without a result, as text of a bounded length. */
record Failure(DeadLetter.Reason reason, String message, String trace) {
    private static final int MAX_MESSAGE = 1_000;
    private static final int MAX_TRACE = 4_000;

    static Failure of(DeadLetter.Reason reason, String message) {
        return new Failure(reason, cut(message, MAX_MESSAGE), "");
    }

    static Failure of(DeadLetter.Reason reason, Throwable thrown) {
        try {
            StringWriter trace = new StringWriter();
            thrown.printStackTrace(new PrintWriter(trace));
            return new Failure(reason, cut(thrown.toString(), MAX_MESSAGE), cut(trace.toString(), MAX_TRACE));
        } catch (RuntimeException | StackOverflowError unprintable) {
            return of(reason, thrown.getClass().getName());
        }
    }

    static Failure expired() {
        return of(DeadLetter.Reason.EXPIRED, "It did not start within its queue timeout");
    }

    Exception toException(String type, String id) {
        String text = "Task '" + type + "' " + id + " failed: " + message;
        return switch (reason) {
            case EXPIRED, TIMED_OUT -> new TimeoutException(text);
            default -> new TaskFailedException(reason, text, trace);
        };
    }

    private static String cut(String text, int length) {
        return text.length() <= length ? text : text.substring(0, length) + "...";
    }
}
