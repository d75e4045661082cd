package io.millrace.cli.trial;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** All processor time so far, and the part that a virtual machine's host gave to others. Only Linux tells. */
record MachineTicks(double total, double stolen) {
    /** Steal is the eighth figure. Those after it are already counted in the first two. */
    private static final int FIGURES = 8;

    static MachineTicks now() {
        try {
            return parse(Files.readAllLines(Path.of("/proc/stat")).get(0));
        } catch (IOException notLinux) {
            return new MachineTicks(Double.NaN, Double.NaN);
        }
    }

    static MachineTicks parse(String cpuLine) {
        double[] ticks = Arrays.stream(cpuLine.split(" +"))
                .skip(1)
                .limit(FIGURES)
                .mapToDouble(Double::parseDouble)
                .toArray();
        return new MachineTicks(Arrays.stream(ticks).sum(), ticks.length == FIGURES ? ticks[FIGURES - 1] : Double.NaN);
    }

    double stolenShareSince(MachineTicks earlier) {
        return (stolen - earlier.stolen) / (total - earlier.total);
    }
}
