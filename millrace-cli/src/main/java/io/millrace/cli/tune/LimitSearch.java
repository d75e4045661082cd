package io.millrace.cli.tune;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingDouble;
import static java.util.Comparator.comparingInt;

import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.trial.Demand;
import io.millrace.cli.trial.Figures;
import io.millrace.cli.tune.Attempt.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** Finds the fewest threads that are as quick as any number, then room to grow, then a queue that never fills. */
final class LimitSearch {
    private static final int LEAST_CAPACITY = 16;
    private static final int CROWD_TASKS_PER_THREAD = 3;

    private final Lab lab;
    private final Workload probe;
    private final long reserve;
    private final int mostThreads;
    private final int textbookThreads;
    private final int threadsForGroups;

    /** By Little's law, the threads that the mean load keeps busy. No more than that cannot keep up. */
    private final double busyThreads;

    private final List<Attempt> sizes = new ArrayList<>();

    /** The search leaves {@code reserve} of the budget unspent. Its maximum is at least {@code threadsForGroups}, if allowed. */
    LimitSearch(
            Lab lab, Workload probe, Demand demand, int cores, int mostThreads, int threadsForGroups, long reserve) {
        this.threadsForGroups = threadsForGroups;
        this.lab = lab;
        this.probe = probe;
        this.reserve = reserve;
        this.mostThreads = mostThreads;
        textbookThreads = Math.min(mostThreads, demand.textbookThreads(cores));
        busyThreads = probe.meanRate() * (demand.cpu() + demand.waiting()) / Values.SECOND;
    }

    /** Returns the best run, which may still miss the goal. */
    Attempt run() throws InterruptedException {
        Attempt best = size();
        return best.met() ? capacity(range(best)) : best;
    }

    private Attempt size() throws InterruptedException {
        OptionalInt next = OptionalInt.of(belowFailures().orElse(textbookThreads));
        do {
            sizes.add(lab.run(Stage.THREADS, probe, lab.threads(next.getAsInt(), next.getAsInt())));
            next = belowFailures();
            if (next.isEmpty()) {
                next = nextSize(bestSize());
            }
            // A size that works is worth more than the two later steps, which only refine it.
        } while (next.isPresent() && lab.affords(probe, reserve + (bestSize().met() ? 2 * Lab.cost(probe) : 0)));
        return bestSize();
    }

    /** Once tasks have failed, the next step towards the most threads with which none does. */
    private OptionalInt belowFailures() {
        Optional<Attempt> failing =
                lab.comparable().stream().filter(Attempt::hadFailures).min(comparingInt(Attempt::concurrency));
        if (failing.isEmpty()) {
            return OptionalInt.empty();
        }
        int tooMany = failing.get().concurrency();
        int safe = safeThreads();
        Figures figures = failing.get().result().all();
        // What a back end served at once while it turned the rest away is close to its limit.
        int served = (int) Math.ceil(figures.throughput() * figures.meanRunMillis() / 1000);
        int next = safe == 0
                ? Math.max(1, Math.min(served, tooMany * 3 / 4))
                : Math.min((safe + tooMany) / 2, safe + safe / 4 + 1);
        return next > safe && next < tooMany && isUntried(next) ? OptionalInt.of(next) : OptionalInt.empty();
    }

    /** The most tasks that have run at once with no failure, short of any number that has had one. */
    private int safeThreads() {
        int tooMany = lab.failingConcurrency().orElse(Integer.MAX_VALUE);
        return lab.comparable().stream()
                .filter(attempt -> !attempt.hadFailures())
                .mapToInt(attempt ->
                        attempt.stage() == Stage.CROWD ? attempt.limits().maxThreads() : attempt.concurrency())
                .filter(threads -> threads < tooMany)
                .max()
                .orElse(0);
    }

    private boolean isUntried(int threads) {
        return sizes.stream().noneMatch(tried -> tried.limits().maxThreads() == threads);
    }

    private Attempt bestSize() {
        Attempt quickest = sizes.stream()
                .min(comparing(Attempt::hadFailures)
                        .thenComparingLong(attempt -> Goal.lost(attempt.result()))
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
        int more = used < size ? size : Math.min(2 * size, mostThreads);
        IntStream neighbours = best.met()
                ? IntStream.of(fewer, more, size * 3 / 4)
                : IntStream.of(more, fewer, size * 3 / 4, (size + more) / 2);
        return neighbours
                .filter(threads -> threads >= 1 && threads > busyThreads)
                .filter(threads -> threads < lab.failingConcurrency().orElse(Integer.MAX_VALUE))
                .filter(this::isUntried)
                .findFirst();
    }

    /** Keeps that size ready, with room for half as many again, or twice as many if the cores can feed them. */
    private Attempt range(Attempt fixed) throws InterruptedException {
        int size = fixed.limits().maxThreads();
        int grown = Math.max(size + (size + 1) / 2, Math.min(2 * size, textbookThreads));
        int roomy = Math.min(mostThreads, Math.max(grown, threadsForGroups));
        int max = hasUngroupedCode() ? borne(roomy) : roomy;
        Limits range = max > size ? lab.threads(size, max) : lab.threads(max / 2, max);
        if (!lab.affords(probe, reserve)) {
            return fixed.with(range); // The confirming run will try it.
        }
        Attempt elastic = lab.run(Stage.RANGE, probe, range);
        return elastic.met() ? elastic : fixed.with(fixed.limits().atMost(max));
    }

    private boolean hasUngroupedCode() {
        return probe.classes().stream()
                .anyMatch(type -> type.code() != null && lab.groups().stream().noneMatch(group -> group.holds(type)));
    }

    /** The user's code may call something that takes only so many at once, so no maximum is advised untried. */
    private int borne(int wanted) throws InterruptedException {
        int threads = Math.min(wanted, lab.failingConcurrency().orElse(Integer.MAX_VALUE) - 1);
        while (threads > safeThreads() && lab.affords(probe, reserve)) {
            lab.run(Stage.CROWD, probe.asBurst(CROWD_TASKS_PER_THREAD * threads), lab.threads(threads, threads));
            int tooMany = lab.failingConcurrency().orElse(Integer.MAX_VALUE);
            threads = tooMany > wanted ? threads : (safeThreads() + tooMany) / 2;
        }
        return Math.max(1, Math.min(wanted, safeThreads()));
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
