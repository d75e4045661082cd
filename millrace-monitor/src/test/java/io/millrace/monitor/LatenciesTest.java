package io.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.millrace.Priority;
import io.millrace.TaskTiming;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LatenciesTest {
    private long now = -123;
    private final Latencies latencies = new Latencies(() -> now);

    private record Timing(
            String taskName, Priority priority, long waitNanos, long runNanos, int weight, boolean isTimer)
            implements TaskTiming {
        @Override
        public String poolName() {
            return "pool";
        }
    }

    private void record(String name, long runNanos, int weight) {
        latencies.record(new Timing(name, Priority.NORMAL, 0, runNanos, weight, false));
    }

    @Test
    void percentilesAreWithinOnePercentFromNanosecondsToHours() {
        long[] times = new Random(1)
                .doubles(10_000)
                .mapToLong(x -> (long) Math.pow(10, 13 * x))
                .toArray();
        for (long time : times) {
            record("task", time, 1);
            now += 4_000_000;
        }
        Arrays.sort(times);
        Latency all = latencies.all();
        assertThat(all.sampled()).isFalse();
        assertThat(all.tasks()).isEqualTo(10_000);
        assertThat(all.running().p50Nanos()).isCloseTo(times[4_999], withinPercentage(1));
        assertThat(all.running().p99Nanos()).isCloseTo(times[9_899], withinPercentage(1));
        assertThat(all.running().maxNanos()).isCloseTo(times[9_999], withinPercentage(1));
        assertThat(all.waiting().maxNanos()).isZero();
    }

    @Test
    void aSampleCountsForTheTasksThatItStandsForAndSaysSo() {
        record("busy", 100, 1_024);
        for (int i = 0; i < 10; i++) {
            record("quiet", 1_000_000, 1);
        }
        assertThat(latencies.all().running().p99Nanos()).isEqualTo(100);
        assertThat(latencies.byName())
                .extracting(Latency::group, Latency::tasks, Latency::samples, Latency::sampled)
                .containsExactly(tuple("busy", 1_024L, 1L, true), tuple("quiet", 10L, 10L, false));
    }

    @Test
    void prioritiesAndTimersAreApart() {
        latencies.record(new Timing("a", Priority.HIGH, 10, 20, 1, false));
        latencies.record(new Timing("a", Priority.LOW, 30, 40, 1, true));
        assertThat(latencies.byPriority())
                .extracting(
                        Latency::group,
                        latency -> latency.waiting().p50Nanos(),
                        latency -> latency.running().p50Nanos())
                .containsExactly(tuple("HIGH", 10L, 20L), tuple("NORMAL", 0L, 0L), tuple("LOW", 30L, 40L));
        assertThat(latencies.timers().waiting().p50Nanos()).isEqualTo(30);
    }

    @Test
    void oldTimesLeaveTheWindowButNotTheTotals() {
        record("task", 5, 1);
        now += Window.SLOTS * Window.SLOT_NANOS - 1;
        assertThat(latencies.all().tasks()).isEqualTo(1);
        now++;
        assertThat(latencies.all().tasks()).isZero();
        assertThat(latencies.byName()).isEmpty();
        assertThat(latencies.totals().tasks()).isEqualTo(1);
    }

    @Test
    void namesAreLimitedAndQuietOnesMakeRoom() {
        for (int i = 0; i < 1_000; i++) {
            record("order " + i, 5, 1);
        }
        assertThat(latencies.byName()).hasSize(Latencies.MOST_NAMES + 1);
        assertThat(latencies.byName().get(0))
                .extracting(Latency::group, Latency::tasks)
                .containsExactly(Latencies.OTHER, 1_000L - Latencies.MOST_NAMES);
        now += Window.SLOTS * Window.SLOT_NANOS;
        record("new", 5, 1);
        assertThat(latencies.byName()).extracting(Latency::group).containsExactly("new");
    }
}
