package io.millrace.internal.queue;

import static io.millrace.stress.Model.expect;
import static io.millrace.stress.Model.explore;
import static io.millrace.stress.Model.linearizable;
import static io.millrace.stress.Model.race;
import static io.millrace.stress.Model.require;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.internal.queue.Lane.Answer;
import io.millrace.stress.ModelChecked;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jetbrains.lincheck.LincheckAssertionError;
import org.jetbrains.lincheck.datastructures.Operation;
import org.junit.jupiter.api.Test;

/** Lanes start with a segment of one slot, so that a few steps cross two segment ends. */
@ModelChecked
public class LaneModelTest {
    private static final int CAPACITY = 2;

    @Test
    void isABoundedQueueThatCanBeClosed() {
        linearizable(WithClose.class, Specification.class);
    }

    /** Apart from closing: a hold that overlaps a close may take a place freed just after it, which harms nothing. */
    @Test
    void heldPlacesCountAgainstTheBound() {
        linearizable(WithHolds.class, Specification.class);
    }

    @Test
    void plantedBugIsFound() {
        assertThatThrownBy(() -> linearizable(CountsThenAppends.class, Specification.class))
                .isInstanceOf(LincheckAssertionError.class)
                .hasMessageContaining("Invalid execution results");
    }

    @Test
    void aPlaceComesBackOnceWhenRemovalRacesWithAPoll() {
        explore(200, () -> {
            Lane lane = new Lane(0, 1);
            Entry first = new Entry();
            Entry second = new Entry();
            offer(lane, first, first);
            offer(lane, second, second);
            List<Object> taken = new ArrayList<>();
            race(() -> taken.add(take(lane)), () -> {
                lane.remove(second, second.segment, second.slot);
                lane.remove(first, first.segment, first.slot);
            });
            expect("left in the lane", null, take(lane));
            expect("places in use", 0, lane.size());
            expect("first offer", Answer.ACCEPTED, offer(lane, 1, null));
            expect("second offer", Answer.ACCEPTED, offer(lane, 2, null));
            expect("third offer", Answer.FULL, offer(lane, 3, null));
        });
    }

    @Test
    void aHeldPlaceIsNotLostWhileItBecomesASlot() {
        explore(200, () -> {
            Lane lane = new Lane(0, 1);
            offer(lane, 1, null);
            lane.hold(CAPACITY);
            race(
                    () -> lane.exchangePlace(() -> {
                        lane.release(1);
                        lane.force(2, null);
                    }),
                    () -> expect("offer", Answer.FULL, offer(lane, 3, null)));
            expect("places in use", CAPACITY, lane.size());
        });
    }

    @Test
    void aQuickHoldIsRefusedOrSeenByWhoeverCloses() {
        explore(200, () -> {
            Lane lane = new Lane(0, 1);
            Answer[] answer = new Answer[1];
            long[] seen = new long[1];
            race(() -> answer[0] = lane.holdBesideQuickly(2 * Lane.EXACT_CAPACITY), () -> {
                lane.close();
                seen[0] = lane.heldBeside();
            });
            require(answer[0] == Answer.CLOSED || seen[0] == 1, "an accepted place is seen after the close");
            expect("places in use", answer[0] == Answer.ACCEPTED ? 1 : 0, lane.size());
        });
    }

    @Test
    void batchesInAndOutLoseNothingAndKeepTheOrder() {
        explore(200, () -> {
            Lane lane = new Lane(0, 2);
            WorkDeque deque = WorkDeque.create(2);
            List<Object> byOwner = new ArrayList<>();
            List<Object> byThief = new ArrayList<>();
            race(
                    () -> lane.offerAll(new Object[] {1, 2, 3, 4}, 0, 4),
                    () -> addIfAny(byOwner, lane.pollBatch(deque, 3)),
                    () -> {
                        addIfAny(byThief, lane.poll());
                        addIfAny(byThief, deque.steal());
                    });
            while (!deque.isEmpty()) {
                byOwner.add(deque.steal());
            }
            while (!lane.isEmpty()) {
                byOwner.add(lane.poll());
            }
            List<Object> expected = new ArrayList<>(List.of(1, 2, 3, 4));
            for (Object stolen : byThief) {
                require(expected.remove(stolen), "nothing is taken twice");
            }
            expect("the rest", expected, byOwner);
        });
    }

    /** Whoever gets an element of a side lane gives its place back, so only one may. */
    @Test
    void anElementIsMovedInABatchOrPolledOrRemovedButOnlyOneOfThem() {
        explore(300, () -> {
            Lane lane = new Lane(0, 4);
            WorkDeque deque = WorkDeque.create(4);
            List<Object> entries = List.of(new Entry(), new Entry(), new Entry());
            entries.forEach(entry -> lane.force(entry, (Entry) entry));
            lane.force("fails the test", null);
            Entry second = (Entry) entries.get(1);
            List<Object> gone = new ArrayList<>();
            int[] moved = {0};

            race(() -> moved[0] = lane.moveExclusivelyIf(deque, 4, Entry.class::isInstance), () -> {
                addIfAny(gone, lane.remove(second, second.segment, second.slot) ? second : null);
                addIfAny(gone, lane.pollExclusivelyIf(Entry.class::isInstance));
            });

            expect("the count of those moved", deque.size(), moved[0]);
            List<Object> rest = new ArrayList<>();
            while (!deque.isEmpty()) {
                rest.add(deque.steal());
            }
            require(!rest.contains("fails the test"), "the batch ends where the test fails");
            for (Object element = take(lane); element != null; element = take(lane)) {
                rest.add(element);
            }
            List<Object> expected = new ArrayList<>(entries);
            expected.add("fails the test");
            gone.forEach(element -> require(expected.remove(element), "nothing leaves twice"));
            expect("the rest", expected, rest);
            expect("places in use", 0, lane.size());
        });
    }

    private static void addIfAny(List<Object> list, Object element) {
        if (element != null) {
            list.add(element);
        }
    }

    private static Answer offer(Lane lane, Object element, Ticket ticket) {
        return lane.offer(element, ticket, CAPACITY) ? Answer.ACCEPTED : lane.offerExactly(element, ticket, CAPACITY);
    }

    /** A poll alone may miss an element that is being published. */
    private static Object take(Lane lane) {
        Object element = lane.poll();
        while (element == null && !lane.isEmpty()) {
            element = lane.poll();
        }
        return element;
    }

    private static final class Entry implements Ticket {
        Segment segment;
        int slot;

        @Override
        public void placedAt(Segment inSegment, int atSlot) {
            segment = inSegment;
            slot = atSlot;
        }
    }

    public static class Operations {
        final Lane lane = new Lane(0, 1);

        @Operation
        public Answer offer(int element) {
            return LaneModelTest.offer(lane, element, null);
        }

        @Operation
        public Object take() {
            return LaneModelTest.take(lane);
        }
    }

    public static class WithHolds extends Operations {
        @Operation
        public Answer hold() {
            return lane.hold(CAPACITY);
        }
    }

    public static class WithClose extends Operations {
        @Operation(runOnce = true)
        public void close() {
            lane.close();
        }
    }

    /** The planted bug: two producers can both see the last place. */
    public static class CountsThenAppends {
        private final Lane lane = new Lane(0, 1);

        @Operation
        public Answer offer(int element) {
            if (lane.size() >= CAPACITY) {
                return Answer.FULL;
            }
            lane.force(element, null);
            return Answer.ACCEPTED;
        }

        @Operation
        public Object take() {
            return LaneModelTest.take(lane);
        }
    }

    public static class Specification {
        private final Queue<Object> queue = new ArrayDeque<>();
        private int held;
        private boolean closed;

        public Answer offer(int element) {
            Answer answer = room();
            if (answer == Answer.ACCEPTED) {
                queue.add(element);
            }
            return answer;
        }

        public Object take() {
            return queue.poll();
        }

        public Answer hold() {
            Answer answer = room();
            held += answer == Answer.ACCEPTED ? 1 : 0;
            return answer;
        }

        public void close() {
            closed = true;
        }

        private Answer room() {
            return closed ? Answer.CLOSED : queue.size() + held < CAPACITY ? Answer.ACCEPTED : Answer.FULL;
        }
    }
}
