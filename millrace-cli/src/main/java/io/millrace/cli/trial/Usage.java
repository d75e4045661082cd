package io.millrace.cli.trial;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** What this process has taken from the operating system since {@link #Usage()}. A figure it does not give is NaN. */
final class Usage {
    private final Map<Path, Long> switchesBefore = switchesByThread();
    private final MachineTicks ticksBefore = MachineTicks.now();
    private final double cpuBefore = cpuTime();
    private final long timeBefore = System.nanoTime();

    record Totals(double cpuCores, double contextSwitches, double stolenShare) {}

    Totals soFar() {
        double cores = (cpuTime() - cpuBefore) / (System.nanoTime() - timeBefore);
        double switches = switchesByThread().entrySet().stream()
                .mapToDouble(thread -> (double) (thread.getValue() - switchesBefore.getOrDefault(thread.getKey(), 0L)))
                .sum();
        return new Totals(
                cores,
                switchesBefore.isEmpty() ? Double.NaN : switches,
                MachineTicks.now().stolenShareSince(ticksBefore));
    }

    private static double cpuTime() {
        return ProcessHandle.current()
                .info()
                .totalCpuDuration()
                .map(cpu -> (double) cpu.toNanos())
                .orElse(Double.NaN);
    }

    /** Linux counts by thread, and forgets a thread that has ended. */
    private static Map<Path, Long> switchesByThread() {
        Map<Path, Long> counts = new HashMap<>();
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
            threads.forEach(thread -> counts.put(thread, switches(thread)));
        } catch (IOException notLinux) {
            return Map.of();
        }
        counts.values().removeIf(count -> count < 0);
        return counts;
    }

    private static long switches(Path thread) {
        try {
            return Files.readAllLines(thread.resolve("status"), StandardCharsets.ISO_8859_1).stream()
                    .filter(line -> line.matches("(non)?voluntary_ctxt_switches:.*"))
                    .mapToLong(line ->
                            Long.parseLong(line.substring(line.indexOf(':') + 1).strip()))
                    .reduce(Long::sum)
                    .orElse(-1);
        } catch (IOException threadHasEnded) {
            return -1;
        }
    }
}
