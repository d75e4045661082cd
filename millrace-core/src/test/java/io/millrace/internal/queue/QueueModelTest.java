package io.millrace.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.internal.queue.Lane.Answer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

/** The queues against simple models, on one thread. Their races are the stress module's subject. */
class QueueModelTest {
    private static final class Element implements Ticket {
        Segment segment;
        int slot;

        @Override
        public void placedAt(Segment inSegment, int atSlot) {
            segment = inSegment;
            slot = atSlot;
        }
    }

    @Property(seed = "1", tries = 60)
    void aLaneIsFirstInFirstOutAndExactlyBounded(@ForAll long seed, @ForAll @IntRange(max = 1_500) int capacity) {
        Random random = new Random(seed);
        Lane lane = new Lane(random.nextBoolean() ? 0 : Integer.MAX_VALUE - 50L, 2);
        WorkDeque deque = WorkDeque.create(8);
        List<Element> model = new ArrayList<>();
        int held = 0;
        for (int step = 0; step < 4_000; step++) {
            Answer expected = model.size() + held < capacity ? Answer.ACCEPTED : Answer.FULL;
            int choice = random.nextInt(step % 2_000 < 1_500 ? 20 : 40);
            if (choice < 13) {
                Element element = new Element();
                Answer answer = lane.offer(element, element, capacity)
                        ? Answer.ACCEPTED
                        : lane.offerExactly(element, element, capacity);
                assertThat(answer).isEqualTo(expected);
                if (answer == Answer.ACCEPTED) {
                    model.add(element);
                }
            } else if (choice == 13) {
                assertThat(lane.hold(capacity)).isEqualTo(expected);
                held += expected == Answer.ACCEPTED ? 1 : 0;
            } else if (choice == 14 && held > 0) {
                lane.release(1);
                held--;
            } else if (choice < 19 && !model.isEmpty()) {
                Element victim = model.remove(random.nextInt(model.size()));
                assertThat(lane.remove(victim, victim.segment, victim.slot)).isTrue();
            } else {
                assertThat(lane.pollBatch(deque, random.nextInt(12)))
                        .isSameAs(model.isEmpty() ? null : model.remove(0));
                for (Object moved = deque.steal(); moved != null; moved = deque.steal()) {
                    assertThat(moved).isSameAs(model.remove(0));
                }
            }
            assertThat(lane.size()).isEqualTo(model.size() + held);
        }
    }

    @Property(seed = "2", tries = 40)
    void aDequeGivesItsOwnerTheNewestAndThievesTheOldest(@ForAll long seed) {
        Random random = new Random(seed);
        WorkDeque deque = WorkDeque.create(8);
        ArrayDeque<Object> model = new ArrayDeque<>();
        for (int step = 0; step < 2_000; step++) {
            switch (random.nextInt(5)) {
                case 0 -> assertThat(deque.pop()).isSameAs(model.pollLast());
                case 1 -> assertThat(deque.steal()).isSameAs(model.pollFirst());
                case 2 -> deque.renewIfEmpty(step * 1_000L);
                default -> {
                    Object element = new Object();
                    assertThat(deque.push(element)).isEqualTo(model.size() < 8 && model.add(element));
                }
            }
        }
    }

    @Property(seed = "3", tries = 20)
    void agesAreNeverTooHighAndNotFarTooLow(@ForAll long seed) {
        Random random = new Random(seed);
        AgeMarks marks = new AgeMarks();
        List<Long> addedAt = new ArrayList<>();
        int head = 0;
        for (long now = 1; now < 5_000; now++) {
            for (int added = random.nextInt(5); added > 0; added--) {
                addedAt.add(now);
            }
            head = Math.min(addedAt.size(), head + random.nextInt(3));
            marks.mark(head, addedAt.size(), now);
            long age = head < addedAt.size() ? now - addedAt.get(head) : 0;
            assertThat(marks.ageOf(head, now)).isBetween(age * 3 / 4, age);
            int old = (int) marks.indexOlderThan(100, now);
            assertThat(old == 0 || now - addedAt.get(old - 1) >= 100).isTrue();
        }
    }
}
