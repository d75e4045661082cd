package io.millrace.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class SweepTest {
    private final Lane lane = new Lane(0, 2);

    private final class Entry implements Ticket {
        final boolean evictable;
        private Segment segment;
        private int slot;

        Entry(boolean evictable) {
            this.evictable = evictable;
        }

        @Override
        public void placedAt(Segment inSegment, int atSlot) {
            segment = inSegment;
            slot = atSlot;
        }

        void remove() {
            assertThat(lane.remove(this, segment, slot)).isTrue();
        }
    }

    private static boolean isEvictable(Object element) {
        return ((Entry) element).evictable;
    }

    private void append(boolean evictable) {
        Entry entry = new Entry(evictable);
        lane.force(entry, entry);
    }

    @Test
    void itFindsWhatASearchFromTheHeadFinds() {
        Sweep sweep = new Sweep(lane, SweepTest::isEvictable);
        Random random = new Random(1);
        for (int step = 0; step < 20_000; step++) {
            int choice = random.nextInt(4);
            if (choice < 2) {
                append(random.nextBoolean());
            } else if (choice == 2) {
                lane.poll();
            }
            Object found = sweep.findOldest();
            assertThat(found).isSameAs(lane.find(0, Long.MAX_VALUE, SweepTest::isEvictable));
            if (choice == 3 && found instanceof Entry entry) {
                entry.remove();
            }
        }
    }

    @Test
    void itDoesNotGoBackToAHeadThatStandsStill() {
        AtomicInteger looks = new AtomicInteger();
        Sweep sweep = new Sweep(lane, element -> looks.incrementAndGet() > 0 && isEvictable(element));
        append(false);
        for (int i = 0; i < 5_000; i++) {
            append(true);
            ((Entry) sweep.findOldest()).remove();
        }

        assertThat(looks).hasValue(5_001);
    }
}
