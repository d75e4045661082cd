package io.millrace.cli.demo;

import io.millrace.TaskPool;
import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.StatusLine;
import io.millrace.cluster.ClusterException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Hashes a directory tree on a pool. This class owns the pool; {@link TreeHasher} has the tasks. */
@Command(
        name = "demo",
        header = "Print the SHA-256 of every file under a directory, in parallel.",
        description = "Lines are in sha256sum's format, in the order finished. Links inside DIR are not followed.",
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {"0:every file was hashed", "1:something could not be read or written", "2:bad arguments"})
public final class DemoCommand implements Callable<Integer> {
    private static final Duration PROGRESS_INTERVAL = Duration.ofMillis(100);
    private static final int MAX_NODES = 8;

    @Parameters(arity = "0..1", paramLabel = "DIR", description = "Default: the running JDK's home.")
    private Path directory = Path.of(System.getProperty("java.home"));

    @Option(
            names = "--nodes",
            paramLabel = "N",
            description = "Spread the work over N JVMs on this machine, and kill one of them on the way.")
    private @Nullable Integer nodes;

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Override
    public Integer call() throws InterruptedException {
        if (directory.toString().isEmpty() || Files.notExists(directory) || Files.isRegularFile(directory)) {
            throw CommandException.badInput("'" + directory + "' is not a directory");
        }
        StatusLine status = StatusLine.on(spec.commandLine().getErr());
        // Not System.out, which hides a failure to write.
        Output output = new Output(new FileOutputStream(FileDescriptor.out), status);

        return nodes == null ? onOnePool(output, status) : onCluster(nodes, output, status);
    }

    private int onOnePool(Output output, StatusLine status) throws InterruptedException {
        // No size is given: the pool runs a thread a core, and adds more if they block on a slow disk.
        try (TaskPool pool = TaskPool.builder("demo").build()) {
            new TreeHasher(pool, output, file -> output.hashed(file, FileHash.of(file))).hashDirectory(directory);

            // The pool is idle once every task, and every task that those spawned, has finished.
            while (!pool.awaitIdle(PROGRESS_INTERVAL)) {
                status.show(output.tally() + ", " + pool.stats().queued() + " tasks waiting");
            }

            if (!output.isBroken()) {
                status.println("Hashed " + output.tally());
                status.println(pool.stats().toString());
            }
            // A task that threw has been logged by the pool.
            return pool.stats().failed() > 0 ? ExitCode.SOFTWARE : output.exitStatus();
        }
    }

    private int onCluster(int count, Output output, StatusLine status) throws InterruptedException {
        if (count < 1 || count > MAX_NODES) {
            throw CommandException.badInput("--nodes is " + count + ", but must be from 1 to " + MAX_NODES);
        }
        try (ClusterDemo cluster = new ClusterDemo(count, output, status);
                TaskPool walkers = TaskPool.builder("demo").threads(2).build()) {
            cluster.start();
            new TreeHasher(walkers, output, cluster::hash).hashDirectory(directory);
            while (!walkers.awaitIdle(PROGRESS_INTERVAL) || !cluster.awaitResults(PROGRESS_INTERVAL)) {
                status.show(output.tally());
            }

            if (!output.isBroken()) {
                status.println("Hashed " + output.tally());
                status.println(cluster.tally());
            }
            return walkers.stats().failed() > 0 ? ExitCode.SOFTWARE : output.exitStatus();
        } catch (IOException | ClusterException e) {
            throw CommandException.failed("cannot start the nodes: " + e.getMessage());
        }
    }
}
