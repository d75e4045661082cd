package io.millrace.internal.queue;

import java.util.BitSet;
import java.util.Map;
import java.util.TreeMap;

/**
 * Remembers which of a lane's slots were emptied by removal, so that consumers can pass them without keeping count.
 * Guarded by the lane's lock. It holds no segment, since one segment keeps all later ones alive.
 */
final class Removals {
    private final TreeMap<Long, BitSet> slotsBySegmentBase = new TreeMap<>();
    private long total;

    void add(Segment segment, int slot) {
        BitSet removed = slotsBySegmentBase.computeIfAbsent(segment.base, base -> new BitSet());
        removed.set(slot);
        total++;
        if (removed.nextClearBit(0) == segment.length()) {
            segment.releaseSlots();
        }
    }

    /** Counts the removed slots at or after the head, and forgets those before it. */
    long countFrom(long head) {
        while (total > 0) {
            Map.Entry<Long, BitSet> oldest = slotsBySegmentBase.firstEntry();
            long passed = head - oldest.getKey();
            if (passed <= 0) {
                break;
            }
            BitSet removed = oldest.getValue();
            total -= removed.cardinality();
            removed.clear(0, (int) Math.min(passed, Segment.MAX_LENGTH));
            total += removed.cardinality();
            if (!removed.isEmpty()) {
                break;
            }
            slotsBySegmentBase.pollFirstEntry();
        }
        return total;
    }
}
