package io.millrace.internal.support;

/** The pool's clock, for parts that need something done at a time. */
public interface Alarms {
    /** Nanoseconds since the pool began; a delay of up to {@link LiveSettings#FOREVER} can be added without overflow. */
    long now();

    /** Sets an alarm. Throws {@link OutOfMemoryError} if there is no thread to keep the time. */
    void add(Alarm alarm, long deadline);

    /** Returns false if it was not set, or has fired. */
    boolean remove(Alarm alarm);

    /** For an alarm that has fired: has a helper thread do what may run user code. */
    void runCallback(Runnable action);
}
