package io.millrace.cli.tune;

import io.millrace.cli.scenario.Values;
import io.millrace.cli.trial.Figures;
import io.millrace.cli.trial.Result;
import java.util.OptionalInt;
import java.util.function.ToDoubleFunction;

/** A limit on one percentile of latency, for all tasks or for one class of them. */
record Goal(Measure measure, long limit, OptionalInt onlyClass) {

    @SuppressWarnings("ImmutableEnumChecker") // The functions hold no state.
    enum Measure {
        P50("p50", 50, Figures::p50Millis),
        P99("p99", 99, Figures::p99Millis),
        P999("p99.9", 99.9, Figures::p999Millis);

        final String label;
        final double percentile;
        private final ToDoubleFunction<Figures> reading;

        Measure(String label, double percentile, ToDoubleFunction<Figures> reading) {
            this.label = label;
            this.percentile = percentile;
            this.reading = reading;
        }
    }

    /** The figures that the goal is about. */
    Figures figures(Result result) {
        return onlyClass.isPresent() ? result.classes().get(onlyClass.getAsInt()) : result.all();
    }

    double millis(Result result) {
        return measure.reading.applyAsDouble(figures(result));
    }

    double limitMillis() {
        return (double) limit / Values.MILLISECOND;
    }

    /** Of any class, since failing tasks or turning them away is the easy way to any latency. */
    static long lost(Result result) {
        return result.all().lost();
    }

    boolean isMetBy(Result result) {
        return lost(result) == 0 && millis(result) <= limitMillis();
    }

    @Override
    public String toString() {
        return measure.label + " <= " + Values.showTime((double) limit);
    }
}
