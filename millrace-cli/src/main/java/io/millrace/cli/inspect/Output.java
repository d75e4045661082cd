package io.millrace.cli.inspect;

import java.time.Duration;

/** Where {@code top} shows its readings. */
interface Output extends AutoCloseable {
    /** Returns whether it showed anything. */
    boolean show(View view);

    /** Waits for the next reading. Returns false if the user has had enough. */
    boolean pause(Duration interval) throws InterruptedException;

    @Override
    void close();
}
