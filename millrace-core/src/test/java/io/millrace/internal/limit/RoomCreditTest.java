package io.millrace.internal.limit;

import static io.millrace.internal.limit.RoomCredit.CREDIT;
import static io.millrace.internal.limit.RoomCredit.PATIENCE_NANOS;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RoomCreditTest {
    private final RoomCredit credit = new RoomCredit(0);

    @Test
    void creditForAllIsBoundedAndLastsWhileItIsUsed() {
        assertThat(credit.tryUse(0, true, 0)).isFalse();
        credit.giveToAll(0);

        assertThat(credit.tryUse(CREDIT, false, 1)).isFalse();
        assertThat(credit.tryUse(CREDIT - 1, false, PATIENCE_NANOS - 1)).isTrue();
        assertThat(credit.tryUse(0, false, 2 * PATIENCE_NANOS - 2)).isTrue();
        assertThat(credit.tryUse(0, false, 3 * PATIENCE_NANOS)).isFalse();
    }

    @Test
    void creditForChildrenIsTheirsAloneAndRunsOut() {
        credit.giveToChildren(0);

        assertThat(credit.tryUse(0, false, 1)).isFalse();
        assertThat(credit.tryUse(0, true, 2 * PATIENCE_NANOS - 1)).isTrue();
        assertThat(credit.tryUse(0, true, 2 * PATIENCE_NANOS)).isFalse();
    }

    @Test
    void aMoveEndsAStandstill() {
        assertThat(credit.standsStill(7, 0)).isFalse();
        assertThat(credit.standsStill(7, PATIENCE_NANOS)).isTrue();
        assertThat(credit.standsStill(8, PATIENCE_NANOS + 1)).isFalse();
    }
}
