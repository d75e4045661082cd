package io.millrace.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Who is woken, and in what order. Lincheck checks the races, in the module {@code stress}. */
class WaitListTest {
    private final List<Object> woken = new ArrayList<>();

    private final class Recorded extends WaitList.Waiter {
        @Override
        void wake() {
            woken.add(this);
        }
    }

    @Test
    void behavesAsAListWhoeverLeavesAndHoweverOften() {
        Random random = new Random(1);
        WaitList list = new WaitList();
        List<Recorded> all = new ArrayList<>(List.of(list.add(new Recorded())));
        List<Recorded> listed = new ArrayList<>(all);

        for (int step = 0; step < 2000; step++) {
            int move = random.nextInt(10);
            woken.clear();
            if (move < 4) {
                Recorded waiter = list.add(new Recorded());
                all.add(waiter);
                listed.add(waiter);
            } else if (move < 8) {
                Recorded waiter = all.get(Math.max(0, all.size() - 1 - random.nextInt(5)));
                assertThat(list.leave(waiter)).isEqualTo(listed.indexOf(waiter) == 0);
                listed.remove(waiter);
            } else if (move == 8) {
                list.wakeOne();
                assertThat(woken).isEqualTo(listed.stream().limit(1).toList());
            } else {
                list.wakeAll();
                assertThat(woken).isEqualTo(listed);
                listed.clear();
            }
            assertThat(list.isEmpty()).isEqualTo(listed.isEmpty());
        }
    }

    @Test
    void aLineWakesItsFirstOnceForEachRequest() {
        WaitLine line = new WaitLine();
        WaitLine.Place first = join(line, "first");
        join(line, "second");

        line.wakeFirst();
        line.wakeFirst();
        assertThat(woken).containsExactly("first");

        first.askToBeWoken();
        line.wakeFirst();
        assertThat(woken).containsExactly("first", "first");
    }

    @Test
    void onlyTheFirstInALineWakesAnotherAsItLeaves() {
        WaitLine line = new WaitLine();
        WaitLine.Place first = join(line, "first");
        WaitLine.Place second = join(line, "second");
        WaitLine.Place third = join(line, "third");
        assertThat(second.line()).isSameAs(line);

        second.leave();
        assertThat(woken).isEmpty();
        first.leave();
        assertThat(line.isEmpty()).isFalse();
        third.leave();

        assertThat(woken).containsExactly("third");
        assertThat(line.isEmpty()).isTrue();
    }

    @Test
    void roomWakesTheFirstOfEachLine() {
        RoomWaiters waiters = new RoomWaiters();
        join(waiters.behindKeys, "keyed");
        join(waiters.unhindered, "plain");
        join(waiters.unhindered, "later");

        waiters.roomMayHaveOpened();

        assertThat(woken).containsExactlyInAnyOrder("keyed", "plain");
    }

    private WaitLine.Place join(WaitLine line, String name) {
        WaitLine.Place place = line.join(() -> woken.add(name));
        place.askToBeWoken();
        return place;
    }
}
