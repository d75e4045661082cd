package io.millrace.cli.tune;

import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.trial.Demand;
import io.millrace.cli.tune.Attempt.Stage;

/** Bisects for the highest rate at which some limits meet the goal. */
final class RateSearch {
    private static final double PRECISION = 1.05;

    /** Fewer tasks than this in a run say nothing about a percentile. */
    private static final int LEAST_TASKS = 10;

    /**
     * In tasks a second.
     *
     * @param met the highest rate seen to meet the goal, or NaN
     * @param missed the lowest rate above it seen to miss, or NaN
     * @param ceiling the rate that would use all cores, all threads or all of a group's limit, or make a run too large
     */
    record Bracket(double met, double missed, double ceiling) {}

    private RateSearch() {}

    /** {@code known} is a run with the limits in question, at the workload's own rate; {@code byGroups} is the most that its groups let through. */
    static Bracket run(Lab lab, Workload probe, Attempt known, Demand demand, int cores, double byGroups)
            throws InterruptedException {
        // A short run survives a small overload, so measurement alone would put the rate too high.
        double byCores = cores / demand.cpu() * Values.SECOND;
        boolean anyVirtual = known.limits().groups().stream()
                .anyMatch(group -> group.config().virtualThreads());
        double byThreads =
                anyVirtual ? byCores : known.limits().maxThreads() / (demand.cpu() + demand.waiting()) * Values.SECOND;
        double byRunSize = probe.meanRate() * Workload.MAX_TASKS / probe.tasks();
        double ceiling = Math.min(Math.min(byRunSize, byGroups), Math.min(byCores, byThreads));

        double met = known.met() ? known.rate() : Double.NaN;
        double missed = known.met() ? Double.NaN : known.rate();
        double upper = known.met() ? ceiling : Math.min(ceiling, missed);
        while ((Double.isNaN(met) || upper > met * PRECISION) && lab.affords(probe, 0)) {
            double rate = Double.isNaN(met) ? upper / 2 : Math.sqrt(met * upper);
            Workload scaled = probe.times(rate / probe.meanRate());
            if (scaled.tasks() < LEAST_TASKS) {
                break;
            }
            if (lab.run(Stage.RATE, scaled, known.limits()).met()) {
                met = rate;
            } else {
                missed = rate;
                upper = rate;
            }
        }
        return new Bracket(met, missed, ceiling);
    }
}
