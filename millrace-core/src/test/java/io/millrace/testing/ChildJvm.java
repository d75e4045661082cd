package io.millrace.testing;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a program of the tests in a JVM of its own. */
public final class ChildJvm {
    private ChildJvm() {}

    /** Gives what it printed, once it has exited with that status. */
    public static String run(int status, List<String> options, Class<?> main, String... arguments)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(options);
        command.addAll(
                List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(List.of(arguments));
        Path output = Files.createTempFile("millrace-child", ".txt");
        Process child = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            boolean exited = child.waitFor(Waits.PATIENCE.toSeconds(), SECONDS);
            String said = Files.readString(output);
            assertThat(exited).as("the JVM exits; it printed %s", said).isTrue();
            assertThat(child.exitValue()).as("its status; it printed %s", said).isEqualTo(status);
            return said;
        } finally {
            child.destroyForcibly().waitFor();
            Files.delete(output);
        }
    }
}
