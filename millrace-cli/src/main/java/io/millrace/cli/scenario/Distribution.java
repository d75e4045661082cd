package io.millrace.cli.scenario;

import java.util.List;
import java.util.random.RandomGenerator;

/**
 * How long a task computes or waits.
 *
 * @param first the time itself, the mean, the least time or the median, by shape
 * @param second the greatest time of a uniform distribution, or the 99th percentile of a lognormal one
 */
public record Distribution(Shape shape, long first, long second) {
    /** No time at all. */
    public static final Distribution NONE = new Distribution(Shape.FIXED, 0, 0);

    /** The 99th and 99.99th percentiles of the standard normal distribution. */
    private static final double Z_99 = 2.3263478740;

    private static final double Z_99_99 = 3.7190164855;

    /** The families of distribution. */
    public enum Shape {
        FIXED,
        EXPONENTIAL,
        UNIFORM,
        LOGNORMAL
    }

    /** Reads {@code 9ms}, {@code exponential 9ms}, {@code uniform:1ms:5ms} or {@code lognormal(5ms, 40ms)}. */
    public static Distribution parse(String text) {
        // A comma between digits stays, to be refused: it may be a decimal point or a thousands mark.
        List<String> words = List.of(Values.tidy(text)
                .replaceAll("[:()]|(?<!\\d),|,(?!\\d)", " ")
                .replaceAll("(?<=\\d) +(?=\\p{L})", "")
                .strip()
                .split(" +", -1));
        if (!words.get(0).matches("\\p{L}.*")) {
            return new Distribution(Shape.FIXED, Values.time(text), 0);
        }
        Shape shape = words.get(0).equals("exp") ? Shape.EXPONENTIAL : Values.choice(words.get(0), Shape.class);
        List<Long> times = words.stream().skip(1).map(Values::time).toList();
        boolean valid = switch (shape) {
            case FIXED, EXPONENTIAL -> times.size() == 1;
            case UNIFORM -> times.size() == 2 && times.get(0) <= times.get(1);
            case LOGNORMAL -> times.size() == 2 && times.get(0) > 0 && times.get(0) <= times.get(1);
        };
        if (!valid) {
            throw BadValue.of(
                    text,
                    "TIME, exponential MEAN, uniform LEAST MOST or lognormal MEDIAN P99, with the smaller time first"
                            + " and a median of more than 0");
        }
        return new Distribution(shape, times.get(0), times.size() == 2 ? times.get(1) : 0);
    }

    /** Draws one time. */
    public double sample(RandomGenerator random) {
        return switch (shape) {
            case FIXED -> (double) first;
            case EXPONENTIAL -> first * random.nextExponential();
            case UNIFORM -> first + (second - first) * random.nextDouble();
            case LOGNORMAL -> first * Math.exp(sigma() * random.nextGaussian());
        };
    }

    /** Returns the time that about one draw in 10,000 passes. */
    double longest() {
        return switch (shape) {
            case FIXED -> (double) first;
            case EXPONENTIAL -> first * Math.log(10_000);
            case UNIFORM -> (double) second;
            case LOGNORMAL -> first * Math.exp(sigma() * Z_99_99);
        };
    }

    private double sigma() {
        return Math.log((double) second / first) / Z_99;
    }

    @Override
    public String toString() {
        String time = Values.showTime((double) first);
        return switch (shape) {
            case FIXED -> time;
            case EXPONENTIAL -> Values.word(shape) + " " + time;
            case UNIFORM, LOGNORMAL -> Values.word(shape) + " " + time + " " + Values.showTime((double) second);
        };
    }
}
