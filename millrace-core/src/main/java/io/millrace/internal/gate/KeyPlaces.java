package io.millrace.internal.gate;

import io.millrace.Priority;
import io.millrace.internal.queue.Lane.Answer;
import io.millrace.internal.support.WaitLine;
import io.millrace.internal.task.KeyBatch;
import io.millrace.internal.worker.LevelQueue;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The places (units of queue capacity) that one key's waiting tasks hold, and the submitters that wait for more.
 * Guarded by the lock of the {@link KeyQueue} that extends it.
 *
 * <p>They count against the pool's capacity, until that is full and the key is found to be stuck. Its places are then
 * <em>set aside</em> until they have all been given back, so that it cannot fill the queue for everyone else. The key
 * then has a bound of its own, equal to the capacity. All stuck keys share {@link #CAPACITIES_ASIDE} times the
 * capacity, and none may hold more than remains free of that, so there is always some room for the next.
 */
public abstract class KeyPlaces {
    static final int CAPACITIES_ASIDE = 4;

    private static final long STUCK_NANOS = 20_000_000;

    /** How many places it holds, in each queue; null unless they are set aside. */
    private volatile @Nullable Map<LevelQueue, int[]> aside;

    private int placesAside;

    private volatile WaitLine @Nullable [] waitLines;

    private boolean moved;
    private int arrivalsSinceMove;
    private long seenProgress = -1;
    private long seenAt;

    abstract SetAsideRoom sharedRoom();

    final Answer hold(LevelQueue level, long capacity) {
        Map<LevelQueue, int[]> own = aside;
        Answer answer;
        if (own == null) {
            answer = level.lane.hold(capacity);
        } else {
            int[] count = countAt(own, level);
            int held = count[0];
            long most = held < capacity ? CAPACITIES_ASIDE * capacity - held : 0;
            answer = level.lane.holdAside(most);
            if (answer == Answer.FULL && most > 0 && waitLines != null) {
                // Register, then retry. Another key frees a place and then checks for registrations, so one sees the
                // other.
                sharedRoom().askFor(this);
                answer = level.lane.holdAside(most);
            }
            if (answer == Answer.ACCEPTED) {
                count[0]++;
                placesAside++;
            }
        }
        arrivalsSinceMove += answer == Answer.ACCEPTED ? 1 : 0;
        return answer;
    }

    final void forceHold(LevelQueue level, int places) {
        Map<LevelQueue, int[]> own = aside;
        if (own == null) {
            level.lane.forceHold(places);
        } else {
            countAt(own, level)[0] += places;
            placesAside += places;
            level.lane.addAside(places);
        }
    }

    final void release(LevelQueue level, int places) {
        forceHold(level, -places);
        Map<LevelQueue, int[]> own = aside;
        if (own != null) {
            aside = placesAside == 0 ? null : own;
            sharedRoom().opened();
        }
    }

    /** Notes that one of its tasks has ended. */
    final void moved() {
        moved = true;
        arrivalsSinceMove = 0;
        seenProgress = -1;
    }

    /**
     * Whether the key makes no progress: none of its tasks has ended, or many have arrived since one did, or none has
     * ended for {@link #STUCK_NANOS}.
     *
     * @param progress a count that changes when the worker that holds the key finishes a task
     */
    final boolean isStuck(long progress, long capacity, long now) {
        if (seenProgress != progress) {
            seenProgress = progress;
            seenAt = now;
        }
        return !moved || arrivalsSinceMove >= Math.max(KeyBatch.MOST, capacity / 2) || now - seenAt >= STUCK_NANOS;
    }

    /** Sets aside all its places, given their count in each queue. False if there are none, or they do not fit. */
    final boolean setAside(Map<LevelQueue, int[]> places) {
        if (places.isEmpty()
                || !places.entrySet().stream()
                        .allMatch(each -> each.getKey()
                                .lane
                                .fitsAside(
                                        each.getValue()[0],
                                        CAPACITIES_ASIDE * each.getKey().capacity()))) {
            return false;
        }
        placesAside = places.values().stream().mapToInt(count -> count[0]).sum();
        aside = places;
        places.forEach((level, count) -> level.lane.setAside(count[0]));
        return true;
    }

    static int[] countAt(Map<LevelQueue, int[]> places, LevelQueue level) {
        int[] count = places.get(level);
        if (count == null) {
            count = new int[1];
            places.put(level, count);
        }
        return count;
    }

    public final boolean isSetAside() {
        return aside != null;
    }

    /** The submitters that wait for this key to make room. */
    public final synchronized WaitLine waitLine(LevelQueue level) {
        WaitLine[] all = waitLines;
        if (all == null) {
            all = new WaitLine[Priority.values().length];
            Arrays.setAll(all, priority -> new WaitLine());
            waitLines = all;
        }
        return all[level.priority.ordinal()];
    }

    /** Needs no lock. */
    final void wakeWaiters() {
        WaitLine[] all = waitLines;
        if (all != null) {
            for (WaitLine line : all) {
                line.wakeFirst();
            }
        }
    }
}
