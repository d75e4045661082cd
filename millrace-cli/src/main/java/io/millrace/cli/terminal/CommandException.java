package io.millrace.cli.terminal;

import picocli.CommandLine.ExitCode;

/** Ends a command with a one-line message and an exit status, and no stack trace. */
public final class CommandException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String message;
    private final int status;

    private CommandException(String message, int status) {
        this.message = message;
        this.status = status;
    }

    /** The user asked for something that cannot be done; the status is 2. */
    public static CommandException badInput(String message) {
        return new CommandException(message, ExitCode.USAGE);
    }

    /** The request was sound but carrying it out failed; the status is 1. */
    public static CommandException failed(String message) {
        return new CommandException(message, ExitCode.SOFTWARE);
    }

    @Override
    public String getMessage() {
        return message;
    }

    /** Returns the status to exit with. */
    public int status() {
        return status;
    }
}
