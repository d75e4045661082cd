package io.millrace.internal.group;

import static io.millrace.stress.Model.expect;
import static io.millrace.stress.Model.explore;
import static io.millrace.stress.Model.race;
import static io.millrace.stress.Model.require;
import static io.millrace.stress.Model.unobserved;

import io.millrace.stress.ModelChecked;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The count of permits, which is taken and given back with no lock, against loans, which have the group's. */
@ModelChecked
class PermitsModelTest {
    private static final int NEARLY_A_BLOCK = 31;

    /** The second permit that it gives begins a new block. */
    private static Permits nearlyThroughABlock() {
        return unobserved(() -> {
            Permits permits = new Permits();
            for (int i = 0; i < NEARLY_A_BLOCK; i++) {
                Permit permit = new Permit(null);
                require(permits.tryTake(permit, 1) && permits.tryGiveBack(permit), "a free permit can be had");
            }
            return permits;
        });
    }

    private static List<Permit> inUse(Permits permits) {
        return permits.find(Integer.MAX_VALUE, permit -> true);
    }

    @Test
    void takersGetExactlyTheLimit() {
        explore(300, () -> {
            Permits permits = nearlyThroughABlock();
            AtomicInteger taken = new AtomicInteger();
            Runnable take = () -> taken.addAndGet(permits.tryTake(new Permit(null), 2) ? 1 : 0);
            race(take, take, take);
            expect("permits given", 2, taken.get());
            expect("permits counted", 2, permits.running());
            expect("permits found", 2, inUse(permits).size());
        });
    }

    @Test
    void onePermitPassesFromThreadToThreadAndIsNeverSeenTwice() {
        explore(300, () -> {
            Permits permits = nearlyThroughABlock();
            AtomicInteger holders = new AtomicInteger();
            Runnable use = () -> {
                Permit permit = new Permit(null);
                if (permits.tryTake(permit, 1)) {
                    expect("holders", 1, holders.incrementAndGet());
                    require(permits.running() >= 1, "a permit in use is counted");
                    holders.decrementAndGet();
                    require(permits.tryGiveBack(permit), "a permit that is not lent can be given back");
                }
            };
            race(() -> require(permits.runningAtLeast() <= 1, "a user sees no more than the limit"), use, use);
            expect("permits counted", 0, permits.count());
            expect("permits found", 0, inUse(permits).size());
        });
    }

    @Test
    void aLoanAgainstTheLendersEndLeavesOnePermitOrNone() {
        explore(300, () -> {
            Permits permits = nearlyThroughABlock();
            Object lock = new Object();
            Permit lender = new Permit(null);
            Permit borrower = new Permit(null);
            require(permits.tryTake(lender, 1), "a free permit can be had");
            boolean[] lent = {false};
            race(
                    () -> {
                        synchronized (lock) {
                            lent[0] = permits.tryLend(lender, borrower);
                        }
                    },
                    () -> {
                        if (!permits.tryGiveBack(lender)) {
                            synchronized (lock) {
                                permits.giveBack(lender);
                            }
                        }
                    });
            expect("permits found", lent[0] ? List.of(borrower) : List.of(), inUse(permits));
            expect("permits against the limit", lent[0] ? 1 : 0, permits.running());
            expect("permits counted", lent[0] ? 1 : 0, permits.count());
        });
    }
}
