package io.millrace.internal.group;

import static java.util.Objects.requireNonNull;

import io.millrace.internal.queue.PaddedLong;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The permits of one group that are in use. Taking one and giving it back need no lock, and write different cache lines,
 * since on virtual threads a submitter does the one and a carrier the other. Loans need the group's lock.
 *
 * <p>Each permit that counts against the limit has a slot, in a list of blocks, so that it can be found. A borrower is found
 * through its lender. A block leaves the list when the last of its permits has ended.
 */
final class Permits {
    private static final VarHandle SLOT = MethodHandles.arrayElementVarHandle(Permit[].class);
    private static final int BLOCK = 32;

    private final Taken taken = new SpacedTaken();
    private final PaddedLong returned = PaddedLong.create();

    private volatile int borrowed;

    // Written under this object's lock.
    private volatile Block newest = new Block(0);
    private Block oldest = newest;

    private static class Taken extends PaddedLong {
        /** A count of returns seen earlier, so that takers seldom touch that cache line. */
        volatile long knownReturned;

        volatile int peak;
    }

    @SuppressWarnings("unused")
    private static final class SpacedTaken extends Taken {
        private long q0, q1, q2, q3, q4, q5, q6, q7;
    }

    static final class Block {
        private final long base;
        private final @Nullable Permit[] slots = new Permit[BLOCK];

        /** The slots whose permits have not yet ended, and one more while it is the newest block. */
        private final AtomicInteger open = new AtomicInteger(BLOCK + 1);

        private @Nullable Block older;
        private @Nullable Block newer;

        private Block(long base) {
            this.base = base;
        }
    }

    /** Counts a new permit, unless {@code limit} are in use. */
    boolean tryTake(Permit permit, int limit) {
        while (true) {
            Block block = newest; // Read before the count, so it never lies past it.
            long index = taken.get();
            long inUse = index - taken.knownReturned;
            if (inUse >= Math.min(limit, taken.peak)) {
                long known = returned.get();
                taken.knownReturned = known;
                inUse = index - known;
                if (inUse >= limit) {
                    return false;
                }
            }
            if (index >= block.base + BLOCK) {
                addBlockAfter(block);
            } else if (taken.compareAndSet(index, index + 1)) {
                permit.block = block; // Before any call, so that it can be given back if the stack overflows.
                permit.slot = (int) (index - block.base);
                SLOT.setRelease(block.slots, permit.slot, permit);
                notePeak((int) inUse + 1);
                return true;
            }
        }
    }

    private void notePeak(int inUse) {
        if (inUse > taken.peak) {
            synchronized (this) {
                taken.peak = Math.max(taken.peak, inUse);
            }
        }
    }

    private synchronized void addBlockAfter(Block full) {
        if (newest == full) {
            Block block = new Block(full.base + BLOCK);
            block.older = full;
            full.newer = block;
            newest = block;
            closeSlot(full);
        }
    }

    /**
     * Has a new permit stand on another. The lender says that it ends and then looks for a borrower, and this does the
     * opposite, so one of them sees the other. Needs the group's lock.
     */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    boolean tryLend(Permit lender, Permit permit) {
        lender.borrower = permit;
        if (lender.ending) {
            lender.borrower = null;
            return false;
        }
        permit.lender = lender;
        permit.borrowed = true;
        borrowed++;
        return true;
    }

    /** Ends a permit that has never borrowed, unless it is lent just now. It needs no lock. */
    boolean tryGiveBack(Permit permit) {
        permit.ending = true;
        if (permit.borrower != null) {
            return false;
        }
        free(permit);
        return true;
    }

    /** A borrower that outlives its lender takes the lender's place. Needs the group's lock. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    void giveBack(Permit permit) {
        permit.ending = true;
        Permit lender = permit.lender;
        Permit borrower = permit.borrower;
        if (lender == null && borrower == null) {
            free(permit);
            return;
        }
        if (borrower != null) {
            borrower.lender = lender;
        }
        if (lender != null) {
            lender.borrower = borrower;
        } else {
            requireNonNull(borrower).block = permit.block;
            borrower.slot = permit.slot;
            SLOT.setRelease(requireNonNull(permit.block).slots, permit.slot, borrower);
        }
        borrowed--;
    }

    private void free(Permit permit) {
        Block block = requireNonNull(permit.block);
        permit.block = null;
        SLOT.setRelease(block.slots, permit.slot, (Permit) null);
        returned.addAndGet(1);
        closeSlot(block);
    }

    private void closeSlot(Block block) {
        if (block.open.decrementAndGet() == 0) {
            unlink(block);
        }
    }

    private synchronized void unlink(Block block) {
        Block newer = requireNonNull(block.newer);
        newer.older = block.older;
        if (block.older == null) {
            oldest = newer;
        } else {
            block.older.newer = newer;
        }
    }

    /** How many count against the limit. It is too high, if anything, by those that end meanwhile. */
    int running() {
        long ended = returned.get();
        return (int) (taken.get() - ended);
    }

    /** Like {@link #running}, but too low if anything, so that a user never sees more than the limit. */
    int runningAtLeast() {
        long begun = taken.get();
        return (int) Math.max(0, begun - returned.get());
    }

    long countEnded() {
        return returned.get();
    }

    int count() {
        return running() + borrowed;
    }

    int peak() {
        return taken.peak;
    }

    boolean any(Predicate<Permit> test) {
        return !find(1, test).isEmpty();
    }

    /** At most so many of those that pass the test, oldest first. The test must take no lock. */
    synchronized List<Permit> find(int most, Predicate<Permit> test) {
        List<Permit> found = new ArrayList<>();
        for (Block block = oldest; block != null && found.size() < most; block = block.newer) {
            for (int slot = 0; slot < BLOCK; slot++) {
                Permit permit = (Permit) SLOT.getAcquire(block.slots, slot);
                for (; permit != null && found.size() < most; permit = permit.borrower) {
                    if (test.test(permit)) {
                        found.add(permit);
                    }
                }
            }
        }
        return found;
    }
}
