package io.millrace.internal.events;

/**
 * Says whether one failure has reached somebody. The stages that it passes through share the mark, so a failure that is
 * read through any of them is not reported, and one that is not is reported once.
 */
public final class ReadMark {
    private boolean read;

    /** Returns whether this call set it. */
    public synchronized boolean set() {
        boolean first = !read;
        read = true;
        return first;
    }

    synchronized boolean isSet() {
        return read;
    }
}
