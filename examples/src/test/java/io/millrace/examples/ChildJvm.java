package io.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** {@link MonitoredService} in a JVM of its own. */
public record ChildJvm(Process process, int port) implements AutoCloseable {
    /** The command that runs a main class with this JVM's class path. */
    public static List<String> java(List<String> options, Class<?> main, String... args) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Djava.rmi.server.hostname=127.0.0.1",
                "-cp",
                System.getProperty("java.class.path")));
        command.addAll(options);
        command.add(main.getName());
        command.addAll(List.of(args));
        return command;
    }

    /** Starts it, and waits until it serves. */
    public static ChildJvm start(boolean healthy, String... options) throws IOException {
        return healthy ? start(List.of(options), "--healthy", "0") : start(List.of(options), "0");
    }

    static ChildJvm start(List<String> options, String... args) throws IOException {
        Process process = new ProcessBuilder(java(options, MonitoredService.class, args))
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        String line = process.inputReader(UTF_8).readLine();
        assertThat(line).endsWith("/metrics");
        return new ChildJvm(process, Integer.parseInt(line.replaceAll(".*:|/metrics", "")));
    }

    public String pid() {
        return String.valueOf(process.pid());
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit().join();
    }
}
