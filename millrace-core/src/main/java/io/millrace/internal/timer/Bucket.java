package io.millrace.internal.timer;

import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The entries of one slot of the wheel, in the order added. An array with holes, not a linked list: a removal then
 * touches no other entry, and stores only null, which costs the collector nothing.
 */
final class Bucket {
    private static final int MIN_LENGTH = 4;

    /** This bucket's index in the wheel. */
    final int position;

    private @Nullable TimerEntry[] entries = new TimerEntry[MIN_LENGTH];
    private int first;
    private int end;
    private int live;

    Bucket(int position) {
        this.position = position;
    }

    void add(TimerEntry entry) {
        if (isFull()) {
            makeRoom();
        }
        entry.bucket = this;
        entry.slot = end;
        entries[end++] = entry;
        live++;
    }

    void remove(TimerEntry entry) {
        clear(entry.slot);
        boolean shrinks = shrinksOnRemoval();
        removeWithoutClearing(entry);
        if (shrinks && live > 0) {
            try {
                compact();
            } catch (OutOfMemoryError exhausted) {
                // The holes can stay.
            }
        }
    }

    /** The caller must {@link #clear} the entry's slot before any entry is read or moved. */
    void removeWithoutClearing(TimerEntry entry) {
        entry.bucket = null;
        live--;
    }

    void clear(int slot) {
        entries[slot] = null;
    }

    /** Whether the next removal empties it, or moves its entries. */
    boolean shrinksOnRemoval() {
        return live == 1 || (entries.length > 64 && live <= entries.length / 16);
    }

    /** Whether the next addition may move its entries. */
    boolean isFull() {
        return end == entries.length;
    }

    /** The oldest entry, which stays here. The bucket must not be empty. */
    TimerEntry oldest() {
        TimerEntry entry = entries[first];
        while (entry == null) {
            entry = entries[++first];
        }
        return entry;
    }

    void forEach(Consumer<TimerEntry> action) {
        for (int i = first; i < end; i++) {
            TimerEntry entry = entries[i];
            if (entry != null) {
                action.accept(entry);
            }
        }
    }

    /** Gives each entry to {@code move}, oldest first, and lets go of it when that has returned. */
    void drain(Consumer<TimerEntry> move) {
        for (; live > 0; live--) {
            move.accept(oldest());
            entries[first] = null;
        }
    }

    boolean isEmpty() {
        return live == 0;
    }

    private void makeRoom() {
        if (live > entries.length / 4) {
            entries = Arrays.copyOf(entries, 2 * entries.length);
        } else {
            compact();
        }
    }

    private void compact() {
        @Nullable TimerEntry[] packed = new TimerEntry[Math.max(MIN_LENGTH, 4 * live)];
        int count = 0;
        for (int i = first; i < end; i++) {
            TimerEntry entry = entries[i];
            if (entry != null) {
                entry.slot = count;
                packed[count++] = entry;
            }
        }
        entries = packed;
        first = 0;
        end = count;
    }
}
