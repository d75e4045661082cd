package io.millrace.internal.queue;

import static io.millrace.internal.queue.Handles.SLOT;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A bounded work-stealing deque, after Chase and Lev. Its one owner pushes and pops at the bottom; any thread steals
 * at the top.
 *
 * <p>The elements are those of {@code top <= index < bottom}. A thief wins an index with a CAS on the top. The owner
 * needs that CAS only for the last element, because it lowers the bottom before it reads the top, and a thief reads
 * them the other way round.
 *
 * <p>Whoever takes an element clears its slot, and the owner writes only to clear slots. So nothing taken stays
 * reachable, and a slow thief cannot wipe a newer element.
 */
public class WorkDeque extends Padded {
    /** How many elements a worker's deque holds. */
    public static final int CAPACITY = 256;

    private static final VarHandle TOP = Handles.field(MethodHandles.lookup(), "top", long.class);
    private static final VarHandle BOTTOM = Handles.field(MethodHandles.lookup(), "bottom", long.class);
    private static final VarHandle SLOTS = Handles.field(MethodHandles.lookup(), "slots", Object[].class);
    private static final int RENEW_AFTER = 1 << 12;

    private volatile long top;
    private volatile long bottom;
    private @Nullable Object[] slots;
    private long renewedAt;

    /** An element that only one claimant gets, by a CAS. */
    public interface Claimable<C> {
        boolean claim(C claimant);
    }

    private WorkDeque(int capacity) {
        slots = new Object[capacity];
    }

    /** Makes a deque whose capacity is the given power of two. */
    public static WorkDeque create(int capacity) {
        return new Spaced(capacity);
    }

    /** Owner only. The store to the bottom is volatile, so it is ordered before a later check for idle workers. */
    public final boolean push(Object element) {
        long index = (long) BOTTOM.get(this);
        @Nullable Object[] array = slots;
        int slot = (int) index & (array.length - 1);
        if (SLOT.getAcquire(array, slot) != null) { // Pairs with the setRelease in steal.
            return false;
        }
        array[slot] = element;
        bottom = index + 1;
        return true;
    }

    /** Owner only: takes the newest element. */
    public final @Nullable Object pop() {
        Object element = popSlot();
        while (element == Segment.REMOVED) {
            element = popSlot();
        }
        return element;
    }

    /** Owner only: the element so many places from the newest; anything at all if it has been taken. */
    public final @Nullable Object peek(int fromNewest) {
        @Nullable Object[] array = slots;
        return array[((int) (long) BOTTOM.get(this) - 1 - fromNewest) & (array.length - 1)];
    }

    /** Owner only: takes this element if it is the newest. */
    public final boolean popIfNewest(Object element) {
        return peek(0) == element && popSlot() == element;
    }

    /**
     * Owner only, when {@link #peek} has just shown this element: pops it and claims it, with the claim's CAS as the pop's
     * fence. A thief may get the element too, and must claim it as well. Returns whether the claim succeeded.
     */
    public final <C> boolean popWhileClaiming(Claimable<C> element, C claimant) {
        long index = (long) BOTTOM.get(this) - 1;
        boolean popped = false;
        BOTTOM.setOpaque(this, index);
        try {
            boolean claimed = element.claim(claimant);
            if (!claimed) {
                VarHandle.fullFence();
            }
            long oldest = top;
            popped = oldest < index;
            if (popped || (oldest == index && TOP.compareAndSet(this, index, index + 1))) {
                @Nullable Object[] array = slots;
                array[(int) index & (array.length - 1)] = null;
            }
            return claimed;
        } finally {
            if (!popped) {
                bottom = index + 1;
            }
        }
    }

    private @Nullable Object popSlot() {
        long index = (long) BOTTOM.get(this) - 1;
        long oldest = top;
        if (oldest < index) {
            bottom = index;
            oldest = top;
            if (oldest >= index) {
                bottom = index + 1; // Thieves have come as far as this element.
            }
        }
        if (oldest > index || (oldest == index && !TOP.compareAndSet(this, index, index + 1))) {
            return null;
        }
        @Nullable Object[] array = slots;
        int slot = (int) index & (array.length - 1);
        Object element = array[slot];
        array[slot] = null;
        return element;
    }

    /** Owner only: like {@link #steal}, but clears the slot with no fence, since only the owner waits to see that. */
    public final @Nullable Object takeOldest() {
        @Nullable Object[] array = slots;
        for (long index = top; index < (long) BOTTOM.get(this); index = top) {
            if (TOP.compareAndSet(this, index, index + 1)) {
                int slot = (int) index & (array.length - 1);
                Object element = array[slot];
                array[slot] = null;
                if (element != Segment.REMOVED) {
                    return element;
                }
            }
        }
        return null;
    }

    /** Takes the oldest element, or gives null if there is none. */
    public final @Nullable Object steal() {
        return stealIf(null);
    }

    /** Takes the oldest element if it passes the test. */
    public final @Nullable Object stealIf(@Nullable Predicate<Object> test) {
        while (true) {
            long index = top;
            if (index >= bottom) {
                return null;
            }
            // The array changes only while the deque is empty, and then the CAS below fails.
            @Nullable Object[] array = (Object[]) SLOTS.getAcquire(this);
            int slot = (int) index & (array.length - 1);
            if (test != null) {
                Object seen = SLOT.getAcquire(array, slot);
                if (seen == null || (seen != Segment.REMOVED && !test.test(seen))) {
                    return null;
                }
            }
            if (TOP.compareAndSet(this, index, index + 1)) {
                Object element = array[slot];
                SLOT.setRelease(array, slot, null);
                if (element != Segment.REMOVED) {
                    return element;
                }
            }
        }
    }

    /** Owner only: how many of {@code wanted} more elements fit. */
    final int room(int wanted) {
        long index = (long) BOTTOM.get(this);
        @Nullable Object[] array = slots;
        int most = Math.min(wanted, array.length);
        int count = 0;
        while (count < most && SLOT.getAcquire(array, (int) (index + count) & (array.length - 1)) == null) {
            count++;
        }
        return count;
    }

    /** Owner only, after {@link #room}: moves a lane's claimed slots here, and publishes them all at once. */
    final void moveIn(@Nullable Object[] source, int from, int count) {
        long index = (long) BOTTOM.get(this);
        @Nullable Object[] array = slots;
        for (int i = from; i < from + count; i++) {
            Object element = source[i];
            if (element != Segment.REMOVED) {
                array[(int) index++ & (array.length - 1)] = element;
                source[i] = null;
            }
        }
        bottom = index;
    }

    /** Like {@link #moveIn}, but wins each element from a racing removal. Returns how many it moved. */
    final int claimIn(@Nullable Object[] source, int from, int count) {
        long first = (long) BOTTOM.get(this);
        long index = first;
        @Nullable Object[] array = slots;
        for (int i = from; i < from + count; i++) {
            Object element = source[i];
            if (element != Segment.REMOVED && SLOT.compareAndSet(source, i, element, null)) {
                array[(int) index++ & (array.length - 1)] = element;
            }
        }
        bottom = index;
        return (int) (index - first);
    }

    /**
     * Owner only: now and then, replaces the array of an empty deque. Storing into an array that has reached the old
     * generation costs G1 a fence and a card scan; a young one costs neither.
     */
    public final void renewIfEmpty(long work) {
        if (work - renewedAt > RENEW_AFTER && isEmpty()) {
            renewedAt = work;
            try {
                SLOTS.setRelease(this, new Object[slots.length]); // Pairs with the getAcquire in steal.
            } catch (OutOfMemoryError exhausted) {
                // The old array will do.
            }
        }
    }

    /** Lets go of an element that will never be used. A taker may still receive it. */
    public final boolean remove(Object element) {
        long end = bottom;
        @Nullable Object[] array = (Object[]) SLOTS.getAcquire(this);
        for (long index = top; index < end; index++) {
            int slot = (int) index & (array.length - 1);
            if (SLOT.getAcquire(array, slot) == element) {
                return SLOT.compareAndSet(array, slot, element, Segment.REMOVED);
            }
        }
        return false;
    }

    /** Finds the oldest element that passes the test; another thread may be taking it. */
    public final @Nullable Object find(Predicate<Object> test) {
        return findBelow(Long.MAX_VALUE, test);
    }

    /** Like {@link #find}, among the indices below {@code endIndex}. */
    public final @Nullable Object findBelow(long endIndex, Predicate<Object> test) {
        long end = Math.min(endIndex, bottom);
        @Nullable Object[] array = (Object[]) SLOTS.getAcquire(this);
        for (long index = top; index < end; index++) {
            Object element = SLOT.getAcquire(array, (int) index & (array.length - 1));
            if (element != null && element != Segment.REMOVED && test.test(element)) {
                return element;
            }
        }
        return null;
    }

    public final boolean isEmpty() {
        return top >= bottom;
    }

    /** The slots in use, removed ones included. */
    public final int size() {
        return (int) Math.max(0, bottom - top);
    }

    /** Changes whenever the oldest element leaves. */
    public final long topIndex() {
        return top;
    }

    /** The top index at which all that is now here will have left, unless the owner pops. */
    public final long bottomIndex() {
        return bottom;
    }

    @SuppressWarnings("unused")
    private static final class Spaced extends WorkDeque {
        private long q0, q1, q2, q3, q4, q5, q6, q7;

        Spaced(int capacity) {
            super(capacity);
        }
    }
}
