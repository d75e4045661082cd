package io.millrace.cluster;

import static java.util.Objects.requireNonNull;

import io.millrace.TaskPool;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a node. It needs {@link #embedded} or {@link #connect}; the rest have defaults. A bad value throws
 * {@link IllegalArgumentException} at once.
 */
public final class ClusterBuilder {
    private final String name;
    private final TaskPool pool;
    private final Map<String, Registration<?, ?>> handlers = new LinkedHashMap<>();
    private @Nullable Path directory;
    private @Nullable URI listen;
    private @Nullable String url;
    private @Nullable Credentials credentials;
    private @Nullable Integer capacity;
    private boolean standby;
    private boolean manualStart;
    private long minFreeDisk = 256L << 20;
    private Duration nodeTimeout = Duration.ofSeconds(20);
    private Duration startTimeout = Duration.ofSeconds(10);
    private Duration storeTimeout = Duration.ofSeconds(30);

    ClusterBuilder(String name, TaskPool pool) {
        this.name = Check.text("The name of a cluster", name, Names.MAX_LENGTH);
        this.pool = requireNonNull(pool, "pool");
    }

    /**
     * Runs the broker in this JVM. It listens on nothing unless {@link #listen(int)} is called.
     *
     * @param directory where tasks are stored; it is created if need be, and one broker at a time can hold it
     * @return this builder
     */
    public ClusterBuilder embedded(Path directory) {
        this.directory = requireNonNull(directory, "directory");
        return this;
    }

    /**
     * Lets other nodes on this machine connect to the embedded broker, at 127.0.0.1.
     *
     * @param port the port, or 0 for a free one, which {@link Cluster#url()} then tells
     * @return this builder
     */
    public ClusterBuilder listen(int port) {
        Check.that(port >= 0 && port <= 65_535, "The port", port, "from 0 to 65535");
        return listen("tcp://127.0.0.1:" + port);
    }

    /**
     * Lets other nodes connect to the embedded broker at an address of your choice. Any but a loopback address needs
     * {@link #credentials}.
     *
     * @param url such as {@code tcp://10.0.0.5:61616}, with any parameters of an Artemis acceptor, such as TLS's
     * @return this builder
     */
    public ClusterBuilder listen(String url) {
        listen = Urls.acceptor(url);
        return this;
    }

    /**
     * Makes the embedded broker a spare. While another process holds the directory, this node uses the broker given to
     * {@link #connect}. Once the directory is free, it starts its own.
     *
     * @return this builder
     */
    public ClusterBuilder standby() {
        standby = true;
        return this;
    }

    /**
     * Uses another node's broker, or an Artemis that you run.
     *
     * @param url such as {@code tcp://host:61616}, with any parameters of an Artemis connector, such as TLS's. A broker
     *     and its spares are written {@code (tcp://a:61616,tcp://b:61616)}, and are tried in that order.
     * @return this builder
     */
    public ClusterBuilder connect(String url) {
        this.url = Urls.connector(url);
        return this;
    }

    /**
     * Sets what this node logs in with, and what its embedded broker asks of every node.
     *
     * @param user the user's name
     * @param password the password
     * @return this builder
     */
    public ClusterBuilder credentials(String user, String password) {
        credentials = new Credentials(Check.text("The user", user, 1024), Check.text("The password", password, 16_384));
        return this;
    }

    /**
     * Bounds the backlog of the whole cluster. Each priority of each type has this capacity, and so have all tasks with
     * keys together. A task counts until it has ended. The default is 1,000,000.
     *
     * <p>Up to 10,000 the bound is exact, and the tasks are also kept in the broker's memory. A greater one may be
     * passed by about 10,000.
     *
     * @param tasks 1 or more; give it to one node, or the same to all
     * @return this builder
     */
    public ClusterBuilder capacity(int tasks) {
        Check.that(tasks >= 1, "capacity", tasks, "1 or more");
        capacity = tasks;
        return this;
    }

    /**
     * Sets the free space below which the embedded broker refuses new tasks. The default is 256 MiB.
     *
     * @param bytes more than zero
     * @return this builder
     */
    public ClusterBuilder minFreeDisk(long bytes) {
        Check.that(bytes > 0, "minFreeDisk", bytes, "more than zero");
        minFreeDisk = bytes;
        return this;
    }

    /**
     * Sets how long this node and its broker may be silent before each gives the other up. It must be longer than any
     * pause of either JVM. A process that dies is noticed at once. The default is 20 s.
     *
     * @param timeout from 1 s to 1 day
     * @return this builder
     */
    public ClusterBuilder nodeTimeout(Duration timeout) {
        boolean valid = timeout.compareTo(Duration.ofSeconds(1)) >= 0 && timeout.compareTo(Duration.ofDays(1)) <= 0;
        Check.that(valid, "nodeTimeout", timeout, "from 1 s to 1 day");
        nodeTimeout = timeout;
        return this;
    }

    /**
     * Sets how long {@link #build()} keeps trying to reach a broker that does not answer. The default is 10 s.
     *
     * @param timeout more than zero
     * @return this builder
     */
    public ClusterBuilder startTimeout(Duration timeout) {
        startTimeout = Check.positive("startTimeout", timeout);
        return this;
    }

    /**
     * Sets how long a submitted task waits for a broker that is away, before its future fails. The default is 30 s.
     *
     * @param timeout more than zero
     * @return this builder
     */
    public ClusterBuilder storeTimeout(Duration timeout) {
        storeTimeout = Check.positive("storeTimeout", timeout);
        return this;
    }

    /**
     * Has the node take no task until {@link Cluster#start()}, for handlers that need the node itself or anything else
     * that is made later. It can submit at once.
     *
     * @return this builder
     */
    public ClusterBuilder manualStart() {
        manualStart = true;
        return this;
    }

    /**
     * Has this node run the tasks of a type.
     *
     * @param type the type, which can have one handler on each node
     * @param handler is given each task's data
     * @param <T> the type of the data
     * @param <R> the type of the result
     * @return this builder
     */
    public <T extends @Nullable Object, R extends @Nullable Object> ClusterBuilder handle(
            TaskType<T, R> type, Handler<? super T, ? extends R> handler) {
        return handle(type, handler, options -> {});
    }

    /**
     * Like {@link #handle(TaskType, Handler)}, with options.
     *
     * @param type the type
     * @param handler is given each task's data
     * @param options edits the default options
     * @param <T> the type of the data
     * @param <R> the type of the result
     * @return this builder
     */
    public <T extends @Nullable Object, R extends @Nullable Object> ClusterBuilder handle(
            TaskType<T, R> type, Handler<? super T, ? extends R> handler, Consumer<HandlerOptions> options) {
        requireNonNull(handler, "handler");
        return handleTask(type, task -> handler.handle(task.data()), options);
    }

    /**
     * Like {@link #handle(TaskType, Handler)}, for a handler that needs the task's id or attempt.
     *
     * @param type the type
     * @param handler is given each task
     * @param <T> the type of the data
     * @param <R> the type of the result
     * @return this builder
     */
    public <T extends @Nullable Object, R extends @Nullable Object> ClusterBuilder handleTask(
            TaskType<T, R> type, Handler<ClusterTask<T>, R> handler) {
        return handleTask(type, handler, options -> {});
    }

    /**
     * Like {@link #handleTask(TaskType, Handler)}, with options.
     *
     * @param type the type
     * @param handler is given each task
     * @param options edits the default options
     * @param <T> the type of the data
     * @param <R> the type of the result
     * @return this builder
     */
    public <T extends @Nullable Object, R extends @Nullable Object> ClusterBuilder handleTask(
            TaskType<T, R> type, Handler<ClusterTask<T>, R> handler, Consumer<HandlerOptions> options) {
        requireNonNull(handler, "handler");
        if (handlers.containsKey(type.name())) {
            throw new IllegalArgumentException("Tasks of type '" + type + "' already have a handler");
        }
        HandlerOptions chosen = new HandlerOptions(pool);
        options.accept(chosen);
        handlers.put(type.name(), new Registration<>(type, handler, chosen));
        return this;
    }

    /**
     * Starts the node, and its broker if it has one.
     *
     * @return the node, connected
     * @throws IllegalArgumentException if the settings do not fit together
     * @throws ClusterException if the broker cannot be started or reached, or refuses this node
     */
    public Cluster build() {
        require(directory != null || url != null, "A node needs embedded(directory) or connect(url)");
        require(listen == null || directory != null, "listen needs embedded(directory)");
        require(!standby || (directory != null && url != null), "standby needs embedded(directory) and connect(url)");
        require(standby || directory == null || url == null, "Only a standby takes both embedded and connect");
        if (listen != null) {
            Urls.requireSafeToListen(listen, credentials);
        }
        return Node.open(new NodeConfig(
                name,
                pool,
                Map.copyOf(handlers),
                directory == null ? null : new NodeConfig.Embedded(directory, listen, standby, minFreeDisk),
                url,
                credentials,
                capacity,
                manualStart,
                nodeTimeout,
                startTimeout,
                storeTimeout));
    }

    private static void require(boolean valid, String rule) {
        if (!valid) {
            throw new IllegalArgumentException(rule);
        }
    }
}
