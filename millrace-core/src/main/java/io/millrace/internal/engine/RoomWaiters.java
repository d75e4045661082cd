package io.millrace.internal.engine;

import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The submitters that wait for room at one priority. Those whose key is taken stand in a line of their own: a free
 * worker is no room for them, and at the front of the others they would keep it from those too.
 */
final class RoomWaiters {
    private static final KeyPlaces[] NO_KEYS = {};

    final WaitLine unhindered = new WaitLine();
    final WaitLine behindKeys = new WaitLine();

    /** Also has those that stand in a key's line alone. */
    private final Set<RoomWait> all = ConcurrentHashMap.newKeySet();

    /** Keys that were denied some of the room which all that are set aside share. Written under this object's lock. */
    private volatile KeyPlaces[] shortOfRoomAside = NO_KEYS;

    /** Has the key's waiters woken when any key next gives back a place that was set aside. */
    synchronized void askForRoomAside(KeyPlaces key) {
        KeyPlaces[] keys = shortOfRoomAside;
        if (!Arrays.asList(keys).contains(key)) {
            KeyPlaces[] more = Arrays.copyOf(keys, keys.length + 1);
            more[keys.length] = key;
            shortOfRoomAside = more;
        }
    }

    void roomAsideOpened() {
        if (shortOfRoomAside.length > 0) {
            for (KeyPlaces key : takeShortOfRoomAside()) {
                key.wakeWaiters();
            }
        }
    }

    private synchronized KeyPlaces[] takeShortOfRoomAside() {
        KeyPlaces[] keys = shortOfRoomAside;
        shortOfRoomAside = NO_KEYS;
        return keys;
    }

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
