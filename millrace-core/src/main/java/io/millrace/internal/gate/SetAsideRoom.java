package io.millrace.internal.gate;

import java.util.Arrays;

/** The stuck keys whose submitters wait for the room that all stuck keys share. See {@link KeyPlaces}. */
final class SetAsideRoom {
    private static final KeyPlaces[] NO_KEYS = {};

    /** Written under this object's lock. */
    private volatile KeyPlaces[] denied = NO_KEYS;

    /** Has the key's waiters woken when any key next gives back a place that was set aside. */
    synchronized void askFor(KeyPlaces key) {
        KeyPlaces[] keys = denied;
        if (!Arrays.asList(keys).contains(key)) {
            KeyPlaces[] more = Arrays.copyOf(keys, keys.length + 1);
            more[keys.length] = key;
            denied = more;
        }
    }

    void opened() {
        if (denied.length > 0) {
            for (KeyPlaces key : takeDenied()) {
                key.wakeWaiters();
            }
        }
    }

    private synchronized KeyPlaces[] takeDenied() {
        KeyPlaces[] keys = denied;
        denied = NO_KEYS;
        return keys;
    }
}
