package io.millrace.internal.queue;

import static io.millrace.stress.Model.expect;
import static io.millrace.stress.Model.explore;
import static io.millrace.stress.Model.linearizable;
import static io.millrace.stress.Model.race;
import static io.millrace.stress.Model.require;

import io.millrace.stress.ModelChecked;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.jetbrains.lincheck.datastructures.Operation;
import org.junit.jupiter.api.Test;

@ModelChecked
public class WorkDequeModelTest {
    @Test
    void isADequeWithOneOwner() {
        linearizable(Operations.class, Specification.class);
    }

    /** So small that the search reaches the three switches which it takes for both to read the slot. */
    @Test
    void theLastElementGoesToTheOwnerOrTheThief() {
        explore(2000, () -> {
            WorkDeque deque = WorkDeque.create(2);
            deque.push(0);
            Object[] taken = new Object[2];
            race(() -> taken[0] = deque.pop(), () -> taken[1] = deque.steal());
            require((taken[0] == null) != (taken[1] == null), "exactly one has it");
        });
    }

    @Test
    void aPopThatClaimsLeavesTheDequeWholeWhoeverGetsTheElement() {
        explore(1000, () -> {
            WorkDeque deque = WorkDeque.create(2);
            AtomicIntegerArray taken = new AtomicIntegerArray(2);
            WorkDeque.Claimable<Integer> newest = index -> taken.compareAndSet(index, 0, 1);
            deque.push(0);
            deque.push(newest);
            race(() -> deque.popWhileClaiming(newest, 1), () -> {
                count(taken, deque.steal());
                deque.steal();
            });
            expect("times the oldest was taken", 1, taken.get(0));
            require(deque.room(2) == 2, "every slot is clear");
            require(deque.push(2) && Integer.valueOf(2).equals(deque.steal()), "the ends have not crossed");
        });
    }

    @Test
    void eachElementIsTakenOnceWhileSlotsAreReusedAndTheArrayIsRenewed() {
        explore(1000, () -> {
            WorkDeque deque = WorkDeque.create(2);
            AtomicIntegerArray taken = new AtomicIntegerArray(4);
            deque.push(0);
            deque.push(1);
            Runnable thief = () -> count(taken, deque.steal());
            race(
                    () -> {
                        count(taken, deque.push(2) ? deque.pop() : (Object) 2);
                        count(taken, deque.pop());
                        deque.renewIfEmpty(Long.MAX_VALUE);
                        count(taken, deque.push(3) ? null : 3);
                    },
                    thief,
                    thief);
            while (!deque.isEmpty()) {
                count(taken, deque.pop());
            }
            for (int element = 0; element < taken.length(); element++) {
                expect("times taken", 1, taken.get(element));
            }
        });
    }

    @Test
    void removingOneElementLosesNoOther() {
        explore(200, () -> {
            WorkDeque deque = WorkDeque.create(4);
            AtomicIntegerArray taken = new AtomicIntegerArray(3);
            Object middle = 1;
            deque.push(0);
            deque.push(middle);
            deque.push(2);
            boolean[] removed = {false};
            race(
                    () -> {
                        count(taken, deque.pop());
                        count(taken, deque.pop());
                    },
                    () -> count(taken, deque.steal()),
                    () -> removed[0] = deque.remove(middle));
            require(deque.isEmpty(), "three takers empty the deque");
            expect("times the oldest was taken", 1, taken.get(0));
            expect("times the newest was taken", 1, taken.get(2));
            require(taken.get(1) == 1 || (removed[0] && taken.get(1) == 0), "the middle one is taken once or removed");
            require(deque.room(4) == 4, "every slot is clear");
        });
    }

    private static void count(AtomicIntegerArray taken, Object element) {
        if (element != null) {
            taken.incrementAndGet((Integer) element);
        }
    }

    public static class Operations {
        private final WorkDeque deque = WorkDeque.create(16);

        @Operation(nonParallelGroup = "owner")
        public boolean push(int element) {
            return deque.push(element);
        }

        @Operation(nonParallelGroup = "owner")
        public Object pop() {
            return deque.pop();
        }

        @Operation
        public Object steal() {
            return deque.steal();
        }
    }

    public static class Specification {
        private final Deque<Object> deque = new ArrayDeque<>();

        public boolean push(int element) {
            return deque.add(element);
        }

        public Object pop() {
            return deque.pollLast();
        }

        public Object steal() {
            return deque.pollFirst();
        }
    }
}
