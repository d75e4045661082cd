package io.millrace.bench.rows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.google.common.util.concurrent.MoreExecutors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class RowsTest {
    private static final int DIVISOR = 100;

    /** Each workload throws or hangs unless all of its tasks run; the tests further down show that. */
    @TestFactory
    Stream<DynamicTest> everyRowRunsOnEachOfItsPools() {
        return Rows.shrunk(DIVISOR).values().stream()
                .flatMap(List::stream)
                .flatMap(row -> row.pools().stream()
                        .filter(Contender::isAvailable)
                        .map(pool -> dynamicTest(row.name() + " on " + pool, () -> run(row.method(), pool))));
    }

    @Test
    void namesAreUnique() {
        Stream<String> rows =
                Rows.groups().values().stream().flatMap(List::stream).map(Row::name);
        assertThat(Stream.concat(rows, Rows.groups().keySet().stream())).doesNotHaveDuplicates();
    }

    @Test
    void theManualNamesEveryRowAndPool() throws IOException {
        Stream<String> rows =
                Rows.groups().values().stream().flatMap(List::stream).map(Row::name);
        assertThat(Files.readString(Path.of("README.md")))
                .contains(Stream.concat(rows, Stream.of(Contender.values()))
                        .map(name -> "`" + name + "`")
                        .toList());
    }

    @Test
    void sizesAreThoseThatFiguresAreDividedBy() {
        assertThat(((Method.Timed) Rows.named("spawn").method()).operations()).isEqualTo(131_071);
        assertThat(((Method.Timed) Rows.named("forkjoin").method()).operations())
                .isEqualTo(121_392);
    }

    @Test
    void feedAndSpawnExecuteAsManyTasksAsTheyClaim() throws Exception {
        AtomicInteger executed = new AtomicInteger();
        ExecutorService counting = new PlainService(
                task -> {
                    executed.incrementAndGet();
                    task.run();
                },
                () -> {});
        Feed.of(counting, 1, 70, 0).round(0);
        assertThat(executed.getAndSet(0)).isEqualTo(70);
        new Spawn(counting, 1_024, 0).round(0);
        assertThat(executed).hasValue(Spawn.tasks(1_024));
    }

    @Test
    void aMarkerThatOvertakesItsBurstDoesNotEndTheWait() throws InterruptedException {
        Tally tally = new Tally(Duration.ofMillis(20));
        tally.expect(3, 1);
        tally.countMarker();
        tally.count();
        assertThatThrownBy(tally::await).hasMessage("2 tasks ran, not 3");

        Thread straggler = new Thread(tally::count);
        straggler.start();
        straggler.join();
        tally.await();
        assertThat(tally.threads()).isEqualTo(2);
    }

    @Test
    void aTaskThatRunsTwiceIsNoticed() {
        ExecutorService stuttering = new PlainService(
                task -> {
                    task.run();
                    task.run();
                },
                () -> {});
        assertThatThrownBy(() -> Feed.of(stuttering, 1, 10, 0).round(0)).hasMessage("20 tasks ran, not 10");
    }

    @Test
    void aRoundTripOnTheCallersThreadIsRefused() {
        assertThatThrownBy(() -> new RoundTrip(MoreExecutors.newDirectExecutorService(), 1).round(0))
                .hasMessage("the caller ran the task");
    }

    @Test
    void allocationOnAWorkerIsCounted() throws Exception {
        Workload kilobytes = new PoolWorkload<>(Executors.newSingleThreadExecutor()) {
            @Override
            public void round(int caller) throws Exception {
                pool.submit(() -> new byte[100_000]).get();
            }
        };
        assertThat(Footprint.allocated(kilobytes, 100, 3)).isGreaterThanOrEqualTo(1_000);
    }

    @Test
    void theSwitchingRunIsSampledToItsEnd() {
        List<Switching.Sample> samples = Switching.run(Contender.TPE, Duration.ofMillis(20));
        assertThat(samples).extracting(Switching.Sample::seconds).isSorted();
        assertThat(samples.get(samples.size() - 1).seconds()).isBetween(0.099, 0.101);
        assertThat(samples).allMatch(sample -> sample.threads() == Pools.CORES && sample.inTask() <= Pools.CORES);
    }

    private static void run(Method method, Contender pool) throws Exception {
        if (method instanceof Method.Timed timed) {
            try (Workload workload = timed.workload().apply(pool)) {
                for (int round = 0; round < Math.max(2, timed.callers()); round++) {
                    workload.round(round % timed.callers());
                }
            }
        } else {
            assertThat(((Method.Observed) method).probe().measure(pool)).isFinite();
        }
    }
}
