package io.millrace.stress.chaos;

import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicIntegerArray;

/** The ledger's page for many tiny pieces of work: a flood of bare tasks, or the indices of a loop. */
final class Bulk {
    private final Ledger ledger;
    private final AtomicIntegerArray ends;
    private final Place place;
    private int nextInOrder;

    /** For a flood: how many of its first tasks were accepted. */
    volatile int accepted;

    /** For a loop that was accepted. */
    volatile Future<?> loop;

    Bulk(Ledger ledger, int size, Place place) {
        this.place = place;
        this.ledger = ledger;
        ends = new AtomicIntegerArray(size);
    }

    void visit(int index) {
        Runnable leave = ledger.isRunningHandBacks() ? () -> {} : place.enter("a piece of a flood or loop");
        ends.incrementAndGet(index);
        leave.run();
    }

    Runnable task(int index) {
        return () -> visit(index);
    }

    /** For a flood of one key. */
    Runnable orderedTask(int index) {
        return () -> {
            visit(index);
            if (!Task.isTakenOver() && !ledger.isRunningHandBacks()) {
                ledger.require(index >= nextInOrder, "a flood of one key ran out of order");
                nextInOrder = index + 1;
            }
        };
    }

    /** Call after termination. Returns how many accepted tasks neither ran nor were handed back. */
    int audit(boolean loopSucceeded) {
        int due = loopSucceeded ? ends.length() : accepted;
        int allowed = loop != null ? ends.length() : accepted;
        int missing = 0;
        for (int i = 0; i < ends.length(); i++) {
            if (ends.get(i) > (i < allowed ? 1 : 0)) {
                ledger.fail("piece " + i + " of " + allowed + " accepted ended " + ends.get(i) + " times", null);
            }
            missing += i < due && ends.get(i) == 0 ? 1 : 0;
        }
        if (missing > 0 && (loop != null || !(ledger.mayDrop || place.mayDrop()))) {
            ledger.fail(
                    missing + " of " + due + " pieces of a " + (loop != null ? "loop" : "flood") + " were lost", null);
        }
        return missing;
    }
}
