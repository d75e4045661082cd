package io.millrace.cli.tune;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.millrace.cli.Cli;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TuneCommandTest {
    private static final String SHORT = "tune --wait 2ms --rate 100 --duration 100ms --warmup 0 ";

    @Test
    void aGenerousGoalIsMetOnARealPool() {
        // The drain is long so that a busy machine loses no task, and it uses up the budget so that there are three
        // runs.
        Cli run = Cli.run((SHORT + "--p99 60s --drain 60s --budget 62s --name orders").split(" "));

        assertThat(run.out())
                .contains("confirm", "TaskPool.builder(\"orders\")", "millrace.pools.orders.max-threads=")
                .contains("Highest rate that met the goal");
        assertThat(run.status()).isZero();
    }

    @Test
    void anImpossibleGoalIsExplainedAndTheStatusSaysSo() {
        Cli run = Cli.run((SHORT + "--p99 1ms --json").split(" "));
        JsonObject json = JsonParser.parseString(run.out()).getAsJsonObject();

        assertThat(json.get("verdict").getAsString()).isEqualTo("unreachable");
        assertThat(json.get("explanation").getAsString()).contains("take 2ms at p99");
        assertThat(json.get("settings").isJsonNull()).isTrue();
        assertThat(run.status()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            tune                          | expected one goal
            tune --p50 1ms --p99 2ms      | expected one goal
            tune --p99 50                 | --p99: '50' is not allowed
            tune --p99 50ms --budget 1s   | too short for three runs
            tune --p99 50ms --for nobody  | expected one of lookup, checkout, report
            tune --p99 50ms --name a");b  | expected letters, digits and hyphens
            """)
    void badArgumentsAreNamed(String arguments, String message) {
        Cli run = Cli.run(arguments.split(" "));
        assertThat(run.err()).contains(message);
        assertThat(run.status()).isEqualTo(2);
    }
}
