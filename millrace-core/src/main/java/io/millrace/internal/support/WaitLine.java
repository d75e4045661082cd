package io.millrace.internal.support;

/**
 * Submitters that wait for the same room, in order of arrival. Only the first is woken, and it wakes the next when it
 * leaves. Nobody polls, so every event that makes room must call {@link #wakeFirst}.
 *
 * <p>A waiter sets {@code wanted} and then tries for room; a consumer makes room and then reads {@code wanted}. So one
 * of them sees the other. The consumer clears it, which makes one wake-up serve however many tasks leave meanwhile.
 */
public final class WaitLine {
    private final WaitList places = new WaitList();
    private volatile boolean wanted;

    /** One waiter's place in the line. */
    public final class Place extends WaitList.Waiter {
        private final Runnable wake;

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
            if (places.leave(this)) {
                places.wakeOne();
            }
        }

        @Override
        void wake() {
            wake.run();
        }
    }

    public Place join(Runnable wake) {
        return places.add(new Place(wake));
    }

    public void wakeFirst() {
        if (wanted) {
            wanted = false;
            places.wakeOne();
        }
    }

    public boolean isEmpty() {
        return places.isEmpty();
    }
}
