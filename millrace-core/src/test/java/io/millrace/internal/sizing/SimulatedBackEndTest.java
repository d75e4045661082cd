package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.SimulatedPool.MAX;
import static io.millrace.internal.sizing.SimulatedPool.MILLI;
import static io.millrace.testing.BackEnd.UNLIMITED;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.internal.sizing.SimulatedPool.Look;
import io.millrace.testing.BackEnd;
import io.millrace.testing.BackEnd.Settings;
import io.millrace.testing.BackEnd.Spread;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Guarantee 17 against back ends drawn at random. Nothing here depends on the machine, so a seed always gives the same run. */
class SimulatedBackEndTest {
    private static final int SEEDS = Integer.getInteger("millrace.test.seeds", 300);

    /** A search by measured rates can be misled for a while by tasks of very different lengths. */
    private static final int UNLUCKY = SEEDS / 50;

    private static final long MEGABYTE = 1 << 20;

    /** One draw of the settings. */
    private static final class Draw {
        final SplittableRandom random;
        Settings settings;
        BackEnd backEnd;
        Look look;

        Draw(long seed) {
            random = new SplittableRandom(seed);
        }

        /** Evenly spread on a logarithmic scale. */
        int between(int low, int high) {
            return (int) Math.round(low * Math.pow((double) high / low, random.nextDouble()));
        }

        @SafeVarargs
        final <T> T oneOf(T... choices) {
            return choices[random.nextInt(choices.length)];
        }

        Settings anyLatency() {
            return Settings.taking(between(10, 300), oneOf(Spread.values()));
        }

        Settings quickCalls() {
            return Settings.taking(between(5, 50), oneOf(Spread.values()));
        }

        SimulatedPool pool(Settings chosen, Look... looks) {
            settings = chosen;
            look = oneOf(looks);
            backEnd = new BackEnd(chosen, random);
            return new SimulatedPool(backEnd, look, oneOf(1, 2, 4));
        }

        /** Steps of growth are longer where calls are brief, or the first to end are. */
        int mostOvershoot() {
            return settings.millis() < 40 || settings.spread() == Spread.EXPONENTIAL ? 4 : 2;
        }

        /** The time of a call among so many. */
        double crowdedMillis(int calls) {
            double beyond = Math.max(0, calls - settings.parallelism());
            return settings.millis() * calls / (calls - beyond) * (1 + beyond / settings.halvedBy());
        }

        /** So many seconds, and so many times the time of a call. */
        double millis(int seconds, int calls) {
            return seconds * 1_000 + calls * settings.millis();
        }
    }

    private static void forEachSeed(Consumer<Draw> check) {
        forEachSeed(0, check);
    }

    private static void forEachSeed(int mostMisses, Consumer<Draw> check) {
        List<String> failures = new ArrayList<>();
        for (long seed = 0; seed < SEEDS; seed++) {
            Draw draw = new Draw(seed);
            try {
                check.accept(draw);
            } catch (AssertionError failure) {
                String why = failure.getMessage().replaceAll("\\s+", " ");
                failures.add("seed " + seed + ", " + draw.look + ", " + draw.settings + ":" + why + "\n");
            }
        }
        assertThat(failures.size())
                .as("%s", failures.stream().limit(8).toList())
                .isLessThanOrEqualTo(mostMisses);
    }

    @Test
    void theModelGivesTheRatesThatItsSettingsSay() {
        Settings settings = Settings.taking(20, Spread.UNIFORM).crowded(16, 128);
        assertThat(rateOfFixedCallers(settings, 8)).isBetween(390.0, 410.0);
        assertThat(rateOfFixedCallers(settings, 16)).isBetween(780.0, 820.0);
        assertThat(rateOfFixedCallers(settings, 144)).isBetween(390.0, 410.0);
        assertThat(rateOfFixedCallers(settings.pooled(4, UNLIMITED), 144)).isBetween(195.0, 205.0);
    }

    private static double rateOfFixedCallers(Settings settings, int callers) {
        BackEnd backEnd = new BackEnd(settings, new SplittableRandom(1));
        var caller = new BackEnd.Caller() {
            int calls;

            @Override
            public void ended(boolean timedOut, boolean hadToWait) {
                calls++;
                backEnd.call(this);
            }
        };
        for (int i = 0; i < callers; i++) {
            backEnd.call(caller);
        }
        backEnd.advanceTo(30_000 * MILLI);
        return caller.calls / 30.0;
    }

    @Test
    void aBackEndThatTakesAnyLoadGetsEveryThread() {
        forEachSeed(draw -> {
            SimulatedPool pool = draw.pool(draw.anyLatency(), Look.HIDDEN, Look.ASYNCHRONOUS);
            pool.run(draw.millis(0, 12));
            assertThat(pool.peak).isEqualTo(MAX);
            assertThat(pool.run(draw.millis(2, 50))).isGreaterThan(0.8 * draw.settings.bestRate(MAX));
        });
    }

    @Test
    void aBackEndThatSlowsWhenCrowdedGivesThreeQuartersOfItsBestRate() {
        forEachSeed(UNLUCKY, draw -> {
            int parallelism = draw.between(8, 100);
            Settings settings = draw.quickCalls().crowded(parallelism, parallelism * draw.between(2, 16));
            SimulatedPool pool = draw.pool(settings, Look.HIDDEN, Look.ASYNCHRONOUS);
            pool.run(draw.millis(3, 200));
            assertThat(pool.run(draw.millis(5, 200))).isGreaterThan(0.75 * settings.bestRate(MAX));
        });
    }

    /** Slow calls cannot at first be told from long sleeps, and give few figures to go by. */
    @Test
    void mostDoSoEvenIfCallsAreSlow() {
        forEachSeed(SEEDS / 20, draw -> {
            int parallelism = draw.between(4, 100);
            Settings settings = Settings.taking(draw.between(50, 300), draw.oneOf(Spread.values()))
                    .crowded(parallelism, parallelism * draw.between(4, 16));
            SimulatedPool pool = draw.pool(settings, Look.HIDDEN, Look.ASYNCHRONOUS);
            pool.run(draw.millis(5, 150));
            pool.run(30 * draw.crowdedMillis(pool.peak));
            assertThat(pool.run(draw.millis(10, 200))).isGreaterThan(0.75 * settings.bestRate(MAX));
        });
    }

    @Test
    void whereMoreThreadsChangeNothingItKeepsFew() {
        forEachSeed(UNLUCKY, draw -> {
            int connections = draw.between(4, 32);
            SimulatedPool pool = draw.pool(draw.quickCalls().pooled(connections, UNLIMITED), Look.HIDDEN);
            pool.run(draw.millis(5, 200));
            double sizes = 0;
            double rates = 0;
            for (int i = 0; i < 50; i++) {
                rates += pool.run(draw.millis(10, 200) / 50);
                sizes += pool.target;
            }
            assertThat(sizes / 50).isLessThan(4 * connections);
            assertThat(rates / 50).isGreaterThan(0.75 * draw.settings.bestRate(MAX));
        });
    }

    @Test
    void noCallTimesOutInALineThatCanBeSeen() {
        forEachSeed(draw -> {
            Settings latency = Settings.taking(draw.between(10, 3_000), draw.oneOf(Spread.NONE, Spread.UNIFORM));
            int connections = draw.between(2, 100);
            SimulatedPool pool = draw.pool(latency.pooled(connections, (int) (5 * latency.millis())), Look.LINE);
            pool.run(draw.millis(0, 10));
            assertThat(pool.run(draw.millis(1, 50))).isGreaterThan(0.75 * draw.settings.bestRate(MAX));
            assertThat(pool.timedOut).isZero();
            assertThat(pool.peak).isLessThanOrEqualTo(draw.mostOvershoot() * connections + 8);
        });
    }

    /** Tasks of equal length can reach the line in waves, and leave connections idle in between. */
    @Test
    void norWhereEachWaiterHasALatchOfItsOwnOrReachesTheLineLate() {
        LongAdder slow = new LongAdder();
        forEachSeed(draw -> {
            Settings latency = Settings.taking(draw.between(10, 200), draw.oneOf(Spread.NONE, Spread.UNIFORM));
            SimulatedPool pool = draw.pool(latency.pooled(draw.between(5, 50), 2_000), Look.LINE, Look.ALONE);
            pool.preparationNanos = draw.look == Look.LINE ? draw.between(1, 200) * MILLI : 0;
            pool.run(draw.millis(3, 20));
            double busy = draw.settings.millis() + pool.preparationNanos / 1e6;
            double best = Math.min(draw.settings.bestRate(MAX), MAX * 1_000 / busy);
            double rate = pool.run(draw.millis(5, 50));
            slow.add(rate > 0.75 * best ? 0 : 1);
            assertThat(rate).isGreaterThan(0.6 * best);
            assertThat(pool.timedOut).isZero();
        });
        assertThat(slow.sum()).isLessThanOrEqualTo(UNLUCKY);
    }

    @Test
    void norWhereOnlySomeTasksNeedAConnection() {
        forEachSeed(UNLUCKY, draw -> {
            int connections = draw.between(2, 20);
            Settings latency =
                    Settings.taking(draw.between(10, 20 * connections), draw.oneOf(Spread.NONE, Spread.UNIFORM));
            SimulatedPool pool = draw.pool(latency.pooled(connections, 2_000), Look.LINE);
            int elsewhereMillis = draw.between(5, 100);
            pool.preparationNanos = elsewhereMillis * MILLI;
            pool.oneCallIn = draw.between(2, 20);
            pool.run(3_000);
            double taskMillis = elsewhereMillis + latency.millis() / pool.oneCallIn;
            double best = Math.min(pool.oneCallIn * draw.settings.bestRate(MAX), MAX * 1_000 / taskMillis);
            assertThat(pool.run(4_000)).isGreaterThan(0.75 * best);
            assertThat(pool.timedOut).isZero();
        });
    }

    @Test
    void aFreezeLeavesNoLastingBacklog() {
        forEachSeed(draw -> {
            int parallelism = draw.between(8, 64);
            Settings settings = Settings.taking(draw.between(5, 30), draw.oneOf(Spread.values()))
                    .crowded(parallelism, draw.between(64, 512));
            SimulatedPool pool = draw.pool(settings, Look.HIDDEN, Look.ASYNCHRONOUS);
            pool.arrivalRate = settings.bestRate(MAX) / 2;
            pool.run(2_000);
            int freezeMillis = draw.between(100, 3_000);
            draw.backEnd.freeze(freezeMillis * MILLI);
            // At its best rate it needs as long again as the freeze lasted. Calls may be very slow at first.
            pool.run(3 * freezeMillis + 4_000 + 20 * draw.crowdedMillis(MAX));
            assertThat(pool.queued() + draw.backEnd.inside()).isLessThan(4L * parallelism);
        });
    }

    /** The freeze outlasts the time limit, so whoever is in line fails. That is one worker at most, on trial. */
    @Test
    void aFreezeBehindAConnectionPoolMostlyFailsNoCall() {
        LongAdder failed = new LongAdder();
        forEachSeed(draw -> {
            int connections = draw.between(4, 50);
            Settings settings = draw.quickCalls().pooled(connections, draw.between(250, 2_000));
            SimulatedPool pool = draw.pool(settings, Look.LINE);
            pool.run(draw.between(6_000, 12_000));
            pool.timedOut = 0;
            draw.backEnd.freeze(3_000 * MILLI);
            pool.run(4_000);
            assertThat(pool.run(8_000)).isGreaterThan(0.75 * settings.bestRate(MAX));
            assertThat(pool.timedOut).isLessThanOrEqualTo(1);
            failed.add(pool.timedOut);
        });
        assertThat(failed.sum()).isLessThan(SEEDS / 10);
    }

    @Test
    void connectionsThatAreAddedLaterAreUsed() {
        forEachSeed(UNLUCKY, draw -> {
            Settings latency = draw.quickCalls();
            SimulatedPool pool = draw.pool(latency.pooled(draw.between(2, 10), 2_000), Look.LINE);
            pool.run(draw.between(100, 10_000));
            Settings changed = latency.pooled(draw.between(20, 100), 2_000);
            draw.backEnd.change(changed);
            pool.run(draw.millis(7, 100));
            assertThat(pool.run(2_000)).isGreaterThan(0.75 * changed.bestRate(MAX));
        });
    }

    /** What was learnt from an earlier backlog, as when the JVM was cold, must not hold the pool back. */
    @Test
    void steadyTrafficGetsItsThreadsWhenTheBackEndTurnsSlow() {
        forEachSeed(draw -> {
            Settings slow = Settings.taking(draw.between(30, 100), draw.oneOf(Spread.NONE, Spread.UNIFORM));
            SimulatedPool pool = draw.pool(Settings.taking(draw.between(2, 5), slow.spread()), Look.HIDDEN);
            pool.arrivalRate = draw.between(50, 150) * 1_000 / slow.millis();
            pool.submit(draw.between(1, 2_000));
            pool.run(draw.between(20, 1_000));
            draw.backEnd.change(slow);
            pool.run(draw.millis(2, 10));
            assertThat(pool.queued()).isLessThan(32);
        });
    }

    /** After a pause, as for a collection, tasks end in a bunch, at a rate that arrivals then never match. */
    @Test
    void steadyTrafficIsNotHeldBackByWhatAPauseShowed() {
        forEachSeed(UNLUCKY, draw -> {
            SimulatedPool pool = draw.pool(Settings.taking(draw.between(2, 5), Spread.UNIFORM), Look.HIDDEN);
            pool.arrivalRate = draw.between(10, 40) * 1_000 / draw.settings.millis();
            pool.run(600);
            for (int i = 0; i < 8; i++) {
                pool.submit((int) (pool.arrivalRate * draw.between(2, 30) / 1_000));
                pool.run(100);
                for (int j = draw.between(1, 20); j > 0; j--) {
                    pool.run(25);
                    assertThat(pool.queued() * 1_000 / pool.arrivalRate).isLessThan(20);
                }
            }
        });
    }

    @Test
    void aBatchThatHadFoundItsBestSizeGrowsWhenTheBackEndTurnsSlow() {
        forEachSeed(UNLUCKY, draw -> {
            Spread spread = draw.oneOf(Spread.NONE, Spread.UNIFORM);
            Settings quick = Settings.taking(draw.between(2, 5), spread).crowded(draw.between(4, 16), 128);
            SimulatedPool pool = draw.pool(quick, Look.HIDDEN);
            pool.run(draw.between(2_000, 4_000));
            Settings slow = Settings.taking(draw.between(30, 100), spread);
            draw.backEnd.change(slow);
            pool.run(draw.millis(2, 20));
            assertThat(pool.run(1_000)).isGreaterThan(0.75 * slow.bestRate(MAX));
        });
    }

    @Test
    void aFreezeBehindAConnectionPoolAddsFewThreads() {
        forEachSeed(draw -> {
            int connections = draw.between(2, 50);
            SimulatedPool pool = draw.pool(draw.anyLatency().pooled(connections, 30_000), Look.LINE);
            pool.run(1_000);
            draw.backEnd.freeze(10_000 * MILLI);
            pool.run(draw.millis(10, 10));
            assertThat(pool.peak).isLessThanOrEqualTo(draw.mostOvershoot() * connections + 16);
            assertThat(pool.timedOut).isZero();
        });
    }

    @Test
    void itFollowsABackEndThatGainsOrLosesCapacity() {
        forEachSeed(UNLUCKY, draw -> {
            Settings latency = Settings.taking(draw.between(10, 100), draw.oneOf(Spread.values()));
            SimulatedPool pool = draw.pool(latency.crowded(draw.between(8, 64), 128), Look.HIDDEN);
            pool.run(draw.millis(10, 50));
            Settings changed = latency.crowded(draw.between(8, 64), 128);
            draw.backEnd.change(changed);
            pool.run(draw.millis(15, 150));
            assertThat(pool.run(draw.millis(5, 100))).isGreaterThan(0.75 * changed.bestRate(MAX));
        });
    }

    @Test
    void theHeapIsUsedButNotExhausted() {
        forEachSeed(draw -> {
            long bytes = draw.between(1, 32) * MEGABYTE;
            SimulatedPool pool = draw.pool(draw.anyLatency().holding(bytes), Look.HIDDEN);
            pool.heapLimit = 512 * MEGABYTE;
            pool.heapKept = draw.between(1, 256) * MEGABYTE;
            pool.garbageATask = draw.oneOf(0L, bytes / 16, bytes);
            pool.run(5_000);
            draw.backEnd.freeze(3_000 * MILLI);
            pool.run(15_000);
            assertThat(pool.peakHeap).isLessThan(pool.heapLimit);
            assertThat(pool.peak).isGreaterThan((int) Math.min(MAX / 2, (pool.heapLimit - pool.heapKept) / bytes / 4));
        });
    }

    @Test
    void norByTasksThatTakeTheirMemoryAfterAWait() {
        forEachSeed(UNLUCKY, draw -> {
            SimulatedPool pool = draw.pool(draw.anyLatency(), Look.HIDDEN);
            pool.heapLimit = draw.between(128, 2_048) * MEGABYTE;
            pool.heapKept = pool.heapLimit / draw.between(4, 50);
            pool.preparationNanos = draw.between(50, 900) * MILLI;
            pool.bytesAfterPreparation = draw.between(1, 12) * MEGABYTE;
            pool.garbageATask = pool.bytesAfterPreparation;
            pool.run(15_000);
            assertThat(pool.peakHeap).isLessThan(pool.heapLimit);
            long fit = (pool.heapLimit - pool.heapKept) / pool.bytesAfterPreparation;
            assertThat(pool.peak).isGreaterThan((int) Math.min(MAX / 2, fit / 4));
        });
    }

    @Test
    void garbageAloneDoesNotHoldGrowthBack() {
        forEachSeed(draw -> {
            SimulatedPool pool = draw.pool(draw.anyLatency(), Look.HIDDEN);
            pool.heapLimit = 512 * MEGABYTE;
            pool.heapKept = draw.between(1, 300) * MEGABYTE;
            pool.garbageATask = draw.between(1, 4_000) * 1_024L;
            pool.run(draw.millis(1, 30));
            assertThat(pool.peak).isEqualTo(MAX);
        });
    }
}
