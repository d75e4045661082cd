package io.millrace.cli.tune;

import static java.util.Comparator.comparingDouble;
import static java.util.Comparator.comparingInt;
import static java.util.Comparator.comparingLong;

import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.trial.Demand;
import io.millrace.cli.tune.Attempt.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** Finds the fewest threads that are as quick as any number, then room to grow, then a queue that never fills. */
final class LimitSearch {
    private static final int LEAST_CAPACITY = 16;

    private final Lab lab;
    private final Workload probe;
    private final long reserve;
    private final int textbookThreads;

    /** By Little's law, the threads that the mean load keeps busy. No more than that cannot keep up. */
    private final double busyThreads;

    private final List<Attempt> sizes = new ArrayList<>();

    /** The search leaves {@code reserve} of the budget unspent. */
    LimitSearch(Lab lab, Workload probe, Demand demand, int cores, long reserve) {
        this.lab = lab;
        this.probe = probe;
        this.reserve = reserve;
        textbookThreads = demand.textbookThreads(cores);
        busyThreads = probe.meanRate() * (demand.cpu() + demand.waiting()) / Values.SECOND;
    }

    /** Returns the best run, which may still miss the goal. */
    Attempt run() throws InterruptedException {
        Attempt best = size();
        return best.met() ? capacity(range(best)) : best;
    }

    private Attempt size() throws InterruptedException {
        OptionalInt next = OptionalInt.of(textbookThreads);
        do {
            sizes.add(lab.run(Stage.THREADS, probe, Limits.threads(next.getAsInt(), next.getAsInt())));
            next = nextSize(bestSize());
            // A size that works is worth more than the two later steps, which only refine it.
        } while (next.isPresent() && lab.affords(probe, reserve + (bestSize().met() ? 2 * Lab.cost(probe) : 0)));
        return bestSize();
    }

    private Attempt bestSize() {
        Attempt quickest = sizes.stream()
                .min(comparingLong((Attempt attempt) -> Goal.lost(attempt.result()))
                        .thenComparing(comparingDouble(Attempt::millis)))
                .orElseThrow();
        return sizes.stream()
                .filter(attempt -> attempt.isAsGoodAs(quickest))
                .min(comparingInt(attempt -> attempt.limits().maxThreads()))
                .orElse(quickest);
    }

    /** An untried neighbour of the best size: halving and doubling first, then the steps between. */
    private OptionalInt nextSize(Attempt best) {
        int size = best.limits().maxThreads();
        int used = best.result().all().peakRunning();
        int fewer = Math.min(size / 2, used);
        // More threads cannot help a pool that never used all it had.
        int more = used < size ? size : Math.min(2 * size, PoolSettings.MAX_THREADS);
        IntStream neighbours = best.met()
                ? IntStream.of(fewer, more, size * 3 / 4)
                : IntStream.of(more, fewer, size * 3 / 4, (size + more) / 2);
        return neighbours
                .filter(threads -> threads >= 1 && threads > busyThreads)
                .filter(threads ->
                        sizes.stream().noneMatch(tried -> tried.limits().maxThreads() == threads))
                .findFirst();
    }

    /** Keeps that size ready and may grow to what the cores can feed; or, if it is past that, holds fewer when idle. */
    private Attempt range(Attempt fixed) throws InterruptedException {
        if (!lab.affords(probe, reserve)) {
            return fixed;
        }
        int size = fixed.limits().maxThreads();
        Limits range = size < textbookThreads ? Limits.threads(size, textbookThreads) : Limits.threads(size / 2, size);
        Attempt elastic = lab.run(Stage.RANGE, probe, range);
        return elastic.isAsGoodAs(fixed) ? elastic : fixed;
    }

    /** Starts from twice the longest queue seen, or what arrives within the goal's time if that is more. */
    private Attempt capacity(Attempt roomy) throws InterruptedException {
        double arrivalsWithinGoal = probe.meanRate() * lab.goal.limit() / Values.SECOND;
        double needed = Math.max(2.0 * roomy.result().all().peakQueued(), arrivalsWithinGoal);
        int capacity = LEAST_CAPACITY;
        while (capacity < needed && capacity < Limits.DEFAULTS.queueCapacity()) {
            capacity *= 2;
        }
        for (; capacity < Limits.DEFAULTS.queueCapacity() && lab.affords(probe, reserve); capacity *= 4) {
            Attempt bounded = lab.run(Stage.CAPACITY, probe, roomy.limits().withCapacity(capacity));
            if (bounded.met()) {
                return bounded;
            }
        }
        return roomy;
    }
}
