package io.millrace.cli.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.jline.utils.AttributedString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScreenTest {
    private static final Reading.Finding STUCK =
            new Reading.Finding("DEADLOCK", "CRITICAL", "Stuck for good. ".repeat(20));

    private static Reading.Group group(String name, long queued, long completed) {
        Reading.Percentiles times = new Reading.Percentiles(20_000_000, 90_000_000, 90_000_000);
        Reading.Stats stats = new Reading.Stats(
                8, 8, 8, 0, queued, 0, 0, 0, completed, 0, completed / 10, completed, 7_000_000 * completed);
        return new Reading.Group(
                name, false, 8, 8, false, 3, stats, new Reading.Latency(completed, false, times, times));
    }

    private static Reading reading(String name, int second, long completed, Reading.Finding... findings) {
        return reading(name, second, completed, List.of(), findings);
    }

    private static Reading reading(
            String name, int second, long completed, List<Reading.Group> groups, Reading.Finding... findings) {
        Reading.Percentiles times = new Reading.Percentiles(2_000_000, 9_000_000, 9_000_000);
        return new Reading(
                name,
                false,
                64,
                new Reading.Stats(
                        8, 6, 2, 1, 1_200, 3, 40_000_000, 0, completed, 0, 0, completed, 5_000_000 * completed),
                new Reading.Latency(completed, true, times, times),
                List.of(new Reading.Resize(Instant.EPOCH.toString(), 2, 8, "BLOCKED_WORKERS")),
                groups,
                new Reading.Diagnosis(name, Instant.ofEpochSecond(second).toString(), "RUNNING", List.of(findings)));
    }

    private static List<AttributedString> draw(int columns, int rows, List<Track> tracks) {
        return new Screen(columns, rows).draw(new Jvm(7, "Shop"), Instant.EPOCH, tracks);
    }

    @Test
    void ratesAndSparklinesComeFromTheDifferencesBetweenReadings() {
        Track track = new Track(reading("orders", 0, 0));
        track.add(reading("orders", 2, 0));
        track.add(reading("orders", 4, 3_000));
        track.add(reading("orders", 6, 10_000));
        assertThat(String.join("\n", draw(79, 24, List.of(track))))
                .contains(
                        "orders  running, healthy",
                        "4 busy  2 blocked  2 idle  max 64",
                        "high 1  normal 1,200  low 3  oldest 40ms",
                        "▁▄█  3,500/s",
                        "█▂▂  5ms",
                        "p99 9ms  sampled",
                        "2→8 blocked workers");
    }

    @Test
    void aGroupHasItsOwnRatesFromItsSecondReading() {
        Track track = new Track(reading("orders", 0, 0, List.of(group("db", 0, 0))));
        track.add(reading("orders", 2, 900, List.of(group("db", 1_500, 800), group("new", 0, 100))));

        assertThat(String.join("\n", draw(79, 24, List.of(track))))
                .containsPattern("db +8/8 +1,500 +400 +0 +40 +7ms +20ms +3")
                .containsPattern("new +8/8 +0 +- +- +- +- +20ms");
        assertThat(new GroupLines(track).plain())
                .singleElement()
                .asString()
                .contains("pool=\"orders\" group=\"db\" state=RUNNING running=8 limit=8 queued=1500 tenants=3")
                .contains("completed/s=400.0 failed/s=0.0 refused/s=40.0 wait_ms=7.000");
    }

    @Test
    void ofTooManyGroupsTheLongestQueuesShowAndFindingsAndOtherPoolsKeepTheirLines() {
        List<Reading.Group> groups = IntStream.range(0, 100)
                .mapToObj(i -> group(i + "注文\u001b[2J".repeat(9), i, 1))
                .toList();
        List<Track> tracks = List.of(new Track(reading("big", 0, 1, groups, STUCK)), new Track(reading("calm", 0, 1)));

        assertThat(String.join("\n", draw(79, 24, tracks)))
                .containsSubsequence("tenants", "99注文", "98注文", "more groups", "CRITICAL", "calm")
                .doesNotContain("\u001b");
    }

    @Test
    void aNewPoolOfTheSameNameStartsAfresh() {
        Track track = new Track(reading("orders", 0, 500));
        track.add(reading("orders", 1, 600));
        track.add(reading("orders", 2, 10));
        assertThat(track.steps()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"79, 24", "200, 60", "30, 8", "1, 1"})
    void anyNumberOfPoolsFitsAnyScreenAndNamesStayText(int columns, int rows) {
        List<Track> tracks = IntStream.range(0, 40)
                .mapToObj(i -> new Track(reading("注文\u001b[2J\n".repeat(i), 0, 1, STUCK)))
                .toList();
        assertThat(draw(columns, rows, tracks)).hasSizeLessThanOrEqualTo(rows).allSatisfy(line -> {
            assertThat(line.columnLength()).isLessThanOrEqualTo(columns);
            assertThat(line.toString()).doesNotContain("\u001b", "\n");
        });
    }

    @Test
    void aPoolInTroubleComesFirst() {
        List<Track> tracks = List.of(new Track(reading("calm", 0, 1)), new Track(reading("stuck", 0, 1, STUCK)));
        assertThat(String.join("\n", draw(79, 24, tracks))).containsSubsequence("stuck", "CRITICAL", "calm");
    }

    @ParameterizedTest
    @CsvSource({"1", "12", "30", "200"})
    void aFindingWithWideCharactersKeepsItsLineNumber(int repeats) {
        String summary = "Task '" + "注文".repeat(repeats) + "' is blocked at 倉庫.予約(倉庫.java:1234).";
        Track track = new Track(reading("orders", 0, 1, new Reading.Finding("SLOW_TASK", "WARNING", summary)));
        assertThat(String.join("\n", draw(79, 24, List.of(track)))).contains("(倉庫.java:1234).");
    }
}
