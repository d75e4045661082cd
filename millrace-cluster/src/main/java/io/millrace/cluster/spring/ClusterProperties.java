package io.millrace.cluster.spring;

import static java.util.Objects.requireNonNull;

import io.millrace.TaskPool;
import io.millrace.cluster.Cluster;
import io.millrace.cluster.ClusterBuilder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * The settings of the application's node. Those left out have the defaults of {@link ClusterBuilder}.
 *
 * @param name Name of the cluster. Setting it makes the application a node.
 * @param embedded Directory of a broker to run in this JVM.
 * @param listen Where the embedded broker listens: a port on 127.0.0.1, or a URL such as tcp://10.0.0.5:61616.
 * @param standby Whether the embedded broker is a spare, which waits for its directory.
 * @param connect URL of another node's broker, or of an Artemis of your own.
 * @param user User that this node logs in as, and that its embedded broker asks for.
 * @param password That user's password.
 * @param pool Name of the TaskPool bean that runs the handlers; by default the application's own.
 * @param capacity Most tasks of each type and priority, and most tasks with keys.
 * @param minFreeDisk Free space below which the embedded broker refuses tasks.
 * @param nodeTimeout How long this node and its broker may be silent.
 * @param startTimeout How long the start waits for a broker.
 * @param storeTimeout How long a submitted task waits for a broker.
 * @param shutdownGrace How long running handlers get when the application stops.
 * @param attempts How often a handler may throw for one task.
 * @param firstBackoff Wait after a task's first failure.
 * @param longestBackoff Longest wait between attempts.
 */
@ConfigurationProperties(prefix = ClusterProperties.PREFIX, ignoreUnknownFields = false)
public record ClusterProperties(
        @Nullable String name,
        @Nullable String embedded,
        @Nullable String listen,
        boolean standby,
        @Nullable String connect,
        @Nullable String user,
        @Nullable String password,
        @Nullable String pool,
        @Nullable Integer capacity,
        @Nullable DataSize minFreeDisk,
        @Nullable Duration nodeTimeout,
        @Nullable Duration startTimeout,
        @Nullable Duration storeTimeout,
        @DefaultValue("30s") Duration shutdownGrace,
        @DefaultValue("3") int attempts,
        @DefaultValue("200ms") Duration firstBackoff,
        @DefaultValue("30s") Duration longestBackoff) {

    static final String PREFIX = "millrace.cluster";

    ClusterBuilder toBuilder(TaskPool handlers) {
        ClusterBuilder builder = Cluster.builder(requireNonNull(name).strip(), handlers);
        text(embedded).map(Path::of).ifPresent(builder::embedded);
        text(connect).ifPresent(builder::connect);
        text(listen).ifPresent(where -> {
            if (where.matches("-?\\d{1,9}")) {
                builder.listen(Integer.parseInt(where));
            } else {
                builder.listen(where);
            }
        });
        if (standby) {
            builder.standby();
        }
        if (text(user).isPresent() || text(password).isPresent()) {
            builder.credentials(text(user).orElse(""), Objects.requireNonNullElse(password, ""));
        }
        if (shutdownGrace.isNegative()) {
            throw new IllegalArgumentException(PREFIX + ".shutdown-grace must be zero or more");
        }
        Optional.ofNullable(capacity).ifPresent(builder::capacity);
        Optional.ofNullable(minFreeDisk).map(DataSize::toBytes).ifPresent(builder::minFreeDisk);
        Optional.ofNullable(nodeTimeout).ifPresent(builder::nodeTimeout);
        Optional.ofNullable(startTimeout).ifPresent(builder::startTimeout);
        Optional.ofNullable(storeTimeout).ifPresent(builder::storeTimeout);
        return builder;
    }

    /** A blank value counts as none, so that a profile can take a setting back. */
    static Optional<String> text(@Nullable String value) {
        return Optional.ofNullable(value).map(String::strip).filter(stripped -> !stripped.isEmpty());
    }

    /** Leaves out the password, and the URLs, which may hold others. */
    @Override
    public String toString() {
        return "ClusterProperties[" + name + "]";
    }
}
