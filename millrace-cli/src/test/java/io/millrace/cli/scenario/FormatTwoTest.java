package io.millrace.cli.scenario;

import static io.millrace.cli.scenario.Scenarios.read;
import static io.millrace.cli.scenario.Values.MILLISECOND;
import static io.millrace.cli.scenario.Values.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.millrace.cli.scenario.Resource.Crowding;
import io.millrace.cli.terminal.CommandException;
import java.util.Map;
import java.util.Random;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FormatTwoTest {
    private static final String CLEAN = """
            version: 2
            resources:
              - name: db
                connections: 8
                timeout: 250ms
              - name: partner
                crowded-above: 16
                when-crowded: thrashes
            classes:
              - name: query
                wait: p0 1ms, p50 2ms, p100 10ms
                uses: db
              - name: quote
                wait: 30ms
                uses: partner
            batch: 2..8
            phases:
              - steady: 100
                duration: 1s
              - duration: 2s
                slow: {partner: 5x}
                shares: {query: 25%, quote: 75%}
            baseline:
              core-threads: 8
              max-threads: 64
              queue-capacity: 100
            recorded: {throughput: 99.5, p50: 3ms, p99: 40ms}
            """;

    @Test
    void everyKeyHasItsEffect() {
        Scenario scenario = read(CLEAN);
        Workload workload = scenario.workload();

        assertThat(workload.resources())
                .containsExactly(
                        new Resource("db", 8, 250 * MILLISECOND, 0, Crowding.SLOWS),
                        new Resource("partner", 0, 30 * SECOND, 16, Crowding.THRASHES));
        assertThat(workload.classes()).extracting(TaskClass::resource).containsExactly(0, 1);
        assertThat(workload.batch()).isEqualTo(new Range(2, 8));
        assertThat(workload.phases().get(1).slow()).isEqualTo(Map.of(1, 5.0));
        assertThat(workload.sharesIn(workload.phases().get(1))).containsExactly(0.25, 0.75);
        assertThat(workload.drain()).isEqualTo(2150 * MILLISECOND);
        assertThat(scenario.baseline()).isEqualTo(Baseline.parse("core=8,max=64,queue=100"));
        assertThat(scenario.recorded()).isEqualTo(new Recorded(99.5, 3 * MILLISECOND, 40 * MILLISECOND));
    }

    @Test
    void percentilesAreJoinedByStraightLines() {
        Distribution time = Distribution.parse("p10 1ms, p50 2ms, p100 10ms");
        Random random = new Random(5);
        double[] millis = DoubleStream.generate(() -> time.sample(random) / MILLISECOND)
                .limit(100_000)
                .sorted()
                .toArray();

        assertThat(millis[5_000]).isEqualTo(1);
        assertThat(millis[30_000]).isCloseTo(1.5, withinPercentage(2));
        assertThat(millis[75_000]).isCloseTo(6, withinPercentage(2));
        assertThat(Distribution.parse(time.toString())).isEqualTo(time);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            p0 1ms, p50 2ms, p100 10ms | P0=1 ms,P50=2 ms,P100=0.01s
            p0 1ms, p50 2ms, p100 10ms | percentiles(p0 1ms p50.0 2ms p100 10ms)
            uses: db                   | Uses: DB
            2..8                       | 2 - 8
            2..8                       | 2 to 8
            partner: 5x                | Partner: ×5
            partner: 5x                | partner: 5.0
            """)
    void typedLooselyItReadsTheSame(String clean, String loose) {
        assertThat(read(CLEAN.replace(clean, loose))).isEqualTo(read(CLEAN));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            connections: 8    | connections: 0   | 4  | a whole number from 1
            connections: 8    | crowded-above: 8 | 5  | only in a resource with connections
            name: partner     | name: DB         | 6  | 'DB' is taken
            thrashes          | explodes         | 8  | one of slows, thrashes
            p50 2ms           | p50 20ms         | 11 | rising percentiles
            p100 10ms         | p101 10ms        | 11 | from p0 to p100
            uses: db          | uses: cache      | 12 | one of db, partner
            2..8              | 8..2             | 16 | a whole number from 8
            partner: 5x       | partner: 0.5x    | 21 | a factor from 1x
            partner: 5x       | cache: 5x        | 21 | unknown key 'cache'; expected one of db, partner
            quote: 75%        | quote: 70%       | 22 | add up to 95%
            max-threads: 64   | max-threads: 4   | 23 | max-threads: '4' is not allowed
            """)
    void aMistakeIsReportedWithItsLine(String right, String wrong, int line, String allowed) {
        assertThatThrownBy(() -> read(CLEAN.replace(right, wrong)))
                .hasMessageStartingWith("s.yaml:" + line + ": ")
                .hasMessageContaining(allowed);
    }

    @Test
    void noDamageToAFileGivesAnythingButAMessage() {
        Random random = new Random(7);
        String letters = " \n:-[]{},#&*'\"%0.9ekpx_/";
        for (int round = 0; round < 1000; round++) {
            StringBuilder damaged = new StringBuilder(CLEAN);
            damaged.setCharAt(random.nextInt(damaged.length()), letters.charAt(random.nextInt(letters.length())));
            Throwable thrown = catchThrowable(() -> read(damaged.toString()));
            if (thrown != null) {
                assertThat(thrown).as(damaged.toString()).isInstanceOf(CommandException.class);
            }
        }
    }
}
