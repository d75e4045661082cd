package io.millrace.internal.queue;

/** Is told where an element goes in a lane, so that the element can be removed in constant time. */
public interface Ticket {
    /** Called before the element is published, and again if another producer takes that slot first. */
    void placedAt(Segment segment, int slot);
}
