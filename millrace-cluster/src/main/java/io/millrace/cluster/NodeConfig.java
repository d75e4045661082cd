package io.millrace.cluster;

import io.millrace.TaskPool;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A node's settings, checked. {@link ClusterBuilder} says what each means. */
record NodeConfig(
        String name,
        TaskPool pool,
        Map<String, Registration<?, ?>> handlers,
        @Nullable Embedded embedded,
        @Nullable String url,
        @Nullable Credentials credentials,
        @Nullable Integer capacity,
        boolean manualStart,
        Duration nodeTimeout,
        Duration startTimeout,
        Duration storeTimeout) {

    record Embedded(Path directory, @Nullable URI listen, boolean standby, long minFreeDisk) {}

    Thread newThread(String role, Runnable body) {
        Thread thread = new Thread(null, body, name + "-cluster-" + role, 0, false);
        thread.setDaemon(true);
        return thread;
    }

    /** The start of a message about this node. */
    String subject() {
        return "Cluster '" + name + "'";
    }
}
