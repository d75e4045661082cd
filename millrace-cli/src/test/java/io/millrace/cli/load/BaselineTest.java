package io.millrace.cli.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cli.Cli;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BaselineTest {
    private static final String TEST_CLASSES = System.getProperty("java.class.path");

    /** As a Spring configuration would have it. */
    static final class Pools {
        ExecutorService orders() {
            return Executors.newFixedThreadPool(3);
        }
    }

    @Test
    void theBaselineIsBuiltAsGivenIsComparedWithAndFailsNoBuild() {
        // All twenty are due within a microsecond. One starts, one is queued, and one gets the second thread.
        Cli run = load(
                "--wait 1500ms --rate 10000k --duration 2us --warmup 0 --drain 60s --max-lost 0 --threads 20",
                "--baseline",
                "core=1, maximumPoolSize = 2, queue=1");

        assertThat(run.out())
                .containsPattern("(?m)^baseline .* 17 +0 +0 +0 +2 ")
                .contains("millrace: against the baseline, throughput +", "0 tasks lost against 17")
                .contains("baseline = ThreadPoolExecutor, 1..2 threads, queue of 1, when-full reject")
                .doesNotContain("forkjoin");
        assertThat(run.status()).isZero();
    }

    @Test
    void theUsersOwnCodeCanMakeIt() {
        Cli run = load(
                "--wait 1ms --duration 100ms --warmup 0 --drain 60s --pools baseline",
                "--baseline",
                Pools.class.getName() + "#orders",
                "-cp",
                TEST_CLASSES);

        assertThat(run.out())
                .containsPattern("(?m)^baseline .* 0 +0 +0 +0 +3 ")
                .contains("#orders, a java.util.concurrent.ThreadPoolExecutor");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            200                                       | 200 threads, unbounded queue
            Core-Size=8 max_size=64 queue=0           | 8..64 threads, queue of 0, when-full reject
            threads=4;queue=1k;whenFull=Caller Runs   | 4 threads, queue of 1000, when-full callerRuns
            """)
    void itIsReadAsPeopleTypeIt(String typed, String understood) {
        assertThat(load("--dry-run", "--baseline", typed).out())
                .contains("pools: baseline, millrace", "baseline: ThreadPoolExecutor, " + understood);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            queue=5                                     | the pool has no size
            core=8,max=4                                | max-threads: '4' is not allowed; expected a whole number from 8
            core=0                                      | expected a max-threads of at least 1
            core=2,min-threads=3                        | core-threads is given twice
            size=3                                      | is not allowed; expected one of threads,
            com.example.Gone#pool                       | com.example.Gone is not on --class-path
            io.millrace.cli.load.BaselineTest$Pools     | is not a concrete Executor
            io.millrace.cli.load.BaselineTest$Pools#x   | has no method x
            """)
    void aMistakeIsNamed(String typed, String message) {
        Cli run = load("--wait 1ms", "--baseline", typed, "-cp", TEST_CLASSES);
        assertThat(run.err()).contains(message);
        assertThat(run.status()).isEqualTo(2);
    }

    private static Cli load(String flags, String... more) {
        return Cli.run(Stream.concat(Stream.of(("load " + flags).split(" ")), Stream.of(more))
                .toArray(String[]::new));
    }
}
