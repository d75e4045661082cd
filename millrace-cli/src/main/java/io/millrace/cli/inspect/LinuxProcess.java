package io.millrace.cli.inspect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** What {@code /proc} says of a process, which does not notice being read. */
record LinuxProcess(long pid) {
    static final boolean IS_LINUX = System.getProperty("os.name").equals("Linux");

    private static final int SIGQUIT = 3;

    /** False too for another user's process, and for the id of a thread. */
    boolean isJvm() {
        try (Stream<String> maps = Files.lines(file("maps"), ISO_8859_1)) {
            return maps.anyMatch(line -> line.contains("/libjvm.so"))
                    && status("Tgid").equals(String.valueOf(pid));
        } catch (IOException | UncheckedIOException goneOrNotOurs) {
            return false;
        }
    }

    List<String> commandLine() {
        return List.of(read(file("cmdline")).split("\0", 0));
    }

    /** Its own {@code /tmp}, which in a container is not ours. */
    Path tmp() {
        return file("root/tmp");
    }

    Path directory() {
        return Path.of("/proc", String.valueOf(pid));
    }

    /**
     * Says why attaching could do harm. Unless a JVM already listens on its attach socket, the JDK sends it SIGQUIT,
     * which kills one that has no handler, and makes one that will not attach print all its stacks.
     */
    Optional<String> hazard() throws IOException {
        if (status("State").toLowerCase(Locale.ROOT).startsWith("t")) {
            return Optional.of("it is stopped");
        }
        String[] ids = status("NSpid").split("\\s+", 0);
        String socket = ".java_pid" + (ids.length > 1 ? ids[ids.length - 1] : pid);
        // For a process that shares our ids, some JDKs look in our /tmp and not in its own.
        if (Files.exists(tmp().resolve(socket)) && (ids.length > 1 || Files.exists(Path.of("/tmp", socket)))) {
            return Optional.empty();
        }
        if ((read(file("cmdline")) + read(file("environ"))).contains("-XX:+DisableAttachMechanism")) {
            return Optional.of("it was started with -XX:+DisableAttachMechanism");
        }
        if (!catchesQuit() || !hasThread("Signal Dispatch")) {
            return Optional.of("the signal that begins an attach could kill it. It is still starting, or it runs with"
                    + " -Xrs and its file /tmp/" + socket + " is gone");
        }
        return Optional.empty();
    }

    private boolean catchesQuit() {
        String caught = status("SigCgt");
        return !caught.isEmpty() && new BigInteger(caught, 16).testBit(SIGQUIT - 1);
    }

    /** The kernel keeps the first 15 characters of a thread's name. */
    private boolean hasThread(String name) throws IOException {
        try (Stream<Path> threads = Files.list(file("task"))) {
            return threads.anyMatch(thread -> read(thread.resolve("comm")).startsWith(name));
        }
    }

    private String status(String key) {
        return read(file("status"))
                .lines()
                .filter(line -> line.startsWith(key + ":"))
                .map(line -> line.substring(key.length() + 1).strip())
                .findFirst()
                .orElse("");
    }

    private Path file(String name) {
        return directory().resolve(name);
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException gone) {
            return "";
        }
    }
}
