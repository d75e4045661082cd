package io.millrace.internal.worker;

import io.millrace.internal.events.PoolContext;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The pool's {@link Outbox}es that are in use, and the choice among them. The list seldom changes, and is empty while
 * no worker submits, so it costs a pick one read.
 *
 * <p>An outbox is <em>awaited</em> while its owner waits for anything, since that may be one of its tasks. Those then
 * start before <em>outside work</em>, the tasks submitted by threads that are not workers. Of several, the one whose
 * owner is nested deepest goes first, so a tree of waits needs threads for its depth and not for its breadth.
 *
 * <p>An owner pushes a task, or takes a place for one, and then checks that its outbox is listed; {@link #prune}
 * unlists and then looks for either. So one of them sees the other.
 */
public final class Outboxes {
    private static final int FIRST_PRUNE = 8;
    private static final int ANY_RANK = Integer.MAX_VALUE;
    private static final Predicate<Outbox> LEADS = Outbox::leads;

    static {
        // Loading a class takes memory, and a pick that first needs this one may find the heap full.
        int unused = ThreadLocalRandom.current().nextInt(2);
    }

    private final PoolContext context;

    /** Those that have no deque, by priority and owner. */
    private final List<Map<WeakReference<Worker>, Outbox>> byOwner =
            List.of(new ConcurrentHashMap<>(), new ConcurrentHashMap<>(), new ConcurrentHashMap<>());

    private volatile Outbox[] listed = new Outbox[0];
    private int pruneAt = FIRST_PRUNE;

    Outboxes(PoolContext context) {
        this.context = context;
    }

    /** Where a thread's tasks go: null for the main lane. A pool of one thread keeps one order for all submitters. */
    public @Nullable Outbox of(@Nullable Worker worker, LevelQueue level) {
        if (worker == null || worker.isAtRest() || context.settings().maxThreads == 1 || level.isOfGroup()) {
            return null;
        }
        if (worker.outbox.level == level) {
            return worker.outbox;
        }
        Outbox known = byOwner.get(level.priority.ordinal()).get(worker.outbox.owner);
        return known != null ? known : new Outbox(this, level, worker.outbox.owner, null);
    }

    /** A snapshot, which the caller must not change. */
    Outbox[] listed() {
        return listed;
    }

    boolean any() {
        return listed.length != 0;
    }

    synchronized void list(Outbox outbox) {
        if (outbox.listed) {
            return;
        }
        if (listed.length >= pruneAt) {
            prune(other -> other.owner.refersTo(null)); // The supervisor, which does the rest, may never run.
        }
        Outbox[] longer = Arrays.copyOf(listed, listed.length + 1);
        longer[listed.length] = outbox;
        byOwner.get(outbox.level.priority.ordinal()).put(outbox.owner, outbox);
        listed = longer;
        outbox.listed = true;
    }

    /** Unlists those that pass the test and are empty. */
    synchronized void prune(Predicate<Outbox> test) {
        Outbox[] kept = new Outbox[listed.length];
        int count = 0;
        for (Outbox outbox : listed) {
            if (!test.test(outbox) || !isUnused(outbox)) {
                kept[count++] = outbox;
            }
        }
        Outbox[] before = listed;
        try {
            listed = Arrays.copyOf(kept, count);
        } finally {
            for (Outbox outbox : before) {
                if (listed == before) {
                    outbox.listed = true; // There was no memory for the new list.
                } else if (!outbox.listed) {
                    byOwner.get(outbox.level.priority.ordinal()).remove(outbox.owner, outbox);
                }
            }
        }
        pruneAt = FIRST_PRUNE + 2 * count;
    }

    private static boolean isUnused(Outbox outbox) {
        outbox.listed = false;
        if (outbox.mayBeAppendedTo() || outbox.size() > 0) {
            outbox.listed = true;
        }
        return !outbox.listed;
    }

    /** The awaited outbox of this priority that goes first. */
    @Nullable
    Outbox awaited(LevelQueue level) {
        return deepest(LEADS, level, ANY_RANK);
    }

    /**
     * An awaited outbox, of any priority, that goes before outside work of this one. Children inherit the priority of
     * their waiting parent if that is higher. The last worker that is not a waiting parent serves them whatever their
     * priority.
     */
    @Nullable
    Outbox awaitedAheadOf(LevelQueue outside) {
        return deepest(LEADS, null, isDownToOneWorker() ? ANY_RANK : outside.priority.ordinal());
    }

    private boolean isDownToOneWorker() {
        Outbox[] all = listed;
        int needed = context.settings().sizedThreads - 1;
        for (int i = 0; needed > 0 && needed <= all.length - i; i++) {
            Worker owner = all[i].waitingOwner();
            needed -= owner != null && owner.context == context ? 1 : 0;
        }
        return needed <= 0;
    }

    /** Of the awaited outboxes that pass the test, the one whose owner is nested deepest. */
    public @Nullable Outbox deepest(Predicate<Outbox> test) {
        return deepest(test, null, ANY_RANK);
    }

    /** Takes values and not a closure over them, since a full heap must not keep a queue from draining. */
    private @Nullable Outbox deepest(Predicate<Outbox> test, @Nullable LevelQueue only, int worstRank) {
        Outbox best = null;
        int deepest = -1;
        for (Outbox outbox : listed) {
            Worker owner = outbox.waitingOwner();
            if (owner != null
                    && owner.picker.depth() > deepest
                    && (only == null || outbox.level == only)
                    && outbox.rank() <= worstRank
                    && test.test(outbox)) {
                best = outbox;
                deepest = owner.picker.depth();
            }
        }
        return best;
    }

    /**
     * One of this priority that has a task, chosen at random.
     *
     * @param inLane whether to leave out those with tasks in a deque alone
     */
    @Nullable
    Outbox anyReady(LevelQueue level, boolean inLane) {
        Outbox[] all = listed;
        int start = all.length > 1 ? ThreadLocalRandom.current().nextInt(all.length) : 0;
        for (int i = 0; i < all.length; i++) {
            Outbox outbox = all[start + i < all.length ? start + i : start + i - all.length];
            if (outbox.level == level && (inLane ? outbox.laneLooksReady() : outbox.looksReady())) {
                return outbox;
            }
        }
        return null;
    }
}
