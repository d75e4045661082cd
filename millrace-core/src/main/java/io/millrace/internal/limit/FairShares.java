package io.millrace.internal.limit;

/**
 * Chooses whose task gets a thread that several want, so that they share thread <em>time</em> by weight. It has no clock and
 * no lock.
 *
 * <p>Each share has a virtual time, which runs while it has tasks on threads: the faster the more it has, and the slower
 * the greater its weight. The share that is furthest behind goes next. Tasks that are running count with the time that they
 * are expected to take, or a share with long tasks would get every thread before the first had cost it anything. A share
 * that has not been asking is brought up to the others, so it saves up no credit.
 */
public final class FairShares {
    /** The weight of the latest task in a share's mean is one in this many. */
    private static final int SMOOTHING = 4;

    /** Time that a share has had beyond its due is forgiven beyond this, or beyond a few of anyone's tasks if that is more. */
    private static final double MOST_DEBT_NANOS = 1e9;

    private static final int MOST_DEBT_TASKS = 4;

    /** The least virtual time among those that asked last. It never goes back. */
    private double floor;

    /** One contender's account. */
    public static final class Share {
        volatile int weight = 1;

        private double virtualTime;
        private long updatedAt;
        private long lastStartAt;
        private double meanNanos;
        private int running;

        public void setWeight(int next) {
            weight = next;
        }

        private void advance(long now) {
            virtualTime += (double) running * (now - updatedAt) / weight;
            updatedAt = now;
        }

        private double expected(long now) {
            return virtualTime + running * Math.max(meanNanos, (double) (now - lastStartAt)) / weight;
        }
    }

    /** Gives the index of the one that goes next, among the first {@code count}. */
    public int choose(Share[] contenders, int count, long now) {
        double least = Double.MAX_VALUE;
        double mostDebt = MOST_DEBT_NANOS;
        for (int i = 0; i < count; i++) {
            Share share = contenders[i];
            share.advance(now);
            share.virtualTime = Math.max(share.virtualTime, floor);
            least = Math.min(least, share.virtualTime);
            mostDebt = Math.max(mostDebt, MOST_DEBT_TASKS * share.meanNanos * (1 + share.running));
        }
        floor = least;
        int best = 0;
        for (int i = 0; i < count; i++) {
            Share share = contenders[i];

            share.virtualTime = Math.min(share.virtualTime, floor + mostDebt);
            double lead = contenders[best].expected(now) - share.expected(now);
            // Before any time has passed, the threads are dealt out by weight.
            if (lead > 0
                    || (lead == 0
                            && (long) share.running * contenders[best].weight
                                    < (long) contenders[best].running * share.weight)) {
                best = i;
            }
        }
        return best;
    }

    public void started(Share share, long now) {
        share.advance(now);
        share.running++;
        share.lastStartAt = now;
    }

    public void ended(Share share, long startedAt, long now) {
        share.advance(now);
        share.running--;
        share.meanNanos += (now - startedAt - share.meanNanos) / (share.meanNanos == 0 ? 1 : SMOOTHING);
    }

    /** Stops charging for a task whose time says nothing about the share's others. */
    public void writeOff(Share share, long now) {
        share.advance(now);
        share.running--;
    }
}
