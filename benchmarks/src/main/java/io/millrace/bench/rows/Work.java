package io.millrace.bench.rows;

/**
 * Computation of a set size. It counts steps rather than watching the clock, so a thread that loses its core still has
 * all of its work to do.
 */
public final class Work {
    /** The system property that gives every JVM of a run the same number of steps a microsecond. */
    public static final String RATE_PROPERTY = "millrace.bench.stepsPerMicro";

    private static final double STEPS_PER_MICRO = givenOrMeasuredRate();

    private Work() {}

    /** {@return how many steps take a microsecond on this machine} */
    public static double stepsPerMicro() {
        return STEPS_PER_MICRO;
    }

    static int steps(double micros) {
        return (int) Math.round(micros * STEPS_PER_MICRO);
    }

    static void compute(int steps) {
        // Xorshift never reaches zero, but the compiler cannot know it, so it keeps the loop.
        Waits.check(scramble(1, steps) != 0, "xorshift reached zero");
    }

    static long scramble(long seed, int steps) {
        long value = seed;
        for (int step = 0; step < steps; step++) {
            value ^= value << 13;
            value ^= value >>> 7;
            value ^= value << 17;
        }
        return value;
    }

    private static double givenOrMeasuredRate() {
        String given = System.getProperty(RATE_PROPERTY);
        if (given != null) {
            return Double.parseDouble(given);
        }
        int steps = 20_000;
        long fastest = Long.MAX_VALUE;
        for (int attempt = 0; attempt < 2_000; attempt++) {
            long start = System.nanoTime();
            compute(steps);
            fastest = Math.min(fastest, System.nanoTime() - start);
        }
        return steps * 1_000.0 / fastest;
    }
}
