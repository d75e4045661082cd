package io.millrace.internal.gate;

import io.millrace.Priority;
import io.millrace.internal.queue.Lane.Answer;
import io.millrace.internal.support.WaitLine;
import io.millrace.internal.task.KeyBatch;
import io.millrace.internal.worker.LevelQueue;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The places that one key's waiting tasks hold, and the submitters that wait for more. Guarded by the lock of the
 * {@link KeyQueue} that extends it.
 *
 * <p>They count against the pool's capacity, until that is full and the key is found not to move. Its places are then
 * <em>set aside</em> until they have all been given back, and the key has room of its own: one capacity at most. All
 * such keys together have a few capacities, and none may hold more than is left of those, so there is always some
 * room for the next.
 */
public abstract class KeyPlaces {
    static final int CAPACITIES_ASIDE = 4;

    private static final long STILL_NANOS = 20_000_000;

    /** By priority; null unless they are set aside. */
    private volatile int @Nullable [] aside;

    private volatile WaitLine @Nullable [] lines;

    private boolean moved;
    private int arrivalsSinceMove;
    private long seenProgress = -1;
    private long seenAt;

    abstract SetAsideRoom sharedRoom();

    final Answer hold(LevelQueue level, long capacity) {
        int[] own = aside;
        Answer answer;
        if (own == null) {
            answer = level.lane.hold(capacity);
        } else {
            int held = own[level.priority.ordinal()];
            long most = held < capacity ? CAPACITIES_ASIDE * capacity - held : 0;
            answer = level.lane.holdAside(most);
            if (answer == Answer.FULL && most > 0 && lines != null) {
                // It asks and then tries again; another key gives a place back and then looks for who has asked.
                sharedRoom().askFor(this);
                answer = level.lane.holdAside(most);
            }
            own[level.priority.ordinal()] += answer == Answer.ACCEPTED ? 1 : 0;
        }
        arrivalsSinceMove += answer == Answer.ACCEPTED ? 1 : 0;
        return answer;
    }

    final void forceHold(LevelQueue level, int places) {
        int[] own = aside;
        if (own == null) {
            level.lane.forceHold(places);
        } else {
            level.lane.addAside(places);
            own[level.priority.ordinal()] += places;
        }
    }

    final void release(LevelQueue level, int places) {
        forceHold(level, -places);
        int[] own = aside;
        if (own != null) {
            aside = (own[0] | own[1] | own[2]) == 0 ? null : own;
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
     * Whether it does not move: it never has, or much of the queue has filled since it did, or it has been seen to
     * stand still for a while.
     *
     * @param progress a count that changes when the worker that holds the key finishes a task
     */
    final boolean isStuck(long progress, long capacity, long now) {
        if (seenProgress != progress) {
            seenProgress = progress;
            seenAt = now;
        }
        return !moved || arrivalsSinceMove >= Math.max(KeyBatch.MOST, capacity / 2) || now - seenAt >= STILL_NANOS;
    }

    /** Whether so many more places may be set aside, whatever their priorities. */
    static boolean mayFitAside(LevelQueue[] backlogs, int places, long capacity) {
        return Arrays.stream(backlogs).allMatch(level -> level.lane.fitsAside(places, CAPACITIES_ASIDE * capacity));
    }

    /** Sets aside all its places, of which there are so many at each priority. False if there are none. */
    final boolean setAside(LevelQueue[] backlogs, int[] places) {
        if ((places[0] | places[1] | places[2]) == 0) {
            return false;
        }
        aside = places;
        for (LevelQueue level : backlogs) {
            level.lane.setAside(places[level.priority.ordinal()]);
        }
        return true;
    }

    public final boolean isSetAside() {
        return aside != null;
    }

    /** The line of those that this key's progress may let in.  */
    public final synchronized WaitLine waitLine(LevelQueue level) {
        WaitLine[] all = lines;
        if (all == null) {
            all = new WaitLine[Priority.values().length];
            Arrays.setAll(all, priority -> new WaitLine());
            lines = all;
        }
        return all[level.priority.ordinal()];
    }

    /** Needs no lock. */
    final void wakeWaiters() {
        WaitLine[] all = lines;
        if (all != null) {
            for (WaitLine line : all) {
                line.wakeFirst();
            }
        }
    }
}
