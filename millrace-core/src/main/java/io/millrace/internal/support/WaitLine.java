package io.millrace.internal.support;

import org.jspecify.annotations.Nullable;

/**
 * Submitters that wait for the same room, in order of arrival. Only the first is woken, and it wakes the next when it
 * leaves. Nobody polls, so every event that makes room must call {@link #wakeFirst}.
 *
 * <p>A waiter sets {@code wanted} and then tries for room; a consumer makes room and then reads {@code wanted}. So one
 * of them sees the other. The consumer clears it, which makes one wake-up serve however many tasks leave meanwhile.
 */
public final class WaitLine {
    private volatile @Nullable Place first;
    private @Nullable Place last;
    private volatile boolean wanted;

    /** One waiter's place in the line. Its links are guarded by the line's lock. */
    public final class Place {
        private final Runnable wake;
        private @Nullable Place previous;
        private @Nullable Place next;

        private Place(Runnable wake) {
            this.wake = wake;
        }

        public WaitLine line() {
            return WaitLine.this;
        }

        /** Call before each try for room. */
        public void askToBeWoken() {
            wanted = true;
        }

        /** Allocates nothing, so a full heap cannot leave a line without its front. */
        public void leave() {
            Place successor;
            synchronized (WaitLine.this) {
                successor = previous == null ? next : null;
                if (previous == null) {
                    first = next;
                } else {
                    previous.next = next;
                }
                if (next == null) {
                    last = previous;
                } else {
                    next.previous = previous;
                }
            }
            if (successor != null) {
                successor.wake.run();
            }
        }
    }

    public synchronized Place join(Runnable wake) {
        Place place = new Place(wake);
        place.previous = last;
        if (last == null) {
            first = place;
        } else {
            last.next = place;
        }
        last = place;
        return place;
    }

    public void wakeFirst() {
        if (wanted) {
            wanted = false;
            Place front = first;
            if (front != null) {
                front.wake.run();
            }
        }
    }

    public boolean isEmpty() {
        return first == null;
    }
}
