package io.millrace.internal.limit;

import static io.millrace.testing.BackEnd.UNLIMITED;

import io.millrace.testing.BackEnd;
import io.millrace.testing.BackEnd.Settings;
import io.millrace.testing.BackEnd.Spread;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.BiFunction;
import java.util.random.RandomGenerator;

/** Kinds of back end, drawn at random, on which a concurrency limit is judged. The best fixed limit is the capacity. */
enum LimitScenario {
    SLOWS_WHEN_CROWDED,
    QUEUES,
    SLOW_CALLS,
    GAINS_CAPACITY,
    LOSES_CAPACITY,
    REFUSES,
    REFUSES_MORE,
    BUSINESS_FAILURES;

    static final int MIN = 2;
    static final int MAX = 200;
    private static final int DESCENT_CALLS = 40;

    /**
     * Over all seeds.
     *
     * @param meanRate successes, over those under the best fixed limit
     * @param lowRate the same, that nine seeds in ten reach
     * @param meanSize calls under way, over the capacity
     * @param meanRefused the share of calls that the back end refused
     */
    record Result(double meanRate, double lowRate, double meanSize, double meanRefused) {}

    static LimitedClient ours(BackEnd backEnd, RandomGenerator random) {
        AdaptiveLimit limit = new AdaptiveLimit(MIN, MAX);
        return new LimitedClient(backEnd, random, limit::limit, limit::taskEnded);
    }

    Result play(int seeds, BiFunction<BackEnd, RandomGenerator, LimitedClient> clients) {
        double[] rates = new double[seeds];
        double size = 0;
        double refused = 0;
        for (int seed = 0; seed < seeds; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            int millis = this == SLOW_CALLS ? between(random, 50, 300) : between(random, 5, 50);
            Settings calls = Settings.taking(millis, Spread.values()[seed % Spread.values().length]);
            int crowd = between(random, 2, 16);
            boolean loses = this == LOSES_CAPACITY || this == REFUSES_MORE;
            int capacity = between(random, loses ? 20 : 4, this == GAINS_CAPACITY ? 30 : 100);

            BackEnd backEnd = new BackEnd(calls, random);
            LimitedClient client = clients.apply(backEnd, random);
            client.businessFailures = this == BUSINESS_FAILURES ? 0.3 : 0;
            setCapacity(backEnd, client, calls, capacity, crowd);
            int descent = client.limit() == MAX ? (int) (DESCENT_CALLS * millisAtMax(millis, capacity, crowd)) : 0;
            client.run(descent + (this == SLOW_CALLS ? 30_000 : 5_000));
            if (loses || this == GAINS_CAPACITY) {
                capacity = loses ? capacity / 4 : capacity * 4;
                setCapacity(backEnd, client, calls, capacity, crowd);
                client.run(5_000);
            }
            rates[seed] = client.run(10_000) / (capacity * 1_000.0 / millis * (1 - client.businessFailures));
            size += client.meanRunning / capacity;
            refused += refuses() ? (double) client.failed / (client.failed + client.succeeded) : 0;
        }
        Arrays.sort(rates);
        return new Result(Arrays.stream(rates).sum() / seeds, rates[seeds / 10], size / seeds, refused / seeds);
    }

    /** A limit that begins at the maximum learns nothing until calls of this length have ended. */
    private double millisAtMax(int millis, int capacity, int crowd) {
        double crowding = this == QUEUES ? 1 : 1 + (double) (MAX - capacity) / (crowd * capacity);
        return refuses() ? millis : crowding * millis * MAX / capacity;
    }

    boolean refuses() {
        return this == REFUSES || this == REFUSES_MORE;
    }

    private void setCapacity(BackEnd backEnd, LimitedClient client, Settings calls, int capacity, int crowd) {
        if (refuses()) {
            client.refusesAt = capacity;
        } else {
            backEnd.change(calls.crowded(capacity, this == QUEUES ? UNLIMITED : crowd * capacity));
        }
    }

    /** Evenly spread on a logarithmic scale. */
    private static int between(RandomGenerator random, int low, int high) {
        return (int) Math.round(low * Math.pow((double) high / low, random.nextDouble()));
    }
}
