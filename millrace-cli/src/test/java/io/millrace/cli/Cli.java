package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Runs the command as a user would, and keeps what it printed. */
public record Cli(int status, String out, String err) {

    /** Runs it in this JVM. */
    public static Cli run(String... args) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Millrace.commandLine()
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(args);
        return new Cli(status, out.toString(), err.toString());
    }

    /** Prepares to run it in a JVM of its own. */
    public static ProcessBuilder process(String... args) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Millrace.class.getName()));
        command.addAll(List.of(args));
        return new ProcessBuilder(command);
    }

    /** Runs any process to its end. */
    public static Cli finish(ProcessBuilder builder) throws IOException, InterruptedException {
        Process process = builder.start();
        try {
            CompletableFuture<String> err = new CompletableFuture<>();
            new Thread(() -> {
                        try {
                            err.complete(new String(process.getErrorStream().readAllBytes(), UTF_8));
                        } catch (IOException e) {
                            err.completeExceptionally(e);
                        }
                    })
                    .start();
            String out = new String(process.getInputStream().readAllBytes(), UTF_8);
            return new Cli(process.waitFor(), out, err.join());
        } finally {
            process.destroyForcibly();
        }
    }
}
