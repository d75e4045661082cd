package io.millrace.cli.scenario;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;

/**
 * How long a task computes or waits.
 *
 * @param first the time itself, the mean, the least time or the median, by shape
 * @param second the greatest time of a uniform distribution, or the 99th percentile of a lognormal one
 * @param points the percentiles of a distribution that is given by them, in rising order
 */
public record Distribution(Shape shape, long first, long second, List<Point> points) {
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
        LOGNORMAL,
        PERCENTILES
    }

    /** One percentile. Between two of them, every time is as likely as any other. */
    public record Point(double percentile, long time) {
        @Override
        public String toString() {
            return "p" + BigDecimal.valueOf(percentile).stripTrailingZeros().toPlainString() + " "
                    + Values.showTime((double) time);
        }
    }

    /** A distribution that is not given by percentiles. */
    public Distribution(Shape shape, long first, long second) {
        this(shape, first, second, List.of());
    }

    /** Returns the distribution with these percentiles. */
    public static Distribution of(List<Point> points) {
        return new Distribution(Shape.PERCENTILES, 0, 0, List.copyOf(points));
    }

    /** Reads {@code 9ms}, {@code exponential 9ms}, {@code lognormal(5ms, 40ms)}, {@code p50 4ms, p99 1s} and so on. */
    public static Distribution parse(String text) {
        // A comma between digits stays, to be refused: it may be a decimal point or a thousands mark.
        List<String> words = List.of(Values.tidy(text)
                .replaceAll("[:()=]|(?<!\\d),|,(?!\\d)", " ")
                .replaceAll("(?<=\\d) +(?=[\\p{L}&&[^p]])", "")
                .strip()
                .split(" +", -1));
        if (!words.get(0).matches("\\p{L}.*")) {
            return new Distribution(Shape.FIXED, Values.time(text), 0);
        }
        if (words.get(0).matches("p\\d.*|percentiles")) {
            return percentiles(text, words.subList(words.get(0).equals("percentiles") ? 1 : 0, words.size()));
        }
        Shape shape = words.get(0).equals("exp") ? Shape.EXPONENTIAL : Values.choice(words.get(0), Shape.class);
        List<Long> times = words.stream().skip(1).map(Values::time).toList();
        boolean valid = switch (shape) {
            case FIXED, EXPONENTIAL -> times.size() == 1;
            case UNIFORM -> times.size() == 2 && times.get(0) <= times.get(1);
            case LOGNORMAL -> times.size() == 2 && times.get(0) > 0 && times.get(0) <= times.get(1);
            case PERCENTILES -> false;
        };
        if (!valid) {
            throw BadValue.of(
                    text,
                    "TIME, exponential MEAN, uniform LEAST MOST or lognormal MEDIAN P99, with the smaller time first"
                            + " and a median of more than 0");
        }
        return new Distribution(shape, times.get(0), times.size() == 2 ? times.get(1) : 0);
    }

    private static Distribution percentiles(String text, List<String> words) {
        List<Point> points = new ArrayList<>();
        boolean valid = words.size() >= 4 && words.size() % 2 == 0;
        for (int i = 0; valid && i < words.size(); i += 2) {
            valid = words.get(i).matches("p(100|\\d{1,2}(\\.\\d{1,6})?)");
            if (valid) {
                Point point = new Point(Double.parseDouble(words.get(i).substring(1)), Values.time(words.get(i + 1)));
                Point last = points.isEmpty() ? new Point(-1, 0) : points.get(points.size() - 1);
                valid = point.percentile > last.percentile && point.time >= last.time;
                points.add(point);
            }
        }
        if (!valid) {
            throw BadValue.of(
                    text, "two or more rising percentiles from p0 to p100, such as p0 1ms, p50 4ms, p99.9 80ms");
        }
        return of(points);
    }

    /** Draws one time. */
    public double sample(RandomGenerator random) {
        return switch (shape) {
            case FIXED -> (double) first;
            case EXPONENTIAL -> first * random.nextExponential();
            case UNIFORM -> first + (second - first) * random.nextDouble();
            case LOGNORMAL -> first * Math.exp(sigma() * random.nextGaussian());
            case PERCENTILES -> at(100 * random.nextDouble());
        };
    }

    /** Returns the time that about one draw in 10,000 passes. */
    double longest() {
        return switch (shape) {
            case FIXED -> (double) first;
            case EXPONENTIAL -> first * Math.log(10_000);
            case UNIFORM -> (double) second;
            case LOGNORMAL -> first * Math.exp(sigma() * Z_99_99);
            case PERCENTILES -> at(99.99);
        };
    }

    /** Outside the points that were given, the nearest one holds. */
    private double at(double percentile) {
        Point below = points.get(0);
        for (Point above : points) {
            if (above.percentile > percentile) {
                double part = percentile <= below.percentile
                        ? 0
                        : (percentile - below.percentile) / (above.percentile - below.percentile);
                return below.time + part * (above.time - below.time);
            }
            below = above;
        }
        return (double) below.time;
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
            case PERCENTILES -> points.stream().map(Point::toString).collect(Collectors.joining(", "));
        };
    }
}
