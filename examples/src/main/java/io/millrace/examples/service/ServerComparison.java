package io.millrace.examples.service;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Drives the example service with {@code wrk}, on the server's own threads and on Millrace. Both run in one JVM and take
 * turns, so they share the compiled code, the heap and whatever else the machine is doing.
 */
public final class ServerComparison {
    private static final int ROUNDS = Integer.getInteger("rounds", 5);
    private static final int SECONDS = Integer.getInteger("seconds", 2);
    private static final int WARM_UP_ROUNDS = Integer.getInteger("warmUpRounds", 7);

    /** Fewer than either pool has threads, so that neither wins by its maximum. */
    private static final int CONNECTIONS = Integer.getInteger("connections", 128);

    /** Fewer leave the compiler more of the CPU, which shortens the warm-up. */
    private static final int WARM_UP_CONNECTIONS = Integer.getInteger("warmUpConnections", CONNECTIONS);

    private ServerComparison() {}

    /**
     * Prints each run to standard error, and a table of the medians to standard output.
     *
     * @param args {@code tomcat} or {@code jetty}, then any Spring arguments for the service on Millrace
     * @throws IOException if {@code wrk} cannot be run
     */
    public static void main(String[] args) throws IOException {
        if (args.length == 0 || !List.of("tomcat", "jetty").contains(args[0])) {
            System.err.println("Usage: examples/service compare tomcat|jetty [--millrace.pools.web.SETTING=VALUE...]");
            System.exit(2);
        }
        try (ConfigurableApplicationContext own = start(args[0], Stream.of("--millrace.enabled=false"));
                ConfigurableApplicationContext millrace =
                        start(args[0], Stream.of(args).skip(1))) {
            List<String> bases = List.of(base(own), base(millrace));
            measure(bases, "/fast", WARM_UP_ROUNDS, WARM_UP_CONNECTIONS);
            List<List<Wrk>> fast = measure(bases, "/fast", ROUNDS, CONNECTIONS);
            measure(bases, "/blocking", 1, CONNECTIONS);
            List<List<Wrk>> blocking = measure(bases, "/blocking", ROUNDS, CONNECTIONS);

            System.out.println("| Server | Endpoint | Threads | Requests/s | p50, ms | p99, ms |");
            System.out.println("|---|---|---|---|---|---|");
            print(args[0], "/fast", fast);
            print(args[0], "/blocking", blocking);
        }
    }

    static ConfigurableApplicationContext start(String server, Stream<String> more) {
        Stream<String> common = Stream.of(
                "--example.server=" + server,
                "--server.port=0",
                "--spring.main.banner-mode=off",
                "--logging.level.root=warn");
        return SpringApplication.run(
                ExampleService.class, Stream.concat(common, more).toArray(String[]::new));
    }

    static String base(ConfigurableApplicationContext service) {
        return "http://127.0.0.1:" + service.getEnvironment().getProperty("local.server.port");
    }

    /** Gives the runs on the server's own threads, then those on Millrace. Who goes first alternates. */
    private static List<List<Wrk>> measure(List<String> bases, String path, int rounds, int connections)
            throws IOException {
        List<List<Wrk>> runs = List.of(new ArrayList<>(), new ArrayList<>());
        for (int turn = 0; turn < 2 * rounds; turn++) {
            int side = (turn + turn / 2) % 2;
            Wrk run = Wrk.run(bases.get(side) + path, connections, SECONDS);
            System.err.println(path + " " + label(side) + ": " + run);
            runs.get(side).add(run);
        }
        return runs;
    }

    private static void print(String server, String path, List<List<Wrk>> sides) {
        for (int side = 0; side < sides.size(); side++) {
            List<Wrk> runs = sides.get(side);
            System.out.printf(
                    Locale.ROOT,
                    "| %s | `%s` | %s | %s | %s | %s |%n",
                    server,
                    path,
                    label(side),
                    spread(runs, Wrk::requestsPerSecond, "%,.0f"),
                    spread(runs, Wrk::p50Millis, "%.1f"),
                    spread(runs, Wrk::p99Millis, "%.1f"));
        }
    }

    /** The median, then the lowest and the highest. */
    private static String spread(List<Wrk> runs, ToDoubleFunction<Wrk> figure, String format) {
        double[] sorted = runs.stream().mapToDouble(figure).sorted().toArray();
        double median = (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
        String pattern = format + " (" + format + " to " + format + ")";
        return String.format(Locale.ROOT, pattern, median, sorted[0], sorted[sorted.length - 1]);
    }

    private static String label(int side) {
        return side == 0 ? "its own" : "Millrace";
    }
}
