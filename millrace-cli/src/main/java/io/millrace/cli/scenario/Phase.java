package io.millrace.cli.scenario;

import java.util.List;
import java.util.Map;

/**
 * A stretch of arrivals. A burst falls due at its very start, and the rate then moves in a straight line.
 *
 * @param burstClass the index of the class of the burst's tasks, or {@link #MIXED}
 * @param slow how many times longer calls take that begin in it, by the index of their resource
 * @param shares the weight of each class in it; empty for the classes' own
 */
public record Phase(
        long duration,
        double fromRate,
        double toRate,
        int burst,
        int burstClass,
        Map<Integer, Double> slow,
        List<Double> shares) {
    /** Tasks are drawn from all classes by their shares. */
    public static final int MIXED = -1;

    /** A phase with the usual mix, in which no resource is slow. */
    public Phase(long duration, double fromRate, double toRate, int burst, int burstClass) {
        this(duration, fromRate, toRate, burst, burstClass, Map.of(), List.of());
    }

    /** Returns a phase at one rate. */
    public static Phase steady(long duration, double rate) {
        return new Phase(duration, rate, rate, 0, MIXED);
    }

    /** Returns how many tasks arrive at the rate, the burst aside. */
    public long flow() {
        return Math.round(exactFlow());
    }

    double exactFlow() {
        return (fromRate + toRate) / 2 * duration / Values.SECOND;
    }

    /** Returns true if it has one rate and no burst. */
    public boolean isSteady() {
        return burst == 0 && fromRate == toRate;
    }

    /** Returns the time into the phase by which this fraction of its flow has arrived. */
    public long timeOf(double fraction) {
        // The root of from*x + (to - from)*x*x/2 = area, in the form that stays exact as the ramp flattens.
        double area = fraction * (fromRate + toRate) / 2;
        double rateThen = Math.sqrt(Math.max(0, fromRate * fromRate + 2 * (toRate - fromRate) * area));
        return area == 0 ? 0 : Math.round(2 * area / (fromRate + rateThen) * duration);
    }

    Phase stretched(double factor) {
        return lasting(Math.max(1, Math.round(duration * factor)));
    }

    Phase lasting(long time) {
        return new Phase(time, fromRate, toRate, burst, burstClass, slow, shares);
    }

    Phase times(double factor) {
        return new Phase(
                duration,
                fromRate * factor,
                toRate * factor,
                (int) Math.rint(burst * factor),
                burstClass,
                slow,
                shares);
    }
}
