package io.millrace.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.internal.queue.Lane.Answer;
import java.lang.reflect.Field;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Indices are longs that are cast to ints to find a slot, so they are taken across each point where an int wraps. A
 * lane's own limit is 2^61, which a billion tasks a second reach in 73 years; it is tried just short of that.
 */
class IndexWrapTest {
    private static final int STEPS = 3000;

    @ParameterizedTest
    @ValueSource(longs = {1L << 31, 1L << 32, Lane.UNBOUNDED, Fifo.INDEX_MASK - 4 * STEPS})
    void aLaneKeepsItsOrderAndItsBound(long point) {
        Lane lane = new Lane(point - STEPS, 16);
        WorkDeque deque = WorkDeque.create(4);
        for (int step = 0; step < STEPS; step++) {
            assertThat(lane.offer(step, null, 3)).isTrue();
            assertThat(lane.offerAll(new Object[] {"b", "c", "d"}, 0, 3)).isEqualTo(2);
            assertThat(lane.offerExactly("d", null, 3)).isEqualTo(Answer.FULL);
            assertThat(lane.pollBatch(deque, 1)).isEqualTo(step);
            assertThat(deque.isEmpty() ? lane.poll() : deque.pop()).isEqualTo("b");
            assertThat(lane.poll()).isEqualTo("c");
            assertThat(lane.size()).isZero();
        }
        lane.close();
        assertThat(lane.offerExactly("late", null, Lane.UNBOUNDED)).isEqualTo(Answer.CLOSED);
    }

    @ParameterizedTest
    @ValueSource(longs = {1L << 31, 1L << 32, 1L << 62})
    void aDequeKeepsItsEnds(long point) throws ReflectiveOperationException {
        WorkDeque deque = WorkDeque.create(4);
        for (String end : new String[] {"top", "bottom"}) {
            Field index = WorkDeque.class.getDeclaredField(end);
            index.setAccessible(true);
            index.setLong(deque, point - 10);
        }
        for (int step = 0; step < 20; step++) {
            for (String element : new String[] {"a", "b", "c", "d"}) {
                assertThat(deque.push(element)).isTrue();
            }
            assertThat(deque.push("e")).isFalse();
            assertThat(deque.remove("c")).isTrue();
            assertThat(deque.steal()).isEqualTo("a");
            assertThat(deque.pop()).isEqualTo("d");
            assertThat(deque.pop()).isEqualTo("b");
            assertThat(deque.isEmpty()).isTrue();
        }
        assertThat(deque.topIndex()).isGreaterThan(point);
    }
}
