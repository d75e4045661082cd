package io.millrace.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * The CPU time that a hypervisor has given to other guests, and all CPU time, in ticks since boot. Only Linux tells.
 */
record StolenTime(long stolen, long total) {
    private static final Path COUNTERS = Path.of("/proc/stat");
    private static final int STEAL_COLUMN = 7;

    static StolenTime now() throws IOException {
        return Files.exists(COUNTERS) ? parse(Files.readAllLines(COUNTERS).get(0)) : new StolenTime(0, 0);
    }

    static StolenTime parse(String cpuLine) {
        long[] ticks = Arrays.stream(cpuLine.split("\\s+", -1))
                .skip(1)
                .limit(STEAL_COLUMN + 1)
                .mapToLong(Long::parseLong)
                .toArray();
        return new StolenTime(ticks[STEAL_COLUMN], Arrays.stream(ticks).sum());
    }

    double shareSince(StolenTime earlier) {
        return (double) (stolen - earlier.stolen) / Math.max(1, total - earlier.total);
    }
}
