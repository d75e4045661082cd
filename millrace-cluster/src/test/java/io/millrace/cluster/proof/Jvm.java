package io.millrace.cluster.proof;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/** A child JVM. It says "ready" when it is, and ends when its input does, so none outlives its parent. */
final class Jvm implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofMinutes(4);

    private final Process process;
    private final CompletableFuture<Void> ready = new CompletableFuture<>();
    private final CompletableFuture<Void> silent = new CompletableFuture<>();
    private final Queue<String> output = new ConcurrentLinkedQueue<>();

    /** One that starts quickly and runs slowly. */
    static Jvm light(Class<?> main, Object... arguments) throws IOException {
        return new Jvm(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m"), main, arguments);
    }

    Jvm(List<String> options, Class<?> main, Object... arguments) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(options);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        Arrays.stream(arguments).map(String::valueOf).forEach(command::add);
        process = new ProcessBuilder(command).redirectErrorStream(true).start();
        Thread reader = new Thread(this::read, "child-output");
        reader.setDaemon(true);
        reader.start();
    }

    private void read() {
        try (BufferedReader lines = process.inputReader(UTF_8)) {
            for (String line; (line = lines.readLine()) != null; ) {
                output.add(line);
                if (line.equals("ready")) {
                    ready.complete(null);
                }
            }
        } catch (IOException killed) {
            // Its output ends here.
        }
        ready.completeExceptionally(new IllegalStateException("The JVM ended early:\n" + output()));
        silent.complete(null);
    }

    /** For the child. */
    static void serveUntilDismissed() throws IOException {
        System.out.println("ready");
        System.in.transferTo(OutputStream.nullOutputStream());
    }

    Jvm awaitReady() throws Exception {
        ready.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        return this;
    }

    /** Has it close its node and exit. */
    void dismiss() throws Exception {
        process.getOutputStream().close();
        assertThat(awaitExit()).as(output()).isZero();
    }

    int awaitExit() throws Exception {
        silent.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        return process.waitFor();
    }

    boolean isAlive() {
        return process.isAlive();
    }

    String output() {
        return String.join("\n", output);
    }

    void signal(String name) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    /** This is {@code kill -9}. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
