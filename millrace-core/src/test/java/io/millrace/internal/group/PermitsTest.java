package io.millrace.internal.group;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class PermitsTest {
    private final Permits permits = new Permits();

    @SuppressWarnings("NullAway") // No test here reaches the group.
    private static Permit permit() {
        return new Permit(null);
    }

    @Test
    void countsAndFindsWhatAModelDoes() {
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            Permits tested = new Permits();
            List<Permit> held = new ArrayList<>();
            int limit = 1 + random.nextInt(100);
            int peak = 0;
            for (int step = 0; step < 500; step++) {
                long running = held.stream().filter(each -> each.lender == null).count();
                Permit some = held.isEmpty() ? null : held.get(random.nextInt(held.size()));
                Permit next = permit();
                int choice = random.nextInt(10);
                if (some == null || choice < 5) {
                    assertThat(tested.tryTake(next, limit)).isEqualTo(running < limit);
                    if (running < limit) {
                        held.add(next);
                        peak = Math.max(peak, (int) running + 1);
                    }
                } else if (choice == 5 && some.borrower == null) {
                    assertThat(tested.tryLend(some, next)).isTrue();
                    held.add(next);
                } else {
                    if (some.borrowed || !tested.tryGiveBack(some)) {
                        tested.giveBack(some);
                    }
                    held.remove(some);
                }
                assertThat(tested.count()).isEqualTo(held.size());
                assertThat(tested.peak()).isEqualTo(peak);
            }
            assertThat(tested.find(Integer.MAX_VALUE, each -> true)).containsExactlyInAnyOrderElementsOf(held);
        }
    }

    @Test
    void aPermitThatIsEndingCannotBeLent() {
        Permit lender = permit();
        assertThat(permits.tryTake(lender, 1)).isTrue();
        assertThat(permits.tryGiveBack(lender)).isTrue();

        assertThat(permits.tryLend(lender, permit())).isFalse();
        assertThat(permits.count()).isZero();
    }
}
