package io.millrace.cli.tune;

import static io.millrace.cli.scenario.Values.MILLISECOND;
import static io.millrace.cli.scenario.Values.SECOND;

import io.millrace.GroupConfig;
import io.millrace.cli.scenario.GroupSettings;
import io.millrace.cli.scenario.Phase;
import io.millrace.cli.scenario.TaskClass;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.trial.Demand;
import io.millrace.cli.trial.Figures;
import io.millrace.cli.trial.Result;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * What some classes of a workload ask for, at its own rate. By Little's law, the tasks that run at once are their rate
 * times their length.
 *
 * @param rate their mean arrivals a second
 * @param mean how many run at once on average, if none waits and nothing is slowed
 * @param computing the part of {@code mean} that computes, and so holds no connection
 * @param peak the same as {@code mean} in the busiest phase, with its slow resources
 */
record GroupLoad(double rate, double mean, double computing, double peak) {
    /** A random load seldom passes its mean by this many standard deviations. */
    private static final double DEVIATIONS = 3;

    private static final double HEADROOM = 1.5;

    /** The user's code says nothing about itself, so its length is taken from {@code measured}. */
    static GroupLoad of(Workload workload, Result measured, Predicate<TaskClass> included) {
        double rate = 0;
        double mean = 0;
        double computing = 0;
        double[] byPhase = new double[workload.phases().size()];
        List<Demand> demands = Demand.plannedByClass(workload);
        for (int index = 0; index < workload.classes().size(); index++) {
            TaskClass type = workload.classes().get(index);
            if (!included.test(type)) {
                continue;
            }
            Figures figures = measured.classes().get(index);
            Demand demand = demands.get(index);
            double cpu = demand.cpu() / SECOND;
            double waiting = !isMeasured(type, workload) || Double.isNaN(figures.meanRunMillis())
                    ? demand.waiting() / SECOND
                    : Math.max(0, figures.meanRunMillis() * MILLISECOND / SECOND - cpu);
            for (int number = 0; number < byPhase.length; number++) {
                Phase phase = workload.phases().get(number);
                double share = workload.shareIn(phase, index);
                double burst = phase.burst()
                        * (phase.burstClass() == Phase.MIXED ? share : phase.burstClass() == index ? 1 : 0);
                double meanRate = (share * phase.flow() + burst) * SECOND / workload.duration();
                rate += meanRate;
                mean += meanRate * (cpu + waiting);
                computing += meanRate * cpu;
                double topRate = share * Math.max(phase.fromRate(), phase.toRate()) + burst * SECOND / phase.duration();
                byPhase[number] += topRate * (cpu + waiting * phase.slow().getOrDefault(type.resource(), 1.0));
            }
        }
        return new GroupLoad(rate, mean, computing, Arrays.stream(byPhase).max().orElse(0));
    }

    /** Not at a resource with a limit, where a run's length would include the line for it. */
    private static boolean isMeasured(TaskClass type, Workload workload) {
        return type.code() != null
                && (type.resource() == TaskClass.NO_RESOURCE
                        || workload.resources()
                                .get(type.resource())
                                .usefulCalls()
                                .isEmpty());
    }

    /** Enough at once for half as much load again at its peak, chance included. */
    int roomy() {
        double grown = HEADROOM * peak;
        return (int) Math.max(1, Math.min(GroupSettings.MAX_LIMIT, Math.ceil(grown + DEVIATIONS * Math.sqrt(grown))));
    }

    /** How many times this load a group's limit and rate let through in the long run. */
    double timesSustainedBy(GroupConfig group) {
        double byLimit = group.limit().isPresent() ? group.limit().getAsInt() / mean : Double.POSITIVE_INFINITY;
        double byRate = group.ratePeriod()
                .map(per ->
                        (double) group.rateStarts().orElseThrow() * SECOND / TimeUnit.NANOSECONDS.convert(per) / rate)
                .orElse(Double.POSITIVE_INFINITY);
        return Math.min(byLimit, byRate);
    }
}
