package io.millrace.bench.rows;

import java.math.BigDecimal;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Function;

/**
 * A limit on Millrace's figure.
 *
 * @param text the limit in words
 * @param limit works out the limit; empty if it rests on a figure that was not measured
 * @param isFloor whether the figure must be at least the limit, rather than at most
 */
public record Target(String text, Function<Figures, OptionalDouble> limit, boolean isFloor) {
    /** {@return whether the target is met, or empty if the run cannot tell} */
    public Optional<Boolean> isMet(Figures figures) {
        return limit.apply(figures).stream()
                .mapToObj(bound -> isFloor ? figures.own() >= bound : figures.own() <= bound)
                .findAny();
    }

    /** {@return at least this many times the best peer's speed} */
    public static Target speed(double factor) {
        return ceiling("≥ " + plain(factor) + "× the best's speed", Figures::bestPeer, 1 / factor, 0);
    }

    /** {@return at least this many times one peer's speed} */
    public static Target speed(double factor, Contender peer) {
        return ceiling("≥ " + plain(factor) + "× " + peer + "'s speed", f -> f.peer(peer), 1 / factor, 0);
    }

    /** {@return at most this many times the best peer's figure} */
    public static Target cost(double factor) {
        return ceiling("≤ " + plain(factor) + "× the best", Figures::bestPeer, factor, 0);
    }

    /** {@return at most this many times one peer's figure} */
    public static Target cost(double factor, Contender peer) {
        return ceiling("≤ " + plain(factor) + "× " + peer, f -> f.peer(peer), factor, 0);
    }

    /** {@return at most this many times Millrace's figure in another row} */
    public static Target cost(double factor, String row) {
        return ceiling("≤ " + plain(factor) + "× " + row, f -> f.ownIn(row), factor, 0);
    }

    /** {@return at most a margin above one peer's figure} */
    public static Target within(double margin, Contender peer) {
        return ceiling("≤ " + peer + " + " + plain(margin), f -> f.peer(peer), 1, margin);
    }

    /** {@return at most twice the figure of a row that is a hundredth of the size, or of one between} */
    public static Target flatFrom(String row) {
        return cost(2, row);
    }

    /** {@return at most a fixed figure} */
    public static Target atMost(double limit) {
        return new Target("≤ " + plain(limit), f -> OptionalDouble.of(limit), false);
    }

    /** {@return at least a fixed figure} */
    public static Target atLeast(double limit) {
        return new Target("≥ " + plain(limit), f -> OptionalDouble.of(limit), true);
    }

    private static Target ceiling(String text, Function<Figures, OptionalDouble> base, double factor, double margin) {
        return new Target(
                text, f -> base.apply(f).stream().map(b -> b * factor + margin).findAny(), false);
    }

    private static String plain(double number) {
        return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }
}
