package io.millrace.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import io.millrace.TaskPool;
import io.millrace.cluster.Cluster;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.nio.file.Path;

/** One of the further JVMs of {@code demo --nodes}. It is told where to connect on its input, and ends with it. */
public final class Helper {
    /** The password goes this way because other users can read a command line. */
    private record Invitation(int number, String url, String password) {}

    final int number;
    private final Process process;

    Helper(int number, String url, String password) throws IOException {
        this.number = number;
        process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Helper.class.getName())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        String invitation = new Gson().toJson(new Invitation(number, url, password));
        process.getOutputStream().write((invitation + "\n").getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    /** Joins the cluster, says so with one byte, and hashes files until its input ends. */
    public static void main(String[] arguments) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        Invitation invitation = new Gson().fromJson(input.readLine(), Invitation.class);
        try (TaskPool pool = TaskPool.builder("demo").build();
                Cluster ignored = ClusterDemo.node(invitation.number(), pool, invitation.password())
                        .connect(invitation.url())
                        .build()) {
            System.out.write('\n');
            System.out.flush();
            input.transferTo(Writer.nullWriter());
        }
    }

    void awaitJoin() throws IOException {
        if (process.getInputStream().read() < 0) {
            throw new IOException("node " + number + " ended before it had joined");
        }
    }

    long pid() {
        return process.pid();
    }

    /** As {@code kill -9} does. */
    void kill() {
        process.destroyForcibly().onExit().join();
    }
}
