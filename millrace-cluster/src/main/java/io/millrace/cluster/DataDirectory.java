package io.millrace.cluster;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The embedded broker's directory, locked for this node, and of a format that this release reads. */
final class DataDirectory implements AutoCloseable {
    private static final String FORMAT = "1";

    /** Closing any channel to a file drops all of a process's locks on it, so this JVM must not even try twice. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    final Path path;
    private final FileChannel lock;

    private DataDirectory(Path path, FileChannel lock) {
        this.path = path;
        this.lock = lock;
    }

    /** Returns null if another broker holds it. */
    static @Nullable DataDirectory tryOpen(Path directory) {
        try {
            Path path = (Files.isDirectory(directory) ? directory : Files.createDirectories(directory)).toRealPath();
            if (!HELD.add(path)) {
                return null;
            }
            DataDirectory opened = null;
            try {
                opened = lock(path);
                return opened;
            } finally {
                if (opened == null) {
                    HELD.remove(path);
                }
            }
        } catch (FileAlreadyExistsException e) {
            throw new ClusterException(
                    "Cannot store tasks in " + directory + ": " + e.getFile() + " is not a directory", e);
        } catch (IOException e) {
            throw new ClusterException("Cannot store tasks in " + directory + ": " + e, e);
        }
    }

    private static @Nullable DataDirectory lock(Path path) throws IOException {
        FileChannel lock =
                FileChannel.open(path.resolve("millrace.lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        try {
            if (lock.tryLock() == null) {
                lock.close();
                return null;
            }
            checkFormat(path.resolve("millrace.format"));
            return new DataDirectory(path, lock);
        } catch (IOException | RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    private static void checkFormat(Path file) throws IOException {
        // It is empty if the first start was cut short.
        String found = Files.exists(file) ? Files.readString(file).strip() : "";
        if (found.isEmpty()) {
            Files.writeString(file, FORMAT + "\n", StandardOpenOption.CREATE, StandardOpenOption.SYNC);
        } else if (!found.equals(FORMAT)) {
            throw new ClusterException(
                    file.getParent() + " has format " + found + ", but this release of Millrace reads format " + FORMAT,
                    null);
        }
    }

    @Override
    public void close() {
        try {
            lock.close();
        } catch (IOException e) {
            Log.warn("Cannot release " + path, e);
        } finally {
            HELD.remove(path);
        }
    }
}
