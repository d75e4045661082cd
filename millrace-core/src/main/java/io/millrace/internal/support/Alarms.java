package io.millrace.internal.support;

/** The pool's clock, and its timer service for the layers below {@code time}. */
public interface Alarms {
    /** Nanoseconds since the pool began; a delay of up to {@link LiveSettings#FOREVER} can be added without overflow. */
    long now();

    /**
     * Sets an alarm, unless it is set: a step that ran out of memory is repeated whole. Throws {@link OutOfMemoryError} if
     * there is no thread to keep the time.
     */
    void add(Alarm alarm, long deadline);

    /** Returns false if it was not set, or has fired. */
    boolean remove(Alarm alarm);

    /** For an alarm that has fired: runs the action on a helper thread, since it may run user code. */
    void runCallback(Runnable action);
}
