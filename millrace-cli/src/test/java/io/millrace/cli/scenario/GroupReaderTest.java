package io.millrace.cli.scenario;

import static io.millrace.cli.scenario.Scenarios.read;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GroupReaderTest {
    private static final String CLEAN = """
            version: 2
            groups:
              - name: partner
                limit: 2..200
                limit-per-tenant: 10
                rate: 600/min
                weight: 3
                queue-capacity: 50
                when-full: reject
                virtual-threads: false
              - {name: db, limit: 8}
            classes:
              - {name: quote, wait: 1ms, group: partner, tenants: 100}
              - {name: flood, wait: 1ms, group: partner, tenant: acme}
              - {name: query, wait: 1ms, group: db}
              - {name: page, wait: 1ms}
            phases: [{steady: 100, duration: 1s}]
            """;

    @Test
    void everyKeyHasItsEffect() {
        Scenario scenario = read(CLEAN);
        List<GroupSettings> groups = scenario.pool().groups();

        assertThat(groups)
                .extracting(GroupSettings::classes)
                .containsExactly(List.of("quote", "flood"), List.of("query"));
        assertThat(groups.get(0).config().toString())
                .contains("adaptiveLimit 2..200, limitPerTenant 10, rate 600 per 60s, weight 3, queueCapacity 50")
                .contains("whenFull reject");
        assertThat(groups.get(1).config().toString()).contains(": limit 8, weight 1]");
        assertThat(scenario.workload().classes())
                .extracting(TaskClass::tenants)
                .containsExactly(new Tenants(null, 100), new Tenants("acme", 1), Tenants.NONE, Tenants.NONE);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            50                 | 50 per 1s
            50/s               | 50 per 1s
            50 Per Second      | 50 per 1s
            5 / 100 ms         | 5 per 100ms
            1.5k per 2 minutes | 1500 per 120s
            """)
    void aRateIsReadAsPeopleWriteIt(String typed, String meant) {
        assertThat(read(CLEAN.replace("600/min", typed))
                        .pool()
                        .groups()
                        .get(0)
                        .config()
                        .toString())
                .contains("rate " + meant + ",");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            2..200       | 0                     | 4  | a whole number from 1
            600/min      | 0.5/s                 | 6  | a whole number of starts
            600/min      | 600/fortnight         | 6  | such as 50/s
            reject       | discard               | 9  | one of block
            false        | maybe                 | 10 | true or false
            name: db     | name: Partner         | 11 | 'Partner' is taken
            group: db    | share: 1              | 11 | no class is in this group
            tenant: acme | tenant: a, tenants: 2 | 14 | one of the two
            group: db    | group: cache          | 15 | one of partner, db
            """)
    void aMistakeIsReportedWithItsLine(String right, String wrong, int line, String allowed) {
        assertThatThrownBy(() -> read(CLEAN.replace(right, wrong)))
                .hasMessageStartingWith("s.yaml:" + line + ": ")
                .hasMessageContaining(allowed);
    }
}
