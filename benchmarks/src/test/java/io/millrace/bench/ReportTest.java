package io.millrace.bench;

import static io.millrace.bench.rows.Contender.FJP;
import static io.millrace.bench.rows.Contender.MILLRACE;
import static io.millrace.bench.rows.Contender.MILLRACE_DEFAULT;
import static io.millrace.bench.rows.Contender.NETTY;
import static io.millrace.bench.rows.Contender.STPE;
import static io.millrace.bench.rows.Contender.TPE;
import static io.millrace.bench.rows.Contender.TPE_BOUNDED;
import static io.millrace.bench.rows.Contender.TPE_HEAP;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.bench.rows.Contender;
import io.millrace.bench.rows.Rows;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReportTest {
    private final Report report =
            new Report(Rows.groups().values().stream().flatMap(List::stream).toList());

    @Test
    void takesMediansOverIterationsThenOverJvms() {
        report.add(Rows.named("feed1"), new Entrant(MILLRACE), List.of(900.0, 40.0, 39.0));
        jvms("feed1", MILLRACE, 30, 500);
        jvms("feed1", TPE, 272);
        jvms("feed1", FJP, 70, 90);
        assertThat(lines("feed1"))
                .containsExactly(
                        "| feed1 | ns a task | millrace | 40 (30–500) | fjp 80, tpe 272 | 2.00× | ≥ 1.5× the best's speed | met |");
    }

    @Test
    void millraceIsNeverItsOwnPeer() {
        jvms("feed1", MILLRACE, 10);
        jvms("feed1", MILLRACE_DEFAULT, 61);
        jvms("feed1", FJP, 90);
        assertThat(lines("feed1").get(1)).contains("| 1.48× |").endsWith("| **missed** |");
    }

    @Test
    void judgesEachTargetAgainstItsOwnPeer() {
        jvms("timers", MILLRACE_DEFAULT, 120);
        jvms("timers", NETTY, 164);
        jvms("timers", STPE, 221);
        assertThat(lines("timers").get(0)).endsWith("| met; **missed** |");
    }

    @Test
    void judgesCostsMarginsAndFixedLimits() {
        jvms("urgent", TPE_HEAP, 80);
        jvms("urgent", MILLRACE, 120);
        jvms("urgent", MILLRACE_DEFAULT, 121);
        jvms("lateness-p99", STPE, 100);
        jvms("lateness-p99", MILLRACE, 1_100);
        jvms("lateness-p99", MILLRACE_DEFAULT, 1_101);
        jvms("submit-bytes", MILLRACE, 48);
        jvms("submit-bytes", MILLRACE_DEFAULT, 48.5);
        for (String row : List.of("urgent", "lateness-p99", "submit-bytes")) {
            assertThat(lines(row).get(0)).endsWith("| met |");
            assertThat(lines(row).get(1)).endsWith("| **missed** |");
        }
    }

    @Test
    void turnsTheRatioOverWhereMoreIsBetter() {
        jvms("shedding", MILLRACE_DEFAULT, 84);
        jvms("shedding", TPE, 0);
        jvms("shedding", TPE_BOUNDED, 42);
        assertThat(lines("shedding").get(0)).endsWith("| tpe-bounded 42, tpe 0 | 2.00× | ≥ 85 | **missed** |");
    }

    @Test
    void aTargetIsNotJudgedWithoutItsBase() {
        jvms("queued-10m", MILLRACE, 41);
        assertThat(lines("queued-10m").get(0)).endsWith("| 41 |  |  | ≤ 2× queued-100k | not judged |");
        jvms("queued-100k", MILLRACE, 20);
        assertThat(lines("queued-10m").get(0)).endsWith("| **missed** |");
    }

    @Test
    void showsThreeDigits() {
        assertThat(Stream.of(0.0, 0.012345, 9.996, 38.26, 1_912_345.0).map(Report::number))
                .containsExactly("0", "0.0123", "10", "38.3", "1,910,000");
    }

    private void jvms(String row, Contender pool, double... figures) {
        for (double figure : figures) {
            report.add(Rows.named(row), new Entrant(pool), List.of(figure));
        }
    }

    private List<String> lines(String row) {
        return report.markdown()
                .lines()
                .filter(line -> line.startsWith("| " + row + " |"))
                .toList();
    }
}
