package io.millrace.internal.sizing;

/**
 * Judges one step in size against the throughput before it. A larger size is better only if the rate rises by about the
 * seventh root of the step, and a smaller one unless it falls by that. Where the figures are rough, the smaller size has
 * the benefit of the doubt.
 */
final class Trial {
    /** A size must differ by this factor to count as another. */
    static final double LEAST_CHANGE = 1.1;

    // Elasticities: how the logarithm of the rate follows that of the size. It is 1 where every thread helps in full.
    private static final double WORTHWHILE = 0.15;
    private static final double MOST_DOUBT = 0.25;
    private static final double IMPLAUSIBLE = 1.25;

    private static final long SHORTEST_STEP_UP_NANOS = 150_000_000;
    private static final int MOST_EXTENSIONS = 2;

    enum Verdict {
        OPEN,
        BETTER,
        WORSE,
        /** Something else held the size: the cores, a line, a shortage, or the lack of work. */
        UNTRIED
    }

    final boolean upwards;

    /** The limit to go back to. */
    final int formerLimit;

    private final Throughput before;
    private Throughput settled = Throughput.NONE;
    private Throughput seen = Throughput.NONE;
    private int laps;
    private int extensions;

    Trial(Throughput before, boolean upwards, int formerLimit) {
        this.before = before;
        this.upwards = upwards;
        this.formerLimit = formerLimit;
    }

    /** What the last verdict rests on. */
    Throughput seen() {
        return seen;
    }

    /** How many times as long tasks take as they did before the step. */
    double slowdown() {
        return seen.taskNanos() / before.taskNanos();
    }

    /** Takes a lap, which is early if it still shows something of the size before. */
    Verdict judge(Throughput lap, boolean early) {
        laps++;
        settled = early ? settled : settled.plus(lap);
        seen = early ? lap : settled;
        double change = Math.log(seen.size() / before.size());
        if ((upwards ? change : -change) < Math.log(LEAST_CHANGE)) {
            return !early && seen.isComplete() ? Verdict.UNTRIED : Verdict.OPEN;
        }
        double gain = Math.log(seen.rate() / before.rate());
        double error = seen.errorAgainst(before);
        double doubt = Math.min(MOST_DOUBT, error / 2 / Math.abs(change)) * (upwards ? 2 : 1);
        double merit = gain - (WORTHWHILE + doubt) * change;
        boolean clear = Math.abs(merit) > 2 * error;
        // The first lap understates a step up, and flatters a step down.
        if (clear && merit > 0 && (upwards || (laps > 1 && gain > 0))) {
            return Verdict.BETTER;
        }
        if (early || !(seen.isComplete() || (clear && seen.isLongEnough()))) {
            return Verdict.OPEN;
        }
        // A busy machine can hide a gain for a moment, and a step up that is given up is not soon tried again.
        if ((!clear && seen.isWorthExtending()) || (upwards && seen.nanos() < SHORTEST_STEP_UP_NANOS)) {
            return Verdict.OPEN;
        }
        // No step down costs more than in proportion. Such a fall is a lull, or a change of load.
        boolean implausible = !upwards && gain < IMPLAUSIBLE * change;
        if ((implausible || !(clear || seen.isAmple())) && extensions++ < MOST_EXTENSIONS) {
            settled = implausible ? Throughput.NONE : settled;
            return Verdict.OPEN;
        }
        return merit > 0 ? Verdict.BETTER : Verdict.WORSE;
    }
}
