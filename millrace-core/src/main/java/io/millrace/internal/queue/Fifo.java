package io.millrace.internal.queue;

import static io.millrace.internal.queue.Handles.SLOT;

import java.lang.invoke.VarHandle;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A first-in, first-out queue of linked array segments, for any number of producers and consumers, without locks.
 *
 * <p>A producer claims an index with a CAS on the tail, then publishes its element with a release store. A consumer
 * finds published slots, claims them with one CAS on the head, then clears them. So {@code tail - head} is the length,
 * and no counter is written by both sides. Between a producer's two steps the queue is not empty, yet {@link #poll}
 * gives nothing; callers that must not miss an element ask {@link #isEmpty}.
 *
 * <p>The tail's top bits are flags for {@link Lane}. A flag makes every fast {@link #offerBelow} fail, including those that
 * read the tail before it was set.
 */
public class Fifo {
    /** A capacity that is never reached; it lies below the flags. */
    public static final long UNBOUNDED = 1L << 59;

    static final long INDEX_MASK = (1L << 61) - 1;
    private static final int MAX_BACKOFF_SHIFT = 4;

    final Cursor head;
    final Cursor tail;

    /** One end of the queue. Its segment is read before its index, and so never lies past that index. */
    static class Cursor extends PaddedLong {
        volatile Segment segment;

        /** For the tail: a head seen earlier, so that producers seldom touch the consumers' cache line. */
        volatile long knownHead;

        Cursor(Segment segment) {
            this.segment = segment;
            this.knownHead = segment.base;
            addAndGet(segment.base);
        }
    }

    @SuppressWarnings("unused")
    private static final class SpacedCursor extends Cursor {
        private long q0, q1, q2, q3, q4, q5, q6, q7;

        SpacedCursor(Segment segment) {
            super(segment);
        }
    }

    Fifo(long firstIndex, int firstSegmentLength) {
        Segment first = new Segment(this, firstIndex, firstSegmentLength);
        head = new SpacedCursor(first);
        tail = new SpacedCursor(first);
    }

    /** Appends unless {@code limit} slots are in use, or a flag is set. */
    final boolean offerBelow(Object element, @Nullable Ticket ticket, long limit) {
        for (int collisions = 0; ; collisions++) {
            Segment segment = tail.segment;
            long word = tail.get();
            if (word - tail.knownHead >= limit && word - refreshKnownHead() >= limit) {
                return false;
            }
            if (tryAppend(segment, word, element, ticket)) {
                return true;
            }
            backOff(collisions);
        }
    }

    /** Appends whatever the flags and the length. */
    public final void force(Object element, @Nullable Ticket ticket) {
        for (int collisions = 0; !tryAppend(tail.segment, tail.get(), element, ticket); collisions++) {
            backOff(collisions);
        }
    }

    /** Appends as many of {@code elements[from..]} as fit in one segment and below the limit; returns how many. */
    final int offerRunBelow(Object[] elements, int from, long limit) {
        while (true) {
            Segment hint = tail.segment;
            long word = tail.get();
            long room = limit - (word - refreshKnownHead());
            if (room <= 0) {
                return 0;
            }
            Segment segment = segmentFor(hint, word);
            int count = (int) Math.min(Math.min(room, segment.end - word), elements.length - from);
            if (tail.compareAndSet(word, word + count)) {
                int first = (int) (word - segment.base);
                orderAfterClaim();
                for (int i = 0; i < count; i++) {
                    SLOT.setOpaque(segment.slots, first + i, elements[from + i]);
                }
                return count;
            }
        }
    }

    final boolean tryAppend(Segment hint, long word, Object element, @Nullable Ticket ticket) {
        // Whatever can throw comes before the CAS: a claimed slot that stayed empty would jam the queue.
        long index = word & INDEX_MASK;
        Segment segment = index < hint.end ? hint : segmentFor(hint, index);
        int slot = (int) (index - segment.base);
        @Nullable Object[] slots = segment.slots;
        if (ticket != null) {
            ticket.placedAt(segment, slot);
        }
        if (!tail.compareAndSet(word, word + 1)) {
            return false;
        }
        try {
            orderAfterClaim();
            SLOT.setOpaque(slots, slot, element); // Pairs with the getAcquire in countPublished.
        } catch (StackOverflowError e) {
            slots[slot] = element; // Needs no frame; the CAS has already ordered the writes before it.
        }
        return true;
    }

    /**
     * The CAS that claimed a slot released all that came before it, so the store to the slot need only follow the CAS's. On
     * ARM that is a lighter barrier than a release store's.
     */
    private static void orderAfterClaim() {
        VarHandle.storeStoreFence();
    }

    private Segment segmentFor(Segment hint, long index) {
        Segment segment = hint;
        while (index >= segment.end) {
            segment = segment.nextOrCreate();
            tail.segment = segment;
        }
        return segment;
    }

    private long refreshKnownHead() {
        long index = head.get();
        tail.knownHead = index;
        return index;
    }

    /** Lets the winner of a collision keep that end's cache line for a run of steps. */
    private static void backOff(int collisions) {
        if (collisions > 0) {
            Spin.pause(500L << Math.min(collisions, MAX_BACKOFF_SHIFT));
        }
    }

    /** Takes the oldest element, or gives null if none is published. */
    public final @Nullable Object poll() {
        return take(null, 0, null, false);
    }

    /** Takes the oldest element if it passes the test. */
    public final @Nullable Object pollIf(Predicate<Object> test) {
        return take(null, 0, test, false);
    }

    /** Like {@link #pollIf}, but of this call and a racing {@link Lane#remove}, only one gets the element. */
    public final @Nullable Object pollExclusivelyIf(Predicate<Object> test) {
        return take(null, 0, test, true);
    }

    /**
     * Takes the oldest element, and moves up to {@code extra} of those after it to the caller's own deque, oldest
     * at the top.
     */
    public final @Nullable Object pollBatch(WorkDeque deque, int extra) {
        return take(deque, extra, null, false);
    }

    private @Nullable Object take(
            @Nullable WorkDeque deque, int extra, @Nullable Predicate<Object> test, boolean exclusively) {
        int collisions = 0;
        while (true) {
            Segment segment = head.segment;
            long index = head.get();
            if (index >= segment.end) {
                Segment next = segment.next();
                if (next == null) {
                    return null;
                }
                head.segment = next;
                continue;
            }
            @Nullable Object[] slots = segment.slots;
            int first = (int) (index - segment.base);
            Object oldest = SLOT.getAcquire(slots, first);
            if (oldest == null || (test != null && oldest != Segment.REMOVED && !test.test(oldest))) {
                if (head.get() == index) {
                    return null;
                }
                continue;
            }
            int more = 0;
            if (deque != null && oldest != Segment.REMOVED) {
                more = deque.room(countPublished(slots, first + 1, (int) Math.min(extra, segment.end - index - 1)));
            }
            if (!head.compareAndSet(index, index + 1 + more)) {
                backOff(collisions++);
            } else if (oldest != Segment.REMOVED) {
                if (!exclusively) {
                    slots[first] = null;
                } else if (!SLOT.compareAndSet(slots, first, oldest, null)) {
                    continue;
                }
                if (more > 0 && deque != null) {
                    deque.moveIn(slots, first + 1, more);
                }
                return oldest;
            }
        }
    }

    /**
     * Moves up to {@code most} of the oldest elements to the caller's own deque, for as long as they pass the test. Of this
     * call and a racing {@link Lane#remove}, only one gets an element.
     *
     * @return how many were moved; it may be none although more wait
     */
    public final int moveExclusivelyIf(WorkDeque deque, int most, Predicate<Object> test) {
        Segment segment = head.segment;
        long index = head.get();
        @Nullable Object[] slots = segment.slots;
        int first = (int) (index - segment.base);
        int count = 0;
        while (count < Math.min(most, segment.end - index)) {
            Object element = SLOT.getAcquire(slots, first + count);
            if (element == null || (element != Segment.REMOVED && !test.test(element))) {
                break;
            }
            count++;
        }
        count = deque.room(count);
        return count > 0 && head.compareAndSet(index, index + count) ? deque.claimIn(slots, first, count) : 0;
    }

    private static int countPublished(@Nullable Object[] slots, int from, int most) {
        int count = 0;
        while (count < most && SLOT.getAcquire(slots, from + count) != null) {
            count++;
        }
        return count;
    }

    /** Moves the head past removed slots, so that they neither hold memory nor look like waiting work. */
    final void skipRemoved() {
        take(null, 0, element -> false, false);
    }

    /** Finds the oldest element in a range of indices that passes the test; another thread may be taking it. */
    public final @Nullable Object find(long fromIndex, long endIndex, Predicate<Object> test) {
        Segment segment = head.segment;
        long index = Math.max(fromIndex, head.get());
        long end = Math.min(endIndex, tailIndex());
        for (; segment != null && index < end; segment = segment.next()) {
            for (; index < Math.min(end, segment.end); index++) {
                Object element = SLOT.getAcquire(segment.slots, (int) (index - segment.base));
                if (element != null && element != Segment.REMOVED && test.test(element)) {
                    return element;
                }
            }
        }
        return null;
    }

    /** Takes an element with its index, and says whether to go on. */
    public interface Visitor {
        boolean visit(Object element, long index);
    }

    /** Shows the elements, oldest first; other threads may be taking them. */
    public final void forEachWhile(Visitor visitor) {
        Segment segment = head.segment;
        long index = head.get();
        for (long end = tailIndex(); segment != null && index < end; segment = segment.next()) {
            for (; index < Math.min(end, segment.end); index++) {
                Object element = SLOT.getAcquire(segment.slots, (int) (index - segment.base));
                if (element != null && element != Segment.REMOVED && !visitor.visit(element, index)) {
                    return;
                }
            }
        }
    }

    /**
     * Puts a ticket in the place of an element. A consumer gets one of the two, and surely the ticket if the head is still
     * below the index afterwards. It must not be used on a queue that is {@linkplain #pollExclusivelyIf polled
     * exclusively}, whose consumer could get neither.
     *
     * @return false if that index does not hold the element
     */
    public final boolean replace(long index, Object element, Ticket ticket) {
        Segment segment = head.segment;
        while (segment != null && index >= segment.end) {
            segment = segment.next();
        }
        if (segment == null || index < segment.base) {
            return false;
        }
        int slot = (int) (index - segment.base);
        ticket.placedAt(segment, slot);
        return SLOT.compareAndSet(segment.slots, slot, element, ticket);
    }

    /** Whether a poll may succeed. It leaves the producers' cache line alone, so it is the one to spin on. */
    public final boolean looksReady() {
        Segment segment = head.segment;
        long index = head.get();
        return index < segment.end
                ? SLOT.getAcquire(segment.slots, (int) (index - segment.base)) != null
                : segment.next() != null;
    }

    /** Whether every index that producers have claimed has been taken. */
    public final boolean isEmpty() {
        return head.get() >= tailIndex();
    }

    /** The slots in use, removed ones included. It takes no lock, and may be out of date. */
    public final long countSlots() {
        return tailIndex() - head.get();
    }

    /** How many slots have ever been taken or skipped. */
    public final long headIndex() {
        return head.get();
    }

    /** How many elements have ever been appended. */
    public final long tailIndex() {
        return tail.get() & INDEX_MASK;
    }
}
