package io.millrace.internal.admission;

import io.millrace.internal.events.PoolContext;
import io.millrace.internal.group.Group;
import io.millrace.internal.group.Permit;
import io.millrace.internal.task.RichJob;
import io.millrace.internal.worker.Worker;
import org.jspecify.annotations.Nullable;

/**
 * Lets a draining pool's tasks submit to its other groups. Separate pools can be shut down one after another, so that each
 * still serves those before it; groups have no such order. Chains are cut short, or work that circles would never drain.
 */
final class HandOvers {
    private static final int LONGEST_CHAIN = 8;

    private HandOvers() {}

    /** Whether the current thread's task may submit to a group, or with null, to the pool itself. If so, notes that in the entry. */
    static boolean allow(PoolContext pool, @Nullable Group to, Object entry) {
        Permit held = Permit.current();
        boolean inGroup = held != null && held.group.belongsTo(pool);
        if (!inGroup && Worker.current(pool) == null) {
            return false;
        }
        Group from = held != null && inGroup ? held.group : null;
        byte next = next(pool);
        // A task in no group may have no job to carry the count, so it can only be the first of a chain.
        if (declared(from) == declared(to) || next > (declared(to) == null ? 1 : LONGEST_CHAIN)) {
            return false;
        }
        if (entry instanceof RichJob<?> job) {
            job.raiseHandOvers(next);
        }
        return true;
    }

    /** For whatever a draining pool accepts. A fork or a graph's node adds nothing to a chain, but must not begin it afresh. */
    static void inherit(PoolContext pool, Object entry) {
        if (entry instanceof RichJob<?> job) {
            job.raiseHandOvers(current(pool));
        }
    }

    /** The count for what the current thread's task hands on. A stage that it adds counts too, since a loop can go through one. */
    static byte next(PoolContext pool) {
        return (byte) (Math.min(current(pool), LONGEST_CHAIN) + 1);
    }

    private static byte current(PoolContext pool) {
        Permit held = Permit.current();
        Worker worker = Worker.current(pool);
        Object running =
                held != null && held.group.belongsTo(pool) ? held.entry() : worker == null ? null : worker.outermostJob;
        return running instanceof RichJob<?> job ? job.handOvers : 0;
    }

    private static @Nullable Group declared(@Nullable Group group) {
        return group != null && group.declared ? group : null;
    }
}
