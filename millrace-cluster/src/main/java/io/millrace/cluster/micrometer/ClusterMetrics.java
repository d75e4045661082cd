package io.millrace.cluster.micrometer;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.millrace.cluster.Cluster;
import io.millrace.cluster.ClusterStats;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;

/**
 * Publishes a node's {@link ClusterStats} and health under {@code millrace.cluster.*}, with the cluster's name as the
 * tag {@code name}. The handlers' times are among the meters of their pool.
 *
 * <pre>{@code
 * new ClusterMetrics(cluster).bindTo(registry);
 * }</pre>
 */
public final class ClusterMetrics implements MeterBinder {
    private static final String PREFIX = "millrace.cluster.";

    private final Cluster cluster;
    private final Tags tags;

    /**
     * Prepares the meters.
     *
     * @param cluster the node, which they do not keep from being collected once it is closed
     */
    public ClusterMetrics(Cluster cluster) {
        this.cluster = cluster;
        tags = Tags.of("name", cluster.name());
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        count(registry, "submitted", "Tasks submitted here", ClusterStats::submitted);
        count(registry, "stored", "Submissions that the broker confirmed", ClusterStats::stored);
        count(registry, "refused", "Submissions not known to be stored", ClusterStats::refused);
        count(registry, "completed", "Tasks whose handler returned here", ClusterStats::completed);
        count(registry, "retried", "Failed attempts with another to follow", ClusterStats::retried);
        count(registry, "dead.lettered", "Tasks that this node put in the dead letters", ClusterStats::deadLettered);
        count(
                registry,
                "redelivered",
                "Tasks that came here after a delivery that did not end",
                ClusterStats::redelivered);
        count(registry, "connections.lost", "Times that this node lost its broker", ClusterStats::connectionsLost);
        gauge(registry, "awaiting.store", "Submissions not yet confirmed", ClusterStats::awaitingStore);
        gauge(registry, "awaiting.result", "Futures that are open", ClusterStats::awaitingResult);
        gauge(registry, "held", "Tasks that this node has taken and not ended", ClusterStats::held);
        gauge(registry, "running", "Handlers that run now", ClusterStats::running);
        gauge(registry, "backlog", "The cluster's tasks that have not ended", ClusterStats::backlog);
        gauge(registry, "dead.letters", "The cluster's dead letters", ClusterStats::deadLetters);
        Gauge.builder(PREFIX + "up", cluster, node -> node.health().isUp() ? 1 : 0)
                .description("1 while this node can store and run tasks")
                .tags(tags)
                .register(registry);
    }

    private void count(MeterRegistry registry, String name, String description, ToLongFunction<ClusterStats> figure) {
        FunctionCounter.builder(PREFIX + name, cluster, reading(figure))
                .description(description)
                .tags(tags)
                .register(registry);
    }

    private void gauge(MeterRegistry registry, String name, String description, ToLongFunction<ClusterStats> figure) {
        Gauge.builder(PREFIX + name, cluster, reading(figure))
                .description(description)
                .tags(tags)
                .register(registry);
    }

    private static ToDoubleFunction<Cluster> reading(ToLongFunction<ClusterStats> figure) {
        return node -> (double) figure.applyAsLong(node.stats());
    }
}
