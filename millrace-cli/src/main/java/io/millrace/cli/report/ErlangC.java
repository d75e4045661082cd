package io.millrace.cli.report;

import io.millrace.cli.scenario.Distribution;
import io.millrace.cli.scenario.Range;
import io.millrace.cli.scenario.TaskClass;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.trial.Result;
import java.util.OptionalDouble;

/** What queueing theory predicts for Poisson arrivals, exponential service times and a fixed number of threads. */
public final class ErlangC {
    /** A smaller wait is lost in the time it takes to wake a thread, which the theory leaves out. */
    private static final double LEAST_TELLING_MILLIS = 0.5;

    private ErlangC() {}

    /** Returns the mean wait, in the unit of {@code meanService}; the rate is per that unit. Infinite if overloaded. */
    public static double meanWait(int servers, double rate, double meanService) {
        double load = rate * meanService;
        if (load >= servers) {
            return Double.POSITIVE_INFINITY;
        }
        // Erlang B by its recurrence, which needs no factorials.
        double blocking = 1;
        for (int server = 1; server <= servers; server++) {
            blocking = load * blocking / (server + load * blocking);
        }
        double chanceOfWaiting = blocking / (1 - load / servers * (1 - blocking));
        return chanceOfWaiting * meanService / (servers - load);
    }

    /** The prediction for a run, if it is of the kind that the theory describes. */
    static OptionalDouble meanWaitMillis(Workload workload, Result result) {
        TaskClass type = workload.classes().get(0);
        boolean applies = workload.classes().size() == 1
                && workload.isSteady()
                && workload.arrivals() == Workload.Arrivals.POISSON
                && workload.batch().equals(Range.ONE)
                && type.resource() == TaskClass.NO_RESOURCE
                && !workload.hasCode()
                && type.cpu().equals(Distribution.NONE)
                && type.waiting().shape() == Distribution.Shape.EXPONENTIAL
                && result.all().lost() == 0
                && result.all().peakRunning() <= result.fixedSize();
        // The service time is the measured one, since every sleep overshoots a little.
        double wait = meanWait(
                result.fixedSize(), workload.meanRate() / 1000, result.all().meanRunMillis());
        return applies && Double.isFinite(wait) && wait >= LEAST_TELLING_MILLIS
                ? OptionalDouble.of(wait)
                : OptionalDouble.empty();
    }
}
