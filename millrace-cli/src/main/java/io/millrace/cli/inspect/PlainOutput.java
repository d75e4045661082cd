package io.millrace.cli.inspect;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** One line of {@code name=value} pairs for each pool and interval, for a file or a pipe. */
final class PlainOutput implements Output {
    private final PrintWriter out;
    private boolean first = true;

    PlainOutput(PrintWriter out) {
        this.out = out;
    }

    @Override
    public boolean show(View view) {
        if (first) {
            first = false; // A rate takes two readings.
            return false;
        }
        view.plainLines().forEach(out::println);
        return true;
    }

    @Override
    public boolean pause(Duration interval) throws InterruptedException {
        if (out.checkError()) {
            return false; // Whatever read the pipe, such as head, has ended.
        }
        TimeUnit.NANOSECONDS.sleep(interval.toNanos());
        return true;
    }

    @Override
    public void close() {}
}
