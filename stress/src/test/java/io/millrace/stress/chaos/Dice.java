package io.millrace.stress.chaos;

import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;

/** Seeded choices, for one thread at a time. */
final class Dice {
    private final SplittableRandom random;

    Dice(long seed) {
        random = new SplittableRandom(seed);
    }

    Dice split() {
        return new Dice(random.nextLong());
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    boolean oneIn(int odds) {
        return below(odds) == 0;
    }

    <T> T of(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    int of(int... choices) {
        return choices[below(choices.length)];
    }

    /** From a microsecond to about four milliseconds, each order of magnitude being as likely. */
    Duration moment() {
        return Duration.ofNanos(1000 + below(1000 << below(13)));
    }

    /** Blocks for a moment, or until interrupted. */
    void nap() {
        LockSupport.parkNanos(moment().toNanos() / 4);
    }
}
