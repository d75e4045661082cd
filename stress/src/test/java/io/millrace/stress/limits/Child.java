package io.millrace.stress.limits;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A program in a JVM of its own, for a test that would harm the one it runs in. */
final class Child implements AutoCloseable {
    private final Path output = Files.createTempFile("millrace-child", ".txt");
    private final Process process;

    Child(List<String> options, Class<?> main, String... args) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(options);
        command.addAll(List.of("-XX:+UseSerialGC", "-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(List.of(args));
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
    }

    static void succeeds(List<String> options, Class<?> main, String... args) throws IOException, InterruptedException {
        try (Child child = new Child(options, main, args)) {
            child.assertSucceeds();
        }
    }

    /** Returns false if it has already ended. */
    boolean signal(String name) throws IOException, InterruptedException {
        return process.isAlive()
                && new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                                .start()
                                .waitFor()
                        == 0;
    }

    boolean endsWithin(long millis) throws InterruptedException {
        return process.waitFor(millis, TimeUnit.MILLISECONDS);
    }

    void assertSucceeds() throws IOException, InterruptedException {
        boolean ended = endsWithin(110_000);
        String said = Files.readString(output);
        assertThat(ended).as("it ends; it said: %s", said).isTrue();
        assertThat(process.exitValue()).as("exit status; it said: %s", said).isZero();
        System.out.print(said);
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly();
        Files.delete(output);
    }
}
