package io.millrace.internal.support;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The submitters that wait for room at one priority. Those whose key is busy have a wait line of their own: a free
 * worker is of no use to them, and at the front of a shared line they would block the rest.
 */
public final class RoomWaiters {

    public final WaitLine unhindered = new WaitLine();
    public final WaitLine behindKeys = new WaitLine();

    /** Also has those that are only in a key's wait line. */
    private final Set<Waiter> all = ConcurrentHashMap.newKeySet();

    /** One submitter's wait. */
    public interface Waiter {
        void wake();

        /** Has it queue its task beyond the capacity, to break a deadlock. */
        void letPass();

        /** Whether it has found no room, and has been told of none since. */
        boolean isStuck();

        /** Whether it waits for room in the pool whose state this is. */
        boolean waitsIn(RunState pool);
    }

    public void add(Waiter wait) {
        all.add(wait);
    }

    public void remove(Waiter wait) {
        all.remove(wait);
    }

    public void roomMayHaveOpened() {
        unhindered.wakeFirst();
        behindKeys.wakeFirst();
    }

    public void wakeAll() {
        for (Waiter waiter : all) {
            waiter.wake();
        }
    }

    public boolean any() {
        return !all.isEmpty();
    }

    public int count() {
        return all.size();
    }
}
