package io.millrace.cli.terminal;

import java.io.IOException;
import java.io.PrintWriter;

/** One line of progress that is redrawn in place. It draws nothing unless standard error is a terminal. */
public final class StatusLine {
    private static final int MAX_WIDTH = 79;
    private static final int BAR_WIDTH = 24;

    private final PrintWriter err;
    private final boolean enabled;
    private int drawnWidth;

    StatusLine(PrintWriter err, boolean enabled) {
        this.err = err;
        this.enabled = enabled;
    }

    /** Returns a status line on {@code err}, which stands for standard error. */
    @SuppressWarnings("SystemConsoleNull") // Null is the best hint there is where no script has told us.
    public static StatusLine on(PrintWriter err) {
        String told = System.getProperty("millrace.terminal");
        return new StatusLine(err, told == null ? System.console() != null : Boolean.parseBoolean(told));
    }

    /** Replaces the line with {@code text}. */
    public synchronized void show(String text) {
        if (enabled) {
            // A line that wrapped could not be redrawn.
            String line = text.substring(0, Math.min(text.length(), MAX_WIDTH));
            err.print('\r' + line + " ".repeat(Math.max(0, drawnWidth - line.length())));
            err.flush();
            drawnWidth = line.length();
        }
    }

    /** Replaces the line with a bar filled to {@code fraction}, from 0 to 1, and a label. */
    public void showBar(double fraction, String label) {
        double done = Math.max(0, Math.min(1, fraction));
        int filled = (int) (done * BAR_WIDTH);
        show(Text.format("[%s%s] %3.0f%%  %s", "#".repeat(filled), "-".repeat(BAR_WIDTH - filled), 100 * done, label));
    }

    /** Wipes the line, so that other output starts on a clean one. */
    public synchronized void clear() {
        if (drawnWidth > 0) {
            err.print('\r' + " ".repeat(drawnWidth) + '\r');
            err.flush();
            drawnWidth = 0;
        }
    }

    /** Wipes the line and keeps it away during a write to standard output, which may be the same terminal. */
    public synchronized void clearFor(Write write) throws IOException {
        clear();
        write.run();
    }

    /** A write to standard output. */
    public interface Write {
        /** Writes. */
        void run() throws IOException;
    }

    /** Prints a line that stays. */
    public synchronized void println(String line) {
        clear();
        err.println(line);
    }
}
