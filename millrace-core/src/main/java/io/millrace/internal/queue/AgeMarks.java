package io.millrace.internal.queue;

/**
 * Tells how long a queue's elements have waited without a clock reading for each. An observer notes now and then where
 * the tail was; every element below a mark is at least as old as the mark. Ages are therefore never too high.
 */
public final class AgeMarks {
    private static final int MOST = 128;

    private long[] tails = new long[0];
    private long[] times = new long[0];
    private int count;

    /** Notes where the queue's ends are. Neither they nor the time may go backwards. */
    public synchronized void mark(long head, long tail, long now) {
        int passed = firstAbove(head);
        count -= passed;
        System.arraycopy(tails, passed, tails, 0, count);
        System.arraycopy(times, passed, times, 0, count);
        if (tail <= head || (count > 0 && tails[count - 1] == tail)) {
            return;
        }
        if (tails.length == 0) {
            tails = new long[MOST];
            times = new long[MOST];
        } else if (count == MOST) {
            dropClosestMark(now);
        }
        tails[count] = tail;
        times[count++] = now;
    }

    /** Forgets every mark, for a queue whose tail has gone backwards. */
    public synchronized void clear() {
        count = 0;
    }

    /** Drops the mark whose loss understates an age by the smallest fraction. */
    private void dropClosestMark(long now) {
        int closest = 1;
        double least = Double.MAX_VALUE;
        for (int i = 1; i < count - 1; i++) {
            double error = (double) (times[i + 1] - times[i - 1]) / (now - times[i] + 1);
            if (error < least) {
                least = error;
                closest = i;
            }
        }
        count--;
        System.arraycopy(tails, closest + 1, tails, closest, count - closest);
        System.arraycopy(times, closest + 1, times, closest, count - closest);
    }

    /** The index below which every element has waited at least {@code age}; zero if there is none. */
    public synchronized long indexOlderThan(long age, long now) {
        for (int i = count - 1; i >= 0; i--) {
            if (now - times[i] >= age) {
                return tails[i];
            }
        }
        return 0;
    }

    /** How long the element at {@code head} has waited, at least. */
    public synchronized long ageOf(long head, long now) {
        int mark = firstAbove(head);
        return mark < count ? Math.max(0, now - times[mark]) : 0;
    }

    private int firstAbove(long head) {
        int mark = 0;
        while (mark < count && tails[mark] <= head) {
            mark++;
        }
        return mark;
    }
}
