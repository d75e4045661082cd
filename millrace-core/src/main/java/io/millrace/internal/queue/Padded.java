package io.millrace.internal.queue;

/**
 * Keeps a subclass's fields off the cache line of whatever lies before the object. The JVM lays out a superclass's
 * fields first, so a class that also needs space after its fields adds it in a subclass of its own.
 */
@SuppressWarnings("unused")
public abstract class Padded {
    // Fills the gap after the header, where the JVM would otherwise put one of the subclass's fields.
    private int gap;
    private long p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13;

    protected Padded() {}
}
