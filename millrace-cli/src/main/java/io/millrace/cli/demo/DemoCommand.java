package io.millrace.cli.demo;

import io.millrace.TaskPool;
import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.StatusLine;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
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

    @Parameters(arity = "0..1", paramLabel = "DIR", description = "Default: the running JDK's home.")
    private Path directory = Path.of(System.getProperty("java.home"));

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

        // No size is given: the pool runs a thread a core, and adds more if they block on a slow disk.
        try (TaskPool pool = TaskPool.builder("demo").build()) {
            new TreeHasher(pool, output).hashDirectory(directory);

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
}
