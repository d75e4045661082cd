package io.millrace.stress.chaos;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Plays a {@link Round} or, for one seed in eight, a {@link Scene}, with one seed after another. A seed fixes the settings and what each thread tries to do, but not
 * how the threads interleave, so a failure may need many repeats of its seed.
 */
public final class Chaos {
    /** Narrows a search to some {@link Shape}s, or to {@code ROUND}. Other seeds are passed over. */
    private static final String ONLY = System.getProperty("chaos.only", "");

    private Chaos() {}

    record Totals(long rounds, long scenes, long tasks, long bulkTasks, long slowestSeed, long slowestNanos) {}

    /** Takes the seconds to run and, to repeat one round and no other, its seed. */
    public static void main(String[] args) throws InterruptedException {
        if (args.length < 1 || args.length > 2 || !String.join(" ", args).matches("\\d{1,9}( -?\\d{1,18})?")) {
            System.err.println("Usage: Chaos SECONDS [SEED], in whole numbers");
            System.exit(2);
        }
        boolean repeat = args.length == 2;
        long seed =
                repeat ? Long.parseLong(args[1]) : ThreadLocalRandom.current().nextLong(1L << 48);
        long began = System.nanoTime();
        try {
            Totals totals = play(Duration.ofSeconds(Long.parseLong(args[0])), seed, repeat ? 0 : 1);
            System.out.printf(
                    Locale.ROOT,
                    "passed: jdk=%d processors=%d seconds=%.1f rounds=%d scenes=%d tasks=%d in-bulk=%d first-seed=%d slowest-seed=%d (%.1f s)%n",
                    Runtime.version().feature(),
                    Runtime.getRuntime().availableProcessors(),
                    (System.nanoTime() - began) / 1e9,
                    totals.rounds(),
                    totals.scenes(),
                    totals.tasks(),
                    totals.bulkTasks(),
                    seed,
                    totals.slowestSeed(),
                    totals.slowestNanos() / 1e9);
        } catch (AssertionError failure) {
            System.out.println(failure.getMessage());
            System.exit(1); // A pool that hangs would keep the JVM alive.
        }
    }

    private static boolean isWanted(String kind) {
        return ONLY.isEmpty() || List.of(ONLY.split(",")).contains(kind);
    }

    static Totals play(Duration time, long firstSeed, long step) throws InterruptedException {
        long end = System.nanoTime() + time.toNanos();
        long rounds = 0;
        long scenes = 0;
        long tasks = 0;
        long bulkTasks = 0;
        long seed = firstSeed;
        long slowestSeed = seed;
        long slowest = 0;
        do {
            long began = System.nanoTime();
            if (seed % 8 == 7) {
                Scene scene = new Scene(seed);
                if (scene.shapes.stream().map(Shape::name).allMatch(Chaos::isWanted)) {
                    bulkTasks += scene.play();
                    scenes++;
                }
            } else if (isWanted("ROUND")) {
                Ledger ledger = new Round(seed).play();
                tasks += ledger.acceptances.sum();
                bulkTasks += ledger.acceptedInBulk();
                rounds++;
            }
            long took = System.nanoTime() - began;
            if (took > slowest) {
                slowest = took;
                slowestSeed = seed;
            }
            seed += step;
        } while (System.nanoTime() - end < 0);
        return new Totals(rounds, scenes, tasks + bulkTasks, bulkTasks, slowestSeed, slowest);
    }
}
