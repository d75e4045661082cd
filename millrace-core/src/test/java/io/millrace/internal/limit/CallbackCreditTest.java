package io.millrace.internal.limit;

import static io.millrace.internal.limit.CallbackCredit.CREDIT;
import static io.millrace.internal.limit.CallbackCredit.MEMORY_NANOS;
import static io.millrace.internal.limit.CallbackCredit.PATIENCE_NANOS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CallbackCreditTest {
    private final CallbackCredit credit = new CallbackCredit();

    private long passesWithNoWait(long now) {
        return IntStream.range(0, 2 * CREDIT)
                .filter(i -> credit.letsPass(0, now))
                .count();
    }

    @Test
    void aThreadThatEndsNoCallWaitsAgainAfterItsCredit() {
        assertThat(credit.letsPass(PATIENCE_NANOS - 1, 0)).isFalse();
        assertThat(credit.letsPass(PATIENCE_NANOS, 0)).isTrue();
        assertThat(passesWithNoWait(0)).isEqualTo(CREDIT - 1);
    }

    @Test
    void theEndOfACallRenewsItWhileTheCrawlLasts() {
        assertThat(credit.letsPass(PATIENCE_NANOS, 0)).isTrue();
        credit.callEnded();
        assertThat(passesWithNoWait(MEMORY_NANOS)).isEqualTo(CREDIT);
        credit.callEnded();
        assertThat(passesWithNoWait(2 * MEMORY_NANOS + 1)).isZero();
    }
}
