package io.millrace;

import java.util.OptionalInt;
import java.util.function.Consumer;

/**
 * A named share of a pool, with its own limit, rate, weight, queue and stats: a bulkhead whose waiting tasks hold no
 * thread. It lives as long as its pool. All methods are thread-safe. Only Millrace implements it, and it will gain methods.
 *
 * <pre>{@code
 * TaskGroup db = pool.group("db", g -> g.limit(8));
 * TaskFuture<Order> order = db.submit(() -> load(id));
 * }</pre>
 *
 * <p>An {@code ...Async} stage that is given no executor runs on the pool, outside the group.
 */
public interface TaskGroup extends Submitter {
    /** {@return its name, which is unique in its pool} */
    String name();

    /** {@return the current settings} */
    GroupConfig config();

    /**
     * Changes the settings: all of the change applies, or none. A lower limit interrupts nothing, and takes effect as tasks
     * end.
     *
     * @param change edits a builder that holds the current settings
     * @throws IllegalArgumentException for a bad value, or a change to or from virtual threads
     */
    void reconfigure(Consumer<GroupBuilder> change);

    /** {@return the figures for this group's tasks, which the pool's include; its threads are those now in its tasks} */
    PoolStats stats();

    /** {@return the limit now in force, which changes by itself if it is adaptive; empty if there is none} */
    OptionalInt currentLimit();

    /** {@return the tasks that count against the limit now, those of {@code submitAsync} with an open stage included} */
    int running();

    /** {@return how many tenants have tasks that wait or run} */
    int activeTenants();

    /** Holds back the start of its tasks. Shutdown ends the pause, and after it this does nothing. */
    void pause();

    /** Lets its tasks start again after {@link #pause()}. */
    void resume();

    /** {@return whether this group's own pause holds its tasks back} */
    boolean isPaused();

    /**
     * Cancels the tasks that wait to start. It leaves timers that are not yet due, periodic tasks, and the tasks of a plain
     * {@code CompletableFuture}, whose future it could not end.
     *
     * @return how many were cancelled
     */
    int cancelWaiting();
}
