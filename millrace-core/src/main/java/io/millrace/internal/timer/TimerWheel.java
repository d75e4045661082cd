package io.millrace.internal.timer;

import static java.util.Objects.requireNonNull;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A hierarchical timer wheel: adding and removing take constant time, and an entry is moved at most eight times before
 * it is due. Not thread-safe. Times are nanoseconds from any origin, zero or more.
 *
 * <p>Deadlines are rounded up to a tick, so nothing is due early. A tick number is read as nine digits of base 64. An
 * entry lives on the level of the highest digit in which its tick differs from the current one, in the bucket of that
 * digit; when the current tick enters that bucket, its entries move down. Entries of one tick are therefore always in
 * one bucket, and come out in the order added.
 */
public final class TimerWheel {
    /** The resolution: about 16 microseconds. */
    public static final long TICK_NANOS = 1L << 14;

    private static final int DIGIT_BITS = 6;
    private static final int BUCKETS_A_LEVEL = 1 << DIGIT_BITS;
    private static final int LEVELS = 9;

    /** Below this size the buckets stay in the processor's cache. */
    static final int LARGE = 8_192;

    private static final int MOST_UNCLEARED = 64;

    private final @Nullable Bucket[] buckets = new Bucket[LEVELS * BUCKETS_A_LEVEL];
    private final long[] occupied = new long[LEVELS];
    /** The bucket whose entries are moving down, which a full heap can interrupt. */
    private @Nullable Bucket moving;

    /** The slots that still hold an entry which has been removed: pairs of a bucket's position and an index in it. */
    private final int[] uncleared = new int[2 * MOST_UNCLEARED];

    private int unclearedEnd;
    private long currentTick;
    private int size;

    /** Adds an entry that is in no wheel. A deadline already past is due at the next {@link #advance}. */
    public void add(TimerEntry entry, long deadline) {
        entry.deadline = deadline;
        place(entry);
        size++;
    }

    /** Returns false if the entry is not pending. */
    public boolean remove(TimerEntry entry) {
        Bucket bucket = entry.bucket;
        if (bucket == null) {
            return false;
        }
        clearSlots();
        unlink(bucket, entry);
        size--;
        return true;
    }

    /**
     * Like {@link #remove}, but the wheel may refer to the entry until the next {@link #advance}. In a large wheel its slot is
     * a cache miss, and those of a batch overlap.
     */
    public boolean removeLazily(TimerEntry entry) {
        Bucket bucket = entry.bucket;
        if (bucket == null || size < LARGE || bucket.shrinksOnRemoval()) {
            return remove(entry);
        }
        if (unclearedEnd == uncleared.length) {
            clearSlots();
        }
        bucket.removeWithoutClearing(entry);
        uncleared[unclearedEnd++] = bucket.position;
        uncleared[unclearedEnd++] = entry.slot;
        size--;
        return true;
    }

    /** Whether it still refers to an entry that has been removed. */
    public boolean holdsRemoved() {
        return unclearedEnd > 0;
    }

    private void clearSlots() {
        for (int i = 0; i < unclearedEnd; i += 2) {
            requireNonNull(buckets[uncleared[i]]).clear(uncleared[i + 1]);
        }
        unclearedEnd = 0;
    }

    /** Removes up to {@code most} entries that are due at {@code now}, and gives them to {@code due}, earliest first. */
    public void advance(long now, int most, Consumer<TimerEntry> due) {
        long nowTick = now / TICK_NANOS;
        int left = most;
        clearSlots();
        moveDown();
        for (Bucket bucket = earliest(); bucket != null && startTick(bucket) <= nowTick; bucket = earliest()) {
            currentTick = startTick(bucket);
            if (bucket.position >= BUCKETS_A_LEVEL) {
                moving = bucket;
                moveDown();
            } else if (left-- > 0) {
                TimerEntry entry = bucket.oldest();
                remove(entry);
                due.accept(entry);
            } else {
                return;
            }
        }
        currentTick = Math.max(currentTick, nowTick);
    }

    /** When {@link #advance} next has work, which is never after the tick of any deadline; else Long.MAX_VALUE. */
    public long nextAdvance() {
        Bucket bucket = earliest();
        if (bucket == null || startTick(bucket) > Long.MAX_VALUE / TICK_NANOS) {
            return Long.MAX_VALUE;
        }
        return startTick(bucket) * TICK_NANOS;
    }

    /** Gives every entry to {@code action}, bucket by bucket from the earliest, and leaves them all in place. */
    public void forEach(Consumer<TimerEntry> action) {
        clearSlots();
        for (Bucket bucket : buckets) {
            if (bucket != null) {
                bucket.forEach(action);
            }
        }
    }

    public int size() {
        return size;
    }

    private void place(TimerEntry entry) {
        long tick =
                Math.max(currentTick, (entry.deadline + (TICK_NANOS - 1)) >>> Long.numberOfTrailingZeros(TICK_NANOS));
        int level = (63 - Long.numberOfLeadingZeros((tick ^ currentTick) | 1)) / DIGIT_BITS;
        int digit = (int) (tick >>> (level * DIGIT_BITS)) & (BUCKETS_A_LEVEL - 1);
        int position = level * BUCKETS_A_LEVEL + digit;
        Bucket bucket = buckets[position];
        if (bucket == null) {
            bucket = new Bucket(position);
            buckets[position] = bucket;
            occupied[level] |= 1L << digit;
        } else if (bucket.isFull()) {
            clearSlots();
        }
        bucket.add(entry);
    }

    private void unlink(Bucket bucket, TimerEntry entry) {
        bucket.remove(entry);
        if (bucket.isEmpty()) {
            discard(bucket);
        }
    }

    /** An entry leaves its bucket only once it is in the next, so none is lost if that has no memory to grow. */
    private void moveDown() {
        Bucket bucket = moving;
        if (bucket != null) {
            bucket.drain(this::place);
            discard(bucket);
            moving = null;
        }
    }

    private void discard(Bucket bucket) {
        buckets[bucket.position] = null;
        occupied[bucket.position / BUCKETS_A_LEVEL] &= ~(1L << (bucket.position % BUCKETS_A_LEVEL));
    }

    /** No bucket lies behind the current tick, and each level ends before the next one's first bucket begins. */
    private @Nullable Bucket earliest() {
        for (int level = 0; level < LEVELS; level++) {
            if (occupied[level] != 0) {
                return buckets[level * BUCKETS_A_LEVEL + Long.numberOfTrailingZeros(occupied[level])];
            }
        }
        return null;
    }

    private long startTick(Bucket bucket) {
        int shift = bucket.position / BUCKETS_A_LEVEL * DIGIT_BITS;
        long higherDigits = currentTick >>> (shift + DIGIT_BITS) << (shift + DIGIT_BITS);
        return higherDigits | (long) (bucket.position % BUCKETS_A_LEVEL) << shift;
    }
}
