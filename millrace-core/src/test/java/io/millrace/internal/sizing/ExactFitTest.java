package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A pool that would run 100 workers, in front of a connection pool, with a sample each millisecond. */
class ExactFitTest {
    private static final long MILLI = 1_000_000;

    private final ExactFit fit = new ExactFit();
    private final List<Integer> limits = new ArrayList<>();
    private final List<Long> raisedAt = new ArrayList<>();
    private long millis = 100_000;
    private int connections = 10;
    private int queued = 1_000;
    private boolean frozen;
    private Line.Kind kind = Line.Kind.LOAN;
    private int stillMillis;

    /** Gives the limit at the end, and notes each change on the way. */
    private int run(int duration) {
        limits.clear();
        for (int i = 0; i < duration; i++) {
            int before = fit.limit();
            int active = Math.min(100, before);
            List<Line> lines = active > connections
                    ? List.of(new Line(kind, active - connections, 10 * MILLI, stillMillis * MILLI))
                    : List.of();
            var waits = new Waits(lines, 0, 0, 0, frozen ? 0 : 10 * MILLI, 0, 0, 0);
            var sample = new LoadSample(
                    ++millis * MILLI, 2, 256, active, active, active, 0, 0, queued, 0, 0, 0, waits, List.of());
            fit.observe(sample, 10 * MILLI);
            if (fit.limit() != before) {
                limits.add(fit.limit());
            }
            if (fit.limit() > before) {
                raisedAt.add(millis);
            }
        }
        return fit.limit();
    }

    @Test
    void itFitsToTheConnectionsAndTriesOneMoreLessAndLessOften() {
        assertThat(run(10_000)).isEqualTo(10);
        assertThat(limits).containsOnly(10, 11);
        List<Long> tenthsApart = new ArrayList<>();
        for (int i = 1; i < raisedAt.size(); i++) {
            tenthsApart.add((raisedAt.get(i) - raisedAt.get(i - 1)) / 100);
        }
        assertThat(tenthsApart).containsExactly(4L, 8L, 16L, 32L, 32L);
    }

    @Test
    void triesThatMeetNoLineLengthenUntilThereIsNoLimit() {
        run(100);
        connections = 100;
        run(1_000);
        assertThat(limits).containsExactly(11, 13, 17, 25, NO_LIMIT);
    }

    @Test
    void aFreezePutsTheNextTryOffForFiveSeconds() {
        run(100);
        frozen = true;
        run(4_900);
        assertThat(limits).isEmpty();
        run(300);
        assertThat(limits).startsWith(11);
    }

    @ParameterizedTest
    @CsvSource({"LOAN, 10, true", "TIMED, 0, true", "TIMED, 10, false", "LOCK, 0, false"})
    void itFitsToALenderOrToALineThatMovesAndCanTimeOut(Line.Kind kind, int stillMillis, boolean fits) {
        this.kind = kind;
        this.stillMillis = stillMillis;
        assertThat(run(100)).isEqualTo(fits ? 10 : NO_LIMIT);
    }

    /** With 100 connections there is no line. */
    @ParameterizedTest
    @CsvSource({"10, 100", "10, 12"})
    void noSizeFitsALineThatComesAndGoesOrWhoseHoldersVary(int one, int other) {
        connections = 100;
        run(10);
        for (int i = 0; i < 200; i++) {
            connections = i % 2 == 0 ? one : other;
            assertThat(run(1)).isEqualTo(NO_LIMIT);
        }
    }

    @Test
    void aLineWhoseHoldersAreNotInThePoolSetsNoLimit() {
        connections = 0;
        assertThat(run(1_000)).isEqualTo(NO_LIMIT);
    }

    @Test
    void theFitIsForgottenFiveSecondsAfterTheBacklog() {
        run(100);
        queued = 0;
        assertThat(run(4_900)).isEqualTo(10);
        run(200);
        assertThat(limits).startsWith(NO_LIMIT);
    }
}
