package io.millrace.examples.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The figures of one run of {@code wrk}. */
record Wrk(double requestsPerSecond, double p50Millis, double p99Millis) {
    static Wrk run(String url, int connections, int seconds) throws IOException {
        Process wrk = new ProcessBuilder(
                        "wrk", "-t1", "-c" + connections, "-d" + seconds + "s", "--timeout", "30s", "--latency", url)
                .redirectErrorStream(true)
                .start();
        return parse(new String(wrk.getInputStream().readAllBytes(), UTF_8));
    }

    /** A run with errors gives no figures, since a refusal is quicker than an answer. */
    static Wrk parse(String output) {
        if (output.contains("Non-2xx") || output.contains("Socket errors")) {
            throw new IllegalStateException("Some requests failed:\n" + output);
        }
        return new Wrk(
                Double.parseDouble(find("Requests/sec:\\s+([\\d.]+)", output).group(1)),
                millis("50%", output),
                millis("99%", output));
    }

    private static double millis(String percentile, String output) {
        Matcher line = find("(?m)^\\s+" + percentile + "\\s+([\\d.]+)(us|ms|s)", output);
        double value = Double.parseDouble(line.group(1));
        return switch (line.group(2)) {
            case "us" -> value / 1000;
            case "s" -> value * 1000;
            default -> value;
        };
    }

    private static Matcher find(String pattern, String output) {
        Matcher matcher = Pattern.compile(pattern).matcher(output);
        if (!matcher.find()) {
            throw new IllegalStateException("wrk gave no figures:\n" + output);
        }
        return matcher;
    }
}
