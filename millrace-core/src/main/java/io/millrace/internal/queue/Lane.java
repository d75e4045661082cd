package io.millrace.internal.queue;

import static io.millrace.internal.queue.Handles.SLOT;

import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Fifo} with an exact bound, which can be closed. Any thread may call any method.
 *
 * <p>The places in use are {@code tail - head - removed + held}: a removed element has left its slot behind, and a
 * held place is for an element that waits elsewhere. The fast {@link #offer} ignores removals, so it may say no too
 * soon; {@link #offerExactly} counts properly, under this object's lock.
 *
 * <p>A place is held either for an element that waits <em>for its turn</em>, and cannot be taken yet, or for one that
 * waits <em>beside</em> this lane, in another. Places of the first kind can be <em>set aside</em>: they then count in the
 * {@link #size}, but no longer against the bound.
 *
 * <p>A hold does not move the tail, so it can race with one fast offer for the last place. Up to
 * {@link #EXACT_CAPACITY}, the first hold therefore sets GUARDED, which sends every later offer through the lock.
 */
public final class Lane extends Fifo {
    /** The greatest capacity that is kept exactly. */
    public static final int EXACT_CAPACITY = 1024;

    private static final long CLOSED = 1L << 62;
    private static final long GUARDED = 1L << 61;
    private static final long ONE_BESIDE = 1L << 32;

    /** What became of a request for a place. */
    public enum Answer {
        ACCEPTED,
        FULL,
        CLOSED
    }

    /** The ages of the elements, kept up to date by one outside thread. */
    public final AgeMarks ages = new AgeMarks();

    /** Both kinds of held place in one word, so that one CAS can check their sum. */
    private final PaddedLong held = PaddedLong.create();

    private long setAside;
    private @Nullable Sweep sweep;
    private long passedOver;
    private final Removals removals = new Removals();

    public Lane() {
        this(0, 16);
    }

    /** Lets tests cross segment ends in a few steps, and start at a large index. */
    public Lane(long firstIndex, int firstSegmentLength) {
        super(firstIndex, firstSegmentLength);
    }

    /** Appends if the fast check finds room. On false, ask {@link #offerExactly}. */
    public boolean offer(Object element, @Nullable Ticket ticket, long capacity) {
        return offerBelow(element, ticket, capacity - places(held.get()));
    }

    /**
     * Appends elements from {@code from} on while the fast check finds room, and returns the index of the first left.
     */
    public int offerAll(Object[] elements, int from, long capacity) {
        int next = from;
        while (next < elements.length) {
            int count = offerRunBelow(elements, next, capacity - places(held.get()));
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

    /** Takes a place for an element that waits for its turn. */
    public Answer hold(long capacity) {
        return tryHold(capacity, 1) ? Answer.ACCEPTED : holdExactly(capacity, 1);
    }

    /** Takes a place for an element that waits in another lane. Once {@link #close} has returned, none is given. */
    public Answer holdBeside(long capacity) {
        return holdExactly(capacity, ONE_BESIDE);
    }

    /**
     * Like {@link #holdBeside}, with no lock while there is plenty of room. If it races with {@link #close}, a place may
     * be counted for a moment although it is refused.
     */
    public Answer holdBesideQuickly(long capacity) {
        if (!tryHold(capacity, ONE_BESIDE)) {
            return holdBeside(capacity);
        }
        if ((tail.get() & CLOSED) == 0) {
            return Answer.ACCEPTED;
        }
        releaseBeside(1);
        return Answer.CLOSED;
    }

    /** False only means that the exact count must decide. */
    private boolean tryHold(long capacity, long unit) {
        if (capacity > EXACT_CAPACITY) {
            long count = held.get();
            while (tail.get() - tail.knownHead + places(count) < capacity) {
                if (held.compareAndSet(count, count + unit)) {
                    return true;
                }
                count = held.get();
            }
        }
        return false;
    }

    /** Like {@link #holdBeside}, whatever the capacity and even when closed. */
    public void forceHoldBeside(int places) {
        held.addAndGet(ONE_BESIDE * places);
    }

    public void releaseBeside(int places) {
        held.addAndGet(-ONE_BESIDE * places);
    }

    /** Whether this many more places would leave at most {@code most} set aside. */
    public synchronized boolean fitsAside(int places, long most) {
        return setAside + places <= most;
    }

    /** Stops counting places that are held for a turn against the bound. */
    public synchronized void setAside(int places) {
        release(places);
        setAside += places;
    }

    /** Takes one more place aside, if fewer than {@code most} are. */
    public synchronized Answer holdAside(long most) {
        if ((tail.get() & CLOSED) != 0) {
            return Answer.CLOSED;
        }
        if (setAside >= most) {
            return Answer.FULL;
        }
        setAside++;
        return Answer.ACCEPTED;
    }

    /** Takes places aside whatever the limit, or gives them back if the number is negative. */
    public synchronized void addAside(int places) {
        setAside += places;
    }

    private static long places(long heldWord) {
        return (heldWord >>> 32) + (int) heldWord;
    }

    /** Call before moving elements to held places, which a fast offer could otherwise miss in both counts. */
    public void guardIfExact(long capacity) {
        if (capacity <= EXACT_CAPACITY) {
            tail.setBits(GUARDED);
        }
    }

    private synchronized Answer holdExactly(long capacity, long unit) {
        guardIfExact(capacity);
        tail.knownHead = head.get();
        while (true) {
            long count = held.get();
            Answer answer = check(tail.get(), count, capacity);
            if (answer != Answer.ACCEPTED || held.compareAndSet(count, count + unit)) {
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

    /** Runs an action that gives up one place and takes another, with no moment at which an exact offer could have it. */
    public synchronized void exchangePlace(Runnable action) {
        action.run();
    }

    /** The tail is read before the head, so a count that says full was true when the head was read. */
    private Answer check(long tailWord, long heldWord, long capacity) {
        if ((tailWord & CLOSED) != 0) {
            return Answer.CLOSED;
        }
        return live(tailWord & INDEX_MASK) + places(heldWord) < capacity ? Answer.ACCEPTED : Answer.FULL;
    }

    private long live(long tailIndex) {
        long headIndex = head.get();
        return Math.max(0, tailIndex - headIndex - removals.countFrom(headIndex));
    }

    /**
     * Gives back the place of an element that will never be used. A consumer may still receive the element, and must
     * learn from the element itself that it was cancelled.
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
    public synchronized void close() {
        tail.setBits(CLOSED);
    }

    /** Finds the oldest element that passes a test, which must always be the same. See {@link Sweep}. */
    public @Nullable Object findOldest(Predicate<Object> test) {
        return sweepFor(test).findOldest();
    }

    private synchronized Sweep sweepFor(Predicate<Object> test) {
        if (sweep == null) {
            sweep = new Sweep(this, test);
        }
        return sweep;
    }

    /** Visits each element that has reached {@code age} since the last call. One thread only. */
    public void forEachNewlyOlderThan(long age, long now, Consumer<Object> action) {
        long end = ages.indexOlderThan(age, now);
        find(passedOver, end, element -> {
            action.accept(element);
            return false;
        });
        passedOver = Math.max(passedOver, end);
    }

    /** How long the oldest element has waited, at least. */
    public long oldestWaitNanos(long now) {
        return ages.ageOf(headIndex(), now);
    }

    /** The places in use, of every kind. */
    public synchronized long size() {
        return bounded() + setAside;
    }

    /** The places in use that count against the bound. */
    public synchronized long bounded() {
        return live(tailIndex()) + places(held.get());
    }

    /** The places held, of every kind. */
    public synchronized long heldCount() {
        return places(held.get()) + setAside;
    }

    /** The places held for a turn and not set aside. It takes no lock. */
    public long heldForTurn() {
        return (int) held.get();
    }

    /** The places held for elements in other lanes. It takes no lock. */
    public long heldBeside() {
        return held.get() >>> 32;
    }
}
