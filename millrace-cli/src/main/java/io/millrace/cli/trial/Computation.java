package io.millrace.cli.trial;

/**
 * Work that only a processor can get through. Watching the clock instead would let a descheduled thread "compute", and
 * flatter a pool with more threads than cores.
 */
final class Computation {
    private static final int CALIBRATION_STEPS = 100_000;
    private static final int CALIBRATION_ROUNDS = 600;

    private Computation() {}

    /** Each step needs the last, so neither the compiler nor the processor can skip or overlap them. */
    static void run(long steps) {
        long state = steps | 1;
        for (long step = 0; step < steps; step++) {
            state ^= state << 13;
            state ^= state >>> 7;
            state ^= state << 17;
        }
        if (state == 0) {
            throw new IllegalStateException("A xorshift sequence never reaches 0");
        }
    }

    /** The fastest of many short rounds: the one that was compiled, and that nothing interrupted. */
    static double measureStepsPerNano() {
        long fastest = Long.MAX_VALUE;
        for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
            long start = System.nanoTime();
            run(CALIBRATION_STEPS);
            fastest = Math.min(fastest, System.nanoTime() - start);
        }
        return (double) CALIBRATION_STEPS / Math.max(1, fastest);
    }
}
