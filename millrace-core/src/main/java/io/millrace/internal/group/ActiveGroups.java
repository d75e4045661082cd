package io.millrace.internal.group;

import io.millrace.internal.limit.FairShares;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The groups that are in use and draw on the same threads, and the choice among them. The list is empty while no group is
 * in use. A submitter queues its task and then looks whether its group is listed; {@link #prune} unlists a group and then
 * looks for a task. So one of them sees the other.
 *
 * <p>Time is charged only for tasks that won a thread which others wanted too, so a lone group reads no clock.
 */
final class ActiveGroups {
    /** The share of the tasks that are in no group, and of tenants on the pool itself. */
    final FairShares.Share ungrouped;

    private final FairShares shares = new FairShares();
    private final Consumer<Boolean> onInUse;

    /** What each thread is being charged for. */
    private final Map<Object, Charge> charges = new HashMap<>();

    private volatile Group[] listed = {};
    private volatile boolean charging;

    private FairShares.Share[] contenders = new FairShares.Share[1];
    private @Nullable Group[] owners = new Group[1];
    private boolean tenantsTurn;

    private record Charge(FairShares.Share share, long since) {}

    /** {@code onInUse} is told, under this object's lock, when the list becomes empty or ceases to be. */
    ActiveGroups(FairShares.Share ungrouped, Consumer<Boolean> onInUse) {
        this.ungrouped = ungrouped;
        this.onInUse = onInUse;
    }

    /** A snapshot, which the caller must not change. */
    Group[] listed() {
        return listed;
    }

    synchronized void list(Group group) {
        if (!group.listed) {
            Group[] longer = Arrays.copyOf(listed, listed.length + 1);
            longer[listed.length] = group;
            if (contenders.length <= longer.length) {
                owners = new Group[2 * longer.length];
                contenders = new FairShares.Share[2 * longer.length];
            }
            listed = longer;
            onInUse.accept(true);
            group.listed = true;
        }
    }

    /** Unlists the groups that are not in use. */
    synchronized void prune() {
        List<Group> kept = new ArrayList<>(listed.length);
        for (Group group : listed) {
            if (!group.isInUse()) {
                group.listed = false;
            }
            if (group.listed || group.isInUse()) {
                group.listed = true;
                kept.add(group);
            } else {
                group.queue.forgetAges();
            }
        }
        listed = kept.toArray(new Group[0]);
        if (kept.isEmpty()) {
            writeOff(runner -> true, 0);
            onInUse.accept(false);
        }
    }

    boolean hasStartableBesides(@Nullable Group own) {
        for (Group group : listed) {
            if (group != own && group.hasStartable()) {
                return true;
            }
        }
        return false;
    }

    boolean hasAged(int priority) {
        for (Group group : listed) {
            if (group.queue.hasAged(priority)) {
                return true;
            }
        }
        return false;
    }

    /**
     * Takes the task of that priority whose turn it is. Null if there is none, or if it is the turn of ungrouped work.
     *
     * @param runner stands for the thread that is charged until {@link #endCharge}; null for the permit itself
     */
    @Nullable
    Permit next(@Nullable Object runner, int priority, boolean ungroupedWaits) {
        Group only = null;
        int count = ungroupedWaits ? 1 : 0;
        for (Group group : listed) {
            if (group.hasStartable(priority)) {
                only = group;
                count++;
            }
        }
        return only == null
                ? null
                : count == 1 ? only.startNext(priority) : nextOfSeveral(runner, priority, ungroupedWaits);
    }

    private @Nullable Permit nextOfSeveral(@Nullable Object runner, int priority, boolean ungroupedWaits) {
        Group winner;
        Charge charge;
        synchronized (this) {
            int count = gatherContenders(priority, ungroupedWaits);
            if (count == 0) {
                return null;
            }
            long now = System.nanoTime();
            int best = shares.choose(contenders, count, now);
            winner = owners[best];
            charge = new Charge(contenders[best], now);
            if (winner != null && winner.share == ungrouped && ungroupedWaits) {
                tenantsTurn = !tenantsTurn;
                winner = tenantsTurn ? winner : null;
            }
            if (runner != null) {
                beginCharge(runner, charge);
            }
        }
        Permit permit = winner == null ? null : winner.startNext(priority);
        if (runner == null && permit != null) {
            beginCharge(permit, new Charge(charge.share(), System.nanoTime()));
        }
        return permit;
    }

    private int gatherContenders(int priority, boolean ungroupedWaits) {
        int count = 0;
        boolean ungroupedListed = false;
        for (Group group : listed) {
            if (group.hasStartable(priority)) {
                ungroupedListed |= group.share == ungrouped;
                owners[count] = group;
                contenders[count++] = group.share;
            }
        }
        if (ungroupedWaits && !ungroupedListed) {
            owners[count] = null;
            contenders[count++] = ungrouped;
        }
        return count;
    }

    private synchronized void beginCharge(Object runner, Charge charge) {
        Charge earlier = charges.put(runner, charge);
        if (earlier != null) {
            shares.writeOff(earlier.share(), charge.since());
        }
        shares.started(charge.share(), charge.since());
        charging = true;
    }

    /** For a thread whose task has ended. */
    void endCharge(Object runner) {
        if (charging) {
            synchronized (this) {
                Charge charge = charges.remove(runner);
                if (charge != null) {
                    shares.ended(charge.share(), charge.since(), System.nanoTime());
                    charging = !charges.isEmpty();
                }
            }
        }
    }

    /** Stops charging for tasks that have run for so long, or pass the test: they must not starve their share for ever. */
    synchronized void writeOff(Predicate<Object> test, long nanos) {
        if (charging) {
            long now = System.nanoTime();
            charges.entrySet().removeIf(each -> {
                boolean ends = now - each.getValue().since() >= nanos || test.test(each.getKey());
                if (ends) {
                    shares.writeOff(each.getValue().share(), now);
                }
                return ends;
            });
            charging = !charges.isEmpty();
        }
    }
}
