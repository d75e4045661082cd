package io.millrace.cli.inspect;

import java.time.Duration;
import java.util.Collection;

/** Where {@code top} shows its readings. */
interface Output extends AutoCloseable {
    /** Returns whether it showed anything. */
    boolean show(Collection<Track> tracks);

    /** Waits for the next reading. Returns false if the user has had enough. */
    boolean pause(Duration interval) throws InterruptedException;

    @Override
    void close();
}
