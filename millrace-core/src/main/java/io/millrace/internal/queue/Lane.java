package io.millrace.internal.queue;

import static io.millrace.internal.queue.Handles.SLOT;

import org.jspecify.annotations.Nullable;

/**
 * A {@link Fifo} with an exact bound, which can be closed. Any thread may call any method.
 *
 * <p>The places in use are {@code tail - head - removed + held}: a removed element has left its slot behind, and a
 * held place is for an element that waits elsewhere. The fast {@link #offer} ignores removals, so it may say no too
 * soon; {@link #offerExactly} counts properly, under this object's lock.
 *
 * <p>A hold does not move the tail, so it can race with one fast offer for the last place. Up to
 * {@link #EXACT_CAPACITY}, the first hold therefore sets GUARDED, which sends every later offer through the lock.
 */
public final class Lane extends Fifo {
    /** The greatest capacity that is kept exactly. */
    public static final int EXACT_CAPACITY = 1024;

    private static final long CLOSED = 1L << 62;
    private static final long GUARDED = 1L << 61;

    /** What became of a request for a place. */
    public enum Answer {
        ACCEPTED,
        FULL,
        CLOSED
    }

    private final PaddedLong held = PaddedLong.create();
    private final Removals removals = new Removals();

    public Lane() {
        this(0, 16);
    }

    /** Lets tests cross segment ends in a few steps, and start at a large index. */
    public Lane(long firstIndex, int firstSegmentLength) {
        super(firstIndex, firstSegmentLength);
    }

    /** Appends if there is plainly room. On false, ask {@link #offerExactly}. */
    public boolean offer(Object element, @Nullable Ticket ticket, long capacity) {
        return offerBelow(element, ticket, capacity - held.get());
    }

    /** Appends elements from {@code from} on while there is plainly room, and returns the index of the first left. */
    public int offerAll(Object[] elements, int from, long capacity) {
        int next = from;
        while (next < elements.length) {
            int count = offerRunBelow(elements, next, capacity - held.get());
            if (count == 0) {
                break;
            }
            next += count;
        }
        return next;
    }

    /** Appends unless the lane is closed, or was full at some moment of the call. */
    public synchronized Answer offerExactly(Object element, @Nullable Ticket ticket, long capacity) {
        while (true) {
            Segment segment = tail.segment;
            long word = tail.get();
            Answer answer = check(word, held.get(), capacity);
            if (answer != Answer.ACCEPTED || tryAppend(segment, word, element, ticket)) {
                return answer;
            }
        }
    }

    /** Takes a place for an element that waits elsewhere. */
    public Answer hold(long capacity) {
        if (capacity > EXACT_CAPACITY) {
            long count = held.get();
            while (tail.get() - tail.knownHead + count < capacity) {
                if (held.compareAndSet(count, count + 1)) {
                    return Answer.ACCEPTED;
                }
                count = held.get();
            }
        }
        return holdExactly(capacity);
    }

    private synchronized Answer holdExactly(long capacity) {
        if (capacity <= EXACT_CAPACITY) {
            tail.setBits(GUARDED);
        }
        tail.knownHead = head.get();
        while (true) {
            long count = held.get();
            Answer answer = check(tail.get(), count, capacity);
            if (answer != Answer.ACCEPTED || held.compareAndSet(count, count + 1)) {
                return answer;
            }
        }
    }

    /** Takes places whatever the capacity, even when closed. */
    public void forceHold(int places) {
        held.addAndGet(places);
    }

    /** Gives held places back. */
    public void release(int places) {
        held.addAndGet(-places);
    }

    /** Turns a held place into a slot, with no moment at which an exact offer could take it. */
    public synchronized void appendHeld(Object element, @Nullable Ticket ticket) {
        release(1);
        force(element, ticket);
    }

    /** The tail is read before the head, so a count that says full was true when the head was read. */
    private Answer check(long tailWord, long heldCount, long capacity) {
        if ((tailWord & CLOSED) != 0) {
            return Answer.CLOSED;
        }
        return live(tailWord & INDEX_MASK) + heldCount < capacity ? Answer.ACCEPTED : Answer.FULL;
    }

    private long live(long tailIndex) {
        long headIndex = head.get();
        return Math.max(0, tailIndex - headIndex - removals.countFrom(headIndex));
    }

    /**
     * Gives back the place of an element that will never be used. A consumer may still receive the element, and must
     * learn from the element itself that it was withdrawn.
     *
     * @return false if the slot no longer holds the element
     */
    public synchronized boolean remove(Object element, Segment segment, int slot) {
        if (slot >= segment.length() || !SLOT.compareAndSet(segment.slots, slot, element, Segment.REMOVED)) {
            return false;
        }
        removals.add(segment, slot);
        skipRemoved();
        removals.countFrom(head.get());
        return true;
    }

    /** Makes every later offer and hold fail. What is already here stays, and {@link #force} still works. */
    public void close() {
        tail.setBits(CLOSED);
    }

    /** The places in use, held ones included. */
    public synchronized long size() {
        return live(tailIndex()) + held.get();
    }

    /** The places held. */
    public long heldCount() {
        return held.get();
    }
}
