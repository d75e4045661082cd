package io.millrace.cli.scenario;

/** A value that is not allowed. Whoever catches it adds where the value came from: a flag, or a file and line. */
public final class BadValue extends RuntimeException {
    private static final long serialVersionUID = 1L;

    BadValue(String message) {
        super(message);
    }

    static BadValue of(String value, String allowed) {
        return new BadValue(quote(value) + " is not allowed; expected " + allowed);
    }

    static String quote(String value) {
        return "'" + (value.length() > 60 ? value.substring(0, 60) + "..." : value) + "'";
    }
}
