package io.millrace.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RetryBudgetTest {
    private static final long SECOND = 1_000_000_000;

    private final RetryBudget budget = new RetryBudget();

    private int spendAll(long now) {
        int spent = 0;
        while (budget.trySpend(now)) {
            spent++;
        }
        return spent;
    }

    private void firstAttempts(int count) {
        IntStream.range(0, count).forEach(i -> budget.countFirstAttempt());
    }

    @Test
    void itIsAReserveAndAFifthOfTheFirstAttempts() {
        assertThat(spendAll(0)).isEqualTo(100);
        firstAttempts(1_000);
        assertThat(spendAll(0)).isEqualTo(200);
    }

    @Test
    void theReserveComesBackAtTenASecond() {
        spendAll(0);

        assertThat(IntStream.rangeClosed(1, 600)
                        .map(tenth -> spendAll(tenth * SECOND / 10))
                        .sum())
                .isBetween(580, 600);
    }

    @Test
    void aLongHealthySpellEarnsNoMoreThanItsLastTenSeconds() {
        firstAttempts(360_000);

        assertThat(spendAll(3_600 * SECOND)).isEqualTo(100 + 1_000 / 5);
    }

    @Test
    void aTaskIsRefusedOnlyWhileAnotherIsBeingRetried() {
        spendAll(0);

        budget.enter(null);
        assertThat(budget.tryRetry(null, 0)).isTrue();
        budget.enter(null);
        assertThat(budget.tryRetry(null, 0)).isFalse();
        budget.leave(null, false);
        assertThat(budget.tryRetry(null, 0)).isTrue();
    }

    @Test
    void aSuccessPaysForTwoRetriesUntilTheReserveIsFull() {
        spendAll(0);
        succeed(10);
        assertThat(spendAll(0)).isEqualTo(20);
        succeed(60);
        assertThat(spendAll(0)).isEqualTo(110);
    }

    private void succeed(int retries) {
        for (int i = 0; i < retries; i++) {
            budget.enter(null);
            budget.leave(null, true);
        }
    }

    @Test
    void tenantsWithOneFailingTaskHaveAReserveOfTheirOwn() {
        spendAll(0);
        budget.enter(-1);
        budget.enter(-1);
        assertThat(budget.tryRetry(-1, 0)).isFalse();

        IntStream.range(0, 500).forEach(budget::enter);

        assertThat(IntStream.range(0, 500).filter(tenant -> budget.tryRetry(tenant, 0)))
                .hasSize(100);
    }
}
