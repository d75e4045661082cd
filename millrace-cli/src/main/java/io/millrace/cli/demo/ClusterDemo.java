package io.millrace.cli.demo;

import static java.util.Objects.requireNonNull;

import io.millrace.TaskPool;
import io.millrace.cli.terminal.StatusLine;
import io.millrace.cli.terminal.Text;
import io.millrace.cluster.Cluster;
import io.millrace.cluster.ClusterBuilder;
import io.millrace.cluster.TaskType;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Has several JVMs hash the files. This one is node 1, and has the broker. The last node is killed as soon as it has
 * shown that it works, and the broker gives what it held to the others.
 */
final class ClusterDemo implements AutoCloseable {
    /** Either the hash, or why there is none. */
    record Hashed(
            int node,
            long size,
            @Nullable String hash,
            @Nullable String error) {}

    /** A file travels as a URI, which keeps the bytes of a name that is not text. */
    private static final TaskType<URI, Hashed> HASH = TaskType.of("hash", URI.class, Hashed.class);

    private static final int UNDER_WAY = 2_000;

    private final Output output;
    private final StatusLine status;
    private final Path data = Files.createTempDirectory("millrace-demo");

    private final TaskPool pool = TaskPool.builder("demo-handlers").build();
    private final List<Helper> helpers = new CopyOnWriteArrayList<>();
    private final Semaphore room = new Semaphore(UNDER_WAY);
    private final AtomicLongArray filesByNode;
    private volatile @Nullable Cluster cluster;
    private volatile boolean over;

    ClusterDemo(int nodes, Output output, StatusLine status) throws IOException {
        this.output = output;
        this.status = status;
        filesByNode = new AtomicLongArray(nodes);
        // For Ctrl-C.
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    /** The password keeps other users of this machine from having our files read. */
    static ClusterBuilder node(int number, TaskPool pool, String password) {
        // Artemis logs through SLF4J, which would complain that it has nowhere to write.
        System.setProperty("slf4j.internal.verbosity", "ERROR");
        return Cluster.builder("demo", pool).credentials("demo", password).handle(HASH, file -> {
            try {
                FileHash hash = FileHash.of(Path.of(file));
                return new Hashed(number, hash.size(), hash.hex(), null);
            } catch (IOException e) {
                return new Hashed(number, 0, null, Text.reason(e));
            }
        });
    }

    void start() throws IOException {
        String password = UUID.randomUUID().toString();
        Cluster first = node(1, pool, password).embedded(data).listen(0).build();
        cluster = first;
        for (int number = 2; number <= filesByNode.length(); number++) {
            helpers.add(new Helper(number, first.url(), password));
        }
        for (Helper helper : helpers) {
            helper.awaitJoin();
        }
        status.println("Nodes ready: " + filesByNode.length() + ", with the broker at " + first.url());
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback sees every ending.
    void hash(Path file) {
        room.acquireUninterruptibly();
        if (over) {
            return;
        }
        requireNonNull(cluster).submit(HASH, file.toUri()).whenComplete((hashed, failure) -> {
            try {
                if (failure == null) {
                    print(file, hashed);
                } else if (!over) {
                    output.unreadable(file, new IOException(failure.getMessage()));
                }
            } finally {
                room.release();
            }
        });
    }

    private void print(Path file, Hashed hashed) {
        if (hashed.hash() == null) {
            output.unreadable(file, new IOException(hashed.error()));
            return;
        }
        output.hashed(file, new FileHash(hashed.size(), hashed.hash()));
        boolean itsFirst = filesByNode.incrementAndGet(hashed.node() - 1) == 1;
        if (itsFirst && hashed.node() > 1 && hashed.node() == filesByNode.length()) {
            Helper victim = helpers.get(helpers.size() - 1);
            victim.kill();
            status.println("Killed node " + victim.number + " (process " + victim.pid() + ") at its work");
        }
    }

    /** Call it once every file has been submitted. */
    boolean awaitResults(Duration timeout) throws InterruptedException {
        return room.tryAcquire(UNDER_WAY, timeout.toMillis(), TimeUnit.MILLISECONDS);
    }

    String tally() {
        return IntStream.range(0, filesByNode.length())
                .mapToObj(i -> Text.format("node %d: %,d", i + 1, filesByNode.get(i)))
                .collect(Collectors.joining(", ", "Files by ", ""));
    }

    @Override
    public synchronized void close() {
        if (over) {
            return;
        }
        over = true;
        helpers.forEach(Helper::kill);
        if (cluster != null) {
            cluster.closeWithin(Duration.ZERO);
        }
        pool.shutdownNow();
        try (Stream<Path> files = Files.walk(data)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        } catch (IOException e) {
            status.println(Text.printable("millrace: cannot delete " + data + ": " + Text.reason(e)));
        }
    }
}
