package io.millrace.cluster;

import io.millrace.TaskPool;
import java.time.Duration;

/**
 * One node of a cluster: it submits tasks, and runs those whose types it has handlers for.
 *
 * <pre>{@code
 * static final TaskType<Order, Receipt> CHARGE = TaskType.of("charge", Order.class, Receipt.class);
 *
 * try (Cluster cluster = Cluster.builder("orders", pool)
 *         .embedded(Path.of("data"))
 *         .handle(CHARGE, order -> charge(order))
 *         .build()) {
 *     ClusterFuture<Receipt> receipt = cluster.withKey(order.customer()).submit(CHARGE, order);
 *     receipt.stored().join();
 * }
 * }</pre>
 *
 * <p>A stored task runs <em>at least</em> once, or ends visibly, so a handler must be safe to run twice. A node that
 * loses its broker connects again by itself. All methods are thread-safe.
 */
public interface Cluster extends ClusterSubmitter, AutoCloseable {
    /**
     * Begins a node.
     *
     * @param name the cluster's name; nodes with the same name and broker share their tasks
     * @param pool runs the handlers; close the node before the pool
     * @return a builder with the default settings
     */
    static ClusterBuilder builder(String name, TaskPool pool) {
        return new ClusterBuilder(name, pool);
    }

    /** {@return the cluster's name} */
    String name();

    /**
     * Gives the address at which other nodes can {@linkplain ClusterBuilder#connect connect}.
     *
     * @return where this node's broker listens, without its parameters; for a node with no active broker of its own,
     *     the URL that it was given
     * @throws IllegalStateException if the node's broker listens on nothing
     */
    String url();

    /** Begins to take tasks, in a node built with {@link ClusterBuilder#manualStart()}. Otherwise it does nothing. */
    void start();

    /** {@return this node's counters, and the broker's backlog} */
    ClusterStats stats();

    /** {@return whether this node can store and run tasks now; it waits for nothing} */
    ClusterHealth health();

    /** {@return the whole cluster's tasks that ended without a result} */
    DeadLetters deadLetters();

    /**
     * Like {@link #close()}, but once the grace has passed, running handlers are interrupted and their tasks are given
     * back to run again. It may then take a few seconds more to tell the broker, and to stop an embedded one.
     *
     * @param grace how long to wait; zero or more
     * @return whether every running task finished in time
     * @throws IllegalStateException if called by one of this node's handlers, which would wait for itself
     */
    boolean closeWithin(Duration grace);

    /**
     * Leaves the cluster. It starts no more tasks, waits for those that run, gives back the rest, stores what was
     * submitted, and stops the embedded broker. Futures that are still open fail with {@link ClusterException}; their
     * tasks stay stored. The pool stays open.
     *
     * <p>Called by one of this node's handlers, it does not wait. An interrupt ends the wait as the end of a
     * {@linkplain #closeWithin grace} does, and the interrupt status stays set.
     */
    @Override
    void close();
}
