package io.millrace.cli.demo;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;
import java.util.concurrent.Executor;

/**
 * Tasks that spawn tasks: a directory's task starts one for each of its entries. No task waits for another, so a tree
 * of any depth needs no more stack or threads than a flat one.
 */
final class TreeHasher {
    /** Hashes a file and prints its line, or has that done elsewhere. */
    interface FileAction {
        void hash(Path file) throws IOException;
    }

    private final Executor pool;
    private final Output output;
    private final FileAction files;

    TreeHasher(Executor pool, Output output, FileAction files) {
        this.files = files;
        this.pool = pool;
        this.output = output;
    }

    void hashDirectory(Path directory) {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory)) {
            for (Path entry : entries) {
                // From a worker, the task goes on that worker's own queue, and idle workers steal from there.
                pool.execute(() -> visit(entry));
            }
        } catch (IOException e) {
            output.unreadable(directory, e);
        } catch (DirectoryIteratorException e) {
            output.unreadable(directory, Objects.requireNonNull(e.getCause()));
        }
    }

    private void visit(Path entry) {
        if (output.isBroken()) {
            return;
        }
        try {
            // Links, pipes, sockets and devices are neither, and are passed over.
            BasicFileAttributes kind = Files.readAttributes(entry, BasicFileAttributes.class, NOFOLLOW_LINKS);
            if (kind.isDirectory()) {
                hashDirectory(entry);
            } else if (kind.isRegularFile()) {
                files.hash(entry);
            }
        } catch (IOException e) {
            output.unreadable(entry, e);
        }
    }
}
