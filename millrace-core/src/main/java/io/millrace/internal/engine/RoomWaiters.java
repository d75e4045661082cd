package io.millrace.internal.engine;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The submitters that wait for room at one priority. Those whose key is taken stand in a line of their own: a free
 * worker is no room for them, and at the front of the others they would keep it from those too.
 */
final class RoomWaiters {
    final WaitLine unhindered = new WaitLine();
    final WaitLine behindKeys = new WaitLine();

    /** Also has those that stand in a key's line alone. */
    private final Set<RoomWait> all = ConcurrentHashMap.newKeySet();

    void add(RoomWait wait) {
        all.add(wait);
    }

    void remove(RoomWait wait) {
        all.remove(wait);
    }

    void roomMayHaveOpened() {
        unhindered.wakeFirst();
        behindKeys.wakeFirst();
    }

    void wakeAll() {
        all.forEach(RoomWait::wake);
    }

    boolean any() {
        return !all.isEmpty();
    }

    int count() {
        return all.size();
    }
}
