package io.millrace.cli.scenario;

/** Whole numbers from one to another, both included. */
public record Range(int least, int most) {
    /** Just 1. */
    public static final Range ONE = new Range(1, 1);

    /** Reads {@code 5}, {@code 2..8}, {@code 2-8} or {@code 2 to 8}. */
    static Range parse(String text, int min, int max) {
        String[] ends = Values.tidy(text).split("\\.\\.|(?<=\\d) ?[-\u2013]| to ", -1);
        if (ends.length > 2) {
            throw BadValue.of(text, "a whole number, or a range such as 2..8");
        }
        int least = Values.count(ends[0], min, max);
        return new Range(least, Values.count(ends[ends.length - 1], least, max));
    }

    @Override
    public String toString() {
        return least == most ? String.valueOf(least) : least + ".." + most;
    }
}
